/* The Primus backend: its recipes, and what it makes of a job. */
#ifndef CVSCONF_SUITES_MEGATRON_PRIMUS_H
#define CVSCONF_SUITES_MEGATRON_PRIMUS_H

#include "suites/megatron/jobs.h"
#include "suites/megatron/overrides.h"

typedef struct {
    double peak, min; /* lr and min_lr */
} LearningRates;

/* The part of a Megatron job that only Primus has. */
typedef struct PrimusJob {
    const struct PrimusRecipe *named;  /* the recipe of model_name that is closest to the GPU and precision, or NULL */
    const struct PrimusRecipe *recipe; /* `named`, or NULL if that name has no file for this GPU */
    const Overrides *overrides;
    const Value *other_model; /* PRIMUS_MODEL, where it replaces the recipe's model */

    /* The recipe's settings after the overrides. */
    int64_t warm_up, decay; /* a decay of 0 is unknown */
    LearningRates rates;    /* NAN is unknown */
    int64_t virtual_stages, virtual_stage_layers, mtp_layers;
    StageLayout layout;
    int64_t hidden_of_heads; /* the hidden size that the heads share; 0 if they have a size of their own */
    bool full_recompute, selective_recompute, has_recompute_method, has_recomputed_layers, recompute_by_ids;
    bool distributed_optimizer, gather_overlap, reduce_overlap, megatron_fsdp, bf16, fp16;
    bool ep_without_experts; /* the job's EP is then left at 1 */
} PrimusJob;

/* The override of the setting `id`, or else `otherwise`. */
static inline const Value *override_or(const PrimusJob *primus, OverrideId id, const Value *otherwise) {
    return primus->overrides->by_id[id] ? &primus->overrides->by_id[id]->value : otherwise;
}

/* Adds each recipe's name once. */
void add_recipe_models(Arena *arena, const Gpu *gpu, KnownModels *models);

/* Fills in what Primus makes of own->params. The job starts with the figures as they are written. */
void resolve_for_primus(const Config *config, Job *job, MegatronJob *own);

extern const Check CHECK_PRIMUS;

#endif
