/* All that a suite supplies to have its runs judged. */
#ifndef CVSCONF_RUNS_JUDGE_FORMAT_H
#define CVSCONF_RUNS_JUDGE_FORMAT_H

#include "runs/judge/results.h"

/* A spec that `calibrate` is about to write. */
typedef struct {
    Kind kind; /* KIND_MIN, KIND_MAX or KIND_INFO */
    double limit;
    bool optional;
    const char *warning; /* NULL, or what follows "the log of CELL" in a warning */
} CalibratedSpec;

/* A metric that `calibrate` sets, if it was measured. The suite's MetricSet says the rest: its `required` metrics are
 * always written, and `every_declared` adds the cells that do not run. */
typedef struct {
    size_t metric;
    Kind kind;
    bool optional;
    bool covers_cvs_reading; /* the limit starts from the worse of our figure and that in Measurement.cvs */
    bool without_margin;     /* the figure itself is the limit */
    /* Optional: changes the spec where this config or this run needs another. It is asked for each run, and the spec
     * that they all meet is written. It may allocate from the config's arena. */
    void (*adjust)(CalibratedSpec *spec, const Config *config, const Measurement *measured);
} CalibrationRow;

/* The runs of a checkpoint test, and what is asked of the one that resumes. */
typedef struct {
    const Job *job;          /* NULL if the config has no such test */
    const char *save_folder; /* NULL where CVS keeps no log of the saving run */
    const char *resume_folder;
    int64_t save_steps, resume_steps; /* at which each run stops */
    int64_t saved_step;
    double loss_rtol;
    double max_load_seconds;                    /* 0 for no limit */
    double (*load_seconds)(const Log *resumed); /* optional */
} CheckpointTest;

typedef struct LogFormat {
    const MetricSet *metrics; /* MAX_METRICS at most */
    unsigned step_times; /* a bit for each metric that is the time of a usual step, which a high percentile is not */
    /* Of two that fit a log alike, `diagnose` takes the first. */
    const Trainer *trainers;
    size_t trainer_count;
    const Trainer *(*trainer_of)(const Job *job); /* needed only with several */

    /* Optional: the config's own error patterns, as an object that is not empty; or NULL. */
    const JsonNode *(*error_patterns)(const Config *config);
    /* Optional: corrects what reaches the job's trainer, where the Job cannot say it. */
    void (*correct_settings)(const Job *job, double settings[SETTING_COUNT]);
    bool slope_must_be_below; /* a slope equal to max_slope fails */

    /* The folder that --logs replaces, a job's folder in that, and a node's log in the job's folder. */
    const char *(*log_dir)(Arena *arena, const Config *config);
    const char *(*job_folder)(Arena *arena, const Job *job, const char *log_dir);
    const char *(*node_log)(Arena *arena, const char *job_folder, int64_t node);

    const CalibrationRow *calibration;
    size_t calibration_count;
    bool info_has_value; /* `calibrate` gives an info spec the measured figure, or 0 */

    CheckpointTest (*checkpoint_test)(Arena *arena, const Config *config, const char *log_dir); /* optional */
} LogFormat;

#endif
