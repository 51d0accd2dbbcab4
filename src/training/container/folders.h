/* Checks of a config's folders, for a suite's own check to call. It lists the rules of those that it calls. */
#ifndef CVSCONF_TRAINING_CONTAINER_FOLDERS_H
#define CVSCONF_TRAINING_CONTAINER_FOLDERS_H

#include "training/training.h"

/* The value that CVS's Megatron and TorchTitan jobs use for one of `paths`: a variable of the same name wins. */
const Value *path_in_effect(const Config *config, const Value *path);

/* The same, with a warning if it is the variable. */
const Value *check_path_override(const Config *config, const Value *path);

/* Without quotes, "//", "." and "..". The value must be usable. */
const char *normal_path_of(const Config *config, const Value *path);

/* A folder that both the host and the container write to or read. */
void check_mounted(const Config *config, const Value *folder);

/* A path that only the container uses, so that any volume will do. `effect` ends the message. */
void check_in_volume(const Config *config, const Value *value, const char *effect);

/* The effect, for a suite that cannot go on without its token. */
#define STOPS_WITHOUT_TOKEN "CVS 0.3.0 reads it in the container, and would fail the run"

/* A folder that one node writes and the others read. */
void check_shared(const Config *config, const Value *folder);

typedef enum { DELETED_ON_HOST, DELETED_IN_CONTAINER } DeletedWhere;

/* A folder that every job deletes must hold nothing else, such as one of `others`. */
void check_scripts_dir(const Config *config, const Value *scripts, DeletedWhere where, const Value *const *others,
                       size_t count);

/* The host writes the scripts, and the container runs them. */
void check_scripts_mount(const Config *config, const Value *scripts);

/* A deletion in the container reaches the host through the volumes at or below the folder. */
void check_volumes_in_scripts(const Config *config, const Value *scripts);

extern const Rule RULE_SCRIPTS_DIR;

extern const Rule RULE_UNMOUNTED_PATH, RULE_UNSHARED_PATH, RULE_PATH_OVERRIDE;

#endif
