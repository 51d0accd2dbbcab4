/* Why a run does not count, whatever its figures. */
#ifndef CVSCONF_RUNS_JUDGE_FAILURE_H
#define CVSCONF_RUNS_JUDGE_FAILURE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

/* The kinds of failure, the gravest first. Of several, the gravest is reported. */
typedef enum {
    FAILURE_NONE,
    FAILURE_NO_LOG,
    FAILURE_MISSING_LOGS,
    FAILURE_STALE_LOGS,
    FAILURE_SMOKE_FAILED,
    FAILURE_OTHER_JOB,
    FAILURE_ERROR_TEXT,
    FAILURE_NOT_FINITE,
    FAILURE_ENDED_EARLY,
    FAILURE_NOT_TRAINED
} FailureKind;

/* A line of a log, to be quoted. */
typedef struct {
    const char *file;
    uint64_t line;
    const char *text;
} LogLine;

enum { NO_NODE = -1 };

/* What made a run fail. */
typedef struct {
    const char *name;    /* "out-of-memory" and so on; NULL if none was looked for */
    bool is_known;       /* else its name is "unknown" */
    const char *summary; /* for people: "a GPU ran out of memory" */
    int64_t node;        /* or NO_NODE */
    const char *host;    /* NULL unless a cluster file names it */
    const char *help;    /* may be NULL */
    LogLine evidence;    /* its text is NULL if there is none */
    LogLine *context;    /* the lines around the evidence, with that among them */
    size_t context_count;
    bool of_smoke_test; /* it is the smoke test that failed like this */
} Cause;

typedef struct {
    FailureKind kind;
    const char *file; /* the log, even if nothing failed; NULL if there was none to read */
    uint64_t line;    /* 0 if no line shows the failure */
    const char *message;
    Cause cause;
} Failure;

static inline bool has_failed(const Failure *failure) {
    return failure->kind != FAILURE_NONE;
}

const char *failure_reason(const Failure *failure);             /* "no-log" and so on */
const char *failure_summary(const Failure *failure);            /* the reason as a phrase for people */
const char *failure_text(Arena *arena, const Failure *failure); /* with its file and line */

/* "node 5", "nodes 1, 2 and 5", or the first few and a count. */
const char *node_list(Arena *arena, const int64_t *nodes, size_t count);

#endif
