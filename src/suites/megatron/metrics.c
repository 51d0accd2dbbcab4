#include "suites/megatron/metrics.h"

#include "suites/megatron/megatron.h"

enum { NEEDS_NOTHING, NEEDS_MEGATRON_LM, NEEDS_PRIMUS, NEEDS_BASELINE, NEEDS_TARGET };

static const Metric METRICS[METRIC_COUNT] = {
    [THROUGHPUT_PER_GPU] = {"training.throughput_per_gpu", "TFLOP/s", NEEDS_NOTHING, .quantity = QUANTITY_TFLOPS},
    [TOKENS_PER_GPU] = {"training.tokens_per_gpu", "tokens/s", NEEDS_NOTHING, .quantity = QUANTITY_TOKENS_PER_GPU},
    [ELAPSED_TIME_PER_ITERATION] = {"training.elapsed_time_per_iteration", "ms", NEEDS_NOTHING,
                                    .quantity = QUANTITY_STEP_MS, .with_more_nodes = FIGURE_FALLS},
    [STEP_TIME_P50_MS] = {"training.step_time_p50_ms", "ms", NEEDS_NOTHING, .quantity = QUANTITY_STEP_MS,
                          .with_more_nodes = FIGURE_FALLS},
    [STEP_TIME_P95_MS] = {"training.step_time_p95_ms", "ms", NEEDS_NOTHING, .quantity = QUANTITY_STEP_MS,
                          .with_more_nodes = FIGURE_FALLS},
    [MEM_USAGE] = {"training.mem_usage", "", NEEDS_MEGATRON_LM, .quantity = QUANTITY_MEMORY_SHARE},
    [SCALING_EFFICIENCY_PCT] = {"training.scaling_efficiency_pct", "%", NEEDS_BASELINE, .quantity = QUANTITY_OTHER},
    [STEPS_TO_TARGET] = {"training.steps_to_target", "steps", NEEDS_TARGET, .quantity = QUANTITY_OTHER},
    [TIME_TO_TARGET_SECONDS] = {"training.time_to_target_seconds", "s", NEEDS_TARGET, .quantity = QUANTITY_OTHER,
                                .with_more_nodes = FIGURE_FALLS},
    [LM_LOSS] = {"training.lm_loss", "", NEEDS_PRIMUS, .quantity = QUANTITY_OTHER},
    [GRAD_NORM] = {"training.grad_norm", "", NEEDS_PRIMUS, .quantity = QUANTITY_OTHER},
    [HIP_MEM_USAGE_RATIO] = {"training.hip_mem_usage_ratio", "%", NEEDS_PRIMUS, .quantity = QUANTITY_OTHER},
    [ROCM_MEM_USAGE_RATIO] = {"training.rocm_mem_usage_ratio", "%", NEEDS_PRIMUS, .quantity = QUANTITY_OTHER},
};

static bool is_switched_off(const Value *value) {
    return usable(value) && value->number <= 0;
}

static const char *why_absent(const Config *config, const Metric *metric) {
    const Backend backend = megatron_backend(config);
    if (metric->needs == NEEDS_MEGATRON_LM && backend == BACKEND_PRIMUS)
        return "is not measured on Primus";
    if (metric->needs == NEEDS_PRIMUS && backend == BACKEND_MEGATRON_LM)
        return "is measured only on Primus";
    if (metric->needs == NEEDS_BASELINE && baseline_is_off(&config->training->common->scaling_baseline))
        return "needs a scaling_baseline above 0";
    if (metric->needs == NEEDS_TARGET && is_switched_off(config->training->common->convergence.target_value))
        return "needs a convergence.target_value above 0";
    return NULL;
}

const MetricSet MEGATRON_METRICS = {.metrics = METRICS, .count = METRIC_COUNT, .why_absent = why_absent};
