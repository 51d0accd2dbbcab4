/* The uncalibrated limits that a template would have for a cell. */
#ifndef CVSCONF_COMMANDS_EDIT_CELLS_FLOORS_H
#define CVSCONF_COMMANDS_EDIT_CELLS_FLOORS_H

#include "commands/edit/config_draft.h"

typedef struct {
    const ConfigDraft *draft;
    Readings readings;
    int64_t known_nodes; /* that the user or the record names; else 0 */
    int64_t nodes;       /* 0 if nothing names a count that suits all cells */
} FloorSource;

typedef struct {
    const char *json;
    const char *summary; /* what they rest on, to end a line with */
} Floors;

/* `nodes` is 0 unless the user named a count. */
FloorSource floor_source(const ConfigDraft *draft, int64_t nodes);

Floors floors_for(const FloorSource *source, const char *key);

/* The spec for one metric, as JSON; NULL if a template has none. */
const char *floor_of(const FloorSource *source, const char *key, const Metric *metric);

#endif
