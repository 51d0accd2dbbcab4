/* From a MaxText log to its metrics, and to what CVS makes of it. docs/maxtext.md gives the definitions. */
#include <math.h>

#include "results/statistics.h"
#include "suites/maxtext/log_grammar.h"
#include "suites/maxtext/metrics.h"

_Static_assert((int)MAXTEXT_METRIC_COUNT <= (int)MOST_METRICS, "a Measurement must hold every metric");

enum { WARM_UP_STEPS = 3, WINDOW_STEPS = 10 };

/* Which of the rated steps count. */
typedef struct {
    size_t first_row;
    double shortest_ms;
    bool counts_repeats; /* a step counts as often as it was printed */
} Selection;

static const Selection CVS_SELECTION = {.shortest_ms = -INFINITY, .counts_repeats = true};

typedef struct {
    const Row *rows[WINDOW_STEPS]; /* the last comes first */
    size_t count;
} Window;

static bool is_rated(const Row *row) {
    return !isnan(row->values[COLUMN_TFLOPS_PER_GPU]) || !isnan(row->values[COLUMN_TOKENS_PER_GPU]);
}

static size_t times_counted(const Selection *selection, const Row *row) {
    if (!is_rated(row) || row->values[COLUMN_TIME_MS] < selection->shortest_ms)
        return 0;
    return selection->counts_repeats ? (size_t)row->values[COLUMN_LINES] : 1;
}

static SortedValues sorted_times(const Series *steps, const Selection *selection) {
    Series times = {.arena = steps->arena, .width = 1};
    for (size_t i = selection->first_row; i < steps->count; i++) {
        const Row *row = series_row(steps, i);
        for (size_t left = times_counted(selection, row); left > 0; left--)
            series_put(&times, (uint32_t)times.count)->values[0] = row->values[COLUMN_TIME_MS];
    }
    return sorted_values(&times, 0, 0);
}

/* MaxText does not wait for the GPU, so its first steps hold the compilation, and a step after a pause is instant. */
static Selection steady_steps(const Series *steps) {
    Selection selection = {.shortest_ms = -INFINITY};
    for (size_t i = 0, rated = 0; i < steps->count && rated <= WARM_UP_STEPS; i++) {
        if (is_rated(series_row(steps, i))) {
            selection.first_row = i;
            rated++;
        }
    }
    selection.shortest_ms = percentile(sorted_times(steps, &selection), 0.5) / 4;
    return selection;
}

static Window last_steps(const Series *steps, const Selection *selection) {
    Window window = {0};
    for (size_t i = steps->count; i-- > selection->first_row && window.count < WINDOW_STEPS;) {
        const Row *row = series_row(steps, i);
        for (size_t left = times_counted(selection, row); left > 0 && window.count < WINDOW_STEPS; left--)
            window.rows[window.count++] = row;
    }
    return window;
}

