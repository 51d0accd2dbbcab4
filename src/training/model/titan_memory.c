/* How TorchTitan uses memory. Sizes are in bytes, on one GPU. */
#include "training/model/memory.h"

/* Chosen so that the ample figure is above the published runs: the loss's copies of a logit, and all that is fixed. */
static const double AMPLE_LOGIT_BYTES = 20, AMPLE_SPARE_GIB = 20;

Memory titan_memory(const TitanWorkload *work) {
    const ModelShape *model = work->model;
    const bool experts = model->experts.routed > 0;
    const double state = 4.0 * work->weight_bytes * (double)model_parameters(model) / (double)work->gpus;
    const double inputs = (double)(model->layers * 2 * model->hidden), vocabulary = (double)model->vocabulary;
    const double kept =
        work->kept_share * ((double)(model->layers * layer_activations(model, experts, false)) - inputs);
    /* No run of a model with experts was measured, so its bound takes every layer as recomputed. */
    const double least = inputs + (experts ? 0 : kept) + work->logit_bytes * vocabulary;
    const double ample = inputs + kept + AMPLE_LOGIT_BYTES * vocabulary;
    return (Memory){.bound_gib = (state + SAVED_SHARE_IN_BOUND * work->tokens * least) / GIB,
                    .ample_gib = (state + work->tokens * ample) / GIB + AMPLE_SPARE_GIB};
}
