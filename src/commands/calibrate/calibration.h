/* Limits that stand a margin beyond one or more good runs. docs/gate.md gives the definitions. */
#ifndef CVSCONF_COMMANDS_CALIBRATE_CALIBRATION_H
#define CVSCONF_COMMANDS_CALIBRATE_CALIBRATION_H

#include <math.h>

#include "runs/judge/format.h"
#include "training/limits/origins.h"

/* A figure that is worse than the runs' median by more than the margin. */
typedef struct {
    size_t cell, row;
} Outlier;

typedef struct {
    const char *logs;
    const CellResult *cells; /* in the order of the config's runs */
    CheckpointResult checkpoint;
    Outlier *outliers;
    size_t outlier_count;
    bool left_out;
} CalibrationRun;

/* One row of the suite's table, in one cell. */
typedef struct {
    size_t measured;           /* how many runs have the figure */
    double median, spread_pct; /* of those runs; NAN if there are none */
    bool has_spec;             /* it gets a new spec; else the old one stays */
    CalibratedSpec spec;       /* an info spec's `limit` is the median of the runs that were kept */
    bool loosens;              /* it loosens a measured or hand-set limit by more than the margin */
} CalibratedMetric;

typedef struct {
    const Config *config;
    const LogFormat *format;
    double margin_pct;
    size_t cell_count;
    CalibrationRun *runs;
    size_t run_count, kept_count;
    CalibratedMetric *metrics; /* see calibrated_metric() */
    size_t twin;               /* a cell that shares the key, and so the limits, of an earlier one; 0 if none does */
    size_t loosened_count;
    const char *refusal; /* why the runs set no limit, or NULL */
} Calibration;

static inline CalibratedMetric *calibrated_metric(const Calibration *calibration, size_t cell, size_t row) {
    return &calibration->metrics[cell * calibration->format->calibration_count + row];
}

static inline const Metric *row_metric(const Calibration *calibration, size_t row) {
    return &calibration->format->metrics->metrics[calibration->format->calibration[row].metric];
}

/* A word or two on why `gate` would fail the run for anything but a spec, or NULL. */
const char *run_fault(const CalibrationRun *run, size_t cell);

/* A run's figure for a row; NAN if it has none, or has failed. */
static inline double run_figure(const Calibration *calibration, const CalibrationRun *run, size_t cell, size_t row) {
    return run_fault(run, cell) ? NAN : run->cells[cell].measured.metrics[calibration->format->calibration[row].metric];
}

static inline bool repeats_key(const Calibration *calibration, size_t cell) {
    return cell > 0 && cell == calibration->twin;
}

static inline const char *cell_key(const Calibration *calibration, size_t cell) {
    return calibration->config->training->sweep->runs[cell]->key;
}

/* Reads each config's runs, as one site's. The caller then sets each one's `config`. */
Calibration *calibrations_read(Arena *arena, const HeldConfig *const *configs, size_t count, const Options *options);

/* The day on which the last of the kept runs ended, as 2026-01-31. */
const char *calibration_date(const Calibration *calibration, size_t cell);

/* Finds the outliers, and sets the limits from the other runs, or else the refusal. */
void calibration_set_limits(Calibration *calibration);

/* The row that gives the metric a new spec, or NULL. */
const CalibratedMetric *new_spec_for(const Calibration *calibration, size_t cell, const Metric *metric);

/* The spec that this run alone would get. It must have the figure. */
CalibratedSpec spec_of_run(const Calibration *calibration, const CalibrationRun *run, size_t cell, size_t row);

/* By how many percent of the median the run's figure is worse than the median; NAN if the median is 0. */
double outlier_worse_pct(const Calibration *calibration, const CalibrationRun *run, Outlier outlier);

#endif
