/* How MaxText uses memory. Sizes are in bytes, on one GPU. FP8 made no difference in the measured runs. */
#include "training/model/memory.h"

/* Fitted to measured runs: the backward pass of a layer, as a multiple of its activations. */
static const double BACKWARD_FACTOR = 2.4;

/* The slots that the experts keep for each token. */
static double expert_slots(const MaxTextWorkload *work) {
    return (work->capacity_factor > 0 ? work->capacity_factor : 1) * (double)work->model->experts.active;
}

/* The numbers that a token keeps in one layer. */
static double kept_numbers(const MaxTextWorkload *work, bool expert_layer) {
    const ModelShape *model = work->model;
    const ExpertShape *experts = &model->experts;
    const int64_t width = query_width(model);
    const int64_t qkv = model->latent_attention ? 3 * width + 2 * model->heads * LATENT_ROTARY_SIZE
                                                : width + 2 * model->kv_heads * model->head_size;
    const double feed_forward =
        expert_layer ? expert_slots(work) * (double)(2 * experts->ffn + model->hidden) + 2 * (double)experts->shared_ffn
                     : 2 * (double)model->ffn;
    const int64_t attention = (work->keeps & KEEPS_QKV ? qkv : 0) + (work->keeps & KEEPS_CONTEXT ? width : 0) +
                              (work->keeps & KEEPS_OUTPUT ? model->hidden : 0);
    return (double)(model->hidden + attention) + (work->keeps & KEEPS_FEED_FORWARD ? feed_forward : 0);
}

static double token_activations(const MaxTextWorkload *work) {
    const ModelShape *model = work->model;
    const ExpertShape *experts = &model->experts;
    if (!experts->routed)
        return (double)layer_activations(model, false, false);
    return (double)(attention_activations(model, false) + 6 * experts->shared_ffn) +
           expert_slots(work) * (double)(4 * model->hidden + 6 * experts->ffn);
}

Memory maxtext_memory(const MaxTextWorkload *work) {
    const ModelShape *model = work->model;
    const int64_t dense = dense_layer_count(model);
    const double weights = work->weight_bytes * (double)model_parameters(model) / work->weight_shards;
    const double saved =
        2 * work->tokens *
        ((double)dense * kept_numbers(work, false) + (double)(model->layers - dense) * kept_numbers(work, true));
    const LayerWeights layer = layer_weights(model);
    const double gathered = model->experts.routed
                                ? (double)layer.expert + (double)layer.routed / (double)work->expert_shards
                                : (double)layer.dense;
    const double working =
        work->tokens * larger(4 * (double)model->vocabulary, BACKWARD_FACTOR * token_activations(work));
    /* The weights and Adam's two moments are always there, and the gradients at the peak. */
    return (Memory){.bound_gib = (3 * weights + SAVED_SHARE_IN_BOUND * saved) / GIB,
                    .estimate_gib = work->tokens > 0 ? (4 * weights + saved + 4 * gathered + working) / GIB : 0};
}
