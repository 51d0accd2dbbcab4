/* What is known of a run apart from its log. Reading and measuring take this and no config, so a log can be read with
 * all of it unknown: 0 always means that. */
#ifndef CVSCONF_RUNS_READ_RUN_SETTINGS_H
#define CVSCONF_RUNS_READ_RUN_SETTINGS_H

#include <stddef.h>
#include <stdint.h>

/* What a log may state of its job. MaxText sets TP and PP within a node and across nodes apart. */
typedef enum {
    SETTING_GLOBAL_BATCH,
    SETTING_STEPS,
    SETTING_GPUS,
    SETTING_MICRO_BATCH,
    SETTING_SEQUENCE,
    SETTING_TP,
    SETTING_PP,
    SETTING_DCN_TP,
    SETTING_DCN_PP,
    SETTING_COUNT
} JobSetting;

/* TARGET_AUTO takes the evaluations if there are any. */
typedef enum { TARGET_AUTO, TARGET_TRAIN_LOSS, TARGET_EVAL_LOSS } TargetMetric;

typedef struct {
    double job[SETTING_COUNT]; /* a micro batch may be a fraction */
    int64_t nodes;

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
