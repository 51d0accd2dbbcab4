/* The cause of a failed run is what came first, and its node is never one that only waited. */
#ifndef CVSCONF_RUNS_JUDGE_CAUSE_H
#define CVSCONF_RUNS_JUDGE_CAUSE_H

#include "runs/judge/run.h"

#define NO_OFFSET UINT64_MAX

/* Why a run does not count, before its cause is looked for. */
typedef struct {
    FailureKind kind;
    const NodeLog *log;
    uint64_t offset; /* of the line, or NO_OFFSET */
    const char *message;
    const char *help; /* for a failure without a known cause; may be NULL */
} Verdict;

typedef struct {
    const Run *run;
    Verdict verdict;
    Verdict ending; /* what the verdict would be by the run's end alone */
    bool has_steps;
    bool came_to_its_end; /* the log of `ending` has the last step */
} Explanation;

Failure explain_failure(Arena *arena, const Explanation *explanation);

/* A line of a log, from the mark's text on. */
const char *line_text_from(Arena *arena, const Run *run, const NodeLog *log, Mark mark);

#endif
