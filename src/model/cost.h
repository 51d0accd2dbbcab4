/* What a model costs in parameters, arithmetic and memory. docs/launch-checks.md gives the formulas. */
#ifndef CVSCONF_MODEL_COST_H
#define CVSCONF_MODEL_COST_H

#include "model/precision.h"
#include "model/shapes.h"

int64_t model_parameters(const ModelShape *model);
double flops_per_token(const ModelShape *model, int64_t sequence);

/* Per GPU, on the worst pipeline stage. */
typedef struct {
    double bound_gib;    /* weights, gradients and optimizer state */
    double estimate_gib; /* with activations; 0 where it is not worked out */
} Memory;

typedef struct {
    const ModelShape *model;
    const Precision *precision; /* NULL if unknown */
    int64_t micro_batch, global_batch, sequence;
    int64_t tp, pp, ep;
    bool fsdp, recompute, wide_gradients;
} Workload;

/* As Megatron's trainer uses memory. */
Memory megatron_memory(const Workload *work, int64_t replicas, bool estimate);

#endif
