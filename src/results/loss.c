/* What the loss does over a run. */
#include <math.h>

#include "results/measure.h"

static double loss_at(const Log *log, size_t index) {
    return series_row(&log->steps, index)->values[COLUMN_LOSS];
}

/* A flag for each row of the steps. */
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

static double seconds_up_to(const Series *steps, uint32_t step) {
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
            return (TargetReached){row->step, seconds_up_to(&log->steps, row->step)};
    }
    return (TargetReached){NAN, NAN};
}
