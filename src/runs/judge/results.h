/* The verdicts on a finished run. */
#ifndef CVSCONF_RUNS_JUDGE_RESULTS_H
#define CVSCONF_RUNS_JUDGE_RESULTS_H

#include "runs/judge/measure.h"
#include "training/limits/origins.h"

typedef enum { STATUS_SKIPPED, STATUS_RECORDED, STATUS_PASS, STATUS_FAIL } Status;

typedef struct {
    const Spec *spec;   /* NULL if it has none */
    LimitOrigin origin; /* of its limit, if it has one */
    Status status;
    double margin; /* how far inside its limit the value is, as a share of the limit; NAN if there is none */
} MetricCheck;

/* A cell against --max-regression. */
typedef struct {
    Percentage limit;
    Status status;
    const Metric *metric; /* the speed or step time that fared worst; NULL if none could be compared */
    double worse_pct;     /* by how much; negative if all are better than the baseline's */
} Regression;

typedef struct {
    const Job *job;
    const MetricSet *metric_set;
    Measurement measured;
    MetricCheck checks[MAX_METRICS]; /* in the order of the set */
    Status loss_curve;
    bool passed;
    CellRecord record;           /* of its limits */
    bool met_template_limit;     /* it met a limit that nobody measured */
    const Measurement *baseline; /* the same cell in an earlier run; NULL if none was given */
    Regression regression;
    const Metric *speed;      /* the rate per GPU that stands for the cell in a summary */
    double from_median_pct;   /* of that speed among several runs; else NAN */
    const char **cvs_remarks; /* a sentence for each check where CVS would come to another verdict */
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

/* One run of one config. */
typedef struct {
    const char *path;
    const Config *config; /* NULL if it cannot be judged, which fails the site */
    const char *why_not;
    const char *logs; /* the folder that was given for this run, if the site is a table of runs */
    Results *results; /* NULL without a config */
} ConfigResults;

/* All that one call has judged. */
typedef struct {
    ConfigResults *configs; /* in a table of runs, a config has an entry for each run, side by side */
    size_t count;
    size_t run_count; /* 0 unless it is a table of runs */
    bool one_config;  /* it was asked for alone, so it is written without a site around it */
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

static inline bool has_limit(const MetricCheck *check) {
    return check->spec && check->spec->kind != KIND_INFO;
}

/* Adds a note if a limit that was applied is recorded as for another job, or for other nodes. */
void note_limits_of_other_job(Arena *arena, const Config *config, CellResult *cell);

/* Whether a metric is listed: it was measured, or has a spec. */
bool check_is_listed(const CellResult *cell, size_t metric);

extern const CheckpointResult NO_CHECKPOINT;

/* Gives a cell its baseline, and fails it if it is slower than that by more than `max_regression`. */
void compare_with_baseline(Arena *arena, Results *results, CellResult *cell, const Measurement *baseline,
                           Percentage max_regression);

/* Whether the baseline ran on another number of nodes, so that only rates per GPU are compared. */
bool is_resized(const CellResult *cell);

/* The baseline's figure and the change from it are NAN if they are not compared, and the change also from 0. */
double baseline_figure(const CellResult *cell, size_t metric);
double baseline_change_pct(const CellResult *cell, size_t metric);

/* Sets each cell's distance from the median of these runs of one config. */
void compare_runs(Arena *arena, const ConfigResults *runs, size_t count);

double cell_speed(const CellResult *cell); /* NAN if it has none */
double speed_change_pct(const CellResult *cell);

/* The cell whose speed stands for the config: the one furthest below the median or, if that is not known, below its
 * baseline. NULL if none has a speed, or `results` is NULL. */
const CellResult *slowest_cell(const Results *results);

void add_cvs_remarks(Arena *arena, const Config *config, CellResult *cell);

#endif
