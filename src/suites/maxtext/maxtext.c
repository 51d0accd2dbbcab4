#include "suites/maxtext/maxtext.h"

#include "base/str.h"
#include "training/checks.h"
#include "training/sweep_format.h"
#include "training/thresholds.h"

#define NAME "jaxmaxtext"

/* The first four need a spec in every cell. */
static const Metric METRICS[] = {
    {"training.tflops_per_sec_per_gpu", .unit = "TFLOP/s", .quantity = QUANTITY_TFLOPS},
    {"training.tokens_per_sec_per_gpu", .unit = "tokens/s", .quantity = QUANTITY_TOKENS_PER_GPU},
    {"training.final_loss", .unit = "", .example = "{\"kind\": \"max\", \"value\": 15}"},
    {"training.loss_decreased", .unit = "", .example = "{\"kind\": \"min\", \"value\": 1}"},
    {"training.tokens_per_sec_total", .unit = "tokens/s", .with_more_nodes = FIGURE_RISES},
    {"training.scaling_efficiency_pct", .unit = "%"},
    {"training.step_time_seconds", .unit = "s"},
    {"training.step_time_mean_ms", .unit = "ms"},
    {"training.step_time_p50_ms", .unit = "ms"},
    {"training.step_time_p95_ms", .unit = "ms"},
    {"training.eval_loss", .unit = ""},
    {"training.steps_to_target", .unit = "steps", .with_more_nodes = FIGURE_FALLS},
    {"training.time_to_target_seconds", .unit = "s", .with_more_nodes = FIGURE_FALLS},
};

static const MetricSet METRIC_SET = {METRICS, COUNT_OF(METRICS), .required = 4, .every_declared = true,
                                     .skips_missing = true};

static const char *backend(const Config *config) {
    (void)config;
    return "maxtext";
}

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

static const SweepFormat SWEEP_FORMAT = {"/sweeps", "/runs", "/checkpoint_resume/sweep",
                                         .key_with_batch = key_with_batch};

static const Check *const CHECKS[] = {&CHECK_MAXTEXT_BLOCKS,
                                      &CHECK_MAXTEXT_PATHS,
                                      &CHECK_MAXTEXT_VALUES,
                                      &CHECK_MAXTEXT_SETTINGS,
                                      &CHECK_MAXTEXT_CONFLICTS,
                                      &CHECK_MAXTEXT_STEPS,
                                      &CHECK_ERROR_PATTERNS,
                                      &CHECK_MESH,
                                      &CHECK_EVAL,
                                      &CHECK_MEMORY,
                                      &CHECK_MAXTEXT_MEMORY,
                                      &CHECK_JAX_START,
                                      &CHECK_XLA,
                                      &CHECK_MAXTEXT_VARIABLES,
                                      NULL};

const Suite MAXTEXT_SUITE = {
    .name = NAME,
    .modes = {NAME "_single", NAME "_distributed"},
    .recognition = &MAXTEXT_RECOGNITION,
    .root = &MAXTEXT_ROOT,
    .image_example = "\"rocm/jax-training:TAG\"",
    .drops_nested_comments = true,
    .null_is_absent = true,
    .loads_unknown_runs = true,
    .takes_any_threshold_name = true,
    .runs_without_token = true,
    .single_runs_on_each_node = true,
    .metrics = &METRIC_SET,
    .drop_unused = maxtext_settle_blanks,
    .resolve = maxtext_resolve,
    .checks = CHECKS,
    .backend = backend,
    .write_json = maxtext_write_json,
    .write_text = maxtext_write_text,
    .sweep_format = &SWEEP_FORMAT,
};
