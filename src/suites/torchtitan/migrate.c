#include "suites/torchtitan/migrate.h"

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "config/document.h"
#include "suites/conversion/shared.h"
#include "suites/conversion/sweep.h"
#include "training/jobs/batch_key.h"
#include "training/jobs/sweep.h"
#include "training/limits/thresholds.h"

/* What both formats share. Each fallback is a default of both old jobs. */

static const Mapping SHARED_SETTINGS[] = {
    {"/training_iterations", "/train_params/training_iterations", .as_string = true},
    {"/torchtitan_root", .to = "/train_params/torchtitan_root"},
    {"/nic_type", .to = "/train_params/nic_type"},
    {"/master_address", .to = "/container/env/MASTER_ADDR"},
    {"/nnodes", .dropped = "the cluster file now gives the node count"},
    {"/distributed_training", .dropped = "the file's name now tells the mode"},
    {"/nccl_ib_hca", .dropped = "the old job never exported it; nccl_ib_hca_list chose the devices"},
    {0},
};

static const Mapping NETWORK[] = {
    {"/nccl_ib_hca_list", .to = "/container/env/NCCL_IB_HCA"},
    {"/nccl_socket_ifname", .to = "/container/env/NCCL_SOCKET_IFNAME"},
    {"/gloo_socket_ifname", .to = "/container/env/GLOO_SOCKET_IFNAME"},
    {"/nccl_ib_gid_index", "/container/env/NCCL_IB_GID_INDEX", "\"3\"", .as_string = true},
    {"/nccl_debug", "/container/env/NCCL_DEBUG", .fallback = "\"ERROR\""},
    {0},
};

static const Mapping SHARED_MODEL[] = {
    {"/sequence_length", "/sequence_length", "\"8192\"", .as_string = true},
    {"/data_parallel_shard_degree", "/data_parallel_shard_degree", "\"8\"", .as_string = true},
    {"/tensor_parallel_degree", "/tensor_parallel_degree", "\"1\"", .as_string = true},
    {"/pipeline_parallel_degree", "/pipeline_parallel_degree", "\"1\"", .as_string = true},
    {"/context_parallel_degree", "/context_parallel_degree", "\"1\"", .as_string = true},
    {"/expert_parallel_degree", "/expert_parallel_degree", "\"1\"", .as_string = true},
    {"/activation_checkpointing", "/activation_checkpointing", .fallback = "\"selective\""},
    {"/compile", "/compile", "\"false\"", .as_string = true},
    {"/dataset", "/dataset", .fallback = "\"c4\""},
    {"/training_iterations", .dropped = "the old job read it from the block config alone"},
    {"/torchtitan_root", .dropped = "the old job read it from the block config alone"},
    {"/nic_type", .dropped = "the old job read it from the block config alone"},
    {0},
};

/* The old job compared its switches with this string, so JSON's true was off. */
static bool was_on(const JsonNode *old) {
    return json_string(old) && str_equal(old->text, "True");
}

/* Writes "False" for a switch that was off. A value that is still to fill in is kept. */
static void switch_off(NewValue *to, const JsonNode *old) {
    if (old && (holds_changeme(old->text) || str_equal_any_case(old->text, "false"))) {
        carry_as_string(to, old);
        return;
    }
    new_string(to, "False");
    migration_drop(to->migration, old, "only the string \"True\" switched it on, so it is now \"False\"");
}

/* False if the old job ran a TOML file of TorchTitan's instead. */
static bool used_own_settings(const JsonNode *settings) {
    const JsonNode *generated = json_get(settings, "use_generated_config");
    return !generated || was_on(generated);
}

static void migrate_switches(NewConfig *config, const JsonNode *settings) {
    Migration *migration = config->root->migration;
    const JsonNode *verify = json_get(settings, "verify_network_errors");
    (was_on(verify) ? carry : switch_off)(new_member(config->root, "verify_network_errors"), verify);

    const JsonNode *generated = json_get(settings, "use_generated_config");
    if (used_own_settings(settings)) {
        migration_drop(migration, generated, "it is still CVS's default");
        return;
    }
    migration_drop(migration, generated, "it asked for a TOML file that TorchTitan no longer ships");
    migration_note(migration,
                   "use_generated_config was off, so the old job ran a TOML file of TorchTitan's own, and not your "
                   "batches and degrees. The new job trains with yours: check them, and calibrate the limits anew");
}

