/* What a change of a config does to its limits. docs/editing.md has the table. */
#ifndef CVSCONF_COMMANDS_EDIT_LIMITS_H
#define CVSCONF_COMMANDS_EDIT_LIMITS_H

#include "commands/edit/config_draft.h"

/* Before any change: notes the jobs and the limits as they are. */
void limits_begin(ConfigDraft *draft);

/* Once threshold_json is settled, and before a cell changes: reads the record. */
void limits_read_origins(ConfigDraft *draft);

/* After all other changes: fits each limit to its job as its origin allows, says what changed, and writes the record.
 * `nodes` and `from_nodes` may be 0. */
void limits_settle(ConfigDraft *draft, int64_t nodes, int64_t from_nodes);

#endif
