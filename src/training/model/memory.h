/* The memory that training takes on the fullest GPU. docs/memory.md says how accurate it is. */
#ifndef CVSCONF_TRAINING_MODEL_MEMORY_H
#define CVSCONF_TRAINING_MODEL_MEMORY_H

#include "training/model/shapes.h"

#define GIB (1024.0 * 1024 * 1024)

static inline double larger(double a, double b) {
    return a > b ? a : b;
}

/* The memory that a job takes on one GPU. A figure is 0 if it cannot be worked out. */
typedef struct {
    double bound_gib; /* a lower bound: the job needs at least this */
    double estimate_gib;
    double ample_gib; /* where there is no estimate: a figure that no published run was above */
} Memory;

/* A job of Megatron's trainer. */
typedef struct {
    const ModelShape *model;
    int64_t micro_batch, global_batch, sequence; /* with a micro batch of 0, there are no activations */
    int64_t tp, pp, cp, ep, dp;
    int64_t first_stage_layers, last_stage_layers; /* 0 unless that stage has a number of its own */
    int64_t recomputed_layers;                     /* in each stage */
    int gradient_bytes;
    bool quantised; /* in 8 or 4 bits */
    bool fsdp, fused_loss, no_transposed_copy, experts_ignore_tp;
} MegatronWorkload;

/* `allocated_gib`, which may be NULL, gets PyTorch's peak, from which the estimate is scaled. */
Memory megatron_memory(const MegatronWorkload *work, double *allocated_gib);

/* A job of TorchTitan's, which shards the weights, their gradients and Adam's moments over all its GPUs. */
typedef struct {
    const ModelShape *model;
    int64_t gpus;
    double tokens;     /* on each GPU; with 0, there are no activations */
    double kept_share; /* of the layers, that are not recomputed */
    int weight_bytes, logit_bytes;
} TitanWorkload;

/* The estimate is too rough to judge a job by. It errs on the high side, so that advice leaves room. */
Memory titan_memory(const TitanWorkload *work);

/* What a remat policy of MaxText keeps of each layer, besides its input. */
enum { KEEPS_OUTPUT = 1, KEEPS_QKV = 2, KEEPS_CONTEXT = 4, KEEPS_FEED_FORWARD = 8 };

typedef struct {
    const ModelShape *model;
    double tokens;        /* on each GPU; with 0, there is only a bound */
    double weight_shards; /* the GPUs that share one copy of the weights */
    double capacity_factor;
    int64_t expert_shards;
    int weight_bytes;
    unsigned keeps;
} MaxTextWorkload;

/* The figures count only what lies inside XLA's memory pool. */
Memory maxtext_memory(const MaxTextWorkload *work);

#endif
