/* From a log to metrics. docs/results.md gives the definitions. */
#ifndef CVSCONF_RESULTS_MEASURE_H
#define CVSCONF_RESULTS_MEASURE_H

#include "results/parse_log.h"
#include "suites/megatron/megatron.h"
#include "suites/megatron/metrics.h"

enum { PLOT_POINTS = 40 };

typedef struct {
    Failure failure;
    int64_t nodes;
    double metrics[METRIC_COUNT]; /* NAN where missing */
    double slope;                 /* of the loss; NAN if there are too few points */
    double plot[PLOT_POINTS];     /* the loss at even distances */
    size_t plot_count;
    bool tokens_derived, says_compute;
} Measurement;

/* With nothing measured. */
Measurement measurement_new(int64_t nodes);

/* Of a log that is no failed run. */
void measure(Measurement *measurement, const Log *log, const Config *config, const Job *job);

/* loss.c: the slope, the plot and convergence. */
void measure_loss(Measurement *measurement, const Log *log, const Config *config);

/* The steps up to this one are warm-up. */
static inline int64_t warm_up_steps(const Log *log) {
    return log->longest / 10;
}

#endif
