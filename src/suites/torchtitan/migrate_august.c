/* TorchTitan's August format. Its job is today's, with the settings in the blocks config and model_params. */
#include "suites/conversion/sweep.h"
#include "suites/torchtitan/migrate.h"
#include "training/limits/thresholds.h"

static const Mapping FOLDERS[] = {
    {"/log_dir", "/paths/log_dir", .fallback = "\"/tmp/logs\""},
    {"/scripts_dir", "/paths/scripts_dir", .fallback = "\"/tmp/scripts\""},
    {"/data_cache_dir", "/paths/data_cache_dir", .fallback = "\"/tmp/cache\""},
    {0},
};

static const Mapping NAMES[] = {
    {"/model_name", "/model_name", .fallback = "\"llama3_3_70b\""},
    {"/hf_model_name", .to = "/hf_model_name"},
    {"/tokenizer_model", .to = "/tokenizer_model"},
    {"/tokenizer_path", .to = "/tokenizer_path"},
    {"/model_size", .to = "/model_size"},
    {"/precision", .to = "/precision"},
    {"/hf_assets_path", .to = "/hf_assets_path"},
    {0},
};

static const Mapping MODEL[] = {
    {"/lr", "/lr", "\"3e-4\"", .as_string = true},
    {"/warmup_steps", "/warmup_steps", "\"200\"", .as_string = true},
    {"/enable_async_tensor_parallel", .to = "/enable_async_tensor_parallel"},
    {"/precompute_float8_dynamic_scale_for_fsdp", .to = "/precompute_float8_dynamic_scale_for_fsdp"},
    {0},
};

static const Mapping ROOT[] = {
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

static const AugustSweep SWEEP = {"bf16", .needs_names = true};

/* The name suggests TFLOP/s, but AMD's files give tokens, so only the user can tell which metric a limit is for. */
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

void titan_convert_august(Migration *migration) {
    const JsonNode *settings = json_get(migration->old, "config");
    const JsonNode *model = json_get(migration->old, "model_params");
    const JsonNode *arch = json_get(migration->old, "gpu_arch");
    NewConfig *config = august_add_config(migration, old_text(model, "model_name", "llama3_3_70b"));
    titan_keep_gpu(config, json_string(arch), arch);
    migrate_paths(config, settings);
    apply_mappings(config->root, settings, FOLDERS);
    august_container(config);
    NewValue *params = new_member(config->root, "train_params");
    apply_mappings(params, model, NAMES);
    titan_migrate_settings(config, model, migration->distributed);
    apply_mappings(params, model, MODEL);
    apply_mappings(config->root, migration->old, ROOT);
    august_sweep(config, &SWEEP);
    note_unmeasured_limits(config);
}
