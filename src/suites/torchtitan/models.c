#include "suites/torchtitan/models.h"

#include "base/str.h"

/* clang-format off */
static const TitanModel MODELS[] = {
    {"llama3_1_8b", "llama3", "8B", "meta-llama/Llama-3.1-8B", "llama3",
     MODEL_LLAMA3_8B, 8030261248, .flops_per_token = 45029548032},
    {"llama3_1_70b", "llama3", "70B", "meta-llama/Llama-3.1-70B", "llama3",
     MODEL_LLAMA3_70B, 70553706496, .flops_per_token = 417018200064},
    {"llama3_3_70b", "llama3", "70B", "meta-llama/Llama-3.3-70B-Instruct", "llama3",
     MODEL_LLAMA3_70B, 70553706496, .flops_per_token = 417018200064},
    {"llama3_1_405b", "llama3", "405B", "meta-llama/Llama-3.1-405B", "llama3",
     MODEL_LLAMA3_405B, 405853388800, 2422512254976, .downloads_weights = true},
    {"qwen3_32b", "qwen3", "32B", "Qwen/Qwen3-32B", "qwen",
     MODEL_QWEN3_32B, 32762123264, 191905265664, .other_repository = "Qwen/Qwen2.5-32B"},
    {"deepseek_v3_16b", "deepseek_v3", "16B", "deepseek-ai/DeepSeek-V3", "deepseek",
     MODEL_DEEPSEEK_V2_LITE, 15706484224, 14708610048, .downloads_weights = true, .larger_tokenizer = true},
    {"deepseek_v2_lite", "deepseek", "LITE", "deepseek-ai/DeepSeek-V2-Lite", "deepseek", .missing = true},
    {"mixtral_8x22b", "mixtral", "8X22B", "mistralai/Mixtral-8x22B-v0.1", "mixtral", .missing = true},
};
/* clang-format on */

const TitanModel *titan_model_at(size_t index) {
    return index < COUNT_OF(MODELS) ? &MODELS[index] : NULL;
}

static const TitanModel *find(const char *name, bool (*matches)(const char *, const char *)) {
    for (size_t i = 0; i < COUNT_OF(MODELS); i++) {
        if (matches(name, MODELS[i].name))
            return &MODELS[i];
    }
    return NULL;
}

static const char *skip_punctuation(const char *text) {
    while (*text && !is_alphanumeric(*text))
        text++;
    return text;
}

static bool has_same_letters(const char *a, const char *b) {
    for (;; a++, b++) {
        a = skip_punctuation(a);
        b = skip_punctuation(b);
        if (to_lower(*a) != to_lower(*b) || !*a)
            return !*a && !*b;
    }
}

const TitanModel *titan_model_named(const char *name) {
    return find(name, str_equal);
}

const TitanModel *titan_model_like(const char *name) {
    return find(name, has_same_letters);
}

const TitanModel *titan_model_trained(const char *name) {
    const TitanModel *model = titan_model_named(name);
    return model ? model : titan_model_named(DEFAULT_TITAN_MODEL);
}

/* The embedding and the output can each be a stage. */
int64_t titan_max_stages(const ModelShape *model) {
    return model != &MODEL_SHAPES[MODEL_QWEN3_32B] ? model->layers + 2 : 1;
}
