#include "suites/megatron/families.h"

#include "base/str.h"
#include "base/text.h"

enum {
    DEVICE_LISTS = READS(VARIABLE_HIP_VISIBLE_DEVICES) | READS(VARIABLE_ROCR_VISIBLE_DEVICES),
    RECOMPUTING = READS(VARIABLE_AC) | READS(VARIABLE_RECOMPUTE_METHOD) | READS(VARIABLE_RECOMPUTE_NUM_LAYERS),
    LLAMA_VARIABLES = DEVICE_LISTS | READS(VARIABLE_CP) | READS(VARIABLE_SEQ_PARALLEL),
    MIXTRAL_VARIABLES =
        DEVICE_LISTS | RECOMPUTING | READS(VARIABLE_CP_SIZE) | READS(VARIABLE_EP_SIZE) | READS(VARIABLE_NUM_LAYERS),
    QWEN3_VARIABLES = DEVICE_LISTS | RECOMPUTING | READS(VARIABLE_SP) | READS(VARIABLE_PP_LAYOUT) | READS(VARIABLE_CP) |
                      READS(VARIABLE_MAX_POSITION_EMBEDDINGS) | READS(VARIABLE_LR_WARMUP_ITERS) |
                      READS(VARIABLE_LR_DECAY_ITERS) | READS(VARIABLE_CKPT_FORMAT),
    SEQ_LEN = READS(VARIABLE_SEQ_LEN)
};

/* In the order in which CVS looks for their marks. */
static const Family FAMILIES[] = {
    [LLAMA_3] = {"llama-3", "llama3", "Llama 3", BF16 | FP8 | MX_FORMATS, 0, LLAMA_VARIABLES, .is_llama = true},
    [LLAMA_2] = {"llama-2", "llama2", "Llama 2", BF16 | FP8 | MXFP8, MXFP4, LLAMA_VARIABLES, .is_llama = true},
    [DEEPSEEK] = {"deepseek", "deepseek", "DeepSeek", BF16 | FP8 | FP16, 0, READS(VARIABLE_ROCR_VISIBLE_DEVICES),
                  .fixed_layout = true},
    [MIXTRAL] = {"mixtral", "mixtral", "Mixtral", BF16 | FP8 | FP16, 0, MIXTRAL_VARIABLES, .experts_ignore_tp = true},
    [QWEN3] = {"qwen3", "qwen3", "Qwen3", BF16 | FP8 | MXFP8, 0, QWEN3_VARIABLES, .experts_ignore_tp = true},
    [QWEN2] = {"qwen2", "qwen2", "Qwen2", BF16 | FP8, 0, .variables = DEVICE_LISTS | READS(VARIABLE_CP)},
};

static const FamilyModel MODELS[] = {
    {LLAMA_3, MODEL_LLAMA3_8B, "8b", "8", .ep = 1, .position_limit = 131072, .name = "llama3.1_8B",
     .tokenizer = "meta-llama/Llama-3.1-8B"},
    {LLAMA_3, MODEL_LLAMA3_70B, "70b", "70", .ep = 1, .position_limit = 131072, .name = "llama3.3_70B",
     .tokenizer = "meta-llama/Llama-3.3-70B-Instruct"},
    {LLAMA_2, MODEL_LLAMA2_7B, "7b", "7", .ep = 1, .position_limit = 32000, .name = "llama2_7B",
     .tokenizer = "meta-llama/Llama-2-7b-hf"},
    {LLAMA_2, MODEL_LLAMA2_13B, "13b", "13", .ep = 1, .position_limit = 32000, .name = "llama2_13B",
     .tokenizer = "meta-llama/Llama-2-13b-hf"},
    {LLAMA_2, MODEL_LLAMA2_70B, "70b", "70", .ep = 1, .position_limit = 32000, .name = "llama2_70B",
     .tokenizer = "meta-llama/Llama-2-70b-hf"},
    {DEEPSEEK, MODEL_DEEPSEEK_V2_LITE, "lite", .ep = 8, .fewest_steps = 5, .most_steps = 50, .sequence = 2048,
     .variables = SEQ_LEN, .name = "deepseek_v2_lite", .tokenizer = "deepseek-ai/DeepSeek-V2-Lite"},
    {MIXTRAL, MODEL_MIXTRAL_8X7B, "8x7b", "8x7B", .ep = 8, .position_limit = 32768, .fewest_steps = 5,
     .name = "mixtral_8x7B_v0.1", .tokenizer = "mistralai/Mixtral-8x7B-v0.1"},
    {MIXTRAL, MODEL_MIXTRAL_8X22B, "8x22b", "8x22B", .ep = 8, .position_limit = 65536, .fewest_steps = 5,
     .name = "mixtral_8x22B_v0.1", .tokenizer = "mistralai/Mixtral-8x22B-v0.1"},
    {QWEN2, MODEL_QWEN2_0_5B, "0.5b", "0.5", .ep = 1, .position_limit = 131072, .fewest_steps = 4,
     .name = "qwen2.5_0.5B", .tokenizer = "Qwen/Qwen2.5-0.5B"},
    {QWEN2, MODEL_QWEN2_1_5B, "1.5b", "1.5", .ep = 1, .position_limit = 131072, .fewest_steps = 4,
     .name = "qwen2.5_1.5B", .tokenizer = "Qwen/Qwen2.5-1.5B"},
    {QWEN2, MODEL_QWEN2_7B, "7b", "7", .ep = 1, .position_limit = 131072, .fewest_steps = 4, .name = "qwen2.5_7B",
     .tokenizer = "Qwen/Qwen2.5-7B"},
    {QWEN2, MODEL_QWEN2_72B, "72b", "72", .ep = 1, .position_limit = 131072, .fewest_steps = 4, .name = "qwen2.5_72B",
     .tokenizer = "Qwen/Qwen2.5-72B"},
    {QWEN3, MODEL_QWEN3_4B, "4b", "4B", .ep = 1, .position_limit = 8192, .fewest_steps = 3, .sequence = 8192,
     .variables = SEQ_LEN, .fused_loss = true, .name = "qwen3_4B", .tokenizer = "Qwen/Qwen3-4B"},
    {QWEN3, MODEL_QWEN3_8B, "8b", "8B", .ep = 1, .position_limit = 8192, .fewest_steps = 3, .sequence = 8192,
     .variables = SEQ_LEN, .name = "qwen3_8B", .tokenizer = "Qwen/Qwen3-8B"},
    {QWEN3, MODEL_QWEN3_14B, "14b", "14B", .ep = 1, .position_limit = 40960, .fewest_steps = 3, .fused_loss = true,
     .name = "qwen3_14B", .tokenizer = "Qwen/Qwen3-14B"},
    {QWEN3, MODEL_QWEN3_32B, "32b", "32B", .ep = 1, .position_limit = 40960, .fewest_steps = 3, .fused_loss = true,
     .always_fsdp = true, .name = "qwen3_32B", .tokenizer = "Qwen/Qwen3-32B"},
    {QWEN3, MODEL_QWEN3_30B_A3B, "30b", "30B", "30B_A3B", .ep = 8, .position_limit = 4096, .fewest_steps = 3,
     .variables = READS(VARIABLE_EP), .name = "qwen3_30B_A3B", .tokenizer = "Qwen/Qwen3-30B-A3B"},
    {QWEN3, MODEL_QWEN3_235B_A22B, "235b", "235B", "235B_A22B", .ep = 8, .position_limit = 131072,
     .variables = READS(VARIABLE_EP) | READS(VARIABLE_NUM_LAYERS) | READS(VARIABLE_NUM_EXPERTS),
     .name = "qwen3_235B_A22B", .tokenizer = "Qwen/Qwen3-235B-A22B"},
    /* No script has these, but a name may mean them. */
    {LLAMA_3, MODEL_LLAMA3_1B, .mark = "1b"},
    {LLAMA_3, MODEL_LLAMA3_3B, .mark = "3b"},
    {LLAMA_3, MODEL_LLAMA3_405B, .mark = "405b"},
    {DEEPSEEK, MODEL_DEEPSEEK_V3, .mark = "v3"},
};

