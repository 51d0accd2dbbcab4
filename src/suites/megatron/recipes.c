#include "suites/megatron/recipes.h"

#include "base/str.h"
#include "base/suggest.h"

/* clang-format off */
/* Short names for the table. */
enum { MI300X = 1 << 0, MI325X = 1 << 1, MI355X = 1 << 2, ALL = MI300X | MI325X | MI355X, BOTH = BF16 | FP8 };
enum {
    FSDP = RECIPE_FSDP, FUSED = RECIPE_FUSED_LOSS, ENV_SEQ = RECIPE_READS_SEQUENCE, ENV_MODEL = RECIPE_READS_MODEL,
    ENV_ALL = RECIPE_READS_SEQUENCE | RECIPE_READS_EP | RECIPE_READS_MODEL
};
enum { RATES_USUAL, RATES_QWEN, RATES_GLM, RATES_MX };
static const LearningRates RATES[] = {
    [RATES_USUAL] = {1e-5, 0}, [RATES_QWEN] = {1e-4, 1e-5}, [RATES_GLM] = {2.2e-4, 2.2e-5}, [RATES_MX] = {8e-4, 8e-5}};
#define RECOMPUTE(layers) RECIPE_RECOMPUTE, .recomputed_layers = (layers)

/* examples/megatron/configs/<GPU>/<name>-<precision>-pretrain.yaml of AMD-AGI/Primus fd1eeabb, with the model files
 * that they name. A row has the name, GPUs, precisions, model, sequence and position limit. RECOMPUTE is a rough figure
 * where a recipe lists single layers. Megatron discards virtual_pipeline_model_parallel_size, so that is left out. */
