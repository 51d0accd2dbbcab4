/* The container that CVS starts: its checks, and its command line. */
#ifndef CVSCONF_TRAINING_CONTAINER_CONTAINER_H
#define CVSCONF_TRAINING_CONTAINER_CONTAINER_H

#include "training/training.h"

extern const Check CHECK_RUNTIME_ARGS, CHECK_CONTAINER, CHECK_ACCESS, CHECK_LIMITS_AND_GROUPS, CHECK_HOST;
extern const Rule RULE_RESERVED_KEY;

/* The command with which CVS starts the container, quoted for a shell. `gap` goes between its groups of words. */
const char *container_command(Arena *arena, const Config *config, const char *gap);

#endif
