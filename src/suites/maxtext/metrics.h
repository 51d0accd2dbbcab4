/* What CVS measures of a MaxText run. */
#ifndef CVSCONF_SUITES_MAXTEXT_METRICS_H
#define CVSCONF_SUITES_MAXTEXT_METRICS_H

#include "training/limits/thresholds.h"

/* The first four need a spec in every cell. */
enum {
    METRIC_TFLOPS,
    METRIC_TOKENS_PER_GPU,
    METRIC_FINAL_LOSS,
    METRIC_LOSS_DECREASED,
    METRIC_TOKENS_TOTAL,
    METRIC_SCALING,
    METRIC_STEP_SECONDS,
    METRIC_STEP_MEAN_MS,
    METRIC_STEP_P50_MS,
    METRIC_STEP_P95_MS,
    METRIC_EVAL_LOSS,
    METRIC_STEPS_TO_TARGET,
    METRIC_TIME_TO_TARGET,
    MAXTEXT_METRIC_COUNT
};

extern const MetricSet MAXTEXT_METRICS;

#endif
