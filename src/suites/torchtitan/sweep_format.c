#include "training/jobs/sweep_format.h"
#include "suites/torchtitan/torchtitan.h"
#include "training/jobs/batch_key.h"

static const char *text_or(const JsonNode *object, const char *key, const char *fallback) {
    const JsonNode *member = json_get(object, key);
    return member && member->text[0] ? member->text : fallback;
}

static const char *default_limits_key(Arena *arena, const JsonNode *body) {
    return sweep_key(arena, text_or(body, "micro_batch_size", DEFAULT_CELL_MICRO_BATCH),
                     text_or(body, "global_batch_size", DEFAULT_CELL_GLOBAL_BATCH),
                     text_or(body, "precision", DEFAULT_CELL_PRECISION));
}

/* As in llama3_1_8b_bf16. It leaves out the batches, which --nodes may change. */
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

const SweepFormat TORCHTITAN_SWEEP_FORMAT = {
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
