/* Reads the runs, leaves out the outliers, and sets limits a margin beyond the other runs. */
#include "commands/calibrate/calibration.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/number.h"
#include "runs/judge/gate.h"
#include "runs/judge/log_folders.h"
#include "runs/read/series.h"

/* Reading the runs. */

enum { DEFAULT_MARGIN_PCT = 5, SECONDS_PER_DAY = 86400 };

Calibration *calibrations_read(Arena *arena, const HeldConfig *const *configs, size_t count, const Options *options) {
    StringList folders = distinct_run_folders(arena, options);
    if (folders.count == 0) {
        require_log_folder(arena, "--logs", options->logs);
        ARENA_PUSH(arena, folders.items, folders.count, options->logs);
    }
    Calibration *calibrations = arena_array(arena, count, sizeof *calibrations);
    for (size_t i = 0; i < count; i++)
        calibrations[i] =
            (Calibration){.margin_pct = options->margin.given ? options->margin.value : DEFAULT_MARGIN_PCT,
                          .runs = arena_array(arena, folders.count, sizeof(CalibrationRun)),
                          .run_count = folders.count};
    for (size_t run = 0; run < folders.count; run++) {
        const char *folder = folders.items[run];
        Results **results = gate_configs(arena, configs, count, options, folder);
        for (size_t i = 0; i < count; i++) {
            calibrations[i].format = results[i]->config->format;
            calibrations[i].cell_count = results[i]->count;
            calibrations[i].runs[run] = (CalibrationRun){.logs = folder ? folder : results[i]->log_dir,
                                                         .cells = results[i]->cells,
                                                         .checkpoint = results[i]->checkpoint};
        }
    }
    return calibrations;
}

const char *run_fault(const CalibrationRun *run, size_t cell) {
    const Failure *failure = &run->cells[cell].measured.failure;
    if (has_failed(failure))
        return failure->cause.is_known ? failure->cause.name : failure_reason(failure);
    if (run->cells[cell].loss_curve == STATUS_FAIL)
        return "loss curve";
    return run->checkpoint.status == STATUS_FAIL ? "checkpoint test" : NULL;
}

/* The day on which a run ended, such as 20260131. A date without a year is the last such day up to the file's time. */
static int day_of(const Measurement *measured) {
    const bool has_date = measured->ended.in_text.month || measured->began.in_text.month;
    /* The time zone of a log's text may be up to a day ahead. */
    const time_t written = (time_t)measured->ended.of_file + (has_date ? SECONDS_PER_DAY : 0);
    struct tm file = {0};
    (void)gmtime_r(&written, &file);
    const int file_day = (file.tm_mon + 1) * 100 + file.tm_mday;
    const LogDate began = measured->began.in_text,
                  date = measured->ended.in_text.month ? measured->ended.in_text : began;
    const int day = date.month ? date.month * 100 + date.day : file_day;
    if (date.year || began.year)
        return (date.year ? date.year : began.year + (date.month < began.month)) * 10000 + day;
    return (file.tm_year + 1900 - (day > file_day)) * 10000 + day;
}

const char *calibration_date(const Calibration *calibration, size_t cell) {
    int last = 0;
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        const int day = run->left_out ? 0 : day_of(&run->cells[cell].measured);
        last = day > last ? day : last;
    }
    return arena_format(calibration->config->arena, "%04d-%02d-%02d", last / 10000, last / 100 % 100, last % 100);
}

/* Outliers and limits. */

enum { MIN_RUNS_FOR_OUTLIERS = 3, MAX_SPEED_GAP_PCT = 10 };

static double worse_of(Kind kind, double a, double b) {
    return (kind == KIND_MAX ? b > a : b < a) ? b : a;
}

static double beyond(Kind kind, double value, double margin_pct) {
    return value + magnitude(value) * (kind == KIND_MAX ? margin_pct : -margin_pct) / 100;
}

/* Noise in the last bits is dropped first, or 5% above 100 would round up to 105.1. */
static double limit_for(Kind kind, double value, double margin_pct) {
    char text[32];
    (void)snprintf(text, sizeof text, "%.14g", beyond(kind, value, margin_pct));
    return round_outwards(strtod(text, NULL), kind == KIND_MAX);
}

