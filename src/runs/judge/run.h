/* The one judge of `gate`, `diagnose` and `calibrate`. A run has failed unless its records show that it has not. */
#ifndef CVSCONF_RUNS_JUDGE_RUN_H
#define CVSCONF_RUNS_JUDGE_RUN_H

#include "runs/judge/measure.h"
#include "training/jobs/job.h"

typedef struct {
    const char *path;        /* it need not exist */
    int64_t node;            /* NO_NODE for a log that may be of any or all nodes */
    const LogRecord *record; /* set by run_read() */
    bool is_absent;          /* set by run_read() */
} NodeLog;

/* The GPUs per node that are assumed for logs without a config. */
enum { USUAL_GPUS_PER_NODE = 8, MIN_GPUS_PER_NODE = 4 };

/* What the logs must show, besides that the run ended well. */
enum {
    REQUIRE_EVERY_NODE = 1 << 0,
    REQUIRE_ONE_RUN = 1 << 1,
    REQUIRE_THIS_JOB = 1 << 2, /* without this, `settings.job` is what the logs state */
};

typedef struct {
    Arena *scratch; /* owns the records */
    const LogReader *reader;
    LogFile *file;
    NodeLog *logs; /* at least one, in order of node */
    size_t count;
    RunSettings settings;
    unsigned required;
    bool excuses_absent_logs;
    bool keeps_no_curve; /* the result's curve is in `scratch` */
    size_t threads;      /* that read the logs; 0 for as many as pay */

    /* These may be NULL. */
    const Job *job; /* for advice on memory, together with `hardware` */
    const Hardware *hardware;
    const char *const *hosts; /* of the cluster, by node; ending with NULL */

    /* The log with the figures, once run_judge() has returned. */
    Log *figures;
    size_t figures_index;
} Run;

/* Gives each log that lacks one its record. */
void run_read(Run *run);

/* What the logs state of a setting; 0 if they state nothing, or several things. */
double run_stated(const Run *run, JobSetting setting);

/* The readable log that was written last. */
const NodeLog *run_newest_log(const Run *run);

/* Whether `log` was last written so long before `other` began that it cannot be of the same run. */
bool is_of_earlier_run(const NodeLog *log, const NodeLog *other);

/* Reads the logs that are not read yet. The result borrows nothing from `run`. */
Measurement run_judge(Arena *arena, Run *run);

#endif
