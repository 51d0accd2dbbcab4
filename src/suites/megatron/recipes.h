/* The recipes that Primus ships for its Megatron backend. */
#ifndef CVSCONF_SUITES_MEGATRON_RECIPES_H
#define CVSCONF_SUITES_MEGATRON_RECIPES_H

#include "training/model/precision.h"
#include "training/model/shapes.h"
#include "training/training.h"

enum {
    RECIPE_FSDP = 1 << 0,           /* in place of the distributed optimizer */
    RECIPE_RECOMPUTE = 1 << 1,      /* its granularity, method and layers are set, even if to 0 layers */
    RECIPE_FUSED_LOSS = 1 << 2,     /* Transformer Engine's cross entropy */
    RECIPE_READS_SEQUENCE = 1 << 3, /* PRIMUS_SEQ_LENGTH and PRIMUS_MAX_POSITION_EMBEDDINGS */
    RECIPE_READS_EP = 1 << 4,       /* PRIMUS_EP */
    RECIPE_READS_MODEL = 1 << 5,    /* PRIMUS_MODEL */
    RECIPE_NO_OVERLAP = 1 << 6,     /* of the gradient reduction or the parameter gather */
    RECIPE_NO_SEQUENCE_PARALLELISM = 1 << 7,
    RECIPE_FIXED_NAME = 1 << 8,         /* PRIMUS_EXP_NAME does not change its exp_name */
    RECIPE_NO_TRANSPOSED_COPY = 1 << 9, /* no_fp8_weight_transpose_cache; with FSDP none is counted anyway */
    RECIPE_RECOMPUTE_BY_IDS = 1 << 10,  /* recompute_layer_ids, in place of a method and a number of layers */
    RECIPE_MTP = 1 << 11                /* one multi-token-prediction layer */
};

/* What every recipe has, unless its row says otherwise. EP is 1 for a dense model. */
enum { RECIPE_WARM_UP = 2, RECIPE_EP = 8 };

typedef struct {
    double peak, min; /* lr and min_lr */
} LearningRates;

/* The files of one name that agree on all of this. */
typedef struct {
    char name[20];
    uint8_t gpus, precisions; /* bits */
    ModelShapeId shape;
    int32_t sequence, position_limit;
    uint16_t flags;
    uint8_t recomputed_layers; /* in each stage */
    uint8_t warm_up;           /* 0 for RECIPE_WARM_UP */
    int32_t decay;             /* 0 for the job's steps */
    uint8_t virtual_stages;    /* of each pipeline stage */
    uint8_t layout_stages;     /* in its pipeline_model_parallel_layout */
    uint8_t last_stage_layers;
    uint8_t rates;  /* see recipe_rates() */
    int16_t hidden; /* of a model with experts whose kv_channels is not set; no dense recipe sets it */
} PrimusRecipe;

/* The recipe of this name, in any letter case, that comes closest to the GPU and then the precision. Any argument may
 * be NULL; the result is NULL for an unknown name. */
const PrimusRecipe *recipe_find(const char *name, const Gpu *gpu, const Precision *precision);

/* The precisions, as bits, in which the recipe's name has a file for the GPU; for any GPU if that is NULL. */
unsigned recipe_precisions(const PrimusRecipe *recipe, const Gpu *gpu);

LearningRates recipe_rates(const PrimusRecipe *recipe);

/* The hidden size that Megatron shares among the heads; 0 where the recipe gives the heads a size of their own. */
int64_t recipe_hidden_of_heads(const PrimusRecipe *recipe);

const char *recipe_nearest(const char *name);

/* Adds each recipe's name once. */
void add_recipe_models(Arena *arena, const Gpu *gpu, KnownModels *models);

#endif
