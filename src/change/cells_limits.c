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
} LimitsFile;

static bool needs_limits(const CellPlan *plan, const PlannedCell *cell) {
    return !cell->removed && (cell->runs || plan->draft->suite->metrics->every_declared);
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
    const PlannedCell *cell = cell_plan_find(limits->plan, entry->key);
    const bool exact = cell && str_equal(cell->key, entry->key);
    if (cell && cell->removed) {
        draft_remove(file, entry);
    } else if (!cell || !needs_limits(limits->plan, cell) ||
               (!exact && (map_get(&limits->entries, cell->key) || draft_member(file, file->root, cell->key)))) {
        if (entry->type == CVSCONF_OBJECT)
            keep_as_comment(limits, entry);
    } else {
        *map_slot(file->arena, &limits->entries, cell->key) = (void *)entry;
        if (exact)
            return;
        draft_rename(file, entry, cell->key);
        text_line(limits->changes, "renamed the limits of %s to %s", entry->key, cell->key);
    }
}

/* `source` is filled in when first needed, since that loads the config. */
static void give_floors(const LimitsFile *limits, const PlannedCell *cell, FloorSource *source, int64_t nodes) {
    ConfigDraft *draft = limits->plan->draft;
    const JsonNode *entry = map_get(&limits->entries, cell->key);
    if (entry && entry->child && !cell->new_limits) {
        if (cell->added && !cell->body && !cell->implicit)
            text_line(limits->changes, "kept the limits that the threshold file had for %s", cell->key);
        return;
    }
    if (entry && !cell->added)
        return;
    if (!source->draft)
        *source = floor_source(draft, nodes);
    const Floors floors = floors_for(source, cell->key);
    if (entry)
        draft_replace(limits->file, entry, floors.json);
    else
        draft_append(limits->file, limits->file->root, cell->key, floors.json);
    *map_slot(draft->arena, &draft->floored_cells, cell->key) = (void *)cell->key;
    text_line(limits->changes, "gave %s uncalibrated floors%s: %s", cell->key,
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
