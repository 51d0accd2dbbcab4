/* The container that CVS starts: its checks, and its command line. */
#ifndef CVSCONF_TRAINING_CONTAINER_CONTAINER_H
#define CVSCONF_TRAINING_CONTAINER_CONTAINER_H

#include "training/training.h"

extern const Check CHECK_RUNTIME_ARGS, CHECK_CONTAINER, CHECK_IMAGE, CHECK_VOLUMES, CHECK_NETWORK, CHECK_ACCESS,
    CHECK_HOST, CHECK_VARIABLES, CHECK_LIMITS_AND_GROUPS, CHECK_IMAGE_PURPOSE;

/* network.c: a suite that reads MASTER_ADDR lists one of these. The second takes an empty value for localhost. */
extern const Check CHECK_MASTER, CHECK_MASTER_OR_LOCALHOST;

/* master.c: a suite lists one of these, by where its nodes can meet. */
extern const Check CHECK_MASTER_IS_FIRST_HOST, CHECK_MASTER_IS_ANY_HOST;

/* The value of NCCL_SOCKET_IFNAME or NCCL_IB_HCA. */
typedef struct {
    bool excludes, exact;
    char **names; /* an HCA's may end in :port */
    size_t count;
} DeviceList;

DeviceList device_list(Arena *arena, const char *text);

/* docker.c: the command with which CVS starts the container, quoted for a shell. `gap` parts its groups of words. */
const char *container_command(Arena *arena, const Config *config, const char *gap);

#define GFX942 "gfx942"
#define GFX950 "gfx950"

/* image_purpose.c: such as one of these two, or "" if it is not known. */
const char *gpu_architecture(const Config *config);

/* image_purpose.c: the name without its tag and digest; and whether AMD makes the image for another suite. */
const char *image_repository(Arena *arena, const char *image);
bool is_image_of_other_suite(Arena *arena, const char *image, const Suite *suite);

/* nccl_tuning.c */
void check_nccl_algorithms(const Config *config, const Value *variable, const char *text);
void check_nccl_protocols(const Config *config, const Value *variable, const char *text);

extern const Rule RULE_RESERVED_KEY, RULE_DEVICE_NAME, RULE_NCCL_TUNING;

#endif
