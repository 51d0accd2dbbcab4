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

/* Suites keep the name at different depths. The nearest counts, so that a cell's own does not stand for all. */
static const char *stated_model(const JsonNode *root) {
    const char *deeper = NULL;
    JSON_EACH (block, root) {
        if (json_is_comment(block))
            continue;
        const char *name = json_string(json_get(block, "model_name"));
        if (name && name[0])
            return name;
        JSON_EACH (inner, block) {
            if (!deeper && !json_is_comment(inner))
                deeper = json_string(json_get(inner, "model_name"));
        }
    }
    return deeper && deeper[0] ? deeper : NULL;
}

static const char *gpu_title(const Config *config) {
    const char *name = value_string(config->training->common->gpu_name);
    return name && name[0] ? name : config->training->gpu ? config->training->gpu->name : NULL;
}

static const char *const *hosts_of(Arena *arena, const JsonNode *hosts, const char *const *earlier) {
    const char *const *name = earlier;
    JSON_EACH (host, hosts)
        name = name && *name && str_equal(*name, host->key) ? name + 1 : NULL;
    if (name && !*name)
        return earlier;
    const char **names = json_keys(arena, hosts);
    for (size_t i = 0; names[i]; i++)
        names[i] = arena_string(arena, names[i]);
    return names;
}

const ConfigFacts *config_facts_of(Arena *arena, const Config *config, const char *const *earlier) {
    const Common *common = config->training->common;
    const Source *limits = config->sources[SOURCE_THRESHOLDS];
    ConfigFacts *facts = arena_alloc(arena, sizeof *facts);
    *facts = (ConfigFacts){.format = config->suite->training->logs,
                           .path = arena_string(arena, config->sources[SOURCE_CONFIG]->path),
                           .limits_path = limits ? arena_string(arena, limits->path) : NULL,
                           .model = arena_string_or_null(arena, stated_model(config->root)),
                           .gpu = arena_string_or_null(arena, gpu_title(config)),
                           .trainer = arena_string_or_null(arena, config_backend(config)),
                           .image = arena_string_or_null(arena, value_string(common->container.image)),
                           .hosts = config->cluster.hosts ? hosts_of(arena, config->cluster.hosts, earlier) : NULL,
                           .host_count = config->cluster.nodes,
                           .nodes = config->nodes,
                           .gpus_per_node = config->training->hardware.gpus_per_node,
                           .max_slope = common->loss_curve.max_slope->number,
                           .enforces_thresholds = !is_off(common->enforce_thresholds),
                           .enforces_slope = !is_off(common->loss_curve.enforce)};
    return facts;
}

CellResult cell_of_job(Arena *arena, const Config *config, const Job *job) {
    const CellRecord record = cell_record(config, job->cell);
    CellResult cell = {.job = {arena_string(arena, job->cell->key),
                               job->model ? arena_string_or_null(arena, job->model->title) : NULL,
                               job->precision ? arena_string(arena, job->precision->name) : NULL, job->micro_batch,
                               job->global_batch, job->sequence, job->steps},
                       .metric_set = config->suite->training->logs->metrics,
                       .record = {record.runs, arena_string_or_null(arena, record.date), record.margin_pct},
                       .from_median_pct = NAN};
    for (size_t i = 0; i < cell.metric_set->count; i++) {
        const Spec *spec = spec_for(job->cell->limits, &cell.metric_set->metrics[i]);
        if (!spec)
            continue;
        Spec *copy = memcpy(arena_alloc(arena, sizeof *copy), spec, sizeof *copy);
        copy->node = json_copy(arena, spec->node);
        cell.checks[i].spec = copy;
        if (has_limit(&cell.checks[i]))
            cell.checks[i].origin = limit_origin(config->arena, &record, spec->node);
    }
    return cell;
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
    const Spec *spec = cell->checks[metric].spec;
    const bool measured = !isnan(cell->measured.metrics[metric]);
    MetricCheck check = {spec, cell->checks[metric].origin, .status = measured ? STATUS_RECORDED : STATUS_SKIPPED,
                         .margin = NAN};
    if (!has_limit(&check))
        return check;
    const double inside = room(spec, cell);
    const bool on_limit = magnitude(inside) <= magnitude(spec->value) * ROUNDING;
    if (spec->value != 0)
        check.margin = on_limit ? 0 : inside / magnitude(spec->value);
    if (enforced && (measured || !spec->optional))
        check.status = on_limit || inside >= 0 ? STATUS_PASS : STATUS_FAIL;
    return check;
}

bool slope_passes(const LogFormat *format, double max_slope, double slope) {
    return format->slope_must_be_below ? !at_most(max_slope, slope) : at_most(slope, max_slope);
}

