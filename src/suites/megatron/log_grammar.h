/* What a Megatron-LM or Primus log says. */
#ifndef CVSCONF_SUITES_MEGATRON_LOG_GRAMMAR_H
#define CVSCONF_SUITES_MEGATRON_LOG_GRAMMAR_H

#include "results/measure.h"
#include "suites/megatron/log_line.h"

extern const LogGrammar MEGATRON_LM_GRAMMAR, PRIMUS_GRAMMAR;

/* Each backend keeps, for every step, only the figures that it averages. */
enum { COLUMN_TFLOPS = SHARED_COLUMNS, MEGATRON_LM_COLUMNS };
enum { COLUMN_GRAD_NORM = SHARED_COLUMNS, COLUMN_HIP_RATIO, COLUMN_ROCM_RATIO, PRIMUS_COLUMNS };

typedef struct {
    uint32_t step;
    double value; /* NAN while there is none */
} Latest;

/* The `detail` of a Log. */
typedef struct {
    Latest last[FIGURES], last_average[FIGURES];
    double summary[FIGURES]; /* NAN where there is none */
    int64_t total_steps;     /* the largest T of "iteration s/T" */
    StepLine previous;
    char step_prefix[96]; /* the start of what stood before the latest step */
    bool says_compute;    /* "compute per GPU", which CVS cannot read */
    bool launcher_finished;
    bool skipped_a_step, trained_a_step;

    /* A node without steps gives NaN summaries, which matters in a file that all nodes wrote to. */
    bool has_node_without_steps;
    uint64_t nan_summary[FIGURES]; /* the offset of the first, plus 1; or 0 */
} MegatronLog;

static inline int64_t first_step_after_warm_up(const Log *log) {
    return ((const MegatronLog *)log->detail)->total_steps / 10 + 1;
}

/* log_steps.c */
void take_steps(Log *log, const Line *line, StepHead head);
void take_torn_step(Log *log, const Line *line, int64_t step);
void take_rest_of_step(Log *log, const Line *line, StepLine *rest);

/* log_measure.c */
void measure_megatron_lm(Measurement *measurement, const Log *log);
void measure_primus(Measurement *measurement, const Log *log);

#endif
