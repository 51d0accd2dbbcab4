#include "suites/conversion/sweep.h"

#include "base/number.h"
#include "base/str.h"
#include "suites/conversion/shared.h"
#include "training/jobs/batch_key.h"
#include "training/limits/thresholds.h"

typedef struct {
    Migration *migration;
    NewConfig *config;
    const AugustSweep *rules;
    const char *precision; /* of a combination that names none */
    Map old_limits;        /* the threshold file's cells */
} SweepConversion;

const char *old_text(const JsonNode *object, const char *key, const char *otherwise) {
    const JsonNode *node = json_get(object, key);
    return node && node->text[0] ? node->text : otherwise;
}

static const JsonNode *batch_of(const SweepConversion *sweep, const JsonNode *combination, const char *key) {
    const JsonNode *batch = json_get(combination, key);
    int64_t count;
    if (!batch || !parse_count(batch->text, &count))
        migration_refuse(sweep->migration, combination,
                         str_concat(sweep->migration->arena, "needs a whole number from 1 as its ", key, ""));
    return batch;
}

/* The new cell of a combination. Of those that share a key, the first to come here gives it its name. */
static NewValue *add_cell(const SweepConversion *sweep, const JsonNode *combination) {
    Migration *migration = sweep->migration;
    const JsonNode *micro = batch_of(sweep, combination, "micro_batch_size");
    const JsonNode *global = batch_of(sweep, combination, "global_batch_size");
    const char *precision = old_text(combination, "precision", sweep->precision);
    if (sweep->rules->precision_used)
        precision = sweep->rules->precision_used(migration, precision);
    NewValue *cell = new_member(new_at(sweep->config->root, "/sweep/combinations"),
                                sweep_key(migration->arena, micro->text, global->text, precision));
    migration_lose(migration, json_get(combination, "result_dict"),
                   "it was never enforced; limits came from the threshold file alone");
    if (new_is_set(cell)) {
        if (cell->origins[0] != micro)
            migration_lose(migration, combination, "another combination has this batch and precision");
        return cell;
    }
    new_from(new_json(cell, "{}"), micro);
    new_from(cell, global);
    new_from(cell, json_get(combination, "precision"));
    if (json_get(combination, "name"))
        carry_as_string(new_member(cell, "name"), json_get(combination, "name"));
    else if (sweep->rules->needs_names)
        new_string(new_member(cell, "name"), combination->key);
    return cell;
}

static void carry_specs(NewValue *cell, const JsonNode *specs) {
    new_from(new_json(cell, "{}"), specs->child ? NULL : specs);
    JSON_EACH (spec, specs) {
        if (str_starts(spec->key, METRIC_PREFIX))
            carry_without_comments(new_member(cell, spec->key), spec);
    }
    JSON_EACH (spec, specs) {
        if (str_starts(spec->key, METRIC_PREFIX) || json_is_comment(spec))
            continue;
        NewValue *place = new_member(cell, str_concat(cell->migration->arena, METRIC_PREFIX, spec->key, ""));
        if (new_is_set(place))
            migration_drop(cell->migration, spec, "the cell has this metric under its full name too");
        else
            carry_without_comments(place, spec);
    }
}

static const JsonNode *old_limits_of(const SweepConversion *sweep, const JsonNode *combination) {
    return map_get(&sweep->old_limits,
                   sweep_key(sweep->migration->arena, old_text(combination, "micro_batch_size", ""),
                             old_text(combination, "global_batch_size", ""), old_text(combination, "precision", "")));
}

/* A cell with no limits at all stays out of the file, so that `validate` asks for them. */
static void add_limits(const SweepConversion *sweep, const JsonNode *combination, const char *key) {
    const JsonNode *specs = old_limits_of(sweep, combination);
    if (json_is(specs, CVSCONF_OBJECT))
        carry_specs(new_member(sweep->config->thresholds, key), specs);
    else
        note_cell_without_limits(sweep->migration, key);
    migration_drop(sweep->migration, specs, "it is not a cell's limits");
}

static Map members_by_key(Arena *arena, const JsonNode *object) {
    Map members = {0};
    JSON_EACH (member, object) {
        if (member->key && !json_is_comment(member))
            *map_slot(arena, &members, member->key) = member;
    }
    return members;
}

static void convert_sweep(const SweepConversion *sweep) {
    Migration *migration = sweep->migration;
    const JsonNode *combinations = json_at(migration->old, "/sweep/combinations");
    const Map named = members_by_key(migration->arena, combinations);
    if (!named.count)
        migration_refuse(migration, NULL, "has no sweep.combinations, which give the batch sizes");
    new_json(new_at(sweep->config->root, "/sweep/combinations"), "{}");
    NewValue *runs = new_json(new_at(sweep->config->root, "/sweep/runs"), "[]");
    Map running = {0};
    JSON_EACH (run, json_at(migration->old, "/sweep/runs")) {
        const JsonNode *combination = map_get(&named, run->text);
        const char *key = combination ? add_cell(sweep, combination)->key : NULL;
        if (!key || map_get(&running, key)) {
            migration_lose(migration, run,
                           key ? "an earlier run has this batch and precision" : "it names no combination");
            migration_drop(migration, key ? old_limits_of(sweep, combination) : NULL,
                           "an earlier run has this batch and precision, and its limits are kept");
            continue;
        }
        *map_slot(migration->arena, &running, key) = runs;
        new_from(new_string(new_item(runs), key), run);
        add_limits(sweep, combination, key);
    }
    if (!running.count)
        new_changeme(new_item(runs), "the key of a combination to run; the old config ran none");
    JSON_EACH (combination, combinations) {
        if (!json_is_comment(combination))
            add_cell(sweep, combination);
    }
    migration_drop(migration, migration->old_thresholds, "no run uses this cell, so CVS would refuse its limits");
}

void august_sweep(NewConfig *config, const AugustSweep *rules) {
    static const Mapping OVERRIDDEN[] = {
        {"/micro_batch_size", .dropped = "each combination overrode it"},
        {"/global_batch_size", .dropped = "each combination overrode it"},
        {0},
    };
    Migration *migration = config->root->migration;
    const JsonNode *model = json_get(migration->old, "model_params");
    apply_mappings(config->root, model, OVERRIDDEN);
    convert_sweep(&(SweepConversion){.migration = migration,
                                     .config = config,
                                     .rules = rules,
                                     .precision = old_text(model, "precision", rules->precision),
                                     .old_limits = members_by_key(migration->arena, migration->old_thresholds)});
}