static Status judge_slope(const ConfigFacts *config, const Measurement *measured) {
    const bool enforced = config->enforces_slope;
    if (isnan(measured->slope))
        return enforced && measured->lacks_loss ? STATUS_FAIL : STATUS_SKIPPED;
    if (!enforced)
        return STATUS_RECORDED;
    return slope_passes(config->format, config->max_slope, measured->slope) ? STATUS_PASS : STATUS_FAIL;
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
static bool awaits_calibration(const LogFormat *format, const CellResult *cell, size_t metric) {
    bool would_be_set = cell->record.runs == 0;
    for (size_t row = 0; row < format->calibration_count; row++)
        would_be_set |= format->calibration[row].metric == metric;
    return would_be_set && cell->checks[metric].origin.origin == ORIGIN_TEMPLATE;
}

void judge_cell(const ConfigFacts *config, CellResult *cell, Measurement measured) {
    const bool finished = !has_failed(&measured.failure);
    cell->measured = measured;
    cell->loss_curve = judge_slope(config, &measured);
    cell->speed = metric_of_quantity(cell->metric_set, QUANTITY_TFLOPS);
    suit_speed_to(cell, &measured);
    cell->passed = finished && cell->loss_curve != STATUS_FAIL;
    cell->met_template_limit = false;
    cell->limit_notes.count = cell->cvs_remark_count = 0;
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        cell->checks[i] = judge_metric(cell, i, finished && config->enforces_thresholds);
        cell->passed &= cell->checks[i].status != STATUS_FAIL;
        cell->met_template_limit |=
            cell->checks[i].status == STATUS_PASS && awaits_calibration(config->format, cell, i);
    }
}

void note_limits_of_other_job(Arena *arena, const Config *config, const Job *job, CellResult *cell) {
    const Measurement *measured = &cell->measured;
    StringList *notes = &cell->limit_notes;
    const JobFacts facts = job_facts(config, job->cell, measured->nodes), set_for = cell_record(config, job->cell).job;
    const char *recorded = job_difference(config->arena, &set_for, &facts);
    bool is_for_other_job = false;
    for (const MetricCheck *check = cell->checks; check < cell->checks + cell->metric_set->count; check++) {
        const LimitOrigin *origin = &check->origin;
        if (check->status != STATUS_PASS && check->status != STATUS_FAIL)
            continue;
        is_for_other_job |= recorded && origin->has_job && origin->origin != ORIGIN_TEMPLATE;
        if (origin->nodes && measured->nodes && limit_depends_on_nodes(check->spec) &&
            job_gpus(config, job, origin->nodes) != job_gpus(config, job, measured->nodes))
            ARENA_PUSH(arena, notes->items, notes->count,
                       arena_format(arena, "the limit on %s was set for %s, but the job ran on %s",
                                    check->spec->metric->name + strlen(METRIC_PREFIX), nodes_text(arena, origin->nodes),
                                    nodes_text(arena, measured->nodes)));
    }
    if (is_for_other_job)
        ARENA_PUSH(arena, notes->items, notes->count,
                   arena_format(arena, "the limits were set for %s, but the job has %s", recorded,
                                job_difference(arena, &facts, &set_for)));
}

void add_limit_notes(Arena *arena, CellResult *cell) {
    for (size_t i = 0; i < cell->limit_notes.count; i++)
        measurement_note(arena, &cell->measured, "%s", cell->limit_notes.items[i]);
}

bool check_is_listed(const CellResult *cell, size_t metric) {
    return cell->checks[metric].spec || !isnan(cell->measured.metrics[metric]);
}

Results results_of(const ConfigFacts *config, CellResult *cells, size_t count, CheckpointResult checkpoint) {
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
    cell->regression = judge_regression(results->config->format, cell, max_regression);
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

static bool cvs_fails_metric(const ConfigFacts *config, const CellResult *theirs, size_t metric) {
    const Spec *spec = theirs->checks[metric].spec;
    if (theirs->metric_set->skips_missing && isnan(theirs->measured.metrics[metric]))
        return false;
    /* CVS looks for the figure before it looks at the kind. */
    if (spec && spec->kind == KIND_INFO && !spec->optional && !theirs->metric_set->info_may_be_absent)
        return isnan(theirs->measured.metrics[metric]) && config->enforces_thresholds;
    return theirs->checks[metric].status == STATUS_FAIL;
}

static void compare_verdicts(Arena *arena, const ConfigFacts *config, CellResult *cell) {
    const Measurement *ours = &cell->measured;
    Measurement read = *ours;
    memcpy(read.metrics, ours->cvs->metrics, sizeof read.metrics);
    read.slope = ours->cvs->slope;
    read.lacks_loss = false;
    CellResult theirs = *cell;
    judge_cell(config, &theirs, read);
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        const Metric *metric = &cell->metric_set->metrics[i];
        const bool fails = cvs_fails_metric(config, &theirs, i);
        if (fails != (cell->checks[i].status == STATUS_FAIL))
            add_remark(arena, cell,
                       remark_text(arena, metric->name + strlen(METRIC_PREFIX), fails, read.metrics[i],
                                   ours->metrics[i], metric->unit));
    }
    const bool on_limit = theirs.loss_curve == STATUS_PASS && read.slope == config->max_slope;
    const bool fails = theirs.loss_curve == STATUS_FAIL || on_limit;
    if (fails != (cell->loss_curve == STATUS_FAIL))
        add_remark(arena, cell,
                   str_concat(arena, remark_text(arena, "the loss slope", fails, read.slope, ours->slope, "per step"),
                              on_limit ? "; CVS wants it below the limit, not on it" : "", ""));
}

void add_cvs_remarks(Arena *arena, const ConfigFacts *config, CellResult *cell) {
    const CvsReading *cvs = cell->measured.cvs;
    if (cvs && cvs->verdict_differs)
        add_remark(arena, cell, cvs->verdict_differs);
    if (cvs && !has_failed(&cell->measured.failure))
        compare_verdicts(arena, config, cell);
}