static void migrate_network(NewConfig *config, const JsonNode *settings, bool distributed) {
    Migration *migration = config->root->migration;
    const JsonNode *pattern = json_get(settings, "hca_id_pattern");
    if (distributed) {
        apply_mappings(config->root, settings, NETWORK);
        carry_unless_default(new_at(config->root, "/container/env"), pattern, "bnxt_|rocep");
        return;
    }
    for (const Mapping *row = NETWORK; row->from; row++)
        migration_drop(migration, json_at(settings, row->from), ONLY_DISTRIBUTED);
    migration_drop(migration, pattern, ONLY_DISTRIBUTED);
}

/* The nested job put `compile` in lower case. Today's job writes it into the TOML file as it is. */
static void lower_compile(NewValue *params, const JsonNode *old) {
    if (old && (str_equal_any_case(old->text, "true") || str_equal_any_case(old->text, "false")))
        new_from(new_string(new_member(params, "compile"), str_lower(params->migration->arena, old->text)), old);
}

/* Carries over the block `config` and the model's own block. The caller then applies its format's defaults. */
static void migrate_shared_settings(NewConfig *config, const JsonNode *model, bool distributed) {
    const JsonNode *settings = json_get(config->root->migration->old, "config");
    apply_mappings(new_member(config->root, "train_params"), model, SHARED_MODEL);
    lower_compile(new_member(config->root, "train_params"), json_get(model, "compile"));
    apply_mappings(config->root, settings, SHARED_SETTINGS);
    migrate_network(config, settings, distributed);
    migrate_switches(config, settings);
    switch_off_newer_tests(config);
}

/* TorchTitan's suites take any gpu_name, so one that cvsconf does not know need not be filled in. */
static void keep_gpu(NewConfig *config, const char *name, const JsonNode *old) {
    NewValue *gpu = new_member(config->root, "gpu_name");
    if (gpu->needed && name && name[0])
        new_from(new_string(gpu, name), old);
}

/* The August format. Its job is today's, with the settings in the blocks config and model_params. */

static const Mapping AUGUST_FOLDERS[] = {
    {"/log_dir", "/paths/log_dir", .fallback = "\"/tmp/logs\""},
    {"/scripts_dir", "/paths/scripts_dir", .fallback = "\"/tmp/scripts\""},
    {"/data_cache_dir", "/paths/data_cache_dir", .fallback = "\"/tmp/cache\""},
    {0},
};

static const Mapping AUGUST_NAMES[] = {
    {"/model_name", "/model_name", .fallback = "\"llama3_3_70b\""},
    {"/hf_model_name", .to = "/hf_model_name"},
    {"/tokenizer_model", .to = "/tokenizer_model"},
    {"/tokenizer_path", .to = "/tokenizer_path"},
    {"/model_size", .to = "/model_size"},
    {"/precision", .to = "/precision"},
    {"/hf_assets_path", .to = "/hf_assets_path"},
    {0},
};

static const Mapping AUGUST_MODEL[] = {
    {"/lr", "/lr", "\"3e-4\"", .as_string = true},
    {"/warmup_steps", "/warmup_steps", "\"200\"", .as_string = true},
    {"/enable_async_tensor_parallel", .to = "/enable_async_tensor_parallel"},
    {"/precompute_float8_dynamic_scale_for_fsdp", .to = "/precompute_float8_dynamic_scale_for_fsdp"},
    {0},
};

static const Mapping AUGUST_ROOT[] = {
    {"/config/training_iterations", "/train_params/training_iterations", "\"30\"", .as_string = true},
    {"/scaling_baseline/tokens_per_sec_total", .to = "/scaling_baseline/tokens_per_sec_total"},
    {"/scaling_baseline/num_nodes", .to = "/scaling_baseline/num_nodes"},
    {"/config/container_name", .dropped = "the block container named the container"},
    {"/config/container_image", .dropped = "the block container named the image"},
    {"/gpus_per_node", .dropped = "the old job always used 8, which is still the default"},
    {"/smoke", .dropped = NEVER_READ},
    {"/loss_curve", .dropped = NEVER_READ},
    {"/convergence", .dropped = NEVER_READ},
    {"/checkpoint", .dropped = NEVER_READ},
    {0},
};

static const AugustSweep AUGUST_SWEEP = {"bf16", .needs_names = true};

/* throughput_per_gpu suggests TFLOP/s, but AMD's files give tokens, so only the user can tell which metric a limit is
 * for. */
