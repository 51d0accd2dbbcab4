/* Docker volumes, and what lies inside them. */
#ifndef CVSCONF_TRAINING_CONTAINER_VOLUMES_H
#define CVSCONF_TRAINING_CONTAINER_VOLUMES_H

#include "training/training.h"

typedef struct Volume {
    const Value *value;
    const char *source; /* "" if it has none */
    const char *target;
    const char *modes;
    size_t parts; /* between colons */
    const char *normal_source, *normal_target;
    bool read_only;
} Volume;

typedef struct Volumes {
    Volume *items;
    size_t count;
    bool incomplete; /* one could not be read, and may be the one that a path needs */
} Volumes;

typedef enum {
    MOUNT_NONE,
    MOUNT_READ_ONLY,
    MOUNT_WRITABLE,
    MOUNT_UNKNOWN /* a volume is faulty, or CVS does not start the container */
} Mount;

#define SSH_TARGET "/host_ssh"

/* The volume that CVS adds by itself. */
const char *ssh_volume(Arena *arena, const Config *config);

/* Whether CVS surely starts the container, and so mounts the volumes. */
bool starts_container(const Config *config);

/* Splits the container's volumes into `config->volumes`. */
void volumes_read(Config *config);

/* The innermost volume whose target is `path` or holds it, or NULL. */
const Volume *volume_holding(const Config *config, const char *path);

/* Whether `path` is the same file on the host and in the container. */
Mount mount_of(const Config *config, const char *path);

/* Whether some volume's target is `path`, or holds it. */
bool volumes_cover(const Config *config, const char *path);

/* Whether CVS starts the container and every volume could be read, so that a missing volume is surely missing. */
bool volumes_are_certain(const Config *config);

/* Whether no volume's target can hold `path`, which may be NULL. */
bool is_in_no_volume(const Config *config, const char *path);

/* A finding that a volume is missing is not listed while one of the volumes has an error. */
Finding *explained_by_volumes(const Config *config, Finding *finding);

/* Adds help to the finding that names a volume which would hold `path`. */
Finding *advise_mount(const Config *config, Finding *finding, const char *path);

extern const Check CHECK_VOLUMES;

#endif
