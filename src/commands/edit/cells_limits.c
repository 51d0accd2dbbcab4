/* Puts the threshold files in step with the planned cells. No limits but a template's floors are lost. */
#include "base/quote.h"
#include "base/str.h"
#include "commands/edit/cells_floors.h"
#include "commands/edit/cells_plan.h"
#include "training/limits/thresholds.h"

/* A template's threshold files are alike, so the first is read, and each is changed. */
typedef struct {
    const CellPlan *plan;
    ConfigDraft *draft;
    int64_t nodes;
    Map entries;          /* by a cell's key: the member that holds its limits */
    Map settled;          /* the keys that have their limits, which two cells may share */
    const Config *config; /* with the new cells; loaded when first needed, as are the floors */
    FloorSource floors;
} LimitsChange;

static bool needs_limits(const CellPlan *plan, const PlannedCell *cell) {
    return !cell->removed && (cell->runs || plan->draft->suite->training->metrics->every_declared);
}

static const char *limits_key(const PlannedCell *cell) {
    return cell->limits_key ? cell->limits_key : cell->key;
}

/* The default cell may share its limits with another, and keeps them when that one goes. */
static const PlannedCell *owner_of_limits(const CellPlan *plan, const char *key) {
    const PlannedCell *cell = map_get(&plan->by_key, DEFAULT_CELL);
    return cell && needs_limits(plan, cell) && str_equal(limits_key(cell), key) ? cell : cell_plan_find(plan, key);
}

/* Under `key`, which is how its cell would be added again. */
static void keep_removed(const ConfigDraft *draft, const JsonNode *entry, const char *key, const char *why) {
    if (origins_keep_removed(draft->origins, entry, key, job_facts_by_key(draft->before, entry->key)))
        text_line(draft->changes, "kept the limits of %s in " ORIGINS_KEY ", for when it is added again%s", key, why);
    else if (why[0])
        text_line(draft->changes, "dropped the floors of %s%s", key, why);
}

/* In each file: gives the entry `key` the key `new_key` or the limits `json`, or with neither removes it. */
static void change_entry(const ConfigDraft *draft, const char *key, const char *new_key, const char *json) {
    for (size_t i = 0; i < draft->threshold_count; i++) {
        Draft *file = &draft->thresholds[i].draft;
        const JsonNode *entry = draft_member(file, file->root, key);
        if (new_key)
            draft_rename(file, entry, new_key);
        else if (!json)
            draft_remove(file, entry);
        else if (entry)
            draft_replace(file, entry, json);
        else
            draft_append(file, file->root, key, json);
    }
}

static void match_entry(LimitsChange *change, const JsonNode *entry) {
    ConfigDraft *draft = change->draft;
    Draft *file = &draft->thresholds[0].draft;
    const PlannedCell *cell = owner_of_limits(change->plan, entry->key);
    const char *key = cell ? limits_key(cell) : NULL;
    const bool exact = cell && str_equal(key, entry->key);
    if (!cell || !needs_limits(change->plan, cell) ||
        (!exact && (map_get(&change->entries, key) || draft_member(file, file->root, key)))) {
        const bool is_stray = !cell || !cell->removed;
        if (is_stray && entry->type != CVSCONF_OBJECT)
            return;
        keep_removed(draft, entry, is_stray ? entry->key : key, is_stray ? ": no cell that runs has that key" : "");
        change_entry(draft, entry->key, NULL, NULL);
        return;
    }
    *map_slot(draft->arena, &change->entries, key) = (void *)entry;
    if (exact)
        return;
    change_entry(draft, entry->key, key, NULL);
    config_draft_move_cell(draft, entry->key, key, 0);
    text_line(draft->changes, "renamed the limits of %s to %s", entry->key, key);
}

static JobFacts facts_for(LimitsChange *change, const char *key) {
    change->config = change->config ? change->config : config_draft_load(change->draft, 0);
    return job_facts_by_key(change->config, key);
}