static void note_unmeasured_limits(const NewConfig *config) {
    for (const NewValue *cell = config->thresholds->child; cell; cell = cell->next) {
        if (map_get(&cell->members, METRIC_PREFIX "throughput_per_gpu") ||
            map_get(&cell->members, METRIC_PREFIX "tokens_per_gpu"))
            migration_note(
                cell->migration,
                "CVS measures neither throughput_per_gpu nor tokens_per_gpu for TorchTitan, and never did. "
                "Before you enforce the limits, put them on training.tokens_per_sec or training.tflops, both "
                "for one GPU. In AMD's files it is throughput_per_gpu that holds the tokens/s");
    }
}

static void convert_august(Migration *migration) {
    const JsonNode *settings = json_get(migration->old, "config");
    const JsonNode *model = json_get(migration->old, "model_params");
    const JsonNode *arch = json_get(migration->old, "gpu_arch");
    NewConfig *config = august_add_config(migration, old_text(model, "model_name", "llama3_3_70b"));
    keep_gpu(config, json_string(arch), arch);
    migrate_paths(config, settings);
    apply_mappings(config->root, settings, AUGUST_FOLDERS);
    august_container(config);
    NewValue *params = new_member(config->root, "train_params");
    apply_mappings(params, model, AUGUST_NAMES);
    migrate_shared_settings(config, model, migration->distributed);
    apply_mappings(params, model, AUGUST_MODEL);
    apply_mappings(config->root, migration->old, AUGUST_ROOT);
    august_sweep(config, &AUGUST_SWEEP);
    note_unmeasured_limits(config);
}

/* The nested format: model_params.MODE.MODEL.GPU holds one job and its limits. */

#define NO_FLOAT8 "the old job never turned float8 on, and trained in BF16"

static const Mapping NESTED_SETTINGS[] = {
    {"/training_iterations", "/train_params/training_iterations", "\"10\"", .as_string = true},
    {"/torchtitan_root", "/train_params/torchtitan_root", .fallback = "\"/workspace/torchtitan\""},
    {0},
};

static const Mapping SINGLE_VARIABLES[] = {
    {"/master_address", "/MASTER_ADDR", .fallback = "\"127.0.0.1\""},
    {0},
};

static const Mapping DISTRIBUTED_VARIABLES[] = {
    /* The old default was the loopback address, on which nodes cannot meet. */
    {"/master_address", "/MASTER_ADDR", .needed = "the address of the cluster file's first host"},
    {"/nccl_ib_hca_list", "/NCCL_IB_HCA",
     .fallback = "\"bnxt_re0,bnxt_re1,bnxt_re2,bnxt_re3,bnxt_re4,bnxt_re5,bnxt_re6,bnxt_re7\""},
    {"/nccl_socket_ifname", "/NCCL_SOCKET_IFNAME", .fallback = "\"ensf1np1\""},
    {"/gloo_socket_ifname", "/GLOO_SOCKET_IFNAME", .fallback = "\"ensf1np1\""},
    {0},
};

static const Mapping NESTED_MODEL[] = {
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

static void convert_nested_job(NewConfig *config, bool distributed) {
    Migration *migration = config->root->migration;
    const JsonNode *settings = json_get(migration->old, "config");
    keep_gpu(config, str_upper(migration->arena, config->part->key), NULL);
    migrate_paths(config, settings);
    nested_container(config, settings, "\"torchtitan_llama3.1_8b\"", "\"rocm/primus:v26.2\"");

    NewValue *params = new_member(config->root, "train_params");
    migrate_model_name(params, config->part);
    migrate_shared_settings(config, config->part, distributed);
    apply_mappings(params, config->part, NESTED_MODEL);
    apply_mappings(config->root, settings, NESTED_SETTINGS);

    NewValue *env = new_at(config->root, "/container/env");
    apply_mappings(env, settings, distributed ? DISTRIBUTED_VARIABLES : SINGLE_VARIABLES);
    if (distributed)
        keep_broadcom_gid_index(env, settings);
    add_cell(config);
    if (used_own_settings(settings))
        config->limits_trainer = migration->suite->name;
}

static void convert_nested(Migration *migration) {
    nested_each_config(migration, convert_nested_job);
}

const Converter TITAN_CONVERTERS[] = {
    {AUGUST_FORMAT, convert_august},
    {NESTED_FORMAT, convert_nested},
    {0},
};
