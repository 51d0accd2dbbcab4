/* --values, --set and --unset over one config or several, and the address of the cluster's first host. */
#ifndef CVSCONF_COMMANDS_EDIT_VALUES_H
#define CVSCONF_COMMANDS_EDIT_VALUES_H

#include "commands/edit/config_draft.h"

/* Makes each setting in the drafts that have a use for it, and then sets MASTER_ADDR and the bring-up configs' site
 * keys. The drafts are at rest, and there is at least one. */
void change_values(ConfigDraft *drafts, size_t count, const Options *options, const Cluster *cluster);

/* Whether the values file has a section for a bring-up suite, even an empty one, or a flag names one of its keys. */
bool values_name_suite(Arena *arena, const Options *options, const Suite *suite);

/* Makes one DOTTED.KEY=VALUE in a config whose fields are `root`. */
void draft_assign(Draft *draft, const Field *root, const char *text);

#endif
