/* Puts the threshold files in step with the planned cells. Only limits that the user removed or replaced are lost. */
#include "base/str.h"
#include "change/cells_floors.h"
#include "change/cells_plan.h"
#include "training/thresholds.h"

typedef struct {
    const CellPlan *plan;
    Draft *file;
    Text *changes; /* a template's files are alike, so only the first is told of */
    Map entries;   /* by a cell's key: the member that holds its limits */
    Map floored;   /* the keys that got floors, which two cells may share */
} LimitsFile;

static bool needs_limits(const CellPlan *plan, const PlannedCell *cell) {
    return !cell->removed && (cell->runs || plan->draft->suite->metrics->every_declared);
}

static const char *limits_key(const PlannedCell *cell) {
    return cell->limits_key ? cell->limits_key : cell->key;
}

/* The default cell may share its limits with another, and keeps them when that one goes. */
static const PlannedCell *owner_of_limits(const CellPlan *plan, const char *key) {
    const PlannedCell *cell = map_get(&plan->by_key, DEFAULT_CELL);
    return cell && needs_limits(plan, cell) && str_equal(limits_key(cell), key) ? cell : cell_plan_find(plan, key);
}

static void keep_as_comment(const LimitsFile *limits, const JsonNode *entry) {
    const char *key = entry->key;
    do
        key = str_concat(limits->file->arena, "_", key, "");
    while (draft_member(limits->file, limits->file->root, key));
    draft_rename(limits->file, entry, key);
    text_line(limits->changes, "kept the limits of %s as the comment %s: no cell that runs has that key", entry->key,
              key);
}

static void match_entry(LimitsFile *limits, const JsonNode *entry) {
    Draft *file = limits->file;
    const PlannedCell *cell = owner_of_limits(limits->plan, entry->key);
    const bool exact = cell && str_equal(limits_key(cell), entry->key);
    if (cell && cell->removed) {
        draft_remove(file, entry);
    } else if (!cell || !needs_limits(limits->plan, cell) ||
               (!exact &&
                (map_get(&limits->entries, limits_key(cell)) || draft_member(file, file->root, limits_key(cell))))) {
        if (entry->type == CVSCONF_OBJECT)
            keep_as_comment(limits, entry);
    } else {
        *map_slot(file->arena, &limits->entries, limits_key(cell)) = (void *)entry;
        if (exact)
            return;
        draft_rename(file, entry, limits_key(cell));
        text_line(limits->changes, "renamed the limits of %s to %s", entry->key, limits_key(cell));
    }
}

/* `source` is filled in when first needed, since that loads the config. */
static void give_floors(LimitsFile *limits, const PlannedCell *cell, FloorSource *source, int64_t nodes) {
    ConfigDraft *draft = limits->plan->draft;
    const JsonNode *entry = map_get(&limits->entries, limits_key(cell));
    if (map_get(&limits->floored, limits_key(cell)))
        return;
    if (entry && entry->child && !cell->new_limits) {
        if (cell->added && !cell->body && !cell->implicit)
            text_line(limits->changes, "kept the limits that the threshold file had for %s", limits_key(cell));
        return;
    }
    if (entry && !cell->added)
        return;
    if (!source->draft)
        *source = floor_source(draft, nodes);
    const Floors floors = floors_for(source, limits_key(cell));
    if (entry)
        draft_replace(limits->file, entry, floors.json);
    else
        draft_append(limits->file, limits->file->root, limits_key(cell), floors.json);
    *map_slot(draft->arena, &limits->floored, limits_key(cell)) = (void *)cell;
    *map_slot(draft->arena, &draft->floored_cells, limits_key(cell)) = (void *)limits_key(cell);
    text_line(limits->changes, "gave %s uncalibrated floors%s: %s", limits_key(cell),
              entry         ? " in place of its limits"
              : cell->added ? ""
                            : ", as it had no limits",
              floors.summary);
}

void write_planned_limits(const CellPlan *plan, int64_t nodes) {
    ConfigDraft *draft = plan->draft;
    Text unsaid = text_new(draft->arena);
    FloorSource source = {0};
    for (size_t i = 0; i < draft->threshold_count; i++) {
        LimitsFile limits = {plan, &draft->thresholds[i].draft, .changes = i == 0 ? draft->changes : &unsaid};
        if (limits.file->root->type != CVSCONF_OBJECT)
            arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT, "%s must be an object of cells, not %s; nothing was written",
                       limits.file->source->path, json_type_name(limits.file->root));
        JSON_EACH (entry, limits.file->root) {
            if (!json_is_comment(entry))
                match_entry(&limits, entry);
        }
        for (size_t k = 0; k < plan->count; k++) {
            if (needs_limits(plan, plan->cells[k]))
                give_floors(&limits, plan->cells[k], &source, nodes);
        }
    }
    if (source.draft)
        text_line(draft->changes, "note: floors are not measured; after a good run, `cvsconf calibrate` sets limits");
    config_draft_apply(draft);
}
