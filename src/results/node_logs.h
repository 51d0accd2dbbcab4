/* From the logs of all a run's nodes to its figures, or to its failure and the cause of that. It needs no config. */
#ifndef CVSCONF_RESULTS_NODE_LOGS_H
#define CVSCONF_RESULTS_NODE_LOGS_H

#include "results/measure.h"
#include "training/job.h"

typedef struct {
    const char *path; /* it need not exist */
    int64_t node;     /* or NO_NODE */
    const char *host; /* may be NULL */
} NodeLog;

typedef struct {
    const NodeLog *logs; /* at least one, in order of node */
    size_t count;
    size_t with_figures;     /* an index into `logs` */
    bool every_log_is_whole; /* each must hold a finished run; else the others are only searched for error text */
    const LogGrammar *grammar;
    const RunSettings *settings;

    /* These may be NULL. */
    const char *folder; /* the job's */
    const Job *job;     /* for advice on memory, together with `hardware` */
    const Hardware *hardware;
    const cvsconf_sink *notices; /* for progress, and the names of missing logs */
    Arena *scratch;              /* is cleared by measure_node_logs(); it saves an arena for each of many runs */
} NodeLogs;

/* The result borrows nothing from `run`. No file stays open. */
Measurement measure_node_logs(Arena *arena, const NodeLogs *run);

/* For a caller that needs the steps: the log with the figures, whose failure is that of the whole run. */
Log read_node_logs(Arena *arena, const NodeLogs *run);

#endif