static const PrimusRecipe RECIPES[] = {
    {"deepseek_v2", ALL, BOTH, MODEL_DEEPSEEK_V2, 4096, 4096, .flags = FUSED | ENV_ALL | RECOMPUTE(14)},
    {"deepseek_v2_lite", ALL, BOTH, MODEL_DEEPSEEK_V2_LITE, 4096, 4096, .flags = FUSED | ENV_ALL},
    {"deepseek_v3", MI300X | MI325X, BOTH, MODEL_DEEPSEEK_V3, 4096, 4096, .flags = FUSED | ENV_ALL},
    {"deepseek_v3", MI355X, BOTH, MODEL_DEEPSEEK_V3, 4096, 4096,
        .flags = FUSED | ENV_ALL | RECIPE_MTP | RECIPE_RECOMPUTE_BY_IDS | RECOMPUTE(2), .layout_stages = 32},
    {"deepseek_v4_flash", MI355X, BOTH, MODEL_DEEPSEEK_V4_FLASH, 4096, 4096,
        .flags = FUSED | ENV_ALL | RECIPE_MTP | RECOMPUTE(43)},
    {"glm5", MI355X, BF16, MODEL_GLM5, 4096, 4096,
        .flags = FUSED | ENV_SEQ | ENV_MODEL | RECIPE_NO_OVERLAP | RECOMPUTE(8),
        .warm_up = 200, .decay = 5000, .rates = RATES_GLM, .last_stage_layers = 8},
    {"glm5", MI355X, FP8, MODEL_GLM5, 4096, 4096,
        .flags = FUSED | ENV_SEQ | ENV_MODEL | RECIPE_NO_OVERLAP | RECOMPUTE(7),
        .warm_up = 200, .decay = 5000, .rates = RATES_GLM, .last_stage_layers = 8},
    {"gpt_oss_20B", MI300X, BOTH, MODEL_GPT_OSS_20B, 4096, 4096, .flags = ENV_ALL},
    {"gpt_oss_20B", MI355X, BF16, MODEL_GPT_OSS_20B, 4096, 4096, .flags = ENV_ALL},
    {"gpt_oss_20B", MI325X, BOTH, MODEL_GPT_OSS_20B, 4096, 4096, .flags = FUSED | ENV_ALL},
    {"gpt_oss_20B", MI355X, FP8, MODEL_GPT_OSS_20B, 4096, 4096, .flags = FUSED | ENV_ALL},
    {"gpt_oss_120B", MI355X, BOTH, MODEL_GPT_OSS_120B, 4096, 4096, .flags = ENV_ALL | RECOMPUTE(4)},
    {"grok1", ALL, BOTH, MODEL_GROK1, 8192, 8192, .flags = RECOMPUTE(8), .virtual_stages = 4, .hidden = 6144},
    {"grok2", ALL, BOTH, MODEL_GROK2, 8192, 8192, .flags = RECOMPUTE(8), .virtual_stages = 4, .hidden = 8192},
    {"kimi_k2", MI355X, BOTH, MODEL_KIMI_K2, 4096, 4096, .flags = FUSED | ENV_ALL},
    {"lfm2_8B_A1B", MI355X, BOTH, MODEL_LFM2_8B_A1B, 4096, 4096, .flags = FUSED | ENV_ALL | RECOMPUTE(0)},
    {"llama2_7B", ALL, BOTH, MODEL_LLAMA2_7B, 4096, 4096, .flags = FUSED},
    {"llama2_13B", ALL, BOTH, MODEL_LLAMA2_13B, 4096, 4096, .flags = FUSED | RECOMPUTE(40)},
    {"llama2_70B", ALL, BOTH, MODEL_LLAMA2_70B, 4096, 4096, .flags = FSDP | FUSED | RECOMPUTE(80)},
    {"llama3.1_8B", ALL, BOTH, MODEL_LLAMA3_8B, 8192, 8192, .flags = FUSED},
    {"llama3.1_8B", MI355X, MX_FORMATS, MODEL_LLAMA3_8B, 8192, 8192,
        .flags = FUSED, .warm_up = 128, .decay = 1199872, .rates = RATES_MX},
    {"llama3.1_70B", MI300X, BOTH, MODEL_LLAMA3_70B, 8192, 8192, .flags = FSDP | FUSED | RECOMPUTE(80)},
    {"llama3.1_70B", MI355X, FP8, MODEL_LLAMA3_70B, 8192, 8192, .flags = FSDP | FUSED | RECOMPUTE(80)},
    {"llama3.1_70B", MI325X, BOTH, MODEL_LLAMA3_70B, 8192, 8192, .flags = FSDP | FUSED | RECOMPUTE(72)},
    {"llama3.1_70B", MI355X, BF16, MODEL_LLAMA3_70B, 8192, 8192, .flags = FSDP | FUSED | RECOMPUTE(30)},
    {"llama3.1_405B", ALL, BOTH, MODEL_LLAMA3_405B, 8192, 8192, .flags = RECIPE_FIXED_NAME},
    {"llama3.2_1B", ALL, BOTH, MODEL_LLAMA3_1B, 8192, 8192, .flags = 0},
    {"llama3.2_3B", ALL, BOTH, MODEL_LLAMA3_3B, 8192, 8192, .flags = 0},
    {"llama3.3_70B", MI300X, BOTH, MODEL_LLAMA3_70B, 8192, 8192, .flags = FSDP | RECOMPUTE(80)},
    {"llama3.3_70B", MI325X, BOTH, MODEL_LLAMA3_70B, 8192, 8192, .flags = FSDP | FUSED | RECOMPUTE(72)},
    {"llama3.3_70B", MI355X, BOTH, MODEL_LLAMA3_70B, 8192, 8192, .flags = FSDP | FUSED | RECOMPUTE(80)},
    {"llama3_8B", ALL, BOTH, MODEL_LLAMA3_8B, 8192, 8192, .flags = FUSED},
    {"llama3_70B", ALL, BOTH, MODEL_LLAMA3_70B, 8192, 8192, .flags = FSDP | FUSED | RECOMPUTE(80)},
    {"llama4_17B16E", ALL, BOTH, MODEL_LLAMA4_17B16E, 4096, 4096, .flags = ENV_ALL, .hidden = 5120},
    {"llama4_17B128E", ALL, BOTH, MODEL_LLAMA4_17B128E, 4096, 4096, .flags = ENV_ALL, .hidden = 5120},
    {"minimax_m2.5", MI355X, BOTH, MODEL_MINIMAX_M2_5, 4096, 4096,
        .flags = FUSED | ENV_SEQ | ENV_MODEL | RECIPE_NO_SEQUENCE_PARALLELISM | RECOMPUTE(0),
        .warm_up = 200, .decay = 5000, .rates = RATES_GLM, .layout_stages = 8},
    {"mixtral_8x7B_v0.1", ALL, BOTH, MODEL_MIXTRAL_8X7B, 4096, 4096, .flags = FUSED, .hidden = 4096},
    {"mixtral_8x22B_v0.1", ALL, BOTH, MODEL_MIXTRAL_8X22B, 8192, 8192, .flags = FUSED | RECOMPUTE(0), .hidden = 6144},
    {"qwen2.5_3B", ALL, BOTH, MODEL_QWEN2_5_3B, 2048, 32768, .flags = FUSED | ENV_SEQ, .decay = 320000},
    {"qwen2.5_7B", ALL, BOTH, MODEL_QWEN2_7B, 2048, 131072, .flags = FUSED | ENV_SEQ, .decay = 320000},
    {"qwen2.5_14B", ALL, BOTH, MODEL_QWEN2_5_14B, 2048, 131072,
        .flags = FUSED | ENV_SEQ | RECIPE_NO_TRANSPOSED_COPY, .decay = 320000, .rates = RATES_QWEN},
    {"qwen2.5_32B", ALL, BOTH, MODEL_QWEN2_5_32B, 2048, 131072,
        .flags = FSDP | FUSED | ENV_SEQ | RECOMPUTE(64), .decay = 320000, .rates = RATES_QWEN},
    {"qwen2.5_72B", ALL, BOTH, MODEL_QWEN2_72B, 2048, 131072,
        .flags = FSDP | FUSED | ENV_SEQ | RECOMPUTE(80), .decay = 320000, .rates = RATES_QWEN},
    {"qwen3_4B", ALL, BOTH, MODEL_QWEN3_4B, 8192, 8192, .flags = FUSED},
    /* Qwen3.5 has no file for MI325X, and CVS then runs MI300X's. No other model needs that fallback. */
    {"qwen3_5_35B_A3B", ALL, BOTH, MODEL_QWEN3_5_35B_A3B, 8192, 8192, .flags = ENV_ALL | RECOMPUTE(0)},
    {"qwen3_8B", ALL, BOTH, MODEL_QWEN3_8B, 8192, 8192, .flags = 0},
    {"qwen3_14B", ALL, BOTH, MODEL_QWEN3_14B, 2048, 40960, .flags = FUSED | ENV_SEQ | RECIPE_NO_TRANSPOSED_COPY},
    {"qwen3_30B_A3B", MI300X, BOTH, MODEL_QWEN3_30B_A3B, 4096, 4096, .flags = ENV_ALL},
    {"qwen3_30B_A3B", MI325X, BF16, MODEL_QWEN3_30B_A3B, 4096, 4096, .flags = FUSED | ENV_ALL | RECOMPUTE(5)},
    {"qwen3_30B_A3B", MI355X, BOTH, MODEL_QWEN3_30B_A3B, 4096, 4096, .flags = FUSED | ENV_ALL | RECOMPUTE(5)},
    {"qwen3_30B_A3B", MI325X, FP8, MODEL_QWEN3_30B_A3B, 4096, 4096, .flags = FUSED | ENV_ALL | RECOMPUTE(4)},
    {"qwen3_32B", ALL, BOTH, MODEL_QWEN3_32B, 2048, 40960, .flags = FSDP | FUSED | ENV_SEQ | RECOMPUTE(64)},
    {"qwen3_235B_A22B", MI300X | MI325X, BOTH, MODEL_QWEN3_235B_A22B, 2048, 131072,
        .flags = ENV_SEQ, .decay = 320000, .rates = RATES_QWEN},
    {"qwen3_235B_A22B", MI355X, BOTH, MODEL_QWEN3_235B_A22B, 4096, 4096,
        .flags = FUSED | ENV_SEQ | RECOMPUTE(3), .decay = 320000, .rates = RATES_QWEN, .layout_stages = 16},
};
/* clang-format on */

