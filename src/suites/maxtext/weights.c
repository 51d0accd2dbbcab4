#include "suites/maxtext/weights.h"

#include "base/str.h"

enum { V4_OUTPUT_GROUPS = 8, V4_OUTPUT_RANK = 1024 };

static const MaxTextModel MODELS[] = {
    {"llama2-7b", &MODEL_SHAPES[MODEL_LLAMA2_7B], WEIGHTS_UNKNOWN},
    {"llama2-13b", &MODEL_SHAPES[MODEL_LLAMA2_13B], WEIGHTS_UNKNOWN},
    {"llama2-70b", &MODEL_SHAPES[MODEL_LLAMA2_70B], WEIGHTS_UNKNOWN},
    {"llama3-8b", &MODEL_SHAPES[MODEL_LLAMA3_8B], WEIGHTS_UNKNOWN},
    {"llama3-70b", &MODEL_SHAPES[MODEL_LLAMA3_70B], WEIGHTS_UNKNOWN},
    {"llama3.1-8b", &MODEL_SHAPES[MODEL_LLAMA3_8B], WEIGHTS_LLAMA},
    {"llama3.1-70b", &MODEL_SHAPES[MODEL_LLAMA3_70B], WEIGHTS_LLAMA},
    {"llama3.1-405b", &MODEL_SHAPES[MODEL_LLAMA3_405B], WEIGHTS_LLAMA},
    {"llama3.3-70b", &MODEL_SHAPES[MODEL_LLAMA3_70B], WEIGHTS_LLAMA},
    {"qwen3-14b", &MODEL_SHAPES[MODEL_QWEN3_14B], WEIGHTS_UNKNOWN},
    {"qwen3-32b", &MODEL_SHAPES[MODEL_QWEN3_32B], WEIGHTS_UNKNOWN},
    {"qwen3-30b-a3b", &MODEL_SHAPES[MODEL_QWEN3_30B_A3B], WEIGHTS_UNKNOWN},
    {"mixtral-8x7b", &MODEL_SHAPES[MODEL_MIXTRAL_8X7B], WEIGHTS_UNKNOWN},
    {"mixtral-8x22b", &MODEL_SHAPES[MODEL_MIXTRAL_8X22B], WEIGHTS_UNKNOWN},
    {"deepseek2-16b", &MODEL_SHAPES[MODEL_DEEPSEEK_V2_LITE], WEIGHTS_DEEPSEEK},
    {"deepseek3-671b", &MODEL_SHAPES[MODEL_DEEPSEEK_V3], WEIGHTS_DEEPSEEK},
    {"deepseek4-284b", &MODEL_SHAPES[MODEL_DEEPSEEK_V4], WEIGHTS_DEEPSEEK4},
};

int64_t maxtext_model_setting(const MaxTextModel *model, size_t key) {
    const ModelShape *shape = model->shape;
    const int64_t settings[SHAPE_COUNT] = {
        [SHAPE_base_emb_dim] = shape->hidden,        [SHAPE_base_num_query_heads] = shape->heads,
        [SHAPE_base_num_kv_heads] = shape->kv_heads, [SHAPE_base_mlp_dim] = shape->ffn,
        [SHAPE_vocab_size] = shape->vocabulary,      [SHAPE_base_num_decoder_layers] = shape->layers,
        [SHAPE_num_experts] = shape->experts.routed, [SHAPE_base_moe_mlp_dim] = shape->experts.ffn,
    };
    return settings[key];
}

const MaxTextModel *maxtext_model_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(MODELS); i++) {
        if (str_equal(name, MODELS[i].name))
            return &MODELS[i];
    }
    return NULL;
}

bool shard_shape(const Weight *weight, const int64_t *sizes, int64_t shard[MAX_DIMENSIONS]) {
    for (size_t i = 0; i < weight->spec.rank; i++) {
        const int64_t ways = sharding_ways(&weight->spec.of[i], sizes);
        if (weight->shape[i] % ways != 0)
            return false;
        shard[i] = weight->shape[i] / ways;
    }
    return true;
}

