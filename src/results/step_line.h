/* One line of a log, taken apart. */
#ifndef CVSCONF_RESULTS_STEP_LINE_H
#define CVSCONF_RESULTS_STEP_LINE_H

#include "results/parse_log.h"

typedef struct {
    int64_t step, total;
    double own[FIGURES], average[FIGURES]; /* NAN where the line has none */
    unsigned present;                      /* a bit for each Figure */
    const char *not_finite;                /* what is, or NULL */
    bool says_compute;
    bool complete; /* it reaches the last field that Megatron itself prints */
} StepLine;

/* Each returns whether the line is of its kind. A value that is not finite is given as NAN. */
bool read_step_line(const Line *line, StepLine *step);
bool read_eval_line(const Line *line, int64_t *step, double *loss);
bool read_summary_line(const Line *line, Figure *figure, double *value);

/* The text that marks a failure, if the line holds one; else NULL. */
const char *error_text(const Line *line);

#endif
