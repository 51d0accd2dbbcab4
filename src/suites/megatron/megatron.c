/* The Megatron suite: how its configs are recognised and edited, and the list of its checks and hooks. */
#include "base/str.h"
#include "suites/megatron/cells.h"
#include "suites/megatron/container.h"
#include "suites/megatron/jobs.h"
#include "suites/megatron/logs.h"
#include "suites/megatron/megatron_lm.h"
#include "suites/megatron/migrate.h"
#include "suites/megatron/parallelism.h"
#include "suites/megatron/plan.h"
#include "suites/megatron/primus.h"
#include "suites/megatron/settings.h"
#include "training/container/network.h"
#include "training/container/variables.h"
#include "training/jobs/batch_key.h"
#include "training/jobs/checks.h"
#include "training/jobs/memory.h"
#include "training/jobs/site_values.h"
#include "training/jobs/sweep_format.h"
#include "training/limits/checks.h"
#include "training/recognition.h"
#include "training/training.h"

static const OlderFormat OLDER_FORMATS[] = {
    {AUGUST_FORMAT, AUGUST_CVS, .framework = "megatron", .marks = STRINGS("/gpu_arch"),
     .models = {"/model_params/model_name", "/model_params/model_name"}, .mode = "/framework"},
    {NESTED_FORMAT, "CVS 0.1.0", .models = NESTED_MODELS},
    {0},
};

static const Recognition RECOGNITION = {
    .title = "Megatron",
    .train_keys = STRINGS("tensor_parallelism", "pipeline_parallelism", "fsdp", "recompute"),
    /* A `sweeps` that holds combinations is a misspelt `sweep`, and not MaxText's. */
    .other_keys = STRINGS("/sweeps/combinations"),
    .models = STRINGS("llama3.1_8B", "llama3.3_70B", "llama3.1_405B"),
    .takes_the_rest = true,
    .older_formats = OLDER_FORMATS,
};

static const Floor FLOORS[] = {
    {.metric = "training.throughput_per_gpu"},
    {.metric = "training.tokens_per_gpu"},
    {.metric = "training.elapsed_time_per_iteration"},
    {"training.mem_usage", .spec = "{\"kind\": \"max\", \"value\": 0.98, \"optional\": true}"},
    {"training.scaling_efficiency_pct", "{\"kind\": \"info\", \"optional\": true}", .distributed_only = true},
    {0},
};

static const SweepFormat SWEEP_FORMAT = {
    .cells = "/sweep/combinations",
    .runs = "/sweep/runs",
    .key_with_batch = batch_key_of_job,
    .batch_blocks = STRINGS("train_params", "smoke"),
    .settings = "/train_params",
    .parts = {{"MBS", "micro_batch_size", .required = true},
              {"GBS", "global_batch_size", .required = true},
              {"PRECISION", "precision", BF16 | FP8 | MX_FORMATS | FP16, .required = true},
              {"TP", "tensor_parallelism", .goes_in_body = true},
              {"PP", "pipeline_parallelism", .goes_in_body = true}},
    .key_example = "MBS=4,GBS=128,PRECISION=BF16",
    .name_member = "name",
    .floors = FLOORS,
};

/* The override that takes the place of a switch of train_params on Primus, or NULL. */
static const Value *overridden(const Job *job, OverrideId id) {
    const PrimusJob *primus = megatron_job(job)->primus;
    return primus ? override_or(primus, id, NULL) : NULL;
}

static const Value *source_of(const Job *job, const char *key) {
    const struct {
        const char *key;
        const Value *source;
    } rows[] = {{"micro_batch_size", job->from.micro_batch},
                {"global_batch_size", job->from.global_batch},
                {"precision", job->from.precision},
                {"sequence_length", job->from.sequence},
                {"training_iterations", job->from.steps},
                {"tensor_parallelism", job->from.tp},
                {"pipeline_parallelism", job->from.pp},
                {"fsdp", overridden(job, OVERRIDE_FSDP)},
                {"recompute", overridden(job, OVERRIDE_RECOMPUTE_GRANULARITY)}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (str_equal(rows[i].key, key))
            return rows[i].source;
    }
    return NULL;
}

static const SiteValues SITE_VALUES = {
    .own_variables = STRINGS("MASTER_", "TORCH_", "PYTORCH_", "PRIMUS_", "MEGATRON_", "nic_type",
                             "CUDA_DEVICE_MAX_CONNECTIONS", "GEMM_TUNING"),
    .distributed_keys = STRINGS("checkpoint.checkpoint_dir"),
    .decided_by_key = STRINGS("micro_batch_size", "global_batch_size", "precision"),
    .source_of = source_of,
};

static const char *backend(const Config *config) {
    static const char *const names[] = {
        [BACKEND_UNKNOWN] = "unknown", [BACKEND_MEGATRON_LM] = "megatron-lm", [BACKEND_PRIMUS] = "primus"};
    return names[megatron_backend(config)];
}

static void add_models(Arena *arena, const Gpu *gpu, KnownModels *models) {
    add_script_models(arena, gpu, models);
    add_recipe_models(arena, gpu, models);
}

static const Check *const CHECKS[] = {
    /* One check on a line, in the order in which they run. */
    &CHECK_MODE_BY_NAME,
    &CHECK_MEGATRON_ENV,
    &CHECK_MEGATRON_CHECKPOINT,
    &CHECK_MEGATRON_CELLS,
    &CHECK_PRIMUS_ONLY,
    &CHECK_MEGATRON_PATHS,
    &CHECK_MASTER_OR_LOCALHOST,
    &CHECK_MASTER_IS_FIRST_HOST,
    &CHECK_MEGATRON_BROADCOM,
    &CHECK_MEGATRON_VARIABLES,
    &CHECK_JUDGING,
    &CHECK_MEGATRON_RESULTS,
    &CHECK_MEGATRON_TRAINER,
    &CHECK_MEGATRON_LM,
    &CHECK_PRIMUS_OVERRIDES,
    &CHECK_PRIMUS,
    &CHECK_MEGATRON_PARALLELISM,
    &CHECK_SPLITS,
    &CHECK_MEMORY,
    &CHECK_TORCH_DEBUG_COALESCED,
    NULL,
};

static const TrainingSuite TRAINING = {
    .recognition = &RECOGNITION,
    .metrics = &MEGATRON_METRICS,
    .resolve = megatron_resolve,
    .logs = &MEGATRON_LOGS,
    .backend = backend,
    .backends = STRINGS("megatron-lm", "primus"),
    .add_models = add_models,
    .sweep_format = &SWEEP_FORMAT,
    .site_values = &SITE_VALUES,
    .converters = MEGATRON_CONVERTERS,
    .usual_key = megatron_usual_key,
};

const Suite MEGATRON_SUITE = {
    .name = "megatron",
    .run_names = STRINGS("megatron_single", "megatron_distributed"),
    .root = &MEGATRON_ROOT,
    .checks = CHECKS,
    .training = &TRAINING,
    .drop_unused = drop_checkpoint_placeholders,
    .image_example = "\"rocm/primus:TAG\"",
    .placeholder_help = checkpoint_placeholder_help,
    .write_json = megatron_write_json,
    .write_text = megatron_write_text,
};
