#include "training/model/cost.h"

static int64_t attention_weights(const ModelShape *model) {
    const int64_t hidden = model->hidden, width = query_width(model), rank = model->query_rank;
    if (model->other_attention_weights)
        return model->other_attention_weights;
    if (!model->latent_attention)
        return 2 * hidden * (width + model->kv_heads * model->head_size);
    const int64_t queries = width + model->heads * LATENT_ROTARY_SIZE;
    const int64_t query = rank ? rank * (hidden + 1 + queries) : queries * hidden;
    const int64_t key_and_value = (LATENT_KV_RANK + LATENT_ROTARY_SIZE) * hidden + LATENT_KV_RANK * (1 + 2 * width);
    return query + key_and_value + width * hidden;
}

LayerWeights layer_weights(const ModelShape *model) {
    const ExpertShape *experts = &model->experts;
    const int64_t hidden = model->hidden, attention_and_norms = attention_weights(model) + 2 * hidden;
    return (LayerWeights){.dense = attention_and_norms + 3 * hidden * model->ffn,
                          .expert = attention_and_norms + hidden * (experts->routed + 3 * experts->shared_ffn),
                          .routed = 3 * hidden * experts->ffn * experts->routed};
}

int64_t model_parameters(const ModelShape *model) {
    const LayerWeights layer = layer_weights(model);
    const int64_t dense = dense_layer_count(model);
    return dense * layer.dense + (model->layers - dense) * (layer.expert + layer.routed) +
           (model->tied_embeddings ? 1 : 2) * model->vocabulary * model->hidden + model->hidden;
}

int64_t active_ffn(const ModelShape *model, bool expert_layer) {
    return expert_layer ? model->experts.active * model->experts.ffn + model->experts.shared_ffn : model->ffn;
}

double flops_per_token(const ModelShape *model, int64_t sequence) {
    const int64_t dense = dense_layer_count(model);
    const int64_t feed_forward =
        3 * model->hidden * (dense * active_ffn(model, false) + (model->layers - dense) * active_ffn(model, true));
    /* The mean of a key's and a value's size. */
    const int64_t head = model->head_size + (model->latent_attention ? LATENT_ROTARY_SIZE / 2 : 0);
    const int64_t attention = attention_weights(model) + head * sequence * model->heads;
    return 6.0 * (double)(feed_forward + model->layers * attention + model->hidden * model->vocabulary);
}

int64_t attention_activations(const ModelShape *model, bool quantised) {
    const int64_t width = query_width(model);
    const int64_t inputs = quantised ? 6 * model->hidden + width : 8 * model->hidden;
    if (!model->latent_attention)
        return inputs + 4 * (width + model->kv_heads * model->head_size);
    return inputs + 8 * width + 4 * (model->heads * LATENT_ROTARY_SIZE + model->query_rank + LATENT_KV_RANK) +
           2 * LATENT_ROTARY_SIZE;
}

int64_t layer_activations(const ModelShape *model, bool expert_layer, bool quantised) {
    const int64_t active = model->experts.active;
    const int64_t dispatched = expert_layer ? (quantised ? active + 2 : 2 * active) * model->hidden : 0;
    return attention_activations(model, quantised) + dispatched + (quantised ? 5 : 6) * active_ffn(model, expert_layer);
}
