/* The verdicts on a finished run. */
#ifndef CVSCONF_RUNS_JUDGE_RESULTS_H
#define CVSCONF_RUNS_JUDGE_RESULTS_H

#include "runs/judge/measure.h"
#include "training/job.h"
#include "training/thresholds.h"

typedef enum { STATUS_SKIPPED, STATUS_RECORDED, STATUS_PASS, STATUS_FAIL } Status;

typedef struct {
    const Spec *spec; /* NULL if it has none */
    Status status;
    double margin; /* how far inside its limit the value is, as a share of the limit; NAN if there is none */
} MetricCheck;

typedef struct {
    const Job *job;
    const MetricSet *metric_set;
    Measurement measured;
    MetricCheck checks[MOST_METRICS]; /* in the order of the set */
    Status loss_curve;
    bool passed;
    const Measurement *baseline; /* the same cell in an earlier run; NULL if none was given */
    const char **cvs_remarks;    /* a sentence for each check where CVS would come to another verdict */
    size_t cvs_remark_count;
} CellResult;

typedef struct {
    Status status;
    double save_loss, resume_loss;   /* NAN where missing */
    const char *message;             /* NULL if it was skipped */
    bool times_load;                 /* the suite's test has the next two figures */
    double first_step, load_seconds; /* NAN where missing */
} CheckpointResult;

typedef struct {
    const Config *config;
    const char *log_dir; /* that was read; NULL if the figures were supplied */
    CellResult *cells;
    size_t count;
    CheckpointResult checkpoint;
    bool passed;
} Results;

/* One config of a site. */
typedef struct {
    const char *path;
    const Results *results; /* NULL if it could not be judged, which fails the site */
    const char *why_not;
} ConfigResults;

typedef struct {
    ConfigResults *configs;
    size_t count;
    bool passed;
} SiteResults;

static inline size_t metric_index(const MetricSet *set, const Metric *metric) {
    return (size_t)(metric - set->metrics);
}

const char *status_name(Status status);
const char *figure_text(Arena *arena, double value, const char *unit);
const char *metric_text(Arena *arena, const CellResult *cell, size_t metric); /* its figure, or why it has none */

bool at_most(double value, double limit);
bool slope_must_be_below(const Config *config);
bool slope_passes(const Config *config, double slope);
CellResult judge_cell(const Config *config, const Job *job, Measurement measured);
Results results_of(const Config *config, CellResult *cells, size_t count, CheckpointResult checkpoint);

/* Whether a metric is listed: it was measured, or has a spec. */
bool check_is_listed(const CellResult *cell, size_t metric);

extern const CheckpointResult NO_CHECKPOINT;

/* These are NAN if either run lacks the figure, and the change also from 0. */
double baseline_figure(const CellResult *cell, size_t metric);
double baseline_change_pct(const CellResult *cell, size_t metric);

void add_cvs_remarks(Arena *arena, const Config *config, CellResult *cell);

#endif
