/* What a model costs in parameters, arithmetic and memory. docs/launch-checks.md gives the formulas. */
#ifndef CVSCONF_SUITES_MEGATRON_COST_H
#define CVSCONF_SUITES_MEGATRON_COST_H

#include "suites/megatron/job.h"

int64_t model_parameters(const Model *model);
double flops_per_token(const Model *model, int64_t sequence);

/* The TFLOP/s per GPU at which a step of the job takes so long. */
double tflops_for_step_time(const Job *job, int64_t gpus, double milliseconds);

/* Per GPU, on the worst pipeline stage. */
typedef struct {
    double bound_gib;    /* weights, gradients and optimizer state */
    double estimate_gib; /* with activations; 0 where the job leaves it open */
} Memory;

bool memory_is_known(const Job *job);
double memory_bound_gib(const Job *job, int64_t replicas);
Memory memory_of(const Job *job, int64_t replicas);

#endif
