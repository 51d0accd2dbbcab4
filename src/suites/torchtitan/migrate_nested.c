/* TorchTitan's nested format: model_params.MODE.MODEL.GPU holds one job and its limits. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "config/document.h"
#include "suites/conversion/sweep.h"
#include "suites/torchtitan/migrate.h"
#include "training/jobs/batch_key.h"
#include "training/jobs/sweep.h"

#define NO_FLOAT8 "the old job never turned float8 on, and trained in BF16"

static const Mapping SETTINGS[] = {
    {"/training_iterations", "/train_params/training_iterations", "\"10\"", .as_string = true},
    {"/torchtitan_root", "/train_params/torchtitan_root", .fallback = "\"/workspace/torchtitan\""},
    {0},
};

static const Mapping SINGLE_VARIABLES[] = {
    {"/master_address", "/MASTER_ADDR", .fallback = "\"127.0.0.1\""},
    {0},
};

static const Mapping DISTRIBUTED_VARIABLES[] = {
    /* Its default was the loopback address, on which nodes cannot meet. */
    {"/master_address", "/MASTER_ADDR", .needed = "the address of the cluster file's first host"},
    {"/nccl_ib_hca_list", "/NCCL_IB_HCA",
     .fallback = "\"bnxt_re0,bnxt_re1,bnxt_re2,bnxt_re3,bnxt_re4,bnxt_re5,bnxt_re6,bnxt_re7\""},
    {"/nccl_socket_ifname", "/NCCL_SOCKET_IFNAME", .fallback = "\"ensf1np1\""},
    {"/gloo_socket_ifname", "/GLOO_SOCKET_IFNAME", .fallback = "\"ensf1np1\""},
    {0},
};

static const Mapping MODEL[] = {
    {"/lr", "/lr", "\"8e-5\"", .as_string = true},
    {"/warmup_steps", "/warmup_steps", "\"600\"", .as_string = true},
    {"/enable_async_tensor_parallel", "/enable_async_tensor_parallel", .fallback = "\"true\""},
    {"/precompute_float8_dynamic_scale_for_fsdp", "/precompute_float8_dynamic_scale_for_fsdp", .fallback = "\"true\""},
    /* Now a label, for which `validate` warns if CVS would download another tokenizer. */
    {"/tokenizer_path", "/tokenizer_path", .fallback = "\"meta-llama/Llama-3.1-8B\""},
    {"/hf_assets_path", .dropped = "it said where to download the tokenizer to, which CVS now decides"},
    {"/enable_float8", .dropped = NO_FLOAT8},
    {"/converters", .dropped = NO_FLOAT8},
    {0},
};

static const Mapping BATCHES[] = {
    {"/micro_batch_size", "/micro_batch_size", "\"2\"", .as_string = true},
    {"/global_batch_size", "/global_batch_size", "\"128\"", .as_string = true},
    {0},
};

/* The old job took the family from the model's key, and the size from model_size alone. */
static const char *model_trained(Arena *arena, const JsonNode *part) {
    const char *key = part->parent->key;
    const char *size = str_lower(arena, old_text(part, "model_size", "8b"));
    const char *family = "llama3_1";
    if (str_contains_any_case(key, "deepseek"))
        family = "deepseek_v3";
    else if (str_contains_any_case(key, "qwen"))
        family = "qwen3";
    else if (str_equal(size, "70b") && strstr(old_text(part, "tokenizer_path", ""), "3.3"))
        family = "llama3_3";
    return str_concat(arena, family, "_", size);
}

static void migrate_model_name(NewValue *params, const JsonNode *part) {
    Migration *migration = params->migration;
    const char *model = model_trained(migration->arena, part);
    new_from(new_string(new_member(params, "model_name"), model), json_get(part, "model_size"));
    if (!str_equal(model, part->parent->key))
        migration_note(migration, "under the key %s the old job trained what is now called %s",
                       quoted(migration->arena, part->parent->key), quoted(migration->arena, model));
}

static const char *batch_in_key(const JsonNode *old, const char *otherwise) {
    int64_t count;
    if (!old)
        return otherwise;
    return parse_count(old->text, &count) ? old->text : CHANGEME;
}

/* A batch that is still to fill in cannot stand in the sweep's key, so it goes into the body of a default cell. */
static void add_cell(NewConfig *config) {
    const JsonNode *micro = json_get(config->part, "micro_batch_size");
    const JsonNode *global = json_get(config->part, "global_batch_size");
    const char *key =
        sweep_key(config->root->migration->arena, batch_in_key(micro, "2"), batch_in_key(global, "128"), "BF16");
    const bool is_open = holds_changeme(key);
    NewValue *cell = new_member(new_at(config->root, "/sweep/combinations"), is_open ? DEFAULT_CELL : key);
    new_string(new_member(cell, "name"), config->part->parent->key);
    new_string(new_item(new_at(config->root, "/sweep/runs")), cell->key);
    NewValue *limits = new_json(new_member(config->thresholds, key), "{}");
    if (is_open) {
        apply_mappings(cell, config->part, BATCHES);
        new_string(new_member(cell, "precision"), "BF16");
        limits->needed = "in this key, the same batches as in the config";
    } else {
        new_from(cell, micro);
        new_from(cell, global);
    }
    nested_limits(config, limits, STRINGS("tokens_per_sec"), STRINGS("loss", "mem_usage_gb"));
}

static void convert_job(NewConfig *config, bool distributed) {
    Migration *migration = config->root->migration;
    const JsonNode *settings = json_get(migration->old, "config");
    titan_keep_gpu(config, str_upper(migration->arena, config->part->key), NULL);
    migrate_paths(config, settings);
    nested_container(config, settings, "\"torchtitan_llama3.1_8b\"", "\"rocm/primus:v26.2\"");

    NewValue *params = new_member(config->root, "train_params");
    migrate_model_name(params, config->part);
    titan_migrate_settings(config, config->part, distributed);
    apply_mappings(params, config->part, MODEL);
    apply_mappings(config->root, settings, SETTINGS);

    NewValue *env = new_at(config->root, "/container/env");
    apply_mappings(env, settings, distributed ? DISTRIBUTED_VARIABLES : SINGLE_VARIABLES);
    if (distributed)
        keep_broadcom_gid_index(env, settings);
    add_cell(config);
    if (titan_used_own_settings(settings))
        config->limits_trainer = migration->suite->name;
}

void titan_convert_nested(Migration *migration) {
    nested_each_config(migration, convert_job);
}
