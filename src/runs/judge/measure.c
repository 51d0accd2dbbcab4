/* Works out the figures that all trainers share: the curves, the loss's slope, and the run's period. */
#include "runs/judge/measure.h"

#include <math.h>
#include <string.h>
#include <time.h>

Measurement measurement_new(void) {
    Measurement measurement = {.slope = NAN, .last_step = NO_STEP};
    for (size_t i = 0; i < MAX_METRICS; i++)
        measurement.metrics[i] = NAN;
    return measurement;
}

void measurement_note(Arena *arena, Measurement *measurement, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vformat(arena, format, arguments);
    va_end(arguments);
    ARENA_PUSH(arena, measurement->notes, measurement->note_count, note);
}

void measurement_fail(Measurement *measurement, Failure failure) {
    memcpy(measurement->metrics, measurement_new().metrics, sizeof measurement->metrics);
    measurement->failure = failure;
    measurement->slope = NAN;
    measurement->lacks_loss = false;
    measurement->plot_count = measurement->curve_count = 0;
    measurement->cvs = NULL;
}

double seconds_between(LogTime earlier, LogTime later) {
    if (!earlier.in_text.month || !later.in_text.month)
        return later.of_file - earlier.of_file;
    return seconds_between_dates(earlier.in_text, later.in_text);
}

static const char *date_text(Arena *arena, LogDate date) {
    return arena_format(arena, "%s-%02d-%02dT%02d:%02d:%02d", date.year ? arena_format(arena, "%04d", date.year) : "-",
                        date.month, date.day, date.seconds / 3600, date.seconds / 60 % 60, date.seconds % 60);
}

/* NULL for a time that a log's absurd step times have put before 1970. */
static const char *file_time_text(Arena *arena, double seconds) {
    struct tm parts;
    char text[32];
    const bool is_date = seconds > 0 && seconds < 1e11 && gmtime_r(&(time_t){(time_t)seconds}, &parts) &&
                         strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return is_date ? arena_string(arena, text) : NULL;
}

RunPeriod run_period(Arena *arena, const Measurement *measured) {
    LogDate began = measured->began.in_text, ended = measured->last_date;
    const bool has_steps = measured->last_step != NO_STEP;
    if (measured->logs_searched == 0)
        return (RunPeriod){0};
    if (!ended.month || (has_steps && !began.month))
        return (RunPeriod){has_steps ? file_time_text(arena, measured->began.of_file) : NULL,
                           file_time_text(arena, measured->ended.of_file), false};
    const int new_years = began.month > ended.month;
    if (began.year && !ended.year)
        ended.year = (int16_t)(began.year + new_years);
    if (ended.year && !began.year)
        began.year = (int16_t)(ended.year - new_years);
    return (RunPeriod){began.month ? date_text(arena, began) : NULL, date_text(arena, ended), true};
}

static void plot_loss(Measurement *measurement, const Series *steps) {
    const size_t points = steps->count < PLOT_POINTS ? steps->count : PLOT_POINTS;
    for (size_t i = 0; i < points && points > 1; i++) {
        const double loss = series_row(steps, i * (steps->count - 1) / (points - 1))->values[COLUMN_LOSS];
        if (!isnan(loss))
            measurement->plot[measurement->plot_count++] = loss;
    }
}

void trace_curve(Arena *arena, Measurement *measurement, const Series *steps) {
    const size_t points = steps->count < MAX_CURVE_POINTS ? steps->count : MAX_CURVE_POINTS;
    measurement->curve = arena_array(arena, points, sizeof *measurement->curve);
    measurement->curve_count = points;
    for (size_t i = 0; i < points; i++) {
        const Row *row = series_row(steps, i ? (size_t)((uint64_t)i * (steps->count - 1) / (points - 1)) : 0);
        measurement->curve[i] = (CurvePoint){row->step, row->values[COLUMN_LOSS], row->values[COLUMN_TIME_MS]};
    }
}

static const CvsReading *read_as_cvs(Arena *arena, const Measurement *ours, const Log *log) {
    CvsReading *reading = arena_alloc(arena, sizeof *reading);
    reading->slope = NAN;
    for (size_t i = 0; i < MAX_METRICS; i++)
        reading->metrics[i] = NAN;
    log->trainer->read_as_cvs(reading, ours, log);
    for (size_t i = 0; i < MAX_METRICS; i++)
        reading->metrics[i] = isfinite(reading->metrics[i]) ? reading->metrics[i] : NAN;
    return reading;
}