CalibratedSpec spec_of_run(const Calibration *calibration, const CalibrationRun *run, size_t cell, size_t row) {
    const CalibrationRow *rule = &calibration->format->calibration[row];
    const Measurement *measured = &run->cells[cell].measured;
    double figure = measured->metrics[rule->metric];
    if (rule->covers_cvs_reading && measured->cvs && isfinite(measured->cvs->metrics[rule->metric]))
        figure = worse_of(rule->kind, figure, measured->cvs->metrics[rule->metric]);
    /* CVS would fail a spec that it has no value for, so that of a derived figure is optional. */
    CalibratedSpec spec = {.kind = rule->kind,
                           .limit = limit_for(rule->kind, figure, rule->without_margin ? 0 : calibration->margin_pct),
                           .optional = rule->optional || measured->derived[rule->metric]};
    if (rule->adjust)
        rule->adjust(&spec, calibration->config, measured);
    return spec;
}

/* The figures of the runs that are not left out so far. `room` has a place for each run. */
static SortedValues sorted_figures(const Calibration *calibration, size_t cell, size_t row, double *room) {
    SortedValues sorted = {room, 0};
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        if (!run->left_out && !isnan(run_figure(calibration, run, cell, row)))
            room[sorted.count++] = run_figure(calibration, run, cell, row);
    }
    qsort(room, sorted.count, sizeof *room, compare_doubles);
    return sorted;
}

static CalibratedMetric summary_of(SortedValues sorted) {
    CalibratedMetric metric = {.measured = sorted.count, .median = NAN, .spread_pct = NAN};
    if (sorted.count == 0)
        return metric;
    metric.median = percentile(sorted, 0.5);
    if (metric.median != 0)
        metric.spread_pct = 100 * (sorted.values[sorted.count - 1] - sorted.values[0]) / magnitude(metric.median);
    return metric;
}

static void find_outliers(Calibration *calibration, size_t cell, size_t row) {
    const Kind kind = calibration->format->calibration[row].kind;
    const CalibratedMetric *metric = calibrated_metric(calibration, cell, row);
    if (kind == KIND_INFO || metric->measured < MIN_RUNS_FOR_OUTLIERS)
        return;
    const double bound = beyond(kind, metric->median, calibration->margin_pct);
    for (CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        const double figure = run_figure(calibration, run, cell, row);
        if (!isnan(figure) && !(kind == KIND_MAX ? at_most(figure, bound) : at_most(bound, figure)))
            ARENA_PUSH(calibration->config->arena, run->outliers, run->outlier_count, ((Outlier){cell, row}));
    }
}

double outlier_worse_pct(const Calibration *calibration, const CalibrationRun *run, Outlier outlier) {
    const double median = calibrated_metric(calibration, outlier.cell, outlier.row)->median;
    const double figure = run_figure(calibration, run, outlier.cell, outlier.row);
    return median == 0 ? NAN : 100 * magnitude((figure - median) / median);
}

/* If each run is an outlier in some figure, none stands out, and all are kept. */
static void leave_outliers_out(Calibration *calibration) {
    size_t typical = 0;
    for (size_t i = 0; i < calibration->run_count; i++)
        typical += calibration->runs[i].outlier_count == 0;
    for (size_t i = 0; i < calibration->run_count; i++)
        calibration->runs[i].left_out = typical > 0 && calibration->runs[i].outlier_count > 0;
    calibration->kept_count = typical > 0 ? typical : calibration->run_count;
}

/* The spec that passes whatever either passes. */
static CalibratedSpec looser_spec(CalibratedSpec a, CalibratedSpec b) {
    return (CalibratedSpec){.kind = a.kind == b.kind ? a.kind : KIND_INFO,
                            .limit = worse_of(a.kind, a.limit, b.limit),
                            .optional = a.optional || b.optional};
}

static void widen_spec(CalibratedMetric *metric, CalibratedSpec spec) {
    metric->spec = metric->has_spec ? looser_spec(metric->spec, spec) : spec;
    metric->has_spec = true;
}