/* Whether the limits that the file has for an added cell stay. It fails the work where they would be lost. */
static bool keeps_limits(LimitsChange *change, const PlannedCell *cell, const JsonNode *entry) {
    ConfigDraft *draft = change->draft;
    const CellRecord *record = origins_cell(draft->origins, limits_key(cell));
    if (!cell->new_limits)
        return entry->child || !cell->added;
    if (cell->was_removed || has_only_floors(draft->arena, record, entry))
        return false;
    const JobFacts job = facts_for(change, limits_key(cell));
    if (record->exists && record->job.of[FACT_TP] && !job_difference(draft->arena, &record->job, &job))
        return true;
    arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
               "%s: --add-cell would replace the measured or hand-set limits of %s; add --remove-cell %s, which keeps "
               "them in the threshold file's record; nothing was written",
               draft->path, cell->key, shell_word(draft->arena, cell->key));
}

static const char *new_floors(LimitsChange *change, const char *key, const JobFacts *job, const char *remark) {
    ConfigDraft *draft = change->draft;
    if (!change->floors.draft)
        change->floors = floor_source(draft, change->nodes);
    const Floors floors = floors_for(&change->floors, key);
    CellRecord *record = origins_cell(draft->origins, key);
    *record = (CellRecord){.job = *job};
    record->job.nodes = change->floors.known_nodes;
    JSON_EACH (spec, json_parse_trusted(draft->arena, "the floors", bytes_of(floors.json)))
        record_mark(draft->arena, record, spec, (LimitOrigin){ORIGIN_TEMPLATE, true, .nodes = record->job.nodes});
    text_line(draft->changes, "gave %s uncalibrated floors%s: %s", key, remark, floors.summary);
    for (size_t i = draft->origins->removed_count; i-- > 0;) {
        const RemovedCell *other = &draft->origins->removed[i];
        const char *difference =
            str_equal(other->key, key) ? job_difference(draft->arena, &other->record.job, job) : NULL;
        if (difference)
            text_line(draft->changes, "note: " ORIGINS_KEY " keeps the limits that it had for %s", difference);
    }
    return floors.json;
}

static void give_limits(LimitsChange *change, const PlannedCell *cell) {
    ConfigDraft *draft = change->draft;
    const char *key = limits_key(cell);
    const JsonNode *entry = map_get(&change->entries, key);
    if (map_get(&change->settled, key))
        return;
    if (entry && keeps_limits(change, cell, entry)) {
        if (cell->added && !cell->body && !cell->implicit)
            text_line(draft->changes, "kept the limits that the threshold file had for %s", key);
        return;
    }
    *map_slot(draft->arena, &change->settled, key) = (void *)cell;
    const JobFacts job = facts_for(change, key);
    if (entry)
        origins_keep_removed(draft->origins, entry, key, job_facts_by_key(draft->before, entry->key));
    const char *json = origins_restore(draft->origins, key, &job);
    if (json)
        text_line(draft->changes, "gave %s the limits that it had when it was removed", key);
    else
        json = new_floors(change, key, &job,
                          entry         ? " in place of its limits"
                          : cell->added ? ""
                                        : ", as it had no limits");
    change_entry(draft, entry ? entry->key : key, NULL, json);
}

void write_planned_limits(const CellPlan *plan, int64_t nodes) {
    ConfigDraft *draft = plan->draft;
    LimitsChange change = {plan, draft, .nodes = nodes};
    JSON_EACH (entry, draft->thresholds[0].draft.root) {
        if (!json_is_comment(entry))
            match_entry(&change, entry);
    }
    for (size_t i = 0; i < plan->count; i++) {
        if (needs_limits(plan, plan->cells[i]))
            give_limits(&change, plan->cells[i]);
    }
    if (change.floors.draft)
        text_line(draft->changes, "note: floors are not measured; after a good run, `cvsconf calibrate` sets limits");
    config_draft_apply(draft);
}
