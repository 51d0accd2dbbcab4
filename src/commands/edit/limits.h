/* What a change of a config does to its limits. docs/editing.md has the table. */
#ifndef CVSCONF_COMMANDS_EDIT_LIMITS_H
#define CVSCONF_COMMANDS_EDIT_LIMITS_H

#include "commands/edit/config_draft.h"

/* Sets `before`: the jobs and the limits as they were before any change. */
void limits_begin(ConfigDraft *draft);

/* Once threshold_json is settled, and before a cell changes: reads the record. */
void limits_read_origins(ConfigDraft *draft);

/* After all other changes: fits each limit to its job as its origin allows, says what changed, and writes the record.
 * `nodes` and `from_nodes` may be 0. */
void limits_update(ConfigDraft *draft, int64_t nodes, int64_t from_nodes);

/* What a cell's uncalibrated floors are worked out from. */
typedef struct {
    const ConfigDraft *draft;
    BackendConfigs backends;
    int64_t known_nodes; /* that the user or the record names; else 0 */
    int64_t nodes;       /* 0 if nothing names a count that suits all cells */
} FloorSource;

typedef struct {
    const char *json;
    const char *summary; /* what the floors assume, for the end of a message */
} Floors;

/* `nodes` is 0 unless the user named a count. */
FloorSource floor_source(const ConfigDraft *draft, int64_t nodes);

/* The floors that a template would have for the cell `key`. */
Floors floors_for(const FloorSource *source, const char *key);

#endif
