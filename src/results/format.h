/* All that a suite supplies to have its runs judged. */
#ifndef CVSCONF_RESULTS_FORMAT_H
#define CVSCONF_RESULTS_FORMAT_H

#include "results/results.h"

/* With the node's number after it, this is a folder in the job's. */
#define NODE_FOLDER "out-node"

/* A spec that `calibrate` is about to write. */
typedef struct {
    Kind kind; /* KIND_MIN, KIND_MAX or KIND_INFO */
    double limit;
    bool optional;
} CalibratedSpec;

/* A metric that `calibrate` sets, if it was measured. */
typedef struct {
    size_t metric;
    Kind kind;
    bool optional;
    /* Optional: changes the spec where this config or this run needs another. */
    void (*adjust)(CalibratedSpec *spec, const Config *config, const Measurement *measured);
} CalibrationRow;

typedef struct LogFormat {
    const MetricSet *metrics; /* MOST_METRICS at most */
    const LogGrammar *(*grammar)(const Job *job);

    /* The folder that --logs replaces, a job's folder in that, and a node's log in the job's folder. */
    const char *(*log_dir)(Arena *arena, const Config *config);
    const char *(*job_folder)(Arena *arena, const Job *job, const char *log_dir);
    const char *(*node_log)(Arena *arena, const char *job_folder, int64_t node);
    bool figures_on_last_node; /* else on node 0 */

    const CalibrationRow *calibration;
    size_t calibration_count;

    /* Optional. It returns NO_CHECKPOINT if the config has no such test. */
    CheckpointResult (*judge_checkpoint)(Arena *arena, const Config *config, const Options *options);
} LogFormat;

#endif
