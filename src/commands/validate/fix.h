/* Making the edits that findings carry. */
#ifndef CVSCONF_COMMANDS_VALIDATE_FIX_H
#define CVSCONF_COMMANDS_VALIDATE_FIX_H

#include "base/save.h"
#include "commands/validate/shared_thresholds.h"
#include "document/splice/patch.h"
#include "load/load.h"

enum { MAX_FIXES_LISTED = 20 };

typedef struct {
    const Config *config;         /* as it is after the changes */
    Change changes[SOURCE_ROLES]; /* without a path where the file needs none */
    size_t finding_count;
    const char *listed[MAX_FIXES_LISTED]; /* a line for each of the first; the findings do not outlive their round */
} Fixes;

/* Works in memory, from `config`, which `load` gave, until no finding has an edit left. `shared` may be NULL. */
Fixes apply_fixes(Arena *arena, Options *options, SharedThresholds *shared, Load load, const Config *config);

/* If `config` has an arena of its own, apply_fixes() clears it for each round, so that one tree is held at a time. This
 * then loads it again, in place of `fixes->config`. */
const Config *config_before_fixes(Options *options, SharedThresholds *shared, Load load, const Fixes *fixes);

/* Puts the changed files into `set`, the config last. */
void keep_fixes(Arena *arena, FileSet *set, const Fixes *fixes);

#endif