static unsigned gpu_bits(const Gpu *gpu) {
    if (!gpu || gpu->cvs_commit)
        return ALL;
    return str_equal(gpu->name, "MI300X")   ? MI300X
           : str_equal(gpu->name, "MI325X") ? MI325X
           : str_equal(gpu->name, "MI355X") ? MI355X
                                            : 0;
}

const PrimusRecipe *recipe_find(const char *name, const Gpu *gpu, const Precision *precision) {
    const unsigned gpus = gpu_bits(gpu);
    const PrimusRecipe *best = NULL;
    int best_score = -1;
    const size_t last = name ? strlen(name) - 1 : SIZE_MAX;
    for (const PrimusRecipe *row = RECIPES; last < sizeof row->name && row < RECIPES + COUNT_OF(RECIPES); row++) {
        /* Many names start alike, but few have the same length and last letter. */
        if (to_lower(row->name[last]) != to_lower(name[last]) || !str_equal_any_case(name, row->name))
            continue;
        const int score = (row->gpus & gpus ? 2 : 0) + (precision && row->precisions & precision->bit);
        if (score > best_score) {
            best = row;
            best_score = score;
        }
    }
    return best;
}

unsigned recipe_precisions(const PrimusRecipe *recipe, const Gpu *gpu) {
    const unsigned gpus = gpu_bits(gpu);
    unsigned precisions = 0;
    for (const PrimusRecipe *row = RECIPES; row < RECIPES + COUNT_OF(RECIPES); row++) {
        if (row->shape == recipe->shape && row->gpus & gpus && str_equal(row->name, recipe->name))
            precisions |= row->precisions;
    }
    return precisions;
}

LearningRates recipe_rates(const PrimusRecipe *recipe) {
    return RATES[recipe->rates];
}

int64_t recipe_hidden_of_heads(const PrimusRecipe *recipe) {
    const ModelShape *shape = &MODEL_SHAPES[recipe->shape];
    return shape->experts.routed ? recipe->hidden : shape->hidden;
}

const char *recipe_nearest(const char *name) {
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < COUNT_OF(RECIPES); i++)
        suggestion_offer(&suggestion, RECIPES[i].name);
    return suggestion.best;
}

/* No recipe is published for a GPU that is newer than CVS's releases, so only what AMD's template runs is offered. */
static unsigned offered_precisions(const PrimusRecipe *recipe, const Gpu *gpu) {
    if (!gpu->cvs_commit)
        return recipe_precisions(recipe, gpu);
    if (!str_equal(recipe->name, "llama3.1_8B"))
        return 0;
    return str_equal(gpu->name, "MI400X") ? BOTH | MX_FORMATS : BF16;
}

void add_recipe_models(Arena *arena, const Gpu *gpu, KnownModels *models) {
    for (const PrimusRecipe *row = RECIPES; row < RECIPES + COUNT_OF(RECIPES); row++) {
        const KnownModel known = {"primus", row->name, .precisions = offered_precisions(row, gpu)};
        if (recipe_find(row->name, NULL, NULL) == row)
            ARENA_PUSH(arena, models->items, models->count, known);
    }
}
