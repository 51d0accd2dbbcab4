/* What `copy` and `edit` say last. Each config is named by the path that it was loaded under. */
#ifndef CVSCONF_COMMANDS_EDIT_NEXT_STEPS_H
#define CVSCONF_COMMANDS_EDIT_NEXT_STEPS_H

#include "training/training.h"

/* What is left to do for some configs. Start with {.arena = ..., .options = ...}. */
typedef struct {
    Arena *arena;
    const Options *options;
    struct ConfigSteps *configs;
    size_t count;
    struct OpenKey **keys; /* that are left to fill in */
    size_t key_count;
    Map by_key;
    size_t errors;
    bool has_nodes; /* some config may run on several */
} NextSteps;

/* Borrows nothing from `config`. */
void next_steps_add(NextSteps *steps, const Config *config);

/* Lists the keys that are left to fill in, each once, with their advice. Returns how many placeholders there are. */
size_t tell_placeholders(const NextSteps *steps, Text *out);

/* The `cvs run` line of each config that has nothing left to fill in, under a heading; nothing if there is none. */
void tell_run_commands(const NextSteps *steps, Text *out);

/* Both of these, and between them the `validate` line for `folder`, or with NULL for the configs themselves. */
void tell_next_steps(const NextSteps *steps, const char *folder, Text *out);

#endif