static void set_spec(Calibration *calibration, size_t cell, size_t row, SortedValues kept) {
    CalibratedMetric *metric = calibrated_metric(calibration, cell, row);
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        if (!run->left_out && run_figure(calibration, run, cell, row) > 0)
            widen_spec(metric, spec_of_run(calibration, run, cell, row));
    }
    /* A run that lacks the figure must pass too. */
    metric->spec.optional |= kept.count < calibration->kept_count;
    if (metric->has_spec && metric->spec.kind == KIND_INFO)
        metric->spec.limit = percentile(kept, 0.5);
}

/* TorchTitan's default cell is keyed by its batches, so it may share another cell's key. Their specs must pass both. */
static void join_cells_with_same_key(Calibration *calibration) {
    Map by_key = {0};
    for (size_t cell = 0; cell < calibration->cell_count; cell++) {
        CalibratedMetric *own = calibrated_metric(calibration, cell, 0);
        void **first = map_slot(calibration->config->arena, &by_key, cell_key(calibration, cell));
        for (size_t row = 0; *first && row < calibration->format->calibration_count; row++) {
            if (own[row].has_spec)
                widen_spec((CalibratedMetric *)*first + row, own[row].spec);
        }
        calibration->twin = *first ? cell : calibration->twin;
        *first = own;
    }
}

/* Reasons to set no limit. */

static const char *failed_run(const Calibration *calibration) {
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        for (size_t cell = 0; cell < calibration->cell_count; cell++) {
            if (run_fault(run, cell))
                return arena_format(calibration->config->arena, "limits cannot be taken from a failed run (%s)",
                                    run_fault(run, cell));
        }
    }
    return NULL;
}

static const char *differing_node_counts(const Calibration *calibration) {
    Arena *arena = calibration->config->arena;
    const CalibrationRun *first = calibration->runs;
    for (const CalibrationRun *run = first + 1; run < first + calibration->run_count; run++) {
        for (size_t cell = 0; cell < calibration->cell_count; cell++) {
            const int64_t nodes = run->cells[cell].measured.nodes, expected = first->cells[cell].measured.nodes;
            if (nodes != expected)
                return arena_format(arena,
                                    "%s ran on %s in %s, but on %s in %s; limits hold for one node count, so calibrate "
                                    "each count into a file of its own",
                                    cell_key(calibration, cell), nodes_text(arena, expected), first->logs,
                                    nodes_text(arena, nodes), run->logs);
        }
    }
    return NULL;
}

/* How much of the fastest kept run's speed the slowest lacks. That is at most 100%, so some margin takes any runs. */
typedef struct {
    size_t cell, row;
    const CalibrationRun *fastest, *slowest;
    double pct;
} SpeedGap;

static SpeedGap speed_gap(const Calibration *calibration, size_t cell, size_t row) {
    const Quantity quantity = row_metric(calibration, row)->quantity;
    const bool is_time = calibration->format->step_times >> calibration->format->calibration[row].metric & 1;
    SpeedGap gap = {.cell = cell, .row = row};
    if (!is_time && quantity != QUANTITY_TFLOPS && quantity != QUANTITY_TOKENS_PER_GPU)
        return gap;
    double highest = 0, lowest = INFINITY;
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        const double figure = run->left_out ? NAN : run_figure(calibration, run, cell, row);
        const double speed = figure <= 0 ? (is_time ? NAN : 0) : is_time ? 1 / figure : figure;
        if (speed > highest)
            gap.fastest = run;
        if (speed < lowest)
            gap.slowest = run;
        highest = gap.fastest == run ? speed : highest;
        lowest = gap.slowest == run ? speed : lowest;
    }
    gap.pct = gap.fastest && gap.slowest && isfinite(highest) ? 100 * (1 - lowest / highest) : 0;
    return gap;
}

