/* What a MaxText log says. */
#ifndef CVSCONF_SUITES_MAXTEXT_LOG_GRAMMAR_H
#define CVSCONF_SUITES_MAXTEXT_LOG_GRAMMAR_H

#include "results/measure.h"

extern const LogGrammar MAXTEXT_GRAMMAR;

/* A step that the profiler hides has a row without figures. COLUMN_LINES says how often a step was printed. */
enum { COLUMN_TFLOPS_PER_GPU = SHARED_COLUMNS, COLUMN_TOKENS_PER_GPU, COLUMN_LINES, MAXTEXT_COLUMNS };

/* What stands before a step's line, and so may be the start of another run. */
typedef struct {
    int64_t planned_steps; /* as MaxText states them; 0 if it has not */
    double load_seconds;   /* of a checkpoint; NAN if there is none */
    int64_t eval_step;     /* or NO_STEP */
    double eval_loss;
} BeforeStep;

/* The `detail` of a Log. */
typedef struct {
    BeforeStep pending;
    int64_t planned_steps;
    double load_seconds;
    size_t previous_losses; /* the fields of that kind on the latest step line */

    /* CVS takes other lines for evals. NAN while there is none. */
    double cvs_eval_loss, cvs_target_step;
    bool has_unsigned_nan;      /* or any other figure that is not finite, but for "-nan" */
    const char *cvs_would_fail; /* a sentence on why, or NULL */
} MaxTextLog;

/* The longest time that a part of a checkpoint took to load; NAN if the log gives none. */
double maxtext_load_seconds(const Log *log);

/* log_measure.c */
void measure_maxtext(Measurement *measurement, const Log *log);
void read_maxtext_as_cvs(CvsReading *cvs, const Log *log);

#endif