static double window_mean(const Window *window, size_t column) {
    double sum = 0, count = 0;
    for (size_t i = window->count; i-- > 0;) {
        const double value = window->rows[i]->values[column];
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    return count > 0 ? sum / count : NAN;
}

static bool same_window(const Window *a, const Window *b) {
    size_t same = 0;
    while (same < a->count && a->rows[same] == b->rows[same])
        same++;
    return same == a->count && same == b->count;
}

static void measure_speed(double *metrics, const Log *log, const Selection *selection) {
    const Window window = last_steps(&log->steps, selection);
    const double tokens = window_mean(&window, COLUMN_TOKENS_PER_GPU);
    metrics[METRIC_TFLOPS] = window_mean(&window, COLUMN_TFLOPS_PER_GPU);
    metrics[METRIC_TOKENS_PER_GPU] = tokens;
    metrics[METRIC_TOKENS_TOTAL] = log->settings->gpus ? tokens * (double)log->settings->gpus : NAN;
    metrics[METRIC_SCALING] = scaling_efficiency_pct(log->settings, tokens);
    metrics[METRIC_STEP_SECONDS] = window_mean(&window, COLUMN_TIME_MS) / 1000;

    const SortedValues times = sorted_times(&log->steps, selection);
    double sum = 0;
    for (size_t i = 0; i < times.count; i++)
        sum += times.values[i];
    metrics[METRIC_STEP_MEAN_MS] = times.count ? sum / (double)times.count : NAN;
    metrics[METRIC_STEP_P50_MS] = percentile(times, 0.5);
    metrics[METRIC_STEP_P95_MS] = percentile(times, 0.95);
}

static void measure_loss(double *metrics, const Series *steps) {
    double first = NAN, last = NAN;
    for (size_t i = 0; i < steps->count; i++) {
        const double loss = series_row(steps, i)->values[COLUMN_LOSS];
        first = isnan(first) ? loss : first;
        last = isnan(loss) ? last : loss;
    }
    metrics[METRIC_FINAL_LOSS] = last;
    metrics[METRIC_LOSS_DECREASED] = isnan(last) ? NAN : last < first ? 1.0 : 0.0;
}

static double cvs_seconds_up_to(const Series *steps, double step) {
    double milliseconds = 0;
    size_t i = 0;
    for (; i < steps->count && series_row(steps, i)->step <= step; i++) {
        const double *values = series_row(steps, i)->values;
        milliseconds += isnan(values[COLUMN_TIME_MS]) ? 0 : values[COLUMN_TIME_MS] * values[COLUMN_LINES];
    }
    return i > 0 ? milliseconds / 1000 : NAN;
}

void measure_maxtext(Measurement *measurement, const Log *log) {
    double *metrics = measurement->metrics;
    const Selection steady = steady_steps(&log->steps);
    measure_speed(metrics, log, &steady);
    measure_loss(metrics, &log->steps);
    if (log->evals.count)
        metrics[METRIC_EVAL_LOSS] = series_row(&log->evals, log->evals.count - 1)->values[COLUMN_LOSS];
    measurement->slope = loss_slope(log, 0);

    const TargetReached target = target_reached(log);
    metrics[METRIC_STEPS_TO_TARGET] = target.step;
    metrics[METRIC_TIME_TO_TARGET] = target.seconds;
    if (log->settings->target_loss > 0 && isnan(target.step))
        measurement->why_missing[METRIC_STEPS_TO_TARGET] = measurement->why_missing[METRIC_TIME_TO_TARGET] =
            "target not reached";
}

void read_maxtext_as_cvs(CvsReading *cvs, const Log *log) {
    const MaxTextLog *detail = log->detail;
    const RunSettings *settings = log->settings;
    if (log->failure.kind == FAILURE_NOT_FINITE && log->reached_end && !detail->has_unsigned_nan)
        cvs->verdict_differs = "CVS does not look for \"-nan\", so it would not fail this run for that";
    if (has_failed(&log->failure))
        return;
    cvs->verdict_differs = detail->cvs_would_fail;
    cvs->slope = loss_slope(log, 0);

    double *metrics = cvs->metrics;
    const Selection steady = steady_steps(&log->steps);
    const Window ours = last_steps(&log->steps, &steady), theirs = last_steps(&log->steps, &CVS_SELECTION);
    cvs->averages_other_steps = !same_window(&ours, &theirs);
    measure_speed(metrics, log, &CVS_SELECTION);
    measure_loss(metrics, &log->steps);
    metrics[METRIC_EVAL_LOSS] = detail->cvs_eval_loss;

    const bool by_evals = settings->target_metric == TARGET_EVAL_LOSS ||
                          (settings->target_metric == TARGET_AUTO && !isnan(detail->cvs_eval_loss));
    metrics[METRIC_STEPS_TO_TARGET] =
        by_evals && settings->target_loss > 0 ? detail->cvs_target_step : target_reached(log).step;
    metrics[METRIC_TIME_TO_TARGET] = cvs_seconds_up_to(&log->steps, metrics[METRIC_STEPS_TO_TARGET]);
}
