/* From the runs' figures to outliers and limits. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "calibrate/calibration.h"
#include "runs/read/series.h"

enum { LEAST_RUNS_FOR_OUTLIERS = 3 };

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

static int compare_figures(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Of the runs that are not left out so far. `room` has a place for each run. */
static SortedValues sorted_figures(const Calibration *calibration, size_t cell, size_t row, double *room) {
    SortedValues sorted = {room, 0};
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        if (!run->left_out && !isnan(run_figure(calibration, run, cell, row)))
            room[sorted.count++] = run_figure(calibration, run, cell, row);
    }
    qsort(room, sorted.count, sizeof *room, compare_figures);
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
    if (kind == KIND_INFO || metric->measured < LEAST_RUNS_FOR_OUTLIERS)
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

static void set_spec(Calibration *calibration, size_t cell, size_t row, SortedValues kept) {
    CalibratedMetric *metric = calibrated_metric(calibration, cell, row);
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        if (run->left_out || isnan(run_figure(calibration, run, cell, row)))
            continue;
        const CalibratedSpec spec = spec_of_run(calibration, run, cell, row);
        metric->spec = metric->has_spec ? looser_spec(metric->spec, spec) : spec;
        metric->has_spec = true;
    }
    /* A run that lacks the figure must pass too. */
    metric->spec.optional |= kept.count < calibration->kept_count;
    if (metric->has_spec && metric->spec.kind == KIND_INFO)
        metric->spec.limit = percentile(kept, 0.5);
}

void calibration_set_limits(Calibration *calibration) {
    Arena *arena = calibration->config->arena;
    const size_t rows = calibration->format->calibration_count;
    double *room = arena_array(arena, calibration->run_count, sizeof *room);
    calibration->metrics = arena_array(arena, calibration->cell_count * rows, sizeof *calibration->metrics);
    for (size_t cell = 0; cell < calibration->cell_count; cell++) {
        for (size_t row = 0; row < rows; row++) {
            *calibrated_metric(calibration, cell, row) = summary_of(sorted_figures(calibration, cell, row, room));
            find_outliers(calibration, cell, row);
        }
    }
    leave_outliers_out(calibration);
    for (size_t cell = 0; cell < calibration->cell_count; cell++) {
        for (size_t row = 0; row < rows; row++)
            set_spec(calibration, cell, row, sorted_figures(calibration, cell, row, room));
    }
}
