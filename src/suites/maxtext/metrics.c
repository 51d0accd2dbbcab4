#include "suites/maxtext/metrics.h"

static const Metric METRICS[MAXTEXT_METRIC_COUNT] = {
    [METRIC_TFLOPS] = {"training.tflops_per_sec_per_gpu", .unit = "TFLOP/s", .quantity = QUANTITY_TFLOPS},
    [METRIC_TOKENS_PER_GPU] = {"training.tokens_per_sec_per_gpu", .unit = "tokens/s",
                               .quantity = QUANTITY_TOKENS_PER_GPU},
    [METRIC_FINAL_LOSS] = {"training.final_loss", .unit = "", .example = "{\"kind\": \"max\", \"value\": 15}"},
    [METRIC_LOSS_DECREASED] = {"training.loss_decreased", .unit = "", .example = "{\"kind\": \"min\", \"value\": 1}"},
    [METRIC_TOKENS_TOTAL] = {"training.tokens_per_sec_total", .unit = "tokens/s", .with_more_nodes = FIGURE_RISES},
    [METRIC_SCALING] = {"training.scaling_efficiency_pct", .unit = "%"},
    [METRIC_STEP_SECONDS] = {"training.step_time_seconds", .unit = "s"},
    [METRIC_STEP_MEAN_MS] = {"training.step_time_mean_ms", .unit = "ms"},
    [METRIC_STEP_P50_MS] = {"training.step_time_p50_ms", .unit = "ms"},
    [METRIC_STEP_P95_MS] = {"training.step_time_p95_ms", .unit = "ms"},
    [METRIC_EVAL_LOSS] = {"training.eval_loss", .unit = ""},
    [METRIC_STEPS_TO_TARGET] = {"training.steps_to_target", .unit = "steps", .with_more_nodes = FIGURE_FALLS},
    [METRIC_TIME_TO_TARGET] = {"training.time_to_target_seconds", .unit = "s", .with_more_nodes = FIGURE_FALLS},
};

const MetricSet MAXTEXT_METRICS = {METRICS, COUNT_OF(METRICS), .required = 4, .every_declared = true,
                                   .skips_missing = true};
