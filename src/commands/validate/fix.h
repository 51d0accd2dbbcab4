/* The work of `validate --fix` and `--diff`. */
#ifndef CVSCONF_COMMANDS_VALIDATE_FIX_H
#define CVSCONF_COMMANDS_VALIDATE_FIX_H

#include "base/save.h"
#include "document/splice/patch.h"
#include "load/load.h"
#include "training/training.h"

/* Which keys of their threshold files the other configs need, so that a fix for one config renames none of those. */
typedef struct SharedThresholds SharedThresholds;

/* `paths` are the files and folders of the call, and are borrowed. Nothing is read until a fix depends on it. */
SharedThresholds *shared_thresholds_new(Arena *arena, Options *options, const char *const *paths, size_t count);

/* Whether a fix would change more of the threshold file than its syntax. */
bool any_edits_thresholds(const Findings *findings);

/* `config` without the fixes that would harm another config. The others are those of the call, and those beside this
 * one or its threshold file. With `shared` NULL there are none. */
const Config *without_harmful_fixes(SharedThresholds *shared, Arena *arena, const Config *config);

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
