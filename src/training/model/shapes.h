/* The dimensions of well-known models, and the parameters, arithmetic and activations that follow from them. */
#ifndef CVSCONF_TRAINING_MODEL_SHAPES_H
#define CVSCONF_TRAINING_MODEL_SHAPES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    MODEL_LLAMA2_7B,
    MODEL_LLAMA2_13B,
    MODEL_LLAMA2_70B,
    MODEL_LLAMA3_1B,
    MODEL_LLAMA3_3B,
    MODEL_LLAMA3_8B,
    MODEL_LLAMA3_70B,
    MODEL_LLAMA3_405B,
    MODEL_QWEN2_0_5B,
    MODEL_QWEN2_1_5B,
    MODEL_QWEN2_7B,
    MODEL_QWEN2_72B,
    MODEL_QWEN2_5_3B,
    MODEL_QWEN2_5_14B,
    MODEL_QWEN2_5_32B,
    MODEL_QWEN3_4B,
    MODEL_QWEN3_8B,
    MODEL_QWEN3_14B,
    MODEL_QWEN3_32B,
    MODEL_QWEN3_30B_A3B,
    MODEL_QWEN3_235B_A22B,
    MODEL_MIXTRAL_8X7B,
    MODEL_MIXTRAL_8X22B,
    MODEL_DEEPSEEK_V2_LITE,
    MODEL_DEEPSEEK_V3,
    MODEL_DEEPSEEK_V4,
    MODEL_DEEPSEEK_V2,
    MODEL_DEEPSEEK_V4_FLASH,
    MODEL_GLM5,
    MODEL_GPT_OSS_20B,
    MODEL_GPT_OSS_120B,
    MODEL_GROK1,
    MODEL_GROK2,
    MODEL_KIMI_K2,
    MODEL_LFM2_8B_A1B,
    MODEL_LLAMA4_17B16E,
    MODEL_LLAMA4_17B128E,
    MODEL_MINIMAX_M2_5,
    MODEL_QWEN3_5_35B_A3B,
    MODEL_SHAPE_COUNT
} ModelShapeId;

/* All 0 in a dense model. */
typedef struct {
    int64_t routed;       /* experts in a layer */
    int64_t active;       /* those that a token is sent to */
    int64_t ffn;          /* the width of one */
    int64_t shared_ffn;   /* the total width of the experts that every token passes */
    int64_t dense_layers; /* the first layers, which have no experts */
} ExpertShape;

/* What all the models with latent attention have in common. */
enum {
    LATENT_KV_RANK = 512,
    LATENT_ROTARY_SIZE = 64 /* added to head_size in a query or a key */
};

typedef struct {
    const char *title;
    int64_t layers;
    int64_t hidden; /* 0 in a partial shape, which has only its layers, heads and routed experts */
    int64_t ffn;    /* of a dense layer; 0 if there is none */
    int64_t heads;
    int64_t kv_heads;
    int64_t head_size;
    int64_t vocabulary;
    ExpertShape experts;
    int64_t query_rank; /* with latent attention; 0 if queries are not compressed */
    /* A layer's attention weights, where no formula covers their kind; else 0. Such a model gets no estimates. */
    int64_t other_attention_weights;
    bool latent_attention;
    bool tied_embeddings; /* the trainers use one matrix as both the embedding and the output head */
} ModelShape;

extern const ModelShape MODEL_SHAPES[MODEL_SHAPE_COUNT];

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

/* The bytes that a token leaves for the backward pass in a whole layer. */
int64_t layer_activations(const ModelShape *model, bool expert_layer, bool quantised);

#endif
