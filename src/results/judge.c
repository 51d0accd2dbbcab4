#include <math.h>

#include "base/number.h"
#include "results/format.h"

/* A mean of equal values, or 100 + 10%, can miss its decimal value in the last bits. That is still on the limit. */
static const double ROUNDING = 1e-12;

const CheckpointResult NO_CHECKPOINT = {.status = STATUS_SKIPPED, .save_loss = NAN, .resume_loss = NAN};

bool at_most(double value, double limit) {
    return value <= limit + magnitude(limit) * ROUNDING;
}

/* By how much the value is inside the limit, in the limit's own unit; NAN if that cannot be told. */
static double room(const Spec *spec, const CellResult *cell) {
    const double *metrics = cell->measured.metrics;
    const double actual = metrics[metric_index(cell->metric_set, spec->metric)];
    const double reference =
        spec->reference ? metrics[metric_index(cell->metric_set, spec->reference)] : spec->reference_number;
    switch (spec->kind) {
    case KIND_MIN:
        return actual - spec->value;
    case KIND_MAX:
        return spec->value - actual;
    case KIND_WITHIN:
        return magnitude(spec->value) * spec->tolerance_pct / 100 - magnitude(actual - spec->value);
    default:
        return reference == 0 ? NAN : actual / reference - spec->value;
    }
}

static MetricCheck judge_metric(const CellResult *cell, size_t metric, bool enforced) {
    const Spec *spec = spec_for(cell->job->cell->limits, &cell->metric_set->metrics[metric]);
    const bool measured = !isnan(cell->measured.metrics[metric]);
    MetricCheck check = {spec, measured ? STATUS_RECORDED : STATUS_SKIPPED, NAN};
    if (!spec || spec->kind == KIND_INFO)
        return check;
    const double inside = room(spec, cell);
    const bool on_limit = magnitude(inside) <= magnitude(spec->value) * ROUNDING;
    if (spec->value != 0)
        check.margin = on_limit ? 0 : inside / magnitude(spec->value);
    if (enforced && (measured || !(spec->optional || cell->metric_set->skips_missing)))
        check.status = on_limit || inside >= 0 ? STATUS_PASS : STATUS_FAIL;
    return check;
}

bool slope_must_be_below(const Config *config) {
    return config->suite->logs->slope_must_be_below;
}

bool slope_passes(const Config *config, double slope) {
    const double limit = config->common->loss_curve.max_slope->number;
    return slope_must_be_below(config) ? !at_most(limit, slope) : at_most(slope, limit);
}

static Status judge_slope(const Config *config, double slope) {
    if (isnan(slope))
        return STATUS_SKIPPED;
    if (is_off(config->common->loss_curve.enforce))
        return STATUS_RECORDED;
    return slope_passes(config, slope) ? STATUS_PASS : STATUS_FAIL;
}

CellResult judge_cell(const Config *config, const Job *job, Measurement measured) {
    const bool finished = !has_failed(&measured.failure);
    CellResult cell = {.job = job,
                       .metric_set = config->suite->logs->metrics,
                       .measured = measured,
                       .loss_curve = judge_slope(config, measured.slope)};
    cell.passed = finished && cell.loss_curve != STATUS_FAIL;
    for (size_t i = 0; i < cell.metric_set->count; i++) {
        cell.checks[i] = judge_metric(&cell, i, finished && !is_off(config->common->enforce_thresholds));
        cell.passed &= cell.checks[i].status != STATUS_FAIL;
    }
    return cell;
}

bool check_is_listed(const CellResult *cell, size_t metric) {
    return cell->checks[metric].spec || !isnan(cell->measured.metrics[metric]);
}

Results results_of(const Config *config, CellResult *cells, size_t count, CheckpointResult checkpoint) {
    Results results = {.config = config,
                       .cells = cells,
                       .count = count,
                       .checkpoint = checkpoint,
                       .passed = count > 0 && checkpoint.status != STATUS_FAIL};
    for (size_t i = 0; i < count; i++)
        results.passed &= cells[i].passed;
    return results;
}
