#include "suites/maxtext/weights.h"

#include "base/str.h"

enum { LLAMA = 1, DEEPSEEK_2 = 2, DEEPSEEK_3 = 4, DEEPSEEK = DEEPSEEK_2 | DEEPSEEK_3, ALL = LLAMA | DEEPSEEK };

static const MaxTextModel MODELS[] = {
    {"llama3.1-8b", LLAMA, {4096, 32, 8, 14336, 128256, 32, 0, 0}},
    {"llama3.3-70b", LLAMA, {8192, 64, 8, 28672, 128256, 80, 0, 0}},
    {"deepseek2-16b", DEEPSEEK_2, {2048, 16, 16, 10944, 102400, 27, 64, 1408}},
    {"deepseek3-671b", DEEPSEEK_3, {7168, 128, 128, 18432, 129280, 61, 256, 2048}},
};

/* A size below 0 stands for one of the model's. */
enum {
    WIDTH = ~SHAPE_base_emb_dim,
    HEADS = ~SHAPE_base_num_query_heads,
    KV_HEADS = ~SHAPE_base_num_kv_heads,
    FFN = ~SHAPE_base_mlp_dim,
    VOCABULARY = ~SHAPE_vocab_size,
    EXPERTS = ~SHAPE_num_experts,
    EXPERT_FFN = ~SHAPE_base_moe_mlp_dim
};

static const struct {
    const char *name;
    unsigned models;
    int sizes[MOST_DIMENSIONS];
    Logical dimensions[MOST_DIMENSIONS];
} WEIGHTS[MOST_WEIGHTS] = {
    {"embedding", ALL, {VOCABULARY, WIDTH}, {VOCAB_OR_HEADS, EMBED_VOCAB}},
    {"query", LLAMA, {WIDTH, HEADS, 128}, {EMBED_ATTN, VOCAB_OR_HEADS, UNSHARDED}},
    {"key", LLAMA, {WIDTH, KV_HEADS, 128}, {EMBED_ATTN, VOCAB_OR_HEADS, UNSHARDED}},
    {"query", DEEPSEEK_2, {WIDTH, HEADS, 192}, {EMBED_ATTN, VOCAB_OR_HEADS, UNSHARDED}},
    {"wq_a", DEEPSEEK_3, {WIDTH, 1536}, {EMBED_ATTN, UNSHARDED}},
    {"wq_b", DEEPSEEK_3, {1536, HEADS, 192}, {LORA, VOCAB_OR_HEADS, UNSHARDED}},
    {"wkv_a", DEEPSEEK, {WIDTH, 576}, {EMBED_ATTN, UNSHARDED}},
    {"wkv_b", DEEPSEEK, {512, HEADS, 256}, {LORA, VOCAB_OR_HEADS, UNSHARDED}},
    {"out", ALL, {HEADS, 128, WIDTH}, {VOCAB_OR_HEADS, UNSHARDED, EMBED_ATTN}},
    {"mlp_wi", ALL, {WIDTH, FFN}, {EMBED, MLP}},
    {"mlp_wo", ALL, {FFN, WIDTH}, {MLP, EMBED}},
    {"router", DEEPSEEK, {WIDTH, EXPERTS}, {EMBED_ROUTER, UNSHARDED}},
    {"experts_wi", DEEPSEEK, {EXPERTS, WIDTH, EXPERT_FFN}, {EXP, EMBED_MOE, MLP_MOE}},
    {"experts_wo", DEEPSEEK, {EXPERTS, EXPERT_FFN, WIDTH}, {EXP, MLP_MOE, EMBED_MOE}},
};

const MaxTextModel *maxtext_model_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(MODELS); i++) {
        if (str_equal(name, MODELS[i].name))
            return &MODELS[i];
    }
    return NULL;
}

const MaxTextModel *maxtext_model_misspelt(Arena *arena, const char *name) {
    char *plain = str_lower(arena, name);
    for (char *c = plain; (c = strchr(c, '_'));)
        *c = '-';
    return str_equal(plain, name) ? NULL : maxtext_model_named(plain);
}

bool shard_shape(const Weight *weight, const int64_t *sizes, int64_t shard[MOST_DIMENSIONS]) {
    for (size_t i = 0; i < weight->spec.rank; i++) {
        const int64_t ways = sharding_ways(&weight->spec.of[i], sizes);
        if (weight->shape[i] % ways != 0)
            return false;
        shard[i] = weight->shape[i] / ways;
    }
    return true;
}

size_t model_weights(const MaxTextModel *model, const Preset *preset, Weight weights[MOST_WEIGHTS]) {
    size_t count = 0;
    for (size_t i = 0; i < MOST_WEIGHTS; i++) {
        if (!(WEIGHTS[i].models & model->kind))
            continue;
        const int *sizes = WEIGHTS[i].sizes;
        Weight *weight = &weights[count++];
        *weight = (Weight){.name = WEIGHTS[i].name,
                           .is_router = WEIGHTS[i].dimensions[0] == EMBED_ROUTER,
                           .spec = spec_by_rules(preset, WEIGHTS[i].dimensions, sizes[2] ? 3 : 2)};
        for (size_t d = 0; d < MOST_DIMENSIONS; d++)
            weight->shape[d] = sizes[d] < 0 ? model->shape[~sizes[d]] : sizes[d];
    }
    return count;
}
