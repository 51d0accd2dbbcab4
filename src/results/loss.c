/* What the loss does over a run. */
#include <math.h>

#include "base/str.h"
#include "results/measure.h"

static double loss_at(const Log *log, size_t index) {
    return step_figure(log, series_row(&log->steps, index), LOSS);
}

/* A flag for each row of the steps. */
static bool *pick_samples(const Log *log, const LossCurve *curve) {
    const Series *steps = &log->steps;
    bool *sampled = arena_array(steps->arena, steps->count, sizeof *sampled);
    bool *last = NULL;
    for (size_t i = 0; i < steps->count; i++) {
        const int64_t step = series_row(steps, i)->step;
        if (isnan(loss_at(log, i)) || step <= warm_up_steps(log))
            continue;
        sampled[i] = !last || (usable(curve->sample_every) && step % curve->sample_every->integer == 0);
        last = &sampled[i];
    }
    if (last)
        *last = true;
    VALUE_EACH (milestone, curve->milestone_steps) {
        const Row *row = series_find(steps, (uint32_t)value_integer(milestone));
        if (row && !isnan(step_figure(log, row, LOSS)))
            sampled[series_index(steps, row)] = true;
    }
    return sampled;
}

/* Least squares. Losses are taken from the first, so that a flat curve has a slope of exactly 0. */
static double slope(const Log *log, const bool *sampled) {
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

static void plot(Measurement *measurement, const Log *log) {
    const size_t count = log->steps.count;
    const size_t points = count < PLOT_POINTS ? count : PLOT_POINTS;
    for (size_t i = 0; i < points && points > 1; i++) {
        const double loss = loss_at(log, i * (count - 1) / (points - 1));
        if (!isnan(loss))
            measurement->plot[measurement->plot_count++] = loss;
    }
}

static void measure_convergence(double *metrics, const Log *log, const Convergence *convergence) {
    const char *metric = convergence->target_metric->text;
    const bool by_evals = str_equal(metric, "eval_loss") || (str_equal(metric, "auto") && log->evals.count > 0);
    const Series *losses = by_evals ? &log->evals : &log->steps;
    const double target = convergence->target_value->number;
    size_t index = 0;
    while (index < losses->count &&
           !((by_evals ? series_row(losses, index)->values[0] : loss_at(log, index)) <= target))
        index++;
    if (target <= 0 || index == losses->count)
        return;
    const uint32_t step = series_row(losses, index)->step;
    double milliseconds = NAN;
    for (size_t i = 0; i < log->steps.count && series_row(&log->steps, i)->step <= step; i++) {
        const double time = step_figure(log, series_row(&log->steps, i), TIME);
        if (!isnan(time))
            milliseconds = isnan(milliseconds) ? time : milliseconds + time;
    }
    metrics[STEPS_TO_TARGET] = step;
    metrics[TIME_TO_TARGET_SECONDS] = milliseconds / 1000;
}

void measure_loss(Measurement *measurement, const Log *log, const Config *config) {
    measurement->slope = slope(log, pick_samples(log, &config->common->loss_curve));
    plot(measurement, log);
    measure_convergence(measurement->metrics, log, &config->common->convergence);
}
