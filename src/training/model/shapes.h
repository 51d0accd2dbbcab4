/* The dimensions of well-known models, as their published configurations give them. */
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
    /* A layer's, for attention of a kind that no formula covers; else 0. Only such a model's size is known. */
    int64_t other_attention_weights;
    bool latent_attention;
    bool tied_embeddings; /* the trainers use one matrix as both the embedding and the output head */
} ModelShape;

extern const ModelShape MODEL_SHAPES[MODEL_SHAPE_COUNT];

#endif
