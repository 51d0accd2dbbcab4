/* Adding and removing a sweep's cells, in the config and in its threshold files. */
#ifndef CVSCONF_COMMANDS_EDIT_CELLS_H
#define CVSCONF_COMMANDS_EDIT_CELLS_H

#include "commands/edit/cell_key.h"
#include "commands/edit/config_draft.h"

typedef struct {
    const char *key;        /* after the change */
    const char *limits_key; /* NULL unless the threshold file has it under another */
    const JsonNode *body;   /* NULL if it is not declared yet */
    TypedKey typed;         /* the key that --add-cell gave */
    bool runs, removed, added;
    bool was_removed; /* it was removed and then added again */
    bool implicit;    /* it is the default cell of a config that declares none */
    bool new_body;    /* all of its body is to be written */
    bool new_limits;  /* its limits are to be replaced */
    bool listed;      /* the list of runs names it */
} PlannedCell;

/* A config's cells and the change planned for each. The files are changed afterwards, each in one pass. */
typedef struct {
    ConfigDraft *draft;
    const SweepFormat *format;
    PlannedCell **cells;
    size_t count;
    Map by_key, by_proper_key;
    Map stray_keys;                  /* keys in runs or a threshold file that name no cell */
    bool declares_cells, lists_runs; /* before the change */
    const JsonNode **shared;         /* the members that a new body inherits */
    size_t shared_count;
} CellPlan;

/* A plan that has the draft's present cells, and no changes yet. */
CellPlan cell_plan_read(ConfigDraft *draft);

/* The cell that `key` names in any spelling, or NULL. */
PlannedCell *cell_plan_find(const CellPlan *plan, const char *key);

/* Sets `shared`, once the removed cells are marked. */
void find_shared_members(CellPlan *plan);

/* The parts that go into the body, as "TP=4,PP=1": those that the cell has, and those that `typed` would give it. */
const char *present_body_parts(const CellPlan *plan, const PlannedCell *cell);
const char *typed_body_parts(const CellPlan *plan, const TypedKey *typed);

/* Writes the plan's cells and runs into the config. */
void write_planned_cells(const CellPlan *plan);

/* Refuses a key of --remove-cell or --add-cell that none of the drafts, which are at rest, can use. */
void require_cell_keys(ConfigDraft *drafts, size_t count, const Options *options);

/* Makes --remove-cell and then --add-cell, with the keys that the draft can use. New limits are for `nodes`, which may
 * be 0. */
void change_cells(ConfigDraft *draft, const Options *options, int64_t nodes, bool among_others);

/* Makes one --add-cell in the config, and leaves the threshold files alone. */
void add_cell(ConfigDraft *draft, const char *key);

#endif
