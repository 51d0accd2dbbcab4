/* Megatron's nested format: model_params.MODE.MODEL.GPU holds one job and its limits. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "suites/megatron/megatron.h"
#include "suites/megatron/migrate.h"
#include "training/jobs/sweep.h"

static const struct {
    char old[16], current[16];
} MODEL_NAMES[] = {
    {"llama3_1_8b", "llama3.1_8B"}, {"llama3_1_70b", "llama3.1_70B"}, {"llama3_1_405b", "llama3.1_405B"}};

static const Mapping BATCHES[] = {
    {"/micro_batch_size", "/micro_batch_size", "\"2\"", .as_string = true},
    {"/batch_size", "/global_batch_size", "\"128\"", .as_string = true},
    {0},
};

static const char *model_name(const char *old) {
    for (size_t i = 0; i < COUNT_OF(MODEL_NAMES); i++) {
        if (str_equal(old, MODEL_NAMES[i].old))
            return MODEL_NAMES[i].current;
    }
    return old;
}

/* The old job knew two words that switch FP8 off, and the script's other precision is BF16. */
static const char *precision_used(Migration *migration, const JsonNode *old) {
    const char *written = old ? old->text : "TE_FP8";
    const char *used = str_listed(written, STRINGS("TE_BF16", "TE_F16")) ? "BF16" : "FP8";
    if (!str_ends(written, used))
        migration_note(migration, "with the precision %s the old job trained in %s, and so does the new one",
                       quoted(migration->arena, written), used);
    return used;
}

/* Returns the key of the one cell. A batch that is still to fill in cannot stand in a key, so there is no sweep. */
static const char *add_sweep(NewConfig *config, const char *precision) {
    const JsonNode *micro = json_get(config->part, "micro_batch_size");
    const JsonNode *global = json_get(config->part, "batch_size");
    int64_t count;
    if ((micro && !parse_count(micro->text, &count)) || (global && !parse_count(global->text, &count)))
        return DEFAULT_CELL;
    const char *key =
        sweep_key(config->root->migration->arena, micro ? micro->text : "2", global ? global->text : "128", precision);
    new_json(new_member(new_at(config->root, "/sweep/combinations"), key), "{}");
    new_string(new_item(new_at(config->root, "/sweep/runs")), key);
    return key;
}

/* The old job compared it with Python's True, which no string is. */
static void keep_network_check_off(NewConfig *config, const JsonNode *old) {
    if (!json_string(old) || str_equal_any_case(old->text, "false"))
        return;
    new_string(new_member(config->root, "verify_network_errors"), "False");
    migration_drop(config->root->migration, old, "as a string it had no effect; write \"True\" to switch the check on");
}

static void convert_job(NewConfig *config, bool distributed) {
    Migration *migration = config->root->migration;
    const JsonNode *settings = json_get(migration->old, "config");
    migrate_paths(config, settings);
    nested_container(config, settings, "\"megatron_llama3.1_8b\"", "\"rocm/megatron-lm:v25.5_py312\"");
    migrate_variables(config, settings, "/nccl_ib_hca_list", distributed);
    if (distributed)
        keep_broadcom_gid_index(new_at(config->root, "/container/env"), settings);

    NewValue *params = new_member(config->root, "train_params");
    new_string(new_member(params, "model_name"), model_name(config->part->parent->key));
    migrate_training(config, settings, config->part);
    keep_network_check_off(config, json_get(settings, "verify_network_errors"));
    apply_mappings(params, config->part, BATCHES);
    const JsonNode *written = json_get(config->part, "precision");
    const char *precision = precision_used(migration, written);
    new_from(new_string(new_member(params, "precision"), precision), written);

    switch_off_newer_tests(config);
    NewValue *cell = new_json(new_member(config->thresholds, add_sweep(config, precision)), "{}");
    config->limits_trainer = "megatron-lm";
    nested_limits(config, cell, STRINGS("throughput_per_gpu", "tokens_per_gpu"),
                  STRINGS("elapsed_time_per_iteration", "mem_usage"));
}

void megatron_convert_nested(Migration *migration) {
    nested_each_config(migration, convert_job);
}
