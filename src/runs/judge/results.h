/* The verdicts on a finished run. They borrow nothing from its config, so a site's configs need not stay loaded. */
#ifndef CVSCONF_RUNS_JUDGE_RESULTS_H
#define CVSCONF_RUNS_JUDGE_RESULTS_H

#include "runs/judge/measure.h"
#include "training/limits/origins.h"

typedef enum { STATUS_SKIPPED, STATUS_RECORDED, STATUS_PASS, STATUS_FAIL } Status;

/* A config that is loaded already, or else is loaded anew for each step that needs it. */
typedef struct HeldConfig {
    const Config *loaded;
    const Config *(*load)(Arena *arena, const struct HeldConfig *held);
} HeldConfig;

static inline const Config *held_config(Arena *arena, const HeldConfig *held) {
    return held->loaded ? held->loaded : held->load(arena, held);
}

/* What verdicts and reports need of a config. NULL and 0 are unknown. */
typedef struct {
    const struct LogFormat *format;
    const char *path, *limits_path;
    const char *model, *gpu, *trainer, *image;
    const char *const *hosts; /* ending with NULL */
    int64_t host_count, nodes, gpus_per_node;
    double max_slope;
    bool enforces_thresholds, enforces_slope;
} ConfigFacts;

/* What reports say of a cell's job. NULL and 0 are unknown. */
typedef struct {
    const char *key, *architecture, *precision;
    int64_t micro_batch, global_batch, sequence, steps;
} CellJob;

/* The runs that a cell's limits were measured on, as in its CellRecord. */
typedef struct {
    int64_t runs;
    const char *date;
    double margin_pct;
} MeasuredLimits;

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
    CellJob job;
    const MetricSet *metric_set;
    Measurement measured;
    MetricCheck checks[MAX_METRICS]; /* in the order of the set */
    Status loss_curve;
    bool passed;
    MeasuredLimits record;
    StringList limit_notes;      /* see note_limits_of_other_job() */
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
    const ConfigFacts *config;
    const char *log_dir; /* that was read; NULL if the figures were supplied */
    CellResult *cells;
    size_t count;
    CheckpointResult checkpoint;
    bool passed;
} Results;

/* One run of one config. */
typedef struct {
    const char *path;
    const HeldConfig *held; /* only until it is judged; NULL if it cannot be, which fails the site */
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
bool slope_passes(const struct LogFormat *format, double max_slope, double slope);

/* The configs of a site nearly always have the same hosts, so the list `earlier`, which may be NULL, is shared. */
const ConfigFacts *config_facts_of(Arena *arena, const Config *config, const char *const *earlier);

/* A cell with its limits, and no figures yet. */
CellResult cell_of_job(Arena *arena, const Config *config, const Job *job);

/* Gives the cell these figures and its verdict on them, in place of any that it had. */
void judge_cell(const ConfigFacts *config, CellResult *cell, Measurement measured);

Results results_of(const ConfigFacts *config, CellResult *cells, size_t count, CheckpointResult checkpoint);

static inline bool has_limit(const MetricCheck *check) {
    return check->spec && check->spec->kind != KIND_INFO;
}

/* Words a note if a limit that was applied is recorded as for another job, or for other nodes. Such notes lapse if
 * the cell is judged again, so they join its others only with add_limit_notes(). */
void note_limits_of_other_job(Arena *arena, const Config *config, const Job *job, CellResult *cell);
void add_limit_notes(Arena *arena, CellResult *cell);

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

void add_cvs_remarks(Arena *arena, const ConfigFacts *config, CellResult *cell);

#endif
