/* From a TorchTitan log to its metrics. docs/torchtitan.md gives the definitions. */
#include <math.h>

#include "results/statistics.h"
#include "suites/torchtitan/log_grammar.h"
#include "suites/torchtitan/metrics.h"

_Static_assert((int)TITAN_METRIC_COUNT <= (int)MOST_METRICS, "a Measurement must hold every metric");

/* The time and the rate are each the step's tokens over the other. */
double titan_step_ms(const RunSettings *settings, double tokens_per_second) {
    return derived_tokens_per_gpu(settings, tokens_per_second);
}

static double last_value(const Series *steps, size_t column) {
    for (size_t i = steps->count; i > 0; i--) {
        const double value = series_row(steps, i - 1)->values[column];
        if (!isnan(value))
            return value;
    }
    return NAN;
}

void titan_measure_steps(double *metrics, const Log *log) {
    const Series *steps = &log->steps;
    metrics[TITAN_TOKENS_PER_SEC] = last_value(steps, COLUMN_TPS);
    metrics[TITAN_LOSS] = last_value(steps, COLUMN_LOSS);
    metrics[TITAN_MEM_USAGE_GB] = last_value(steps, COLUMN_MEMORY);
    metrics[TITAN_TFLOPS] = last_value(steps, COLUMN_TITAN_TFLOPS);
    metrics[TITAN_GRAD_NORM] = last_value(steps, COLUMN_TITAN_GRAD_NORM);
    metrics[TITAN_SCALING_EFFICIENCY_PCT] = scaling_efficiency_pct(log->settings, metrics[TITAN_TOKENS_PER_SEC]);

    const int64_t warm_up = steps->count ? series_row(steps, steps->count - 1)->step / 10 : 0;
    const SortedValues times = sorted_values(steps, COLUMN_TIME_MS, warm_up + 1);
    metrics[TITAN_STEP_TIME_P50_MS] = percentile(times, 0.5);
    metrics[TITAN_STEP_TIME_P95_MS] = percentile(times, 0.95);
}

/* A line's rate is that of all the steps since the line before. NAN if one of the lines has none. */
static double seconds_up_to(const Series *steps, double last_step) {
    double milliseconds = 0;
    uint32_t before = 0;
    for (size_t i = 0; i < steps->count && series_row(steps, i)->step <= last_step; i++) {
        const Row *row = series_row(steps, i);
        milliseconds += row->values[COLUMN_TIME_MS] * (row->step - before);
        before = row->step;
    }
    return isnan(last_step) ? NAN : milliseconds / 1000;
}

void titan_measure(Measurement *measurement, const Log *log) {
    double *metrics = measurement->metrics;
    titan_measure_steps(metrics, log);
    measurement->slope = loss_slope(log, 0);
    metrics[TITAN_STEPS_TO_TARGET] = target_reached(log).step;
    metrics[TITAN_TIME_TO_TARGET_SECONDS] = seconds_up_to(&log->steps, metrics[TITAN_STEPS_TO_TARGET]);
    if (isnan(metrics[TITAN_LOSS]))
        measurement->why_missing[TITAN_LOSS] = "in no node's log";
}
