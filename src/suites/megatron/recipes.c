#include "suites/megatron/recipes.h"

#include "base/str.h"
#include "base/suggest.h"

static const PrimusRecipe RECIPES[] = {
    {"llama3.1_8B", &MODEL_SHAPES[MODEL_LLAMA3_8B], true},
    {"llama3.3_70B", &MODEL_SHAPES[MODEL_LLAMA3_70B], false},
    {"llama3.1_405B", &MODEL_SHAPES[MODEL_LLAMA3_405B], false},
    {"deepseek_v2_lite", &MODEL_SHAPES[MODEL_DEEPSEEK_V2_LITE], false},
    {"llama3_8B", &MODEL_SHAPES[MODEL_LLAMA3_8B], false},
    {"llama3_70B", &MODEL_SHAPES[MODEL_LLAMA3_70B], false},
    {"llama3.1_70B", &MODEL_SHAPES[MODEL_LLAMA3_70B], false},
    {"llama3.2_1B", NULL, false},
    {"llama3.2_3B", NULL, false},
};

const PrimusRecipe *recipe_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(RECIPES); i++) {
        if (str_equal_any_case(name, RECIPES[i].name))
            return &RECIPES[i];
    }
    return NULL;
}

const char *recipe_nearest(const char *name) {
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < COUNT_OF(RECIPES); i++)
        suggestion_offer(&suggestion, RECIPES[i].name);
    return suggestion.best;
}
