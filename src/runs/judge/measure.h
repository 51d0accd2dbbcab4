/* From a log to metrics: the parts that every trainer's measure() can use. docs/gate.md gives the definitions. */
#ifndef CVSCONF_RUNS_JUDGE_MEASURE_H
#define CVSCONF_RUNS_JUDGE_MEASURE_H

#include "runs/judge/failure.h"
#include "runs/read/log.h"

enum { MAX_METRICS = 16, PLOT_POINTS = 40, MAX_CURVE_POINTS = 400 };

typedef struct {
    double step, loss, time_ms; /* NAN where the step has none */
} CurvePoint;

/* A moment by two clocks. Times are compared by the same clock, since copying a log resets the file's time. */
typedef struct {
    LogDate in_text;
    double of_file; /* in seconds since 1970; 0 if there is no log */
} LogTime;

/* By the logs' text if both have a date, else by the files' times. */
double seconds_between(LogTime earlier, LogTime later);

/* The figures of one run. They outlive its logs: each string is constant, or in the caller's arena. */
typedef struct Measurement {
    Failure failure;
    int64_t nodes;
    double metrics[MAX_METRICS]; /* in the order of the suite's MetricSet; NAN where missing */
    bool derived[MAX_METRICS];   /* the log does not state it, so CVS has no such figure */
    const char *cvs_misreading;  /* NULL, or what follows "the log" in a warning that CVS would read it otherwise */
    const char *why_missing[MAX_METRICS]; /* NULL, or a few words to show in place of the figure */
    double slope;                         /* of the loss; NAN if there are too few points */
    double plot[PLOT_POINTS];             /* the loss at even distances */
    size_t plot_count;
    bool lacks_loss;   /* logs were read, and hold no loss at all */
    CurvePoint *curve; /* in order of step, thinned out to MAX_CURVE_POINTS; a failed run has one too */
    size_t curve_count;

    /* What was judged. */
    const char *folder;   /* the job's; NULL if there is none */
    size_t runs_in_log;   /* of which only the last counts */
    size_t logs_searched; /* of all its nodes */
    int64_t *nodes_without_log;
    size_t nodes_without_log_count;
    const char **notes; /* whatever weakens the verdict */
    size_t note_count;
    bool end_unknown;               /* nothing has failed, but no log says how many steps there were to be */
    int64_t last_step;              /* the highest in any log, or NO_STEP */
    double settings[SETTING_COUNT]; /* the job's, else those that the logs state */
    LogTime began, ended;           /* of the run: its first step, and when its logs were last written */
    LogDate last_date;              /* the latest in the text of any log */

    /* What CVS's own parser makes of the same log; NULL if that was not worked out. */
    const struct CvsReading *cvs;
} Measurement;

typedef struct CvsReading {
    double metrics[MAX_METRICS]; /* NAN where it has none */
    double slope;
    bool averages_other_steps;
    const char *verdict_differs; /* NULL, or a sentence on why it would pass this failed run or fail this good one */
} CvsReading;

/* When a run took place, by one clock, in ISO 8601. A date from the logs' text has no zone, and "-" for a year that no
 * log states. A file's time is in UTC. */
typedef struct {
    const char *began; /* its first step; NULL if it had none */
    const char *ended; /* NULL if it left no log */
    bool from_text;
} RunPeriod;

RunPeriod run_period(Arena *arena, const Measurement *measured);

/* A Measurement in which every figure is missing. */
Measurement measurement_new(void);

void measurement_note(Arena *arena, Measurement *measurement, const char *format, ...) PRINTF_LIKE(3, 4);

/* Fails a run after it was measured, and drops its figures. */
void measurement_fail(Measurement *measurement, Failure failure);

/* The first and the last step are always among the points. */
void trace_curve(Arena *arena, Measurement *measurement, const Series *steps);

/* Adds the figures of `log`. A run that has failed gets only what CVS would make of it. */
void measure_log(Arena *arena, Measurement *measurement, const Log *log);

/* These two are NAN if the settings lack something. */
double derived_tokens_per_gpu(const RunSettings *settings, double step_ms);
double scaling_efficiency_pct(const RunSettings *settings, double tokens_per_gpu);

/* The slope of the loss curve. Before `first_step`, only milestones count. */
double loss_slope(const Log *log, int64_t first_step);

typedef struct {
    double step, seconds; /* NAN if the target was not reached */
} TargetReached;

TargetReached target_reached(const Log *log);

#endif
