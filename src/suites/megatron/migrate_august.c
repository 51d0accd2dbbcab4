/* Megatron's August format: a combination has a name of the user's, and its batch and precision in its body. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "suites/megatron/megatron.h"
#include "suites/megatron/migrate.h"
#include "training/thresholds.h"

static const Mapping ROOT[] = {
    {"/loss_curve/sample_every", .to = "/loss_curve/sample_every"},
    {"/loss_curve/milestone_steps", .to = "/loss_curve/milestone_steps"},
    {"/loss_curve/max_slope", .to = "/loss_curve/max_slope"},
    {"/loss_curve/enforce", .to = "/loss_curve/enforce"},
    {"/scaling_baseline/tokens_per_sec_total", .to = "/scaling_baseline/tokens_per_sec_total"},
    {"/scaling_baseline/num_nodes", .to = "/scaling_baseline/num_nodes"},
    {"/model_params/micro_batch_size", .dropped = "each combination overrode it"},
    {"/model_params/global_batch_size", .dropped = "each combination overrode it"},
    {0},
};

static const Mapping MODEL_NAME[] = {
    {"/model_params/model_name", "/train_params/model_name", .needed = "the model, such as llama3.1_8B"},
    {0},
};

typedef struct {
    Migration *migration;
    NewConfig *config;
    const JsonNode *model;
    const char *precision; /* of a combination that names none */
    Map old_limits;        /* the threshold file's cells */
} August;

static const char *text_of(const JsonNode *object, const char *key, const char *otherwise) {
    const JsonNode *node = json_get(object, key);
    return node && node->text[0] ? node->text : otherwise;
}

/* For a word that it did not know, in that letter case, the old job set TE_FP8=1. Only some scripts read that. */
static const char *precision_used(const August *august, const char *written) {
    const Family *family = family_of_tokenizer(text_of(august->model, "tokenizer_model", "llama-3"));
    const Precision *known = precision_named(written);
    if (!family || !(family->is_llama || str_equal(family->mark, "qwen2")) ||
        (known && str_equal(known->name, written) && (known->bit & (family->precisions | family->ignored_precisions))))
        return written;
    if (!str_equal(written, "TE_FP8"))
        migration_note(august->migration, "with the precision %s the old job trained in FP8, and so does the new one",
                       quoted(august->migration->arena, written));
    return "FP8";
}

static const JsonNode *batch_of(const August *august, const JsonNode *combination, const char *key) {
    const JsonNode *batch = json_get(combination, key);
    int64_t count;
    if (!batch || !parse_count(batch->text, &count))
        migration_refuse(august->migration, combination,
                         str_concat(august->migration->arena, "needs a whole number from 1 as its ", key, ""));
    return batch;
}

/* The new cell of a combination. Of those that share a key, the first to come here gives it its name. */
static NewValue *add_cell(const August *august, const JsonNode *combination) {
    Migration *migration = august->migration;
    const JsonNode *micro = batch_of(august, combination, "micro_batch_size");
    const JsonNode *global = batch_of(august, combination, "global_batch_size");
    const char *precision = precision_used(august, text_of(combination, "precision", august->precision));
    NewValue *cell = new_member(new_at(august->config->root, "/sweep/combinations"),
                                sweep_key(migration->arena, micro->text, global->text, precision));
    migration_drop(migration, json_get(combination, "result_dict"), "limits came from the threshold file alone");
    if (new_is_set(cell)) {
        if (cell->origins[0] != micro)
            migration_drop(migration, combination, "another combination has this batch and precision");
        return cell;
    }
    new_from(new_json(cell, "{}"), micro);
    new_from(cell, global);
    new_from(cell, json_get(combination, "precision"));
    if (json_get(combination, "name"))
        carry_as_string(new_member(cell, "name"), json_get(combination, "name"));
    return cell;
}

