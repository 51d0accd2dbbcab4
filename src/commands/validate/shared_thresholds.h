/* Keeps a fix for one config from renaming a key of a threshold file that another config needs as it is. */
#ifndef CVSCONF_COMMANDS_VALIDATE_SHARED_THRESHOLDS_H
#define CVSCONF_COMMANDS_VALIDATE_SHARED_THRESHOLDS_H

#include "training/training.h"

typedef struct SharedThresholds SharedThresholds;

/* `paths` are the files and folders of the call, and are borrowed. Nothing is read until a fix depends on it. */
SharedThresholds *shared_thresholds_new(Arena *arena, Options *options, const char *const *paths, size_t count);

/* Whether a fix would change more of the threshold file than its syntax. */
bool any_edits_thresholds(const Findings *findings);

/* `config` without such fixes. The other configs are those of the call, and those beside this one or its threshold
 * file. With `shared` NULL there are none. */
const Config *without_harmful_fixes(SharedThresholds *shared, Arena *arena, const Config *config);

#endif
