/* What is known of a run apart from its log. Reading and measuring take this and no config, so a log can be read with
 * all of it unknown: 0 always means that. */
#ifndef CVSCONF_RESULTS_RUN_SETTINGS_H
#define CVSCONF_RESULTS_RUN_SETTINGS_H

#include <stddef.h>
#include <stdint.h>

/* TARGET_AUTO takes the evaluations if there are any. */
typedef enum { TARGET_AUTO, TARGET_TRAIN_LOSS, TARGET_EVAL_LOSS } TargetMetric;

typedef struct {
    int64_t steps; /* that it was to run */
    int64_t nodes, gpus;
    int64_t global_batch, sequence;

    /* The steps of the loss curve, besides its first and last. */
    int64_t sample_every;
    int64_t *milestones;
    size_t milestone_count;

    TargetMetric target_metric;
    double target_loss;

    double baseline_tokens_per_second; /* of all its GPUs */
    int64_t baseline_nodes;
} RunSettings;

#endif
