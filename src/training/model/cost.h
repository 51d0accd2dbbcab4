/* What a model costs in parameters and arithmetic, and what a token leaves in a layer. */
#ifndef CVSCONF_TRAINING_MODEL_COST_H
#define CVSCONF_TRAINING_MODEL_COST_H

#include "training/model/precision.h"
#include "training/model/shapes.h"

int64_t model_parameters(const ModelShape *model);
double flops_per_token(const ModelShape *model, int64_t sequence);

/* The parameters of one layer. */
typedef struct {
    int64_t dense;
    int64_t expert; /* of an expert layer, without its routed experts */
    int64_t routed;
} LayerWeights;

LayerWeights layer_weights(const ModelShape *model);

/* The dense layers come first. */
static inline int64_t dense_layer_count(const ModelShape *model) {
    return model->experts.routed ? model->experts.dense_layers : model->layers;
}

static inline int64_t query_width(const ModelShape *model) {
    return model->heads * model->head_size;
}

/* The width of the feed-forward networks that a token passes through in one layer. */
int64_t active_ffn(const ModelShape *model, bool expert_layer);

/* The bytes that a token leaves for the backward pass in a layer, apart from its feed-forward network. */
int64_t attention_activations(const ModelShape *model, bool quantised);

/* The same for the whole layer. */
int64_t layer_activations(const ModelShape *model, bool expert_layer, bool quantised);

#endif
