/* What a Megatron-LM or Primus log says. */
#ifndef CVSCONF_RESULTS_PARSE_LOG_H
#define CVSCONF_RESULTS_PARSE_LOG_H

#include "results/lines.h"
#include "results/series.h"

/* The figures of a step line. The first three are kept for each step on Megatron-LM, and the last five on Primus. */
typedef enum { TFLOPS, TIME, LOSS, GRAD, HIP_RATIO, ROCM_RATIO, TOKENS, MEMORY, FIGURES } Figure;

typedef struct {
    uint32_t step;
    double value; /* NAN while there is none */
} Latest;

typedef enum { RUN_SOUND, RUN_NO_LOG, RUN_ERROR_TEXT, RUN_NOT_FINITE, RUN_ENDED_EARLY } FailureKind;

typedef struct {
    FailureKind kind;
    const char *file;
    uint64_t line; /* 0 if it is at none */
    const char *message;
} Failure;

typedef struct {
    Series steps, evals;
    Figure first_kept;
    Latest last[FIGURES], last_average[FIGURES];
    double summary[FIGURES]; /* NAN where there is none */
    int64_t longest;         /* the largest T of "iteration s/T" */
    bool says_compute;       /* "compute per GPU", which CVS cannot read */
    Failure failure;
} Log;

/* Reads the log of a job that was to run for `iterations` steps. */
Log parse_log(Arena *arena, const char *path, bool primus, int64_t iterations, const cvsconf_sink *notices);

static inline double step_figure(const Log *log, const Row *row, Figure figure) {
    return row->values[figure - log->first_kept];
}

#endif
