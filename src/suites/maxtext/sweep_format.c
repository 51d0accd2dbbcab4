#include "suites/maxtext/sweep_format.h"

#include "base/str.h"

/* The other parts stay as they are written. */
static const char *key_with_batch(Arena *arena, const Job *job, int64_t micro_batch, int64_t global_batch) {
    (void)global_batch;
    Text key = text_new(arena);
    text_printf(&key, "BS=%lld", (long long)micro_batch);
    for (char *rest = arena_string(arena, job->cell->key), *part; (part = str_split(&rest, ','));) {
        if (!str_equal_any_case(str_trimmed(arena, arena_copy(arena, part, strcspn(part, "="))), "BS"))
            text_printf(&key, ",%s", part);
    }
    return text_string(&key);
}

static const Floor FLOORS[] = {
    {.metric = "training.tflops_per_sec_per_gpu"},
    {.metric = "training.tokens_per_sec_per_gpu"},
    {"training.final_loss", .spec = "{\"kind\": \"max\", \"value\": 15}"},
    {"training.loss_decreased", .spec = "{\"kind\": \"min\", \"value\": 1}"},
    {0},
};

const SweepFormat MAXTEXT_SWEEP_FORMAT = {
    .cells = "/sweeps",
    .runs = "/runs",
    .mention = "/checkpoint_resume/sweep",
    .key_with_batch = key_with_batch,
    .settings = "/train_params/maxtext_config",
    .parts = {{"BS", .setting = "per_device_batch_size"},
              {"PRECISION", "quantization", .precisions = BF16 | FP8},
              {"SL", .setting = "max_target_length"}},
    .key_example = "BS=4,PRECISION=BF16,SL=8192",
    .free_keys = true,
    .empty_runs_mean_all = true,
    .floors = FLOORS,
    .coarse_token_floor = true,
};
