/* The container that CVS starts: its checks, and its command line. */
#ifndef CVSCONF_TRAINING_CONTAINER_CONTAINER_H
#define CVSCONF_TRAINING_CONTAINER_CONTAINER_H

#include "training/training.h"

extern const Check CHECK_RUNTIME_ARGS, CHECK_CONTAINER, CHECK_ACCESS, CHECK_LIMITS_AND_GROUPS, CHECK_HOST;
extern const Rule RULE_RESERVED_KEY, RULE_HOST_DEVICE;

typedef enum { NETWORK_INTERFACE, RDMA_DEVICE } DeviceKind;

/* With --host, reports at `value` the first name in `text` that this machine lacks. `text` is a list in RCCL's form, or
 * NULL; unless `exact`, the start of a name will do. It needs no container, so any suite may call it. */
void check_host_devices(const Config *config, const Value *value, const char *text, DeviceKind kind, bool exact);

/* The command with which CVS starts the container, quoted for a shell. `gap` goes between its groups of words. */
const char *container_command(Arena *arena, const Config *config, const char *gap);

#endif
