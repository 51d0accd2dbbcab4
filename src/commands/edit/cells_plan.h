/* A config's cells and what is to become of each. The files are changed afterwards, each in one pass. */
#ifndef CVSCONF_COMMANDS_EDIT_CELLS_PLAN_H
#define CVSCONF_COMMANDS_EDIT_CELLS_PLAN_H

#include "commands/edit/cells_key.h"
#include "commands/edit/config_draft.h"

typedef struct {
    const char *key;        /* that it is to have */
    const char *limits_key; /* NULL unless the threshold file has it under another */
    const JsonNode *body;   /* NULL if it is not declared yet */
    TypedKey typed;         /* by which it was added */
    bool runs, removed, added;
    bool was_removed; /* and has been added again */
    bool implicit;    /* it is the default cell of a config that declares none */
    bool new_body;    /* all of its body is to be written */
    bool new_limits;  /* any that it has are to be replaced */
    bool listed;      /* in runs */
} PlannedCell;

typedef struct {
    ConfigDraft *draft;
    const SweepFormat *format;
    PlannedCell **cells;
    size_t count;
    Map by_key, by_proper_key;
    Map stray_keys;                  /* in runs or a threshold file, of no cell */
    bool declares_cells, lists_runs; /* as the config was */
    const JsonNode **shared;         /* the members that a new body inherits */
    size_t shared_count;
} CellPlan;

/* cells_plan.c: the cells as they are. */
CellPlan cell_plan_read(ConfigDraft *draft);
PlannedCell *cell_plan_declare(CellPlan *plan, const char *key, const JsonNode *body);

/* The cell that `key` names in any spelling, or NULL. */
PlannedCell *cell_plan_find(const CellPlan *plan, const char *key);

/* cells_body.c: sets `shared`, once the removed cells are marked. */
void find_shared_members(CellPlan *plan);

/* The parts that go into the body, as "TP=4,PP=1": those that the cell has, and those that `typed` would give it. */
const char *present_body_parts(const CellPlan *plan, const PlannedCell *cell);
const char *typed_body_parts(const CellPlan *plan, const TypedKey *typed);

const char *new_body_json(const CellPlan *plan, const PlannedCell *cell);

/* Queues those parts to be changed in a body whose other members stay. */
void rewrite_body_parts(const CellPlan *plan, const PlannedCell *cell);

/* cells_config.c */
void write_planned_cells(const CellPlan *plan);

/* cells_threshold_file.c: gives a draft that has no threshold file one without cells. */
void start_threshold_file(ConfigDraft *draft);

/* cells_limits.c: puts each threshold file in step with the cells, once those are written. */
void write_planned_limits(const CellPlan *plan, int64_t nodes);

#endif
