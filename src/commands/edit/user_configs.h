/* Opening a user's configs as drafts, from the paths that the user names. */
#ifndef CVSCONF_COMMANDS_EDIT_USER_CONFIGS_H
#define CVSCONF_COMMANDS_EDIT_USER_CONFIGS_H

#include "commands/edit/config_draft.h"

typedef struct {
    ConfigDraft *drafts;
    size_t count;
    const char *
        *passed_over; /* a line for each file in the folders that is left alone, though it has a config's keys */
    size_t passed_over_count;
} UserConfigs;

/* Opens each config among `paths`, or below those that are folders, once. Fails if one cannot be changed. */
UserConfigs open_user_configs(Arena *arena, const Options *options, const char *const *paths, size_t count);

/* Fails the work for configs that cannot take a change. Several get a line each among the notices. `others` is how
 * many could take it. */
_Noreturn void refuse_configs(Arena *arena, const Options *options, StringList refusals, size_t others);

/* Opens the threshold file that the config now names, unless that is open already. The draft has none if the file is
 * missing, or if it is broken and the options cannot change it. */
void open_user_thresholds(ConfigDraft *draft);

#endif
