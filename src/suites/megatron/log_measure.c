/* From a Megatron-LM or Primus log to its metrics. docs/megatron.md gives the definitions. */
#include <math.h>

#include "results/statistics.h"
#include "suites/megatron/log_grammar.h"
#include "suites/megatron/metrics.h"

_Static_assert((int)METRIC_COUNT <= (int)MOST_METRICS, "a Measurement must hold every metric");

static double first_of(double preferred, double otherwise) {
    return isnan(preferred) ? otherwise : preferred;
}

static double last(const MegatronLog *detail, Figure figure) {
    return first_of(detail->last_average[figure].value, detail->last[figure].value);
}

/* The run's first two steps are left out too: newer Megatron prints the mean of both as the second's time. */
static SortedValues steady_times(const Log *log) {
    const int64_t after_warm_up = first_step_after_warm_up(log);
    const int64_t third = log->steps.count > 2 ? series_row(&log->steps, 2)->step : 0;
    const SortedValues times =
        sorted_values(&log->steps, COLUMN_TIME_MS, third > after_warm_up ? third : after_warm_up);
    return times.count ? times : sorted_values(&log->steps, COLUMN_TIME_MS, after_warm_up);
}

/* What both backends work out in the same way. */
static void measure_the_rest(Measurement *measurement, const Log *log) {
    const MegatronLog *detail = log->detail;
    double *metrics = measurement->metrics;
    if (isnan(metrics[TOKENS_PER_GPU])) {
        metrics[TOKENS_PER_GPU] = derived_tokens_per_gpu(log->settings, metrics[ELAPSED_TIME_PER_ITERATION]);
        measurement->derived[TOKENS_PER_GPU] = true;
    }
    metrics[SCALING_EFFICIENCY_PCT] = scaling_efficiency_pct(log->settings, metrics[TOKENS_PER_GPU]);

    const SortedValues times = steady_times(log);
    metrics[STEP_TIME_P50_MS] = percentile(times, 0.5);
    metrics[STEP_TIME_P95_MS] = percentile(times, 0.95);
    measurement->slope = loss_slope(log, first_step_after_warm_up(log));

    const TargetReached target = target_reached(log);
    metrics[STEPS_TO_TARGET] = target.step;
    metrics[TIME_TO_TARGET_SECONDS] = target.seconds;
    if (detail->says_compute)
        measurement->cvs_misreading = "says \"compute per GPU\", which CVS cannot read; CVS would gate "
                                      "throughput_per_gpu on a warm-up step";
}

void measure_megatron_lm(Measurement *measurement, const Log *log) {
    const MegatronLog *detail = log->detail;
    const double *summary = detail->summary;
    double *metrics = measurement->metrics;
    metrics[THROUGHPUT_PER_GPU] = first_of(summary[FIGURE_TFLOPS], mean_without_first(&log->steps, COLUMN_TFLOPS));
    metrics[ELAPSED_TIME_PER_ITERATION] =
        first_of(summary[FIGURE_TIME], mean_without_first(&log->steps, COLUMN_TIME_MS));
    metrics[TOKENS_PER_GPU] = summary[FIGURE_TOKENS];
    metrics[MEM_USAGE] = first_of(summary[FIGURE_MEMORY], last(detail, FIGURE_MEMORY));
    measure_the_rest(measurement, log);
}

void measure_primus(Measurement *measurement, const Log *log) {
    double *metrics = measurement->metrics;
    metrics[THROUGHPUT_PER_GPU] = last(log->detail, FIGURE_TFLOPS);
    metrics[ELAPSED_TIME_PER_ITERATION] = last(log->detail, FIGURE_TIME);
    metrics[TOKENS_PER_GPU] = last(log->detail, FIGURE_TOKENS);
    metrics[LM_LOSS] = mean_without_first(&log->steps, COLUMN_LOSS);
    metrics[GRAD_NORM] = mean_without_first(&log->steps, COLUMN_GRAD_NORM);
    metrics[HIP_MEM_USAGE_RATIO] = mean_without_first(&log->steps, COLUMN_HIP_RATIO);
    metrics[ROCM_MEM_USAGE_RATIO] = mean_without_first(&log->steps, COLUMN_ROCM_RATIO);
    measure_the_rest(measurement, log);
}