void measure_log(Arena *arena, Measurement *measurement, const Log *log) {
    if (log->trainer->read_as_cvs)
        measurement->cvs = read_as_cvs(arena, measurement, log);
    if (has_failed(&measurement->failure) || log->steps.count == 0)
        return;
    log->trainer->measure(arena, measurement, log);
    plot_loss(measurement, &log->steps);
    measurement->lacks_loss = isnan(series_last(&log->steps, COLUMN_LOSS));
    for (size_t i = 0; i < MAX_METRICS; i++)
        measurement->metrics[i] = isfinite(measurement->metrics[i]) ? measurement->metrics[i] : NAN;
}

double derived_tokens_per_gpu(const RunSettings *settings, double step_ms) {
    const double tokens = settings->job[SETTING_GLOBAL_BATCH] * settings->job[SETTING_SEQUENCE];
    const double gpus = settings->job[SETTING_GPUS];
    return tokens > 0 && gpus > 0 && step_ms > 0 ? tokens * 1000 / (step_ms * gpus) : NAN;
}

double scaling_efficiency_pct(const RunSettings *settings, double tokens_per_gpu) {
    const double gpus = settings->job[SETTING_GPUS];
    if (settings->baseline_tokens_per_second <= 0 || settings->baseline_nodes <= 0 || gpus == 0)
        return NAN;
    return 100 * tokens_per_gpu * gpus /
           (settings->baseline_tokens_per_second * (double)settings->nodes / (double)settings->baseline_nodes);
}

static double loss_at(const Log *log, size_t index) {
    return series_row(&log->steps, index)->values[COLUMN_LOSS];
}

/* Flags the rows that the loss curve is fitted to: the first and last steps after warm-up, the multiples of
 * sample_every between them, and the milestones. */
static bool *pick_samples(const Log *log, int64_t first_step) {
    const RunSettings *settings = log->settings;
    const Series *steps = &log->steps;
    bool *sampled = arena_array(steps->arena, steps->count, sizeof *sampled);
    bool *last = NULL;
    for (size_t i = 0; i < steps->count; i++) {
        const int64_t step = series_row(steps, i)->step;
        if (isnan(loss_at(log, i)) || step < first_step)
            continue;
        sampled[i] = !last || (settings->sample_every > 0 && step % settings->sample_every == 0);
        last = &sampled[i];
    }
    if (last)
        *last = true;
    for (size_t i = 0; i < settings->milestone_count; i++) {
        const Row *row = series_find(steps, (uint32_t)settings->milestones[i]);
        if (row && !isnan(row->values[COLUMN_LOSS]))
            sampled[series_index(steps, row)] = true;
    }
    return sampled;
}

/* Least squares. Losses are taken from the first, so that a flat curve has a slope of exactly 0. */
double loss_slope(const Log *log, int64_t first_step) {
    const bool *sampled = pick_samples(log, first_step);
    double sum = 0, count = 0, first_loss = NAN;
    for (size_t i = 0; i < log->steps.count; i++) {
        sum += sampled[i] ? series_row(&log->steps, i)->step : 0;
        count += sampled[i];
        first_loss = sampled[i] && isnan(first_loss) ? loss_at(log, i) : first_loss;
    }
    if (count < 2)
        return NAN;
    double covariance = 0, variance = 0;
    for (size_t i = 0; i < log->steps.count; i++) {
        const double distance = series_row(&log->steps, i)->step - sum / count;
        covariance += sampled[i] ? distance * (loss_at(log, i) - first_loss) : 0;
        variance += sampled[i] ? distance * distance : 0;
    }
    return covariance / variance;
}

static double printed_seconds_up_to(const Series *steps, uint32_t step) {
    double milliseconds = NAN;
    for (size_t i = 0; i < steps->count && series_row(steps, i)->step <= step; i++) {
        const double time = series_row(steps, i)->values[COLUMN_TIME_MS];
        if (!isnan(time))
            milliseconds = isnan(milliseconds) ? time : milliseconds + time;
    }
    return milliseconds / 1000;
}

TargetReached target_reached(const Log *log) {
    const TargetMetric metric = log->settings->target_metric;
    const double target = log->settings->target_loss;
    const bool by_evals = metric == TARGET_EVAL_LOSS || (metric == TARGET_AUTO && log->evals.count > 0);
    const Series *losses = by_evals ? &log->evals : &log->steps;
    for (size_t i = 0; target > 0 && i < losses->count; i++) {
        const Row *row = series_row(losses, i);
        if (row->values[COLUMN_LOSS] <= target)
            return (TargetReached){row->step, printed_seconds_up_to(&log->steps, row->step)};
    }
    return (TargetReached){NAN, NAN};
}
