/* The logs of Megatron-LM and Primus, and the metrics that come of them. */
#ifndef CVSCONF_SUITES_MEGATRON_LOGS_H
#define CVSCONF_SUITES_MEGATRON_LOGS_H

#include "runs/judge/format.h"
#include "training/limits/thresholds.h"

typedef enum {
    THROUGHPUT_PER_GPU,
    TOKENS_PER_GPU,
    ELAPSED_TIME_PER_ITERATION,
    STEP_TIME_P50_MS,
    STEP_TIME_P95_MS,
    MEM_USAGE,
    SCALING_EFFICIENCY_PCT,
    STEPS_TO_TARGET,
    TIME_TO_TARGET_SECONDS,
    LM_LOSS,
    GRAD_NORM,
    HIP_MEM_USAGE_RATIO,
    ROCM_MEM_USAGE_RATIO,
    METRIC_COUNT
} MetricId;

extern const MetricSet MEGATRON_METRICS;

static inline const Metric *metric_of(MetricId id) {
    return &MEGATRON_METRICS.metrics[id];
}

extern const LogFormat MEGATRON_LOGS;

#endif
