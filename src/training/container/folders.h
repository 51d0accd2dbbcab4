/* Checks of a config's folders, for a suite's own check to call. It lists the rules of those that it calls. */
#ifndef CVSCONF_TRAINING_CONTAINER_FOLDERS_H
#define CVSCONF_TRAINING_CONTAINER_FOLDERS_H

#include "training/training.h"

/* The value that CVS's Megatron and TorchTitan jobs use for one of `paths`: a variable of the same name wins. */
const Value *path_in_effect(const Config *config, const Value *path);

/* Returns path_in_effect(), and warns if that is the variable. */
const Value *check_path_override(const Config *config, const Value *path);

/* Checks that a folder which the host and the container both use is mounted at the same path, and writable. */
void check_mounted(const Config *config, const Value *folder);

/* Checks that a path which only the container uses is inside some volume. `effect` ends the message. */
void check_in_volume(const Config *config, const Value *value, const char *effect);

/* The `effect` for the token file of a suite that cannot run without it. */
#define STOPS_WITHOUT_TOKEN "CVS 0.3.0 reads it in the container, and would fail the run"

/* Checks that a folder which one node writes and the others read is not local to each node. */
void check_shared(const Config *config, const Value *folder);

typedef enum { DELETED_ON_HOST, DELETED_IN_CONTAINER } DeletedWhere;

/* Checks that a folder which every job deletes holds nothing else, such as one of `others`. It needs no container, so
 * any suite may call it. */
void check_scripts_dir(const Config *config, const Value *scripts, DeletedWhere where, const Value *const *others,
                       size_t count);

/* Checks that scripts_dir is mounted, for a suite whose host writes the scripts and whose container runs them. */
void check_scripts_mount(const Config *config, const Value *scripts);

/* Checks for volumes at or below scripts_dir, through which a deletion in the container would reach the host. */
void check_volumes_in_scripts(const Config *config, const Value *scripts);

extern const Rule RULE_SCRIPTS_DIR;

extern const Rule RULE_UNMOUNTED_PATH, RULE_UNSHARED_PATH, RULE_PATH_OVERRIDE;

#endif