static const char *differing_speeds(const Calibration *calibration) {
    Arena *arena = calibration->config->arena;
    SpeedGap widest = {0};
    for (size_t cell = 0; cell < calibration->cell_count; cell++) {
        for (size_t row = 0; row < calibration->format->calibration_count; row++) {
            const SpeedGap gap = speed_gap(calibration, cell, row);
            /* Of figures whose gaps differ only by rounding, the first is named. */
            widest = gap.pct > widest.pct * 1.001 ? gap : widest;
        }
    }
    if (!widest.fastest || at_most(widest.pct, MAX_SPEED_GAP_PCT) || at_most(widest.pct, 2 * calibration->margin_pct))
        return NULL;
    const char *unit = row_metric(calibration, widest.row)->unit;
    return arena_format(arena,
                        "the runs of %s are %.3g%% apart: the fastest is %s, with %s, and the slowest %s, with %s; "
                        "leave out those that are not typical, or give a --margin of at least %g",
                        cell_key(calibration, widest.cell), widest.pct, widest.fastest->logs,
                        figure_text(arena, run_figure(calibration, widest.fastest, widest.cell, widest.row), unit),
                        widest.slowest->logs,
                        figure_text(arena, run_figure(calibration, widest.slowest, widest.cell, widest.row), unit),
                        round_outwards(widest.pct / 2, true));
}

/* The new specs against the old. */

static bool kept_runs_meet(const Calibration *calibration, size_t cell, size_t row) {
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        if (!run->left_out && run->cells[cell].checks[calibration->format->calibration[row].metric].margin < 0)
            return false;
    }
    return true;
}

/* A limit of another kind fails runs that the new one would pass, whatever its value. */
static bool loosens_beyond_margin(const Spec *old, CalibratedSpec spec, double margin_pct) {
    if (old->kind != spec.kind)
        return true;
    const double loosest = limit_for(spec.kind, old->value, margin_pct);
    return worse_of(spec.kind, loosest, spec.limit) != loosest;
}

static void compare_with_old_limits(Calibration *calibration, size_t index) {
    const Config *config = calibration->config;
    const Cell *cell = config->training->sweep->runs[index];
    const CellRecord record = cell_record(config, cell);
    for (size_t row = 0; row < calibration->format->calibration_count; row++) {
        CalibratedMetric *metric = calibrated_metric(calibration, index, row);
        const Spec *old = spec_for(cell->limits, row_metric(calibration, row));
        if (!metric->has_spec || !old || old->kind == KIND_INFO ||
            limit_origin(config->arena, &record, old->node).origin == ORIGIN_TEMPLATE)
            continue;
        /* Where the runs give no limit to put in its place, the user's stays, unless they would fail it. */
        if (metric->spec.kind == KIND_INFO &&
            (calibration->format->calibration[row].kind == KIND_INFO || kept_runs_meet(calibration, index, row)))
            metric->has_spec = false;
        metric->loosens = metric->has_spec && loosens_beyond_margin(old, metric->spec, calibration->margin_pct);
        calibration->loosened_count += metric->loosens;
    }
}

const CalibratedMetric *new_spec_for(const Calibration *calibration, size_t cell, const Metric *metric) {
    for (size_t row = 0; row < calibration->format->calibration_count; row++) {
        if (row_metric(calibration, row) == metric && calibrated_metric(calibration, cell, row)->has_spec)
            return calibrated_metric(calibration, cell, row);
    }
    return NULL;
}

void calibration_set_limits(Calibration *calibration) {
    Arena *arena = calibration->config->arena;
    const size_t rows = calibration->format->calibration_count, count = calibration->cell_count * rows;
    double *room = arena_array(arena, calibration->run_count, sizeof *room);
    calibration->metrics = arena_array(arena, count, sizeof *calibration->metrics);
    for (size_t i = 0; i < count; i++)
        calibration->metrics[i] = summary_of(sorted_figures(calibration, i / rows, i % rows, room));
    if ((calibration->refusal = failed_run(calibration)) || (calibration->refusal = differing_node_counts(calibration)))
        return;
    for (size_t i = 0; i < count; i++)
        find_outliers(calibration, i / rows, i % rows);
    leave_outliers_out(calibration);
    if ((calibration->refusal = differing_speeds(calibration)))
        return;
    for (size_t i = 0; i < count; i++)
        set_spec(calibration, i / rows, i % rows, sorted_figures(calibration, i / rows, i % rows, room));
    join_cells_with_same_key(calibration);
    for (size_t cell = 0; cell < calibration->cell_count; cell++) {
        if (!repeats_key(calibration, cell))
            compare_with_old_limits(calibration, cell);
    }
}
