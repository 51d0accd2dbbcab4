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

enum { NOT_STATED = -1 };

typedef struct {
    int64_t step, total;                   /* NOT_STATED in the rest of a line that was broken */
    int64_t gpus, global_batch;            /* 0 where the line has none */
    int64_t samples, skipped;              /* NOT_STATED where it has none */
    double own[FIGURES], average[FIGURES]; /* NAN where it has none */
    unsigned present;                      /* a bit for each Figure */
    unsigned unknown_to_cvs;               /* the same, for those in a form that CVS cannot read */
    const char *not_finite;                /* what is, or NULL */
    bool complete;                         /* it reaches the last field that Megatron itself prints */
} StepLine;

/* Where "iteration s/T |" stands in a line. Two steps can be glued into one line. */
typedef struct {
    const char *start; /* NULL if there is none */
    const char *fields;
    int64_t step, total;
} StepHead;

StepHead find_step_head(const char *from);

/* Reads the step at `head`, whose prefix starts at `prefix`. Returns the head of the next step in the line. */
StepHead read_step(const Line *line, const char *prefix, StepHead head, StepLine *step);

/* Each of these returns whether the line is of its kind. A value that is not finite is given as NAN. */

/* What follows where another rank's text broke a step line in two. */
bool read_rest_of_step(const Line *line, StepLine *step);
/* The file ends in "iteration s/". */
bool read_torn_head(const Line *line, int64_t *step);
bool read_eval_line(const Line *line, int64_t *step, double *loss);

/* Looks for the summary of one figure. `step_prefix` is what stood before the run's latest step. */
bool read_summary(const Line *line, Figure figure, const char *step_prefix, double *value);

#endif
