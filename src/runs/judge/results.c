/* Holds a run's figures against their limits. */
#include "runs/judge/results.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/number.h"
#include "base/str.h"
#include "runs/judge/format.h"
#include "training/limits/checks.h"

/* A mean of equal values, or 100 + 10%, can miss its decimal value in the last bits. That is still on the limit. */
static const double ROUNDING = 1e-12;

const CheckpointResult NO_CHECKPOINT = {
    .status = STATUS_SKIPPED, .save_loss = NAN, .resume_loss = NAN, .first_step = NAN, .load_seconds = NAN};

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

static MetricCheck judge_metric(Arena *arena, const CellResult *cell, size_t metric, bool enforced) {
    const Spec *spec = spec_for(cell->job->cell->limits, &cell->metric_set->metrics[metric]);
    const bool measured = !isnan(cell->measured.metrics[metric]);
    MetricCheck check = {spec, .status = measured ? STATUS_RECORDED : STATUS_SKIPPED, .margin = NAN};
    if (!has_limit(&check))
        return check;
    check.origin = limit_origin(arena, &cell->record, spec->node);
    const double inside = room(spec, cell);
    const bool on_limit = magnitude(inside) <= magnitude(spec->value) * ROUNDING;
    if (spec->value != 0)
        check.margin = on_limit ? 0 : inside / magnitude(spec->value);
    if (enforced && (measured || !spec->optional))
        check.status = on_limit || inside >= 0 ? STATUS_PASS : STATUS_FAIL;
    return check;
}

bool slope_must_be_below(const Config *config) {
    return config->suite->training->logs->slope_must_be_below;
}

bool slope_passes(const Config *config, double slope) {
    const double limit = config->training->common->loss_curve.max_slope->number;
    return slope_must_be_below(config) ? !at_most(limit, slope) : at_most(slope, limit);
}

static Status judge_slope(const Config *config, const Measurement *measured) {
    const bool enforced = !is_off(config->training->common->loss_curve.enforce);
    if (isnan(measured->slope))
        return enforced && measured->lacks_loss ? STATUS_FAIL : STATUS_SKIPPED;
    if (!enforced)
        return STATUS_RECORDED;
    return slope_passes(config, measured->slope) ? STATUS_PASS : STATUS_FAIL;
}

static const Metric *metric_of_quantity(const MetricSet *set, Quantity quantity) {
    for (const Metric *metric = set->metrics; metric < set->metrics + set->count; metric++) {
        if (metric->quantity == quantity)
            return metric;
    }
    return NULL;
}

/* Speeds are given in TFLOP/s, unless a run that they are compared with has only tokens/s. */
static void suit_speed_to(CellResult *cell, const Measurement *run) {
    const Metric *tokens = metric_of_quantity(cell->metric_set, QUANTITY_TOKENS_PER_GPU);
    const bool lacks_speed = !cell->speed || isnan(run->metrics[metric_index(cell->metric_set, cell->speed)]);
    if (lacks_speed && tokens && !isnan(run->metrics[metric_index(cell->metric_set, tokens)]))
        cell->speed = tokens;
}

/* A template's bound on a figure that `calibrate` leaves alone, as TorchTitan's loss, leaves no measured cell
 * uncalibrated. */
static bool awaits_calibration(const Config *config, const CellResult *cell, size_t metric) {
    const LogFormat *format = config->suite->training->logs;
    bool would_be_set = cell->record.runs == 0;
    for (size_t row = 0; row < format->calibration_count; row++)
        would_be_set |= format->calibration[row].metric == metric;
    return would_be_set && cell->checks[metric].origin.origin == ORIGIN_TEMPLATE;
}

CellResult judge_cell(const Config *config, const Job *job, Measurement measured) {
    const bool finished = !has_failed(&measured.failure);
    CellResult cell = {.job = job,
                       .metric_set = config->suite->training->logs->metrics,
                       .measured = measured,
                       .record = cell_record(config, job->cell),
                       .loss_curve = judge_slope(config, &measured),
                       .speed = metric_of_quantity(config->suite->training->logs->metrics, QUANTITY_TFLOPS),
                       .from_median_pct = NAN};
    suit_speed_to(&cell, &measured);
    cell.passed = finished && cell.loss_curve != STATUS_FAIL;
    for (size_t i = 0; i < cell.metric_set->count; i++) {
        cell.checks[i] =
            judge_metric(config->arena, &cell, i, finished && !is_off(config->training->common->enforce_thresholds));
        cell.passed &= cell.checks[i].status != STATUS_FAIL;
        cell.met_template_limit |= cell.checks[i].status == STATUS_PASS && awaits_calibration(config, &cell, i);
    }
    return cell;
}

