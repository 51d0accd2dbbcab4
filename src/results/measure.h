/* From a log to metrics: the parts that every grammar's measure() can use. docs/gate.md gives the definitions. */
#ifndef CVSCONF_RESULTS_MEASURE_H
#define CVSCONF_RESULTS_MEASURE_H

#include "results/log.h"

enum { MOST_METRICS = 16, PLOT_POINTS = 40, MOST_CURVE_POINTS = 400 };

typedef struct {
    double step, loss, time_ms; /* NAN where the step has none */
} CurvePoint;

/* It outlives its log: a string in it is constant, or in the caller's arena. */
typedef struct Measurement {
    Failure failure;
    int64_t nodes;
    double metrics[MOST_METRICS]; /* in the order of the suite's MetricSet; NAN where missing */
    bool derived[MOST_METRICS];   /* the log does not state it, so CVS has no such figure */
    const char *cvs_misreading;   /* NULL, or what follows "the log" in a warning that CVS would read it otherwise */
    const char *why_missing[MOST_METRICS]; /* NULL, or a few words to show in place of the figure */
    double slope;                          /* of the loss; NAN if there are too few points */
    double plot[PLOT_POINTS];              /* the loss at even distances */
    size_t plot_count;
    CurvePoint *curve; /* in order of step, thinned out to MOST_CURVE_POINTS; a failed run has one too */
    size_t curve_count;

    /* What was judged. */
    const char *folder;   /* the job's; NULL if there is none */
    size_t runs_in_log;   /* of which only the last counts */
    size_t logs_searched; /* of all its nodes */
    int64_t *nodes_without_log;
    size_t nodes_without_log_count;

    /* What CVS's own parser makes of the same log; NULL if that was not worked out. */
    const struct CvsReading *cvs;
} Measurement;

typedef struct CvsReading {
    double metrics[MOST_METRICS]; /* NAN where it has none */
    double slope;
    bool averages_other_steps;
    const char *verdict_differs; /* NULL, or a sentence on why it would pass this failed run or fail this good one */
} CvsReading;

/* With nothing measured. */
Measurement measurement_new(void);

/* Of a failed run, it holds only the failure and the curve. */
Measurement measure_log(Arena *arena, const Log *log);

/* These two are NAN if the settings lack something. */
double derived_tokens_per_gpu(const RunSettings *settings, double step_ms);
double scaling_efficiency_pct(const RunSettings *settings, double tokens_per_gpu);

/* loss.c: the slope of the loss curve. Before `first_step`, only milestones count. */
double loss_slope(const Log *log, int64_t first_step);

typedef struct {
    double step, seconds; /* NAN if the target was not reached */
} TargetReached;

TargetReached target_reached(const Log *log);

#endif
