#include "suites/megatron/sweep_format.h"

#include "suites/megatron/megatron.h"
#include "training/jobs/batch_key.h"

static const Floor FLOORS[] = {
    {.metric = "training.throughput_per_gpu"},
    {.metric = "training.tokens_per_gpu"},
    {.metric = "training.elapsed_time_per_iteration"},
    {"training.mem_usage", .spec = "{\"kind\": \"max\", \"value\": 0.98, \"optional\": true}"},
    {"training.scaling_efficiency_pct", "{\"kind\": \"info\", \"optional\": true}", .distributed_only = true},
    {0},
};

const SweepFormat MEGATRON_SWEEP_FORMAT = {
    .cells = "/sweep/combinations",
    .runs = "/sweep/runs",
    .key_with_batch = batch_key_of_job,
    .batch_blocks = (const char *const[]){"train_params", "smoke", NULL},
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
