#include "suites/megatron/model.h"

#include "base/str.h"
#include "base/text.h"

enum { LLAMA_3, LLAMA_2, DEEPSEEK };

/* In the order in which CVS looks for their marks. */
static const Family FAMILIES[] = {
    [LLAMA_3] = {"llama-3", "Llama 3", BF16 | FP8 | MX_FORMATS, true, 1, 8192, "llama", true},
    [LLAMA_2] = {"llama-2", "Llama 2", BF16 | FP8 | MX_FORMATS, true, 1, 0, NULL, false},
    [DEEPSEEK] = {"deepseek", "DeepSeek", BF16 | FP8 | FP16, false, 8, 4096, "deepseek", false},
    {"mixtral", "Mixtral", BF16 | FP8 | FP16, false, 1, 0, NULL, false},
    {"qwen3", "Qwen3", BF16 | FP8 | MXFP8, false, 1, 0, NULL, false},
    {"qwen2", "Qwen2", BF16 | FP8, false, 1, 0, NULL, false},
};

enum { LLAMA_8B, LLAMA_70B, LLAMA_405B, DEEPSEEK_V2_LITE };

static const Model MODELS[] = {
    [LLAMA_8B] = {&MODEL_SHAPES[MODEL_LLAMA3_8B], "llama-3.1-8b", &FAMILIES[LLAMA_3], 8, "-8b", .in_script = true},
    [LLAMA_70B] = {&MODEL_SHAPES[MODEL_LLAMA3_70B], "llama-3.3-70b", &FAMILIES[LLAMA_3], 70, "-70b", .in_script = true,
                   .primus_shards = true},
    [LLAMA_405B] = {&MODEL_SHAPES[MODEL_LLAMA3_405B], "llama-3.1-405b", &FAMILIES[LLAMA_3], 405, "-405b",
                    .primus_only = true, .uneven_stages = true},
    [DEEPSEEK_V2_LITE] = {&MODEL_SHAPES[MODEL_DEEPSEEK_V2_LITE], "deepseek-v2-lite", &FAMILIES[DEEPSEEK], 16, "v2-lite",
                          .in_script = true},
};

const Family *family_of_tokenizer(const char *tokenizer) {
    for (size_t i = 0; tokenizer && i < COUNT_OF(FAMILIES); i++) {
        if (str_contains_any_case(tokenizer, FAMILIES[i].mark))
            return &FAMILIES[i];
    }
    return NULL;
}

const Family *family_of_recipe(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(FAMILIES); i++) {
        if (FAMILIES[i].primus_prefix && str_starts_any_case(name, FAMILIES[i].primus_prefix))
            return &FAMILIES[i];
    }
    return NULL;
}

const char *family_list(Arena *arena) {
    Text list = text_new(arena);
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
        text_list_item(&list, i, COUNT_OF(FAMILIES), "or", FAMILIES[i].mark);
    return text_string(&list);
}

const Model *model_of_tokenizer(const char *tokenizer) {
    const Family *family = family_of_tokenizer(tokenizer);
    for (size_t i = 0; family && i < COUNT_OF(MODELS); i++) {
        if (MODELS[i].family == family && str_contains_any_case(tokenizer, MODELS[i].tokenizer_mark))
            return &MODELS[i];
    }
    return NULL;
}

const Model *model_of_size(int64_t size, const Family *preferred) {
    const Model *found = NULL;
    for (size_t i = 0; i < COUNT_OF(MODELS); i++) {
        if (MODELS[i].size == size && (!found || MODELS[i].family == preferred))
            found = &MODELS[i];
    }
    return found;
}

const char *script_sizes(Arena *arena, const Family *family) {
    const char *sizes[COUNT_OF(MODELS) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(MODELS); i++) {
        if (MODELS[i].family == family && MODELS[i].in_script)
            sizes[count++] = arena_format(arena, "\"%lld\"", (long long)MODELS[i].size);
    }
    return word_list(arena, sizes, "or");
}
