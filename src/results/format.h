/* All that a suite supplies to have its runs judged. */
#ifndef CVSCONF_RESULTS_FORMAT_H
#define CVSCONF_RESULTS_FORMAT_H

#include "results/results.h"
#include "results/trainer.h"

/* With the node's number after it, this is a folder in the job's. */
#define NODE_FOLDER "out-node"

/* The node that a folder's name stands for, or NO_NODE. */
int64_t node_of_folder(const char *folder);

/* A `node_log` for the suites that call it training.log. */
const char *training_log_of_node(Arena *arena, const char *folder, int64_t node);

/* A spec that `calibrate` is about to write. */
typedef struct {
    Kind kind; /* KIND_MIN, KIND_MAX or KIND_INFO */
    double limit;
    bool optional;
    const char *warning; /* NULL, or what follows "the log of CELL" in a warning */
} CalibratedSpec;

/* A metric that `calibrate` sets, if it was measured. The suite's MetricSet says the rest: its `required` metrics are
 * always written, `every_declared` adds the cells that do not run, and with `skips_missing` a derived figure is not
 * made optional. */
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

typedef struct LogFormat {
    const MetricSet *metrics; /* MOST_METRICS at most */
    const LogGrammar *(*grammar)(const Job *job);
    /* Optional: adds to a copy of the grammar what the config says, such as its own error patterns. */
    void (*adapt_grammar)(Arena *arena, const Config *config, LogGrammar *grammar);
    int64_t default_steps; /* of a job that has 0 */
    /* Optional: says what in the config keeps its logs from being judged in full. */
    void (*warn)(Arena *arena, const Config *config, Text *notices);
    bool slope_must_be_below; /* a slope equal to max_slope fails */

    /* The folder that --logs replaces, a job's folder in that, and a node's log in the job's folder. */
    const char *(*log_dir)(Arena *arena, const Config *config);
    const char *(*job_folder)(Arena *arena, const Job *job, const char *log_dir);
    const char *(*node_log)(Arena *arena, const char *job_folder, int64_t node);
    bool figures_on_last_node; /* else on node 0 */
    bool every_log_is_whole;   /* each must hold a finished run; else the others are only searched for error text */

    /* For `diagnose`, which has no job to ask. Of two that fit a log alike, the first is taken. */
    const Trainer *trainers;
    size_t trainer_count;
    bool reads_smoke_log; /* to explain the cells that have no log */

    const CalibrationRow *calibration;
    size_t calibration_count;
    bool info_has_value; /* `calibrate` gives an info spec the measured figure, or 0 */

    /* Optional. It returns NO_CHECKPOINT if the config has no such test. */
    CheckpointResult (*judge_checkpoint)(Arena *arena, const Config *config, const Options *options);
} LogFormat;

#endif
