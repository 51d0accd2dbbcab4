/* Limits that stand a margin beyond one or more good runs. docs/calibrate.md gives the definitions. */
#ifndef CVSCONF_CALIBRATE_CALIBRATION_H
#define CVSCONF_CALIBRATE_CALIBRATION_H

#include "runs/judge/format.h"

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
    size_t measured;           /* in so many runs */
    double median, spread_pct; /* of those; NAN if there are none */
    bool has_spec;             /* a run that was kept has the figure */
    CalibratedSpec spec;       /* an info spec's `limit` is the median of the runs that were kept */
} CalibratedMetric;

typedef struct {
    const Config *config;
    const LogFormat *format;
    double margin_pct;
    size_t cell_count;
    CalibrationRun *runs;
    size_t run_count, kept_count;
    CalibratedMetric *metrics; /* see calibrated_metric() */
} Calibration;

static inline CalibratedMetric *calibrated_metric(const Calibration *calibration, size_t cell, size_t row) {
    return &calibration->metrics[cell * calibration->format->calibration_count + row];
}

static inline const Metric *row_metric(const Calibration *calibration, size_t row) {
    return &calibration->format->metrics->metrics[calibration->format->calibration[row].metric];
}

/* NAN if the run has none. */
static inline double run_figure(const Calibration *calibration, const CalibrationRun *run, size_t cell, size_t row) {
    return run->cells[cell].measured.metrics[calibration->format->calibration[row].metric];
}

static inline const char *cell_key(const Calibration *calibration, size_t cell) {
    return calibration->config->sweep->runs[cell]->key;
}

/* runs.c: reads the runs. It fails the work unless all are good, and on the same number of nodes. */
Calibration calibration_read(const Config *config, const Options *options, Text *notices);

/* limits.c: finds the outliers, and sets the limits from the other runs. */
void calibration_set_limits(Calibration *calibration);

/* The spec that this run alone would get. It must have the figure. */
CalibratedSpec spec_of_run(const Calibration *calibration, const CalibrationRun *run, size_t cell, size_t row);

/* By how many percent of the median the run is worse than that; NAN if the median is 0. */
double outlier_worse_pct(const Calibration *calibration, const CalibrationRun *run, Outlier outlier);

/* file.c */
void calibration_write_file(const Calibration *calibration, Text *out);
void calibration_put_spec(const Calibration *calibration, JsonWriter *writer, const char *key, CalibratedSpec spec);

/* target.c: fails the work if `path` cannot take the file. */
void calibration_check_target(const Config *config, const char *path);

/* Writes the file, and says what the config still needs for it to apply. */
void calibration_save(const Calibration *calibration, const char *path, bool force, Text *notices);

#endif
