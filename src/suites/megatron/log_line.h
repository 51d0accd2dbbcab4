/* One line of a Megatron-LM or Primus log, taken apart. */
#ifndef CVSCONF_SUITES_MEGATRON_LOG_LINE_H
#define CVSCONF_SUITES_MEGATRON_LOG_LINE_H

#include "results/lines.h"

typedef enum {
    FIGURE_TFLOPS,
    FIGURE_TIME,
    FIGURE_LOSS,
    FIGURE_GRAD_NORM,
    FIGURE_HIP_RATIO,
    FIGURE_ROCM_RATIO,
    FIGURE_TOKENS,
    FIGURE_MEMORY,
    FIGURES
} Figure;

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

#endif
