/* One line of a MaxText log, taken apart. */
#ifndef CVSCONF_SUITES_MAXTEXT_LOG_LINE_H
#define CVSCONF_SUITES_MAXTEXT_LOG_LINE_H

#include "results/lines.h"

#define STEP_OPENING "completed step:"
#define HIDDEN_STEP_OPENING "completed profiler activation/deactivation step:"
#define EVAL_OPENING "Completed eval after train step"
#define OLDER_EVAL_OPENING "eval metrics after step:"
#define OLDEST_EVAL_OPENING "average loss after step="
#define EVAL_BATCH_OPENING "Completed eval step:"
#define PLANNED_STEPS_OPENING "Config param steps:"
#define CHECKPOINT_READ "/jax/orbax/read"

typedef struct {
    int64_t step;
    bool hidden;                          /* by the profiler: it ran, and has no figures */
    double seconds, tflops, tokens, loss; /* NAN where the line has none */
    size_t losses;                        /* the whole fields whose label ends in "loss" */
    const char *not_finite;               /* the label of the first such figure, in the line; or NULL */
    int not_finite_length;
    bool infinite_perplexity; /* CVS fails a run on that */
    bool has_unsigned_nan;    /* or anything else that is not finite, but for "-nan", which CVS misses */
    bool torn;
} MaxTextStep;

/* Reads the first step at or after `at`, since two may be glued on one line. Returns where to go on, or NULL. */
const char *maxtext_read_step(const Line *line, const char *at, MaxTextStep *step);

typedef enum {
    EVAL_NONE,
    EVAL_WHOLE,
    EVAL_OLDEST,   /* a whole one too, in which CVS finds no step */
    EVAL_ONE_BATCH /* no eval, but CVS takes it for one, and the batch's number for the step */
} EvalLine;

/* A loss that is not finite is given as NAN. */
EvalLine maxtext_read_eval(const Line *line, int64_t *step, double *loss);

/* How long a part of a checkpoint took to load; NAN if the line does not say. */
double maxtext_read_load_seconds(const Line *line);

#endif