void note_limits_of_other_job(Arena *arena, const Config *config, CellResult *cell) {
    Measurement *measured = &cell->measured;
    const JobFacts facts = job_facts(config, cell->job->cell, measured->nodes);
    const char *recorded = job_difference(arena, &cell->record.job, &facts);
    bool is_for_other_job = false;
    for (const MetricCheck *check = cell->checks; check < cell->checks + cell->metric_set->count; check++) {
        const LimitOrigin *origin = &check->origin;
        if (check->status != STATUS_PASS && check->status != STATUS_FAIL)
            continue;
        is_for_other_job |= recorded && origin->has_job && origin->origin != ORIGIN_TEMPLATE;
        if (origin->nodes && measured->nodes && limit_depends_on_nodes(check->spec) &&
            job_gpus(config, cell->job, origin->nodes) != job_gpus(config, cell->job, measured->nodes))
            measurement_note(arena, measured, "the limit on %s was set for %s, but the job ran on %s",
                             check->spec->metric->name + strlen(METRIC_PREFIX), nodes_text(arena, origin->nodes),
                             nodes_text(arena, measured->nodes));
    }
    if (is_for_other_job)
        measurement_note(arena, measured, "the limits were set for %s, but the job has %s", recorded,
                         job_difference(arena, &facts, &cell->record.job));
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

const char *status_name(Status status) {
    static const char *const names[] = {"skipped", "recorded", "pass", "fail"};
    return names[status];
}

const char *figure_text(Arena *arena, double value, const char *unit) {
    if (isnan(value))
        return "missing";
    return arena_format(arena, magnitude(value) >= 1e5 && magnitude(value) < 1e15 ? "%.0f%s%s" : "%.6g%s%s", value,
                        unit[0] ? " " : "", unit);
}

const char *metric_text(Arena *arena, const CellResult *cell, size_t metric) {
    const char *why_missing = cell->measured.why_missing[metric];
    return why_missing ? why_missing
                       : figure_text(arena, cell->measured.metrics[metric], cell->metric_set->metrics[metric].unit);
}

/* A run beside its baseline, and beside other runs. */

static bool is_rate_per_gpu(const Metric *metric) {
    return metric->quantity == QUANTITY_TFLOPS || metric->quantity == QUANTITY_TOKENS_PER_GPU;
}

bool is_resized(const CellResult *cell) {
    return cell->baseline && !has_failed(&cell->baseline->failure) && cell->measured.logs_searched > 0 &&
           cell->baseline->nodes != cell->measured.nodes;
}

double baseline_figure(const CellResult *cell, size_t metric) {
    const bool is_compared = cell->baseline && !has_failed(&cell->baseline->failure) &&
                             (!is_resized(cell) || is_rate_per_gpu(&cell->metric_set->metrics[metric]));
    return is_compared ? cell->baseline->metrics[metric] : NAN;
}

static double change_pct(double before, double now) {
    if (now == before)
        return 0;
    const double change = before == 0 ? NAN : 100 * (now - before) / magnitude(before);
    return isfinite(change) ? change : NAN;
}

double baseline_change_pct(const CellResult *cell, size_t metric) {
    return change_pct(baseline_figure(cell, metric), cell->measured.metrics[metric]);
}

static Regression judge_regression(const LogFormat *format, const CellResult *cell, Percentage limit) {
    Regression worst = {limit, STATUS_SKIPPED, NULL, NAN};
    if (!limit.given || has_failed(&cell->measured.failure))
        return worst;
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        const Metric *metric = &cell->metric_set->metrics[i];
        const double change = baseline_change_pct(cell, i);
        const double worse = is_rate_per_gpu(metric) ? 0 - change : format->step_times >> i & 1 ? change : NAN;
        if (!isnan(worse) && (!worst.metric || worse > worst.worse_pct)) {
            worst.metric = metric;
            worst.worse_pct = worse;
        }
    }
    worst.status = at_most(100 + worst.worse_pct, 100 + limit.value) ? STATUS_PASS : STATUS_FAIL;
    return worst;
}

void compare_with_baseline(Arena *arena, Results *results, CellResult *cell, const Measurement *baseline,
                           Percentage max_regression) {
    Measurement *measured = &cell->measured;
    cell->baseline = baseline;
    suit_speed_to(cell, baseline);
    cell->regression = judge_regression(results->config->suite->training->logs, cell, max_regression);
    cell->passed &= cell->regression.status != STATUS_FAIL;
    results->passed &= cell->passed;
    if (has_failed(&baseline->failure))
        return;
    if (is_resized(cell))
        measurement_note(arena, measured, "the baseline ran on %s, not on %lld, so only rates per GPU are compared",
                         nodes_text(arena, baseline->nodes), (long long)measured->nodes);
    if (file_is_same(baseline->folder, measured->folder))
        measurement_note(arena, measured, "the baseline is this very run, so the comparison shows nothing");
    for (size_t i = 0; i < baseline->note_count; i++)
        measurement_note(arena, measured, "of the baseline, %s", baseline->notes[i]);
}

double cell_speed(const CellResult *cell) {
    return cell->speed ? cell->measured.metrics[metric_index(cell->metric_set, cell->speed)] : NAN;
}

double speed_change_pct(const CellResult *cell) {
    return cell->speed ? baseline_change_pct(cell, metric_index(cell->metric_set, cell->speed)) : NAN;
}