static void carry_specs(NewValue *cell, const JsonNode *specs) {
    new_json(cell, "{}");
    JSON_EACH (spec, json_is(specs, CVSCONF_OBJECT) ? specs : NULL) {
        if (str_starts(spec->key, METRIC_PREFIX))
            carry_without_comments(new_member(cell, spec->key), spec);
    }
    JSON_EACH (spec, json_is(specs, CVSCONF_OBJECT) ? specs : NULL) {
        if (str_starts(spec->key, METRIC_PREFIX) || json_is_comment(spec))
            continue;
        NewValue *place = new_member(cell, str_concat(cell->migration->arena, METRIC_PREFIX, spec->key, ""));
        if (new_is_set(place))
            migration_drop(cell->migration, spec, "the cell has this metric under its full name too");
        else
            carry_without_comments(place, spec);
    }
}

/* A cell with no limits at all stays out of the file, so that `validate` asks for them. */
static void add_limits(const August *august, const JsonNode *combination, const char *key) {
    const char *old_key =
        sweep_key(august->migration->arena, text_of(combination, "micro_batch_size", ""),
                  text_of(combination, "global_batch_size", ""), text_of(combination, "precision", ""));
    const JsonNode *specs = map_get(&august->old_limits, old_key);
    const JsonNode *inline_limits = json_get(combination, "result_dict");
    NewValue *cell = new_member(august->config->thresholds, key);
    if (specs)
        carry_specs(cell, specs);
    else if (inline_limits)
        migrate_result_dict(cell, inline_limits, "max");
    else
        migration_note(august->migration, "the cell %s has no limits", quoted(august->migration->arena, key));
}

static Map members_by_key(Arena *arena, const JsonNode *object) {
    Map members = {0};
    JSON_EACH (member, object) {
        if (member->key && !json_is_comment(member))
            *map_slot(arena, &members, member->key) = member;
    }
    return members;
}

static void convert_sweep(const August *august) {
    Migration *migration = august->migration;
    const JsonNode *combinations = json_at(migration->old, "/sweep/combinations");
    const Map named = members_by_key(migration->arena, combinations);
    if (!named.count)
        migration_refuse(migration, NULL, "has no sweep.combinations, which give the batch sizes");
    new_json(new_at(august->config->root, "/sweep/combinations"), "{}");
    NewValue *runs = new_json(new_at(august->config->root, "/sweep/runs"), "[]");
    Map running = {0};
    JSON_EACH (run, json_at(migration->old, "/sweep/runs")) {
        const JsonNode *combination = map_get(&named, run->text);
        const char *key = combination ? add_cell(august, combination)->key : NULL;
        if (!key || map_get(&running, key)) {
            migration_drop(migration, run,
                           key ? "an earlier run has this batch and precision" : "it names no combination");
            continue;
        }
        *map_slot(migration->arena, &running, key) = runs;
        new_from(new_string(new_item(runs), key), run);
        add_limits(august, combination, key);
    }
    if (!running.count)
        new_changeme(new_item(runs), "the key of a combination to run; the old config ran none");
    JSON_EACH (combination, combinations) {
        if (!json_is_comment(combination))
            add_cell(august, combination);
    }
    migration_drop(migration, migration->old_thresholds, "no run uses this cell");
}

void megatron_convert_august(Migration *migration) {
    const JsonNode *settings = json_get(migration->old, "config");
    const JsonNode *model = json_get(migration->old, "model_params");
    NewConfig *config = august_add_config(migration, json_string(json_get(model, "model_name")));
    const August august = {migration, config, model, text_of(model, "precision", "TE_FP8"),
                           members_by_key(migration->arena, migration->old_thresholds)};
    migrate_paths(config, settings);
    august_container(config);
    migrate_variables(config, settings, "/nccl_ib_hca", migration->distributed);
    apply_mappings(config->root, migration->old, MODEL_NAME);
    migrate_training(config, settings, model);
    if (json_get(model, "precision"))
        new_from(new_string(new_at(config->root, "/train_params/precision"), precision_used(&august, august.precision)),
                 json_get(model, "precision"));
    apply_mappings(config->root, migration->old, ROOT);
    convert_sweep(&august);
}
