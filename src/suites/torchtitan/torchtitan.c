/* The TorchTitan suite: how its configs are recognised, how their cells are written, and the table of its parts. */
#include "suites/torchtitan/jobs.h"
#include "suites/torchtitan/logs.h"
#include "suites/torchtitan/migrate.h"
#include "suites/torchtitan/plan.h"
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
    {AUGUST_FORMAT, AUGUST_CVS, .remark = "CVS's reference page for TorchTitan still describes this format",
     .framework = "torchtitan", .models = {"/model_params/model_name", "/model_params/model_name"},
     .mode = "/framework"},
    {NESTED_FORMAT, AUGUST_CVS, .marks = STRINGS("/config/torchtitan_root", "/config/use_generated_config"),
     .models = NESTED_MODELS},
    {0},
};

static const Recognition RECOGNITION = {
    .title = "TorchTitan",
    .train_keys = STRINGS("*_degree", "torchtitan_root", "hf_model_name", "hf_assets_path", "activation_checkpointing"),
    /* deepseek_v2_lite is left out, as Megatron has a model of that name too. */
    .models = STRINGS("llama3_1_8b", "llama3_1_70b", "llama3_3_70b", "llama3_1_405b", "qwen3_32b", "deepseek_v3_16b",
                      "mixtral_8x22b"),
    .older_formats = OLDER_FORMATS,
};

static const char *count_or_one(const Value *count) {
    return value_integer(count) ? count->text : "1";
}

/* The batches of train_params are only labels, so the key has the first cell's. Every precision trains in BF16. */
static const char *usual_key(const Config *config) {
    const TitanParams *cell =
        config->training->sweep->run_count ? &titan_cell(config->training->sweep->runs[0])->params : &(TitanParams){0};
    return sweep_key(config->arena, count_or_one(cell->micro_batch_size), count_or_one(cell->global_batch_size),
                     "BF16");
}

static const Value *source_of(const Job *job, const char *key) {
    if (str_equal(key, "micro_batch_size"))
        return job->from.micro_batch;
    if (str_equal(key, "global_batch_size"))
        return job->from.global_batch;
    return str_equal(key, "precision") ? job->from.precision : NULL;
}

static const SiteValues SITE_VALUES = {
    .own_variables = (const char *const[]){"MASTER_", "TORCH_", "PYTORCH_", "CUDA_DEVICE_MAX_CONNECTIONS", NULL},
    .decided_by_key = (const char *const[]){"micro_batch_size", "global_batch_size", "precision", NULL},
    .source_of = source_of,
};

static const char *text_or(const JsonNode *object, const char *key, const char *fallback) {
    const JsonNode *member = json_get(object, key);
    return member && member->text[0] ? member->text : fallback;
}

static const char *default_limits_key(Arena *arena, const JsonNode *body) {
    return sweep_key(arena, text_or(body, "micro_batch_size", DEFAULT_CELL_MICRO_BATCH),
                     text_or(body, "global_batch_size", DEFAULT_CELL_GLOBAL_BATCH),
                     text_or(body, "precision", DEFAULT_CELL_PRECISION));
}

/* A new cell's name, such as llama3_1_8b_bf16. It leaves out the batches, which --nodes may change. */
static const char *cell_name(Arena *arena, const JsonNode *root, const char *key) {
    const char *model = text_or(json_get(root, "train_params"), "model_name", "cell");
    const char *precision = strrchr(key, '=');
    return str_concat(arena, model, "_", str_lower(arena, precision ? precision + 1 : key));
}

#define INFO "{\"kind\": \"info\", \"optional\": true}"

static const Floor FLOORS[] = {
    {.metric = "training.tokens_per_sec"},
    {"training.loss", .spec = "{\"kind\": \"max\", \"value\": 15}", .ungated_in_pipeline = true},
    {"training.tflops", .spec = INFO},
    {"training.mem_usage_gb", .spec = INFO},
    {"training.scaling_efficiency_pct", INFO, .distributed_only = true},
    {0},
};

static const SweepFormat SWEEP_FORMAT = {
    .cells = "/sweep/combinations",
    .runs = "/sweep/runs",
    .key_with_batch = batch_key_of_job,
    .batch_blocks = (const char *const[]){"smoke", NULL},
    .settings = "/train_params",
    .parts = {{"MBS", "micro_batch_size", .required = true},
              {"GBS", "global_batch_size", .required = true},
              {"PRECISION", "precision", BF16 | FP8 | MX_FORMATS | FP16, .required = true},
              {"TP", "tensor_parallel_degree", .goes_in_body = true},
              {"PP", "pipeline_parallel_degree", .goes_in_body = true}},
    .key_example = "MBS=2,GBS=128,PRECISION=BF16",
    .needs_cells = true,
    .default_limits_key = default_limits_key,
    .name_member = "name",
    .cell_name = cell_name,
    .floors = FLOORS,
    .coarse_token_floor = true,
};

/* Every precision trains in BF16. */
static void add_models(Arena *arena, const Gpu *gpu, KnownModels *models) {
    const TitanModel *model;
    for (size_t i = 0; (model = titan_model_at(i)); i++) {
        if (!model->missing)
            ARENA_PUSH(arena, models->items, models->count,
                       ((KnownModel){"torchtitan", model->name, .precisions = gpu->cvs_commit ? 0 : BF16}));
    }
}

extern const Check CHECK_TITAN_CELLS, CHECK_TITAN_MODEL, CHECK_TITAN_SETTINGS, CHECK_TITAN_STEPS, CHECK_TITAN_DEGREES,
    CHECK_TITAN_JUDGING, CHECK_TITAN_PATHS, CHECK_TITAN_CLUSTER_VARIABLES, CHECK_TITAN_VARIABLES;

/* clang-format off */
static const Check *const CHECKS[] = {
    /* One check on a line, in the order in which they run. */
    &CHECK_MODE_BY_NAME,
    &CHECK_TITAN_CELLS,
    &CHECK_TITAN_MODEL,
    &CHECK_TITAN_SETTINGS,
    &CHECK_TITAN_STEPS,
    &CHECK_TITAN_DEGREES,
    &CHECK_SPLITS,
    &CHECK_MEMORY,
    &CHECK_JUDGING,
    &CHECK_TITAN_JUDGING,
    &CHECK_TITAN_PATHS,
    &CHECK_TITAN_CLUSTER_VARIABLES,
    &CHECK_TITAN_VARIABLES,
    &CHECK_MASTER,
    &CHECK_MASTER_IS_ANY_HOST,
    &CHECK_TORCH_DEBUG,
    NULL,
};
/* clang-format on */

static const TrainingSuite TRAINING = {
    .recognition = &RECOGNITION,
    .metrics = &TORCHTITAN_METRICS,
    .resolve = titan_resolve,
    .takes_any_threshold_name = true,
    .runs_without_token = true,
    .exports_own_network = true,
    .logs = &TORCHTITAN_LOGS,
    .add_models = add_models,
    .sweep_format = &SWEEP_FORMAT,
    .site_values = &SITE_VALUES,
    .converters = TITAN_CONVERTERS,
    .usual_key = usual_key,
};

const Suite TORCHTITAN_SUITE = {
    .name = "torchtitan",
    .run_names = STRINGS("torchtitan_single", "torchtitan_distributed"),
    .root = &TORCHTITAN_ROOT,
    .checks = CHECKS,
    .training = &TRAINING,
    .write_json = titan_write_json,
    .write_text = titan_write_text,
    .drop_unused = drop_unfilled_checkpoint,
    .image_example = "\"rocm/primus:TAG\"",
};