static void compare_cell_in_runs(const ConfigResults *runs, size_t count, size_t index, double *room) {
    CellResult *first = &runs->results->cells[index];
    SortedValues speeds = {room, 0};
    for (size_t run = 0; run < count; run++)
        suit_speed_to(first, &runs[run].results->cells[index].measured);
    for (size_t run = 0; run < count; run++) {
        CellResult *cell = &runs[run].results->cells[index];
        cell->speed = first->speed;
        if (!isnan(cell_speed(cell)))
            room[speeds.count++] = cell_speed(cell);
    }
    qsort(room, speeds.count, sizeof *room, compare_doubles);
    for (size_t run = 0; speeds.count > 0 && run < count; run++) {
        CellResult *cell = &runs[run].results->cells[index];
        cell->from_median_pct = change_pct(percentile(speeds, 0.5), cell_speed(cell));
    }
}

void compare_runs(Arena *arena, const ConfigResults *runs, size_t count) {
    double *room = arena_array(arena, count, sizeof *room);
    for (size_t i = 0; runs->results && i < runs->results->count; i++)
        compare_cell_in_runs(runs, count, i, room);
}

static double standing(const CellResult *cell) {
    const double percent = isnan(cell->from_median_pct) ? speed_change_pct(cell) : cell->from_median_pct;
    return isnan(percent) ? INFINITY : percent;
}

const CellResult *slowest_cell(const Results *results) {
    const CellResult *slowest = NULL;
    for (size_t i = 0; results && i < results->count; i++) {
        const CellResult *cell = &results->cells[i];
        if (!isnan(cell_speed(cell)) && (!slowest || standing(cell) < standing(slowest)))
            slowest = cell;
    }
    return slowest;
}

/* Where CVS, reading the same log by its own rules, would come to another verdict. */

static void add_remark(Arena *arena, CellResult *cell, const char *remark) {
    ARENA_PUSH(arena, cell->cvs_remarks, cell->cvs_remark_count, remark);
}

static const char *reading_text(Arena *arena, double value, const char *unit) {
    return isnan(value) ? "finds no figure" : str_concat(arena, "reads ", figure_text(arena, value, unit), "");
}

static const char *remark_text(Arena *arena, const char *name, bool cvs_fails, double theirs, double ours,
                               const char *unit) {
    if (isnan(theirs) && isnan(ours) && !cvs_fails)
        return arena_format(arena, "CVS would skip %s, since the log has no such figure", name);
    return arena_format(arena, "CVS would %s %s: it %s, and cvsconf %s", cvs_fails ? "fail" : "pass", name,
                        reading_text(arena, theirs, unit), reading_text(arena, ours, unit));
}

static bool cvs_fails_metric(const Config *config, const CellResult *theirs, size_t metric) {
    const Spec *spec = theirs->checks[metric].spec;
    if (theirs->metric_set->skips_missing && isnan(theirs->measured.metrics[metric]))
        return false;
    /* CVS looks for the figure before it looks at the kind. */
    if (spec && spec->kind == KIND_INFO && !spec->optional && !theirs->metric_set->info_may_be_absent)
        return isnan(theirs->measured.metrics[metric]) && !is_off(config->training->common->enforce_thresholds);
    return theirs->checks[metric].status == STATUS_FAIL;
}

static void compare_verdicts(Arena *arena, const Config *config, CellResult *cell) {
    const Measurement *ours = &cell->measured;
    Measurement read = *ours;
    memcpy(read.metrics, ours->cvs->metrics, sizeof read.metrics);
    read.slope = ours->cvs->slope;
    read.lacks_loss = false;
    const CellResult theirs = judge_cell(config, cell->job, read);
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        const Metric *metric = &cell->metric_set->metrics[i];
        const bool fails = cvs_fails_metric(config, &theirs, i);
        if (fails != (cell->checks[i].status == STATUS_FAIL))
            add_remark(arena, cell,
                       remark_text(arena, metric->name + strlen(METRIC_PREFIX), fails, read.metrics[i],
                                   ours->metrics[i], metric->unit));
    }
    const bool on_limit =
        theirs.loss_curve == STATUS_PASS && read.slope == config->training->common->loss_curve.max_slope->number;
    const bool fails = theirs.loss_curve == STATUS_FAIL || on_limit;
    if (fails != (cell->loss_curve == STATUS_FAIL))
        add_remark(arena, cell,
                   str_concat(arena, remark_text(arena, "the loss slope", fails, read.slope, ours->slope, "per step"),
                              on_limit ? "; CVS wants it below the limit, not on it" : "", ""));
}

void add_cvs_remarks(Arena *arena, const Config *config, CellResult *cell) {
    const CvsReading *cvs = cell->measured.cvs;
    if (cvs && cvs->verdict_differs)
        add_remark(arena, cell, cvs->verdict_differs);
    if (cvs && !has_failed(&cell->measured.failure))
        compare_verdicts(arena, config, cell);
}
