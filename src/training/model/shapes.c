/* The one table of model shapes, as the models' published configurations give them, and the formulas over it. */
#include "training/model/shapes.h"

/* clang-format off */
/* Qwen2's vocabularies differ a little between its sizes; all are given as Qwen3's. */
const ModelShape MODEL_SHAPES[MODEL_SHAPE_COUNT] = {
    [MODEL_LLAMA2_7B] = {"Llama 2 7B", .layers = 32, .hidden = 4096, .ffn = 11008,
        .heads = 32, .kv_heads = 32, .head_size = 128, .vocabulary = 32000},
    [MODEL_LLAMA2_13B] = {"Llama 2 13B", .layers = 40, .hidden = 5120, .ffn = 13824,
        .heads = 40, .kv_heads = 40, .head_size = 128, .vocabulary = 32000},
    [MODEL_LLAMA2_70B] = {"Llama 2 70B", .layers = 80, .hidden = 8192, .ffn = 28672,
        .heads = 64, .kv_heads = 8, .head_size = 128, .vocabulary = 32000},
    [MODEL_LLAMA3_1B] = {"Llama 3.2 1B", .layers = 16, .hidden = 2048, .ffn = 8192,
        .heads = 32, .kv_heads = 8, .head_size = 64, .vocabulary = 128256},
    [MODEL_LLAMA3_3B] = {"Llama 3.2 3B", .layers = 28, .hidden = 3072, .ffn = 8192,
        .heads = 24, .kv_heads = 8, .head_size = 128, .vocabulary = 128256},
    [MODEL_LLAMA3_8B] = {"Llama 3 8B", .layers = 32, .hidden = 4096, .ffn = 14336,
        .heads = 32, .kv_heads = 8, .head_size = 128, .vocabulary = 128256},
    [MODEL_LLAMA3_70B] = {"Llama 3 70B", .layers = 80, .hidden = 8192, .ffn = 28672,
        .heads = 64, .kv_heads = 8, .head_size = 128, .vocabulary = 128256},
    [MODEL_LLAMA3_405B] = {"Llama 3.1 405B", .layers = 126, .hidden = 16384, .ffn = 53248,
        .heads = 128, .kv_heads = 8, .head_size = 128, .vocabulary = 128256},
    [MODEL_QWEN2_0_5B] = {"Qwen2 0.5B", .layers = 24, .hidden = 896, .ffn = 4864,
        .heads = 14, .kv_heads = 2, .head_size = 64, .vocabulary = 151936},
    [MODEL_QWEN2_1_5B] = {"Qwen2 1.5B", .layers = 28, .hidden = 1536, .ffn = 8960,
        .heads = 12, .kv_heads = 2, .head_size = 128, .vocabulary = 151936},
    [MODEL_QWEN2_7B] = {"Qwen2 7B", .layers = 28, .hidden = 3584, .ffn = 18944,
        .heads = 28, .kv_heads = 4, .head_size = 128, .vocabulary = 151936},
    [MODEL_QWEN2_72B] = {"Qwen2 72B", .layers = 80, .hidden = 8192, .ffn = 29568,
        .heads = 64, .kv_heads = 8, .head_size = 128, .vocabulary = 151936},
    [MODEL_QWEN2_5_3B] = {"Qwen2.5 3B", .layers = 36, .hidden = 2048, .ffn = 11008,
        .heads = 16, .kv_heads = 2, .head_size = 128, .vocabulary = 151936},
    [MODEL_QWEN2_5_14B] = {"Qwen2.5 14B", .layers = 48, .hidden = 5120, .ffn = 13824,
        .heads = 40, .kv_heads = 8, .head_size = 128, .vocabulary = 151936},
    [MODEL_QWEN2_5_32B] = {"Qwen2.5 32B", .layers = 64, .hidden = 5120, .ffn = 27648,
        .heads = 40, .kv_heads = 8, .head_size = 128, .vocabulary = 151936},
    [MODEL_QWEN3_4B] = {"Qwen3 4B", .layers = 36, .hidden = 2560, .ffn = 9728,
        .heads = 32, .kv_heads = 8, .head_size = 128, .vocabulary = 151936, .tied_embeddings = true},
    [MODEL_QWEN3_8B] = {"Qwen3 8B", .layers = 36, .hidden = 4096, .ffn = 12288,
        .heads = 32, .kv_heads = 8, .head_size = 128, .vocabulary = 151936},
    [MODEL_QWEN3_14B] = {"Qwen3 14B", .layers = 40, .hidden = 5120, .ffn = 17408,
        .heads = 40, .kv_heads = 8, .head_size = 128, .vocabulary = 151936},
    [MODEL_QWEN3_32B] = {"Qwen3 32B", .layers = 64, .hidden = 5120, .ffn = 25600,
        .heads = 64, .kv_heads = 8, .head_size = 128, .vocabulary = 151936},
    [MODEL_QWEN3_30B_A3B] = {"Qwen3 30B-A3B", .layers = 48, .hidden = 2048,
        .heads = 32, .kv_heads = 4, .head_size = 128, .vocabulary = 151936,
        .experts = {.routed = 128, .active = 8, .ffn = 768}},
    [MODEL_QWEN3_235B_A22B] = {"Qwen3 235B-A22B", .layers = 94, .hidden = 4096,
        .heads = 64, .kv_heads = 4, .head_size = 128, .vocabulary = 151936,
        .experts = {.routed = 128, .active = 8, .ffn = 1536}},
    [MODEL_MIXTRAL_8X7B] = {"Mixtral 8x7B", .layers = 32, .hidden = 4096,
        .heads = 32, .kv_heads = 8, .head_size = 128, .vocabulary = 32000,
        .experts = {.routed = 8, .active = 2, .ffn = 14336}},
    [MODEL_MIXTRAL_8X22B] = {"Mixtral 8x22B", .layers = 56, .hidden = 6144,
        .heads = 48, .kv_heads = 8, .head_size = 128, .vocabulary = 32768,
        .experts = {.routed = 8, .active = 2, .ffn = 16384}},
    [MODEL_DEEPSEEK_V2_LITE] = {"DeepSeek V2 Lite", .layers = 27, .hidden = 2048, .ffn = 10944,
        .heads = 16, .kv_heads = 16, .head_size = 128, .vocabulary = 102400,
        .experts = {.routed = 64, .active = 6, .ffn = 1408, .shared_ffn = 2816, .dense_layers = 1},
        .latent_attention = true},
    [MODEL_DEEPSEEK_V3] = {"DeepSeek V3", .layers = 61, .hidden = 7168, .ffn = 18432,
        .heads = 128, .kv_heads = 128, .head_size = 128, .vocabulary = 129280,
        .experts = {.routed = 256, .active = 8, .ffn = 2048, .shared_ffn = 2048, .dense_layers = 3},
        .latent_attention = true, .query_rank = 1536},
    /* As MaxText builds it. Its attention counts wq_a, wq_b, wkv, o_a and o_b alone, so that a bound errs low. */
    [MODEL_DEEPSEEK_V4] = {"DeepSeek V4", .layers = 43, .hidden = 4096, .ffn = 2048,
        .heads = 64, .kv_heads = 1, .head_size = 512, .vocabulary = 129280,
        .experts = {.routed = 256, .ffn = 2048, .shared_ffn = 2048}, .query_rank = 1024,
        .other_attention_weights = 4096 * 1024 + 1024 * 64 * 512 + 4096 * 512 + 8 * 4096 * 1024 + 8192 * 4096},

    /* Partial shapes, from Primus's model files: enough to check TP, PP and EP, but not memory or speed. */
    [MODEL_DEEPSEEK_V2] = {"DeepSeek V2", .layers = 60, .heads = 128, .kv_heads = 128, .experts.routed = 160},
    [MODEL_DEEPSEEK_V4_FLASH] = {"DeepSeek V4 Flash", .layers = 43, .heads = 64, .kv_heads = 64,
        .experts.routed = 256},
    [MODEL_GLM5] = {"GLM-5", .layers = 78, .heads = 64, .kv_heads = 64, .experts.routed = 256},
    [MODEL_GPT_OSS_20B] = {"gpt-oss 20B", .layers = 24, .heads = 64, .kv_heads = 8, .experts.routed = 32},
    [MODEL_GPT_OSS_120B] = {"gpt-oss 120B", .layers = 36, .heads = 64, .kv_heads = 8, .experts.routed = 128},
    [MODEL_GROK1] = {"Grok 1", .layers = 64, .heads = 48, .kv_heads = 8, .experts.routed = 8},
    [MODEL_GROK2] = {"Grok 2", .layers = 64, .heads = 64, .kv_heads = 8, .experts.routed = 8},
    [MODEL_KIMI_K2] = {"Kimi K2", .layers = 61, .heads = 64, .kv_heads = 64, .experts.routed = 384},
    [MODEL_LFM2_8B_A1B] = {"LFM2 8B-A1B", .layers = 24, .heads = 32, .kv_heads = 8, .experts.routed = 32},
    [MODEL_LLAMA4_17B16E] = {"Llama 4 Scout", .layers = 48, .heads = 40, .kv_heads = 8, .experts.routed = 16},
    [MODEL_LLAMA4_17B128E] = {"Llama 4 Maverick", .layers = 48, .heads = 40, .kv_heads = 8, .experts.routed = 128},
    [MODEL_MINIMAX_M2_5] = {"MiniMax M2.5", .layers = 62, .heads = 48, .kv_heads = 8, .experts.routed = 256},
    [MODEL_QWEN3_5_35B_A3B] = {"Qwen3.5 35B-A3B", .layers = 40, .heads = 16, .kv_heads = 2, .experts.routed = 256},
};
/* clang-format on */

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
