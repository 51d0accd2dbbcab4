#include "suites/torchtitan/metrics.h"

#include "training/training.h"

enum { NEEDS_NOTHING, NEEDS_BASELINE, NEEDS_TARGET };

static const Metric METRICS[TITAN_METRIC_COUNT] = {
    [TITAN_TOKENS_PER_SEC] = {"training.tokens_per_sec", "tokens/s", .quantity = QUANTITY_TOKENS_PER_GPU,
                              .known_as = "tokens_per_gpu"},
    [TITAN_LOSS] = {"training.loss", "", .example = "{\"kind\": \"max\", \"value\": 15}", .known_as = "lm_loss"},
    /* The model's state is sharded over all the GPUs. */
    [TITAN_MEM_USAGE_GB] = {"training.mem_usage_gb", "GiB", .quantity = QUANTITY_MEMORY_GIB,
                            .example = "{\"kind\": \"info\"}", .with_more_nodes = FIGURE_FALLS,
                            .known_as = "mem_usage"},
    [TITAN_TFLOPS] = {"training.tflops", "TFLOP/s", .quantity = QUANTITY_TFLOPS, .known_as = "throughput_per_gpu"},
    [TITAN_GRAD_NORM] = {"training.grad_norm", "", .example = "{\"kind\": \"info\"}"},
    [TITAN_STEP_TIME_P50_MS] = {"training.step_time_p50_ms", "ms", .quantity = QUANTITY_STEP_MS,
                                .with_more_nodes = FIGURE_FALLS, .known_as = "elapsed_time_per_iteration"},
    [TITAN_STEP_TIME_P95_MS] = {"training.step_time_p95_ms", "ms", .quantity = QUANTITY_STEP_MS,
                                .with_more_nodes = FIGURE_FALLS},
    [TITAN_SCALING_EFFICIENCY_PCT] = {"training.scaling_efficiency_pct", "%", .needs = NEEDS_BASELINE},
    [TITAN_STEPS_TO_TARGET] = {"training.steps_to_target", "steps", .needs = NEEDS_TARGET},
    [TITAN_TIME_TO_TARGET_SECONDS] = {"training.time_to_target_seconds", "s", .needs = NEEDS_TARGET,
                                      .with_more_nodes = FIGURE_FALLS},
};

static bool is_switched_off(const Value *value) {
    return usable(value) && value->number <= 0;
}

static const char *why_absent(const Config *config, const Metric *metric) {
    if (metric->needs == NEEDS_BASELINE && baseline_is_off(&config->training->common->scaling_baseline))
        return "needs a scaling_baseline above 0";
    if (metric->needs == NEEDS_TARGET && is_switched_off(config->training->common->convergence.target_value))
        return "needs a convergence.target_value above 0";
    return NULL;
}

const MetricSet TORCHTITAN_METRICS = {
    .metrics = METRICS, .count = TITAN_METRIC_COUNT, .info_may_be_absent = true, .why_absent = why_absent};
