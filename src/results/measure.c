#include "results/measure.h"

#include <math.h>

Measurement measurement_new(void) {
    Measurement measurement = {.slope = NAN};
    for (size_t i = 0; i < MOST_METRICS; i++)
        measurement.metrics[i] = NAN;
    return measurement;
}

static void plot_loss(Measurement *measurement, const Series *steps) {
    const size_t points = steps->count < PLOT_POINTS ? steps->count : PLOT_POINTS;
    for (size_t i = 0; i < points && points > 1; i++) {
        const double loss = series_row(steps, i * (steps->count - 1) / (points - 1))->values[COLUMN_LOSS];
        if (!isnan(loss))
            measurement->plot[measurement->plot_count++] = loss;
    }
}

/* The first and the last step are always among the points. */
static void trace_curve(Arena *arena, Measurement *measurement, const Series *steps) {
    const size_t points = steps->count < MOST_CURVE_POINTS ? steps->count : MOST_CURVE_POINTS;
    measurement->curve = arena_array(arena, points, sizeof *measurement->curve);
    measurement->curve_count = points;
    for (size_t i = 0; i < points; i++) {
        const Row *row = series_row(steps, i ? (size_t)((uint64_t)i * (steps->count - 1) / (points - 1)) : 0);
        measurement->curve[i] = (CurvePoint){row->step, row->values[COLUMN_LOSS], row->values[COLUMN_TIME_MS]};
    }
}

static const CvsReading *read_as_cvs(Arena *arena, const Log *log) {
    CvsReading *reading = arena_alloc(arena, sizeof *reading);
    reading->slope = NAN;
    for (size_t i = 0; i < MOST_METRICS; i++)
        reading->metrics[i] = NAN;
    log->grammar->read_as_cvs(reading, log);
    for (size_t i = 0; i < MOST_METRICS; i++)
        reading->metrics[i] = isfinite(reading->metrics[i]) ? reading->metrics[i] : NAN;
    return reading;
}

Measurement measure_log(Arena *arena, const Log *log) {
    Measurement measurement = measurement_new();
    measurement.nodes = log->settings->nodes;
    measurement.failure = failure_copy(arena, &log->failure);
    measurement.runs_in_log = log->runs;
    trace_curve(arena, &measurement, &log->steps);
    if (log->grammar->read_as_cvs)
        measurement.cvs = read_as_cvs(arena, log);
    if (has_failed(&log->failure))
        return measurement;
    log->grammar->measure(&measurement, log);
    plot_loss(&measurement, &log->steps);
    for (size_t i = 0; i < MOST_METRICS; i++)
        measurement.metrics[i] = isfinite(measurement.metrics[i]) ? measurement.metrics[i] : NAN;
    return measurement;
}

double derived_tokens_per_gpu(const RunSettings *settings, double step_ms) {
    if (!settings->global_batch || !settings->sequence || !settings->gpus || !(step_ms > 0))
        return NAN;
    return (double)settings->global_batch * (double)settings->sequence * 1000 / (step_ms * (double)settings->gpus);
}

double scaling_efficiency_pct(const RunSettings *settings, double tokens_per_gpu) {
    if (settings->baseline_tokens_per_second <= 0 || settings->baseline_nodes <= 0 || !settings->gpus)
        return NAN;
    return 100 * tokens_per_gpu * (double)settings->gpus /
           (settings->baseline_tokens_per_second * (double)settings->nodes / (double)settings->baseline_nodes);
}
