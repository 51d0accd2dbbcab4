/* The jobs of a Megatron config, on either backend. */
#ifndef CVSCONF_SUITES_MEGATRON_JOBS_H
#define CVSCONF_SUITES_MEGATRON_JOBS_H

#include "suites/megatron/fields.h"
#include "training/jobs/job.h"

/* The `detail` of a Megatron Job. A pointer is NULL where its value is unknown. */
typedef struct {
    TrainParams params; /* with the job's own batch, precision and iterations */
    Backend backend;
    const struct Family *family; /* of Megatron-LM's scripts */
    const struct FamilyModel *script_model;
    const struct PrimusJob *primus;
    bool switches_known; /* whether it uses FSDP and recomputation is known */

    /* What the checks of TP, PP and the sequence need. */
    int64_t position_limit;                         /* 0 if there is none */
    const Value *position_limit_from, *layers_from; /* NULL unless a variable or an override sets them */
    bool no_sequence_parallelism;
    int64_t first_stage_layers, last_stage_layers; /* 0 unless that stage has a number of its own */
    bool own_stage_layout;                         /* the recipe places each layer itself */
    bool uneven_stages;                            /* CVS 0.3.0 splits the layers over any number of stages */

    /* What the figures for memory and speed need. */
    bool shape_is_partial; /* job->model has only its layers and heads, so there are no such figures */
    int64_t recomputed_layers;
    bool fused_loss;         /* so a logit takes 2 bytes and not 6 */
    bool no_transposed_copy; /* of the FP8 weights */
} MegatronJob;

static inline const MegatronJob *megatron_job(const Job *job) {
    return job->detail;
}

static inline bool runs_on_primus(const Job *job) {
    return megatron_job(job)->backend == BACKEND_PRIMUS;
}

void megatron_resolve(Config *config);

/* The value that names a model which only Primus can train, or NULL. */
const Value *names_primus_only_model(const TrainParams *params);

#endif