const Family *family_of_tokenizer(const char *tokenizer) {
    for (size_t i = 0; tokenizer && i < COUNT_OF(FAMILIES); i++) {
        if (str_contains_any_case(tokenizer, FAMILIES[i].mark))
            return &FAMILIES[i];
    }
    return NULL;
}

static const Family *family_of_name(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(FAMILIES); i++) {
        if (str_starts_any_case(name, FAMILIES[i].name_mark))
            return &FAMILIES[i];
    }
    return family_of_tokenizer(name);
}

/* So that 14B is not taken for 4B, nor 1.8B for 8B. */
static bool has_word_starting(const char *text, const char *start) {
    for (const char *c = text; *c; c++) {
        if (to_lower(*c) == start[0] && (c == text || (!is_alphanumeric(c[-1]) && c[-1] != '.')) &&
            str_starts_any_case(c, start))
            return true;
    }
    return false;
}

const FamilyModel *family_model_named(const char *name) {
    const Family *family = family_of_name(name);
    for (const FamilyModel *model = MODELS; model < MODELS + COUNT_OF(MODELS); model++) {
        if (&FAMILIES[model->family] == family && has_word_starting(name, model->mark))
            return model;
    }
    return NULL;
}

const FamilyModel *family_model_of_size(const Family *family, const char *size) {
    for (const FamilyModel *model = MODELS; model < MODELS + COUNT_OF(MODELS); model++) {
        if (&FAMILIES[model->family] != family)
            continue;
        if (family->fixed_layout ||
            (size && size[0] && (str_equal(size, model->size) || str_equal(size, model->long_size))))
            return model;
    }
    return NULL;
}

void add_script_models(Arena *arena, const Gpu *gpu, KnownModels *models) {
    for (const FamilyModel *model = MODELS; model < MODELS + COUNT_OF(MODELS); model++) {
        const unsigned precisions = FAMILIES[model->family].precisions & (gpu->has_mx ? ~0U : ~(unsigned)MX_FORMATS);
        const KnownModel known = {"megatron-lm", model->name, gpu->cvs_commit ? 0 : precisions, model->tokenizer,
                                  model->size[0] ? model->size : NULL};
        if (model->name[0])
            ARENA_PUSH(arena, models->items, models->count, known);
    }
}

const char *family_sizes(Arena *arena, const Family *family) {
    const char *sizes[COUNT_OF(MODELS) + 1] = {0};
    size_t count = 0;
    for (const FamilyModel *model = MODELS; model < MODELS + COUNT_OF(MODELS); model++) {
        if (&FAMILIES[model->family] == family && model->size[0])
            sizes[count++] = str_concat(arena, "\"", model->size, "\"");
    }
    return word_list(arena, sizes, "or");
}

const char *family_list(Arena *arena) {
    Text list = text_new(arena);
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
        text_list_item(&list, i, COUNT_OF(FAMILIES), "or", FAMILIES[i].mark);
    return text_string(&list);
}