typedef struct {
    const char *name;
    bool exists; /* in the model at hand */
    int64_t sizes[MAX_DIMENSIONS];
    Logical dimensions[MAX_DIMENSIONS];
} WeightRow;

static Weight weight_of(const WeightRow *row, const Preset *preset) {
    Weight weight = {.name = row->name,
                     .spec = spec_by_rules(preset, row->dimensions, row->sizes[2] ? 3 : 2),
                     .is_router = row->dimensions[0] == EMBED_ROUTER};
    memcpy(weight.shape, row->sizes, sizeof weight.shape);
    return weight;
}

size_t model_weights(const MaxTextModel *model, const Preset *preset, Weight weights[MAX_WEIGHTS]) {
    const ModelShape *shape = model->shape;
    const bool llama = model->weights == WEIGHTS_LLAMA, latent = model->weights == WEIGHTS_DEEPSEEK;
    const bool v4 = model->weights == WEIGHTS_DEEPSEEK4;
    const int64_t hidden = shape->hidden, heads = shape->heads, head_size = shape->head_size;
    const int64_t query_size = head_size + (latent ? LATENT_ROTARY_SIZE : 0), query_rank = shape->query_rank;
    const int64_t experts = shape->experts.routed, expert_ffn = shape->experts.ffn;
    const WeightRow rows[] = {
        {"embedding", true, {shape->vocabulary, hidden}, {VOCAB_OR_HEADS, EMBED_VOCAB}},
        {"query", query_rank == 0, {hidden, heads, query_size}, {EMBED_ATTN, VOCAB_OR_HEADS, UNSHARDED}},
        {"key", llama, {hidden, shape->kv_heads, head_size}, {EMBED_ATTN, VOCAB_OR_HEADS, UNSHARDED}},
        {"wq_a", query_rank > 0, {hidden, query_rank}, {EMBED_ATTN, v4 ? LORA : UNSHARDED}},
        {"wq_b", query_rank > 0, {query_rank, heads, query_size}, {LORA, VOCAB_OR_HEADS, UNSHARDED}},
        {"wkv_a", latent, {hidden, LATENT_KV_RANK + LATENT_ROTARY_SIZE}, {EMBED_ATTN, UNSHARDED}},
        {"wkv_b", latent, {LATENT_KV_RANK, heads, 2 * head_size}, {LORA, VOCAB_OR_HEADS, UNSHARDED}},
        {"wkv", v4, {hidden, shape->kv_heads, head_size}, {EMBED_ATTN, VOCAB_OR_HEADS, UNSHARDED}},
        {"o_a",
         v4,
         {V4_OUTPUT_GROUPS, heads * head_size / V4_OUTPUT_GROUPS, V4_OUTPUT_RANK},
         {UNSHARDED, VOCAB_OR_HEADS, UNSHARDED}},
        {"o_b", v4, {(int64_t)V4_OUTPUT_GROUPS * V4_OUTPUT_RANK, hidden}, {UNSHARDED, EMBED_ATTN}},
        {"out", !v4, {heads, head_size, hidden}, {VOCAB_OR_HEADS, UNSHARDED, EMBED_ATTN}},
        {"mlp_wi", shape->ffn > 0, {hidden, shape->ffn}, {EMBED, MLP}},
        {"mlp_wo", shape->ffn > 0, {shape->ffn, hidden}, {MLP, EMBED}},
        {"router", experts > 0, {hidden, experts}, {EMBED_ROUTER, UNSHARDED}},
        {"experts_wi", experts > 0, {experts, hidden, expert_ffn}, {EXP, EMBED_MOE, MLP_MOE}},
        {"experts_wo", experts > 0, {experts, expert_ffn, hidden}, {EXP, MLP_MOE, EMBED_MOE}},
    };
    _Static_assert(COUNT_OF(rows) == MAX_WEIGHTS, "a model may have every weight");
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].exists)
            weights[count++] = weight_of(&rows[i], preset);
    }
    return count;
}
