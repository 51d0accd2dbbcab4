/* What a job on Primus has beyond any Megatron job. */
#ifndef CVSCONF_SUITES_MEGATRON_PRIMUS_H
#define CVSCONF_SUITES_MEGATRON_PRIMUS_H

#include "suites/megatron/overrides.h"
#include "suites/megatron/recipes.h"

typedef struct PrimusJob {
    const PrimusRecipe *named;  /* the closest of its name, or NULL */
    const PrimusRecipe *recipe; /* the same, unless the name has no file for this GPU */
    const Overrides *overrides;
    const Value *other_model; /* PRIMUS_MODEL, where it replaces the recipe's model */

    /* The recipe's settings after the overrides. */
    int64_t warm_up, decay; /* a decay of 0 is unknown */
    LearningRates rates;    /* NAN is unknown */
    int64_t virtual_stages, virtual_stage_layers, mtp_layers;
    StageLayout layout;
    int64_t hidden_of_heads; /* see recipe_hidden_of_heads() */
    bool full_recompute, selective_recompute, has_recompute_method, has_recomputed_layers, recompute_by_ids;
    bool distributed_optimizer, gather_overlap, reduce_overlap, megatron_fsdp, bf16, fp16;
    bool ep_without_experts; /* the job's EP is then left at 1 */
} PrimusJob;

/* Where that setting is overridden, else `otherwise`. */
static inline const Value *override_or(const PrimusJob *primus, OverrideId id, const Value *otherwise) {
    return primus->overrides->by_id[id] ? &primus->overrides->by_id[id]->value : otherwise;
}

#endif
