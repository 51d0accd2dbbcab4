/* A loaded config, as a C program holds it. */
#ifndef CVSCONF_COMMANDS_CONFIG_HANDLE_H
#define CVSCONF_COMMANDS_CONFIG_HANDLE_H

#include "commands/call.h"

struct cvsconf_config {
    Arena *arena;
    const Config *loaded;     /* to read a field from; work that may allocate takes config_of_handle() */
    const JsonNode *plans[2]; /* masked and revealed; each is made when first asked for */
};

/* The config behind a handle, which must not be NULL. It is a shallow copy whose arena is `arena`: the load's own has
 * no arena_try() to fail to any more, and other threads may be reading it. */
const Config *config_of_handle(Arena *arena, const cvsconf_config *config);

#endif
