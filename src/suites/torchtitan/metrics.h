/* What a TorchTitan run measures. */
#ifndef CVSCONF_SUITES_TORCHTITAN_METRICS_H
#define CVSCONF_SUITES_TORCHTITAN_METRICS_H

#include "training/limits/thresholds.h"

typedef enum {
    TITAN_TOKENS_PER_SEC,
    TITAN_LOSS,
    TITAN_MEM_USAGE_GB,
    TITAN_TFLOPS,
    TITAN_GRAD_NORM,
    TITAN_STEP_TIME_P50_MS,
    TITAN_STEP_TIME_P95_MS,
    TITAN_SCALING_EFFICIENCY_PCT,
    TITAN_STEPS_TO_TARGET,
    TITAN_TIME_TO_TARGET_SECONDS,
    TITAN_METRIC_COUNT
} TitanMetricId;

extern const MetricSet TORCHTITAN_METRICS;

static inline const Metric *titan_metric(TitanMetricId id) {
    return &TORCHTITAN_METRICS.metrics[id];
}

#endif
