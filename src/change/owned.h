/* The configs that `edit` changes: from the paths that a user names to drafts. */
#ifndef CVSCONF_CHANGE_OWNED_H
#define CVSCONF_CHANGE_OWNED_H

#include "change/config_draft.h"

typedef struct {
    ConfigDraft *drafts;
    size_t count;
} OwnedConfigs;

/* Each config among `paths`, or below those that are folders, once. One that cannot be changed fails the work. */
OwnedConfigs open_owned_configs(Arena *arena, const Options *options, const char *const *paths, size_t count);

/* Opens the threshold file that the config now names, unless that is open already. The draft has none if the file is
 * missing, or if it is broken and the options cannot change it. */
void open_owned_thresholds(ConfigDraft *draft);

#endif
