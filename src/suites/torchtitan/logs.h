/* The logs of TorchTitan: their lines, and the metrics that come of them. */
#ifndef CVSCONF_SUITES_TORCHTITAN_LOGS_H
#define CVSCONF_SUITES_TORCHTITAN_LOGS_H

#include "runs/judge/format.h"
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
extern const LogFormat TORCHTITAN_LOGS;

static inline const Metric *titan_metric(TitanMetricId id) {
    return &TORCHTITAN_METRICS.metrics[id];
}

#endif
