/* The container that CVS starts: its checks, and its command line. */
#ifndef CVSCONF_CONTAINER_CONTAINER_H
#define CVSCONF_CONTAINER_CONTAINER_H

#include "config/config.h"

extern const Check CHECK_RUNTIME_ARGS, CHECK_CONTAINER, CHECK_IMAGE, CHECK_VOLUMES, CHECK_NETWORK, CHECK_ACCESS,
    CHECK_HOST;

/* The value of NCCL_SOCKET_IFNAME or NCCL_IB_HCA. */
typedef struct {
    bool excludes, exact;
    char **names; /* an HCA's may end in :port */
    size_t count;
} DeviceList;

DeviceList device_list(Arena *arena, const char *text);

/* docker.c: the command with which CVS starts the container, quoted for a shell. `gap` parts its groups of words. */
const char *container_command(Arena *arena, const Config *config, const char *gap);

extern const Rule RULE_RESERVED_KEY;

extern const Rule RULE_DEVICE_NAME;

#endif
