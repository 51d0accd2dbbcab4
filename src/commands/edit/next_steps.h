/* What `copy` and `edit` say last. Each config is named by the path that it was loaded under. */
#ifndef CVSCONF_COMMANDS_EDIT_NEXT_STEPS_H
#define CVSCONF_COMMANDS_EDIT_NEXT_STEPS_H

#include "training/training.h"

/* Lists the keys that are left to fill in, each once, with their advice. Returns how many placeholders there are. */
size_t tell_placeholders(const Config *const *configs, size_t count, Text *out);

/* The `cvs run` line of each config that has nothing left to fill in, under a heading; nothing if there is none. */
void tell_run_commands(const Config *const *configs, size_t count, const Options *options, Text *out);

/* Both of these, and between them the `validate` line for `folder`, or with NULL for the configs themselves. */
void tell_next_steps(const Config *const *configs, size_t count, const char *folder, const Options *options, Text *out);

#endif
