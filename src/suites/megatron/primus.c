/* Primus's recipes, what Primus makes of a job, and whether the job suits its recipe. */
#include "suites/megatron/primus.h"

#include <math.h>

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "suites/megatron/parallelism.h"
#include "training/container/shell.h"
#include "training/jobs/shared_rules.h"

/* The recipes that Primus ships for its Megatron backend. */

enum {
    RECIPE_FSDP = 1 << 0,           /* in place of the distributed optimizer */
    RECIPE_RECOMPUTE = 1 << 1,      /* its granularity, method and layers are set, even if to 0 layers */
    RECIPE_FUSED_LOSS = 1 << 2,     /* Transformer Engine's cross entropy */
    RECIPE_READS_SEQUENCE = 1 << 3, /* PRIMUS_SEQ_LENGTH and PRIMUS_MAX_POSITION_EMBEDDINGS */
    RECIPE_READS_EP = 1 << 4,       /* PRIMUS_EP */
    RECIPE_READS_MODEL = 1 << 5,    /* PRIMUS_MODEL */
    RECIPE_NO_OVERLAP = 1 << 6,     /* of the gradient reduction or the parameter gather */
    RECIPE_NO_SEQUENCE_PARALLELISM = 1 << 7,
    RECIPE_FIXED_NAME = 1 << 8,         /* PRIMUS_EXP_NAME does not change its exp_name */
    RECIPE_NO_TRANSPOSED_COPY = 1 << 9, /* no_fp8_weight_transpose_cache; with FSDP none is counted anyway */
    RECIPE_RECOMPUTE_BY_IDS = 1 << 10,  /* recompute_layer_ids, in place of a method and a number of layers */
    RECIPE_MTP = 1 << 11                /* one multi-token-prediction layer */
};

/* What every recipe has, unless its row says otherwise. EP is 1 for a dense model. */
enum { RECIPE_WARM_UP = 2, RECIPE_EP = 8 };

/* A row stands for all the recipe files of one name that agree on these settings. */
typedef struct PrimusRecipe {
    char name[20];
    uint8_t gpus, precisions; /* bits */
    ModelShapeId shape;
    int32_t sequence, position_limit;
    uint16_t flags;
    uint8_t recomputed_layers; /* in each stage */
    uint8_t warm_up;           /* 0 for RECIPE_WARM_UP */
    int32_t decay;             /* 0 for the job's steps */
    uint8_t virtual_stages;    /* of each pipeline stage */
    uint8_t layout_stages;     /* in its pipeline_model_parallel_layout */
    uint8_t last_stage_layers;
    uint8_t rates;  /* an index into RATES */
    int16_t hidden; /* of a model with experts whose kv_channels is not set; no dense recipe sets it */
} PrimusRecipe;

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

/* The recipe of this name, in any letter case, that comes closest to the GPU and then the precision. Any argument may
 * be NULL; the result is NULL for an unknown name. */
static const PrimusRecipe *recipe_find(const char *name, const Gpu *gpu, const Precision *precision) {
    const unsigned gpus = gpu_bits(gpu);
    const PrimusRecipe *best = NULL;
    int best_score = -1;
    for (const PrimusRecipe *row = RECIPES; name && row < RECIPES + COUNT_OF(RECIPES); row++) {
        if (!str_equal_any_case(name, row->name))
            continue;
        const int score = (row->gpus & gpus ? 2 : 0) + (precision && row->precisions & precision->bit);
        if (score > best_score) {
            best = row;
            best_score = score;
        }
    }
    return best;
}

/* The precisions, as bits, in which the recipe's name has a file for the GPU; for any GPU if that is NULL. */
static unsigned recipe_precisions(const PrimusRecipe *recipe, const Gpu *gpu) {
    const unsigned gpus = gpu_bits(gpu);
    unsigned precisions = 0;
    for (const PrimusRecipe *row = RECIPES; row < RECIPES + COUNT_OF(RECIPES); row++) {
        if (row->shape == recipe->shape && row->gpus & gpus && str_equal(row->name, recipe->name))
            precisions |= row->precisions;
    }
    return precisions;
}

static const char *recipe_nearest(const char *name) {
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

/* What Primus makes of train_params: the recipe, then the variables that it reads, then the overrides. */

enum { LAYERS_OF_405B = 126, MAX_PROCESSES_PER_NODE = 1024 };

static void apply_recipe(Job *job, MegatronJob *own, PrimusJob *primus) {
    const PrimusRecipe *recipe = primus->recipe;
    job->model = &MODEL_SHAPES[recipe->shape];
    job->sequence = recipe->sequence;
    job->ep = job->model->experts.routed ? RECIPE_EP : 1;
    job->fsdp = recipe->flags & RECIPE_FSDP;
    own->shape_is_partial = !job->model->hidden;
    own->position_limit = recipe->position_limit;
    own->no_sequence_parallelism = recipe->flags & RECIPE_NO_SEQUENCE_PARALLELISM;
    own->last_stage_layers = recipe->last_stage_layers;
    own->own_stage_layout = recipe->layout_stages;
    own->recomputed_layers = recipe->recomputed_layers;
    own->fused_loss = recipe->flags & RECIPE_FUSED_LOSS;
    own->no_transposed_copy = recipe->flags & RECIPE_NO_TRANSPOSED_COPY;
    primus->warm_up = recipe->warm_up ? recipe->warm_up : RECIPE_WARM_UP;
    primus->decay = recipe->decay;
    primus->virtual_stages = recipe->virtual_stages;
    primus->rates = RATES[recipe->rates];
    primus->mtp_layers = (recipe->flags & RECIPE_MTP) != 0;
    if (recipe->layout_stages)
        primus->layout = (StageLayout){recipe->layout_stages, job->model->layers, 0};
    primus->hidden_of_heads = job->model->experts.routed ? recipe->hidden : job->model->hidden;
    primus->full_recompute = recipe->flags & RECIPE_RECOMPUTE;
    primus->recompute_by_ids = recipe->flags & RECIPE_RECOMPUTE_BY_IDS;
    primus->has_recompute_method = primus->has_recomputed_layers = primus->full_recompute && !primus->recompute_by_ids;
    primus->distributed_optimizer = !job->fsdp;
    primus->reduce_overlap = !(recipe->flags & RECIPE_NO_OVERLAP);
    primus->gather_overlap = primus->reduce_overlap && !job->fsdp;
    primus->bf16 = true;
}

/* 0 if the variable holds no count. */
static int64_t variable_count(Arena *arena, const Value *variable) {
    const char *text = shell_value(arena, variable);
    int64_t count;
    return text && parse_count(text, &count) ? count : 0;
}

static void apply_variables(const Config *config, Job *job, MegatronJob *own, PrimusJob *primus) {
    const unsigned flags = primus->recipe ? primus->recipe->flags : 0;
    VALUE_EACH (variable, config->training->common->container.env.self) {
        if (!given(variable) || !variable->text[0])
            continue;
        if (str_equal(variable->key, "GPUS_PER_NODE")) {
            const int64_t count = variable_count(config->arena, variable);
            job->gpus_per_node = count <= MAX_PROCESSES_PER_NODE ? count : 0;
            job->from.gpus_per_node = job->gpus_per_node ? variable : NULL;
            job->layout_may_differ |= !job->gpus_per_node;
        } else if (flags & RECIPE_READS_EP && str_equal(variable->key, "PRIMUS_EP")) {
            job->ep = variable_count(config->arena, variable);
            job->from.ep = variable;
        } else if (flags & RECIPE_READS_SEQUENCE && str_equal(variable->key, "PRIMUS_SEQ_LENGTH")) {
            job->sequence = variable_count(config->arena, variable);
            job->from.sequence = variable;
        } else if (flags & RECIPE_READS_SEQUENCE && str_equal(variable->key, "PRIMUS_MAX_POSITION_EMBEDDINGS")) {
            own->position_limit = variable_count(config->arena, variable);
            own->position_limit_from = variable;
        } else if (flags & RECIPE_READS_MODEL && str_equal(variable->key, "PRIMUS_MODEL") &&
                   !value_is(variable, primus->recipe->name)) {
            primus->other_model = variable;
            job->model = NULL;
        }
    }
}

/* Lets an override replace a count. `from` may be NULL. */
static void override_count(const PrimusJob *primus, OverrideId id, int64_t *count, const Value **from) {
    const Value *value = override_or(primus, id, NULL);
    if (value)
        *count = value->integer;
    if (value && from)
        *from = value;
}

static bool switch_after(const PrimusJob *primus, OverrideId id, bool before) {
    const Override *override = primus->overrides->by_id[id];
    return override ? override_is_true(override) : before;
}

static bool is_set_after(const PrimusJob *primus, OverrideId id, bool before) {
    const Override *override = primus->overrides->by_id[id];
    return override ? !override_is_none(override) : before;
}

/* If the written sizes divide the global batch, an uneven batch is blamed on the override that changed one. */
static void blame_batch(const Config *config, Job *job, const PrimusJob *primus) {
    const int64_t replica = job->tp * job->pp;
    const int64_t replicas = replica && config->nodes ? job_gpus(config, job, config->nodes) / replica : 1;
    const int64_t unit = saturating_product(job->micro_batch, replicas);
    static const OverrideId causes[] = {OVERRIDE_CP, OVERRIDE_PP, OVERRIDE_TP, OVERRIDE_MICRO_BATCH,
                                        OVERRIDE_GLOBAL_BATCH};
    for (size_t i = 0; unit && job->global_batch % unit == 0 && i < COUNT_OF(causes); i++)
        job->from.uneven_batch = override_or(primus, causes[i], job->from.uneven_batch);
}

static void override_sizes(Job *job, MegatronJob *own, const PrimusJob *primus) {
    override_count(primus, OVERRIDE_MICRO_BATCH, &job->micro_batch, &job->from.micro_batch);
    override_count(primus, OVERRIDE_GLOBAL_BATCH, &job->global_batch, &job->from.global_batch);
    override_count(primus, OVERRIDE_STEPS, &job->steps, &job->from.steps);
    override_count(primus, OVERRIDE_SEQUENCE, &job->sequence, &job->from.sequence);
    override_count(primus, OVERRIDE_POSITION_LIMIT, &own->position_limit, &own->position_limit_from);
    override_count(primus, OVERRIDE_TP, &job->tp, &job->from.tp);
    override_count(primus, OVERRIDE_PP, &job->pp, &job->from.pp);
    override_count(primus, OVERRIDE_CP, &job->cp, &job->from.cp);
    override_count(primus, OVERRIDE_EP, &job->ep, &job->from.ep);
    own->no_sequence_parallelism = !switch_after(primus, OVERRIDE_SEQUENCE_PARALLELISM, !own->no_sequence_parallelism);
}

/* Without group_query_attention each head has its own keys and values, whatever num_query_groups says. */
static void override_heads(ModelShape *model, const PrimusJob *primus) {
    const bool was_grouped = model->kv_heads != model->heads;
    const Override *groups = primus->overrides->by_id[OVERRIDE_KV_HEADS];
    override_count(primus, OVERRIDE_HEADS, &model->heads, NULL);
    if (!switch_after(primus, OVERRIDE_GROUPED_QUERIES, was_grouped) ||
        (groups ? override_is_none(groups) : !was_grouped))
        model->kv_heads = model->heads;
    else
        override_count(primus, OVERRIDE_KV_HEADS, &model->kv_heads, NULL);
}

static void override_model(Arena *arena, Job *job, MegatronJob *own, PrimusJob *primus) {
    const Override *const *by_id = primus->overrides->by_id;
    const Override *grouped = by_id[OVERRIDE_GROUPED_QUERIES];
    const bool new_heads = by_id[OVERRIDE_HEADS] || by_id[OVERRIDE_KV_HEADS] || grouped;
    if (job->model && (by_id[OVERRIDE_LAYERS] || new_heads || by_id[OVERRIDE_EXPERTS])) {
        ModelShape *model = arena_alloc(arena, sizeof *model);
        *model = *job->model;
        override_count(primus, OVERRIDE_LAYERS, &model->layers, &own->layers_from);
        override_heads(model, primus);
        override_count(primus, OVERRIDE_EXPERTS, &model->experts.routed, NULL);
        own->shape_is_partial |= new_heads || by_id[OVERRIDE_EXPERTS] || model->layers <= model->experts.dense_layers;
        const bool experts_known = !by_id[OVERRIDE_EXPERTS] || !by_id[OVERRIDE_EXPERTS]->expands;
        const bool heads_known = model->heads && model->kv_heads && !(grouped && grouped->expands);
        job->model = model->layers && heads_known && experts_known ? model : NULL;
    }
    if (primus->hidden_of_heads)
        override_count(primus, OVERRIDE_HIDDEN, &primus->hidden_of_heads, NULL);
    if (is_set_after(primus, OVERRIDE_HEAD_SIZE, false))
        primus->hidden_of_heads = 0;
    primus->ep_without_experts = job->model && !job->model->experts.routed && job->ep > 1;
    if (primus->ep_without_experts)
        job->ep = 1;
}

static void override_stages(Job *job, MegatronJob *own, PrimusJob *primus) {
    const Override *const *by_id = primus->overrides->by_id;
    override_count(primus, OVERRIDE_FIRST_STAGE, &own->first_stage_layers, &own->layers_from);
    override_count(primus, OVERRIDE_LAST_STAGE, &own->last_stage_layers, &own->layers_from);
    override_count(primus, OVERRIDE_VIRTUAL_STAGES, &primus->virtual_stages, NULL);
    override_count(primus, OVERRIDE_VIRTUAL_STAGE_LAYERS, &primus->virtual_stage_layers, NULL);
    override_count(primus, OVERRIDE_MTP_LAYERS, &primus->mtp_layers, NULL);
    own->own_stage_layout = is_set_after(primus, OVERRIDE_LAYOUT, own->own_stage_layout);
    if (by_id[OVERRIDE_LAYOUT])
        primus->layout = primus->overrides->layout;
    for (OverrideId id = OVERRIDE_FIRST_STAGE; id <= OVERRIDE_VIRTUAL_STAGE_LAYERS; id++)
        job->layout_may_differ |= by_id[id] && by_id[id]->expands;
}

static void override_recomputation(const Job *job, MegatronJob *own, PrimusJob *primus) {
    const Value *granularity = override_or(primus, OVERRIDE_RECOMPUTE_GRANULARITY, NULL);
    const bool new_ids = is_set_after(primus, OVERRIDE_RECOMPUTE_LAYER_IDS, false);
    primus->selective_recompute =
        switch_after(primus, OVERRIDE_RECOMPUTE_ACTIVATIONS, false) || value_is(granularity, "selective");
    primus->full_recompute =
        !primus->selective_recompute && (granularity ? value_is(granularity, "full") : primus->full_recompute);
    primus->recompute_by_ids = is_set_after(primus, OVERRIDE_RECOMPUTE_LAYER_IDS, primus->recompute_by_ids);
    primus->has_recompute_method = is_set_after(primus, OVERRIDE_RECOMPUTE_METHOD, primus->has_recompute_method);
    primus->has_recomputed_layers = is_set_after(primus, OVERRIDE_RECOMPUTED_LAYERS, primus->has_recomputed_layers);
    override_count(primus, OVERRIDE_RECOMPUTED_LAYERS, &own->recomputed_layers, NULL);
    if (job->model && (new_ids || value_is(override_or(primus, OVERRIDE_RECOMPUTE_METHOD, NULL), "uniform")))
        own->recomputed_layers = job->model->layers;
    if (!primus->full_recompute)
        own->recomputed_layers = 0;
}

static void override_switches(Job *job, PrimusJob *primus) {
    job->fsdp = switch_after(primus, OVERRIDE_FSDP, job->fsdp);
    primus->megatron_fsdp = switch_after(primus, OVERRIDE_MEGATRON_FSDP, false);
    primus->distributed_optimizer = switch_after(primus, OVERRIDE_DISTRIBUTED_OPTIMIZER, primus->distributed_optimizer);
    primus->gather_overlap = switch_after(primus, OVERRIDE_GATHER_OVERLAP, primus->gather_overlap);
    primus->reduce_overlap = switch_after(primus, OVERRIDE_REDUCE_OVERLAP, primus->reduce_overlap || !primus->recipe);
    primus->bf16 = switch_after(primus, OVERRIDE_BF16, primus->bf16);
    primus->fp16 = switch_after(primus, OVERRIDE_FP16, false);
}

static void override_rate(const PrimusJob *primus, OverrideId id, double *rate) {
    const Value *value = override_or(primus, id, NULL);
    if (value && (!parse_number(value->text, rate) || *rate < 0))
        *rate = NAN;
}

static void resolve_schedule(const Job *job, PrimusJob *primus) {
    const Override *decay = primus->overrides->by_id[OVERRIDE_DECAY];
    override_count(primus, OVERRIDE_WARM_UP, &primus->warm_up, NULL);
    if (decay ? override_is_none(decay) : primus->recipe && !primus->decay)
        primus->decay = job->steps;
    else if (decay)
        primus->decay = decay->value.integer;
    if (is_set_after(primus, OVERRIDE_WARM_UP_FRACTION, false))
        primus->decay = 0;
    override_rate(primus, OVERRIDE_RATE, &primus->rates.peak);
    override_rate(primus, OVERRIDE_MIN_RATE, &primus->rates.min);
}

static void apply_overrides(const Config *config, Job *job, MegatronJob *own, PrimusJob *primus) {
    const unsigned changes = primus->overrides->changes;
    blame_batch(config, job, primus);
    override_sizes(job, own, primus);
    override_model(config->arena, job, own, primus);
    override_stages(job, own, primus);
    override_recomputation(job, own, primus);
    override_switches(job, primus);
    job->batch_may_differ |= (changes & CHANGES_BATCH) != 0;
    job->layout_may_differ |= (changes & CHANGES_LAYOUT) != 0;
    job->memory_may_differ |= (changes & CHANGES_MEMORY) != 0;
    own->shape_is_partial |= (changes & CHANGES_SHAPE) != 0;
}

/* The layers that CVS gives the first and the last of `stages`: the nearest to an even share that leaves the rest
 * even. 0 if there is none. */
static int64_t end_stage_layers(int64_t stages) {
    int64_t best = 0;
    for (int64_t ends = 1; stages > 2 && 2 * ends < LAYERS_OF_405B; ends++) {
        if ((LAYERS_OF_405B - 2 * ends) % (stages - 2) == 0 &&
            (!best || (best + ends) * stages < 2 * (int64_t)LAYERS_OF_405B))
            best = ends;
    }
    return best;
}

/* CVS 0.3.0 splits the 405B model's layers unevenly. It goes by model_size and the written PP, whatever the recipe and
 * the overrides are. */
static void split_405b(const Job *job, MegatronJob *own, const PrimusJob *primus) {
    const int64_t stages = value_integer(own->params.pipeline_parallelism);
    if (!value_is(own->params.model_size, "405") || !stages || LAYERS_OF_405B % stages == 0 ||
        override_or(primus, OVERRIDE_FIRST_STAGE, NULL) || override_or(primus, OVERRIDE_LAST_STAGE, NULL))
        return;
    const int64_t ends = end_stage_layers(stages);
    const bool has_other_stages = own->own_stage_layout || primus->virtual_stages > 1 || primus->virtual_stage_layers;
    if (job->pp == stages && !has_other_stages && (!job->model || job->model->layers == LAYERS_OF_405B))
        own->uneven_stages = ends > 0;
    else
        own->first_stage_layers = own->last_stage_layers = ends;
}

/* Primus's own schedules, and Megatron's with another group size, need no multiple of PP micro batches. */
static int64_t interleaves_below_pp(const Job *job, const PrimusJob *primus) {
    if (switch_after(primus, OVERRIDE_ZERO_BUBBLE, false) || switch_after(primus, OVERRIDE_PRIMUS_PIPELINE, false) ||
        (is_set_after(primus, OVERRIDE_MICRO_BATCH_GROUP, false) &&
         override_or(primus, OVERRIDE_MICRO_BATCH_GROUP, NULL)->integer != job->pp))
        return 0;
    if (primus->virtual_stage_layers)
        return job->model ? job->model->layers / primus->virtual_stage_layers : 0;
    return primus->virtual_stages > 1 ? INT64_MAX : primus->layout.stages;
}

void resolve_for_primus(const Config *config, Job *job, MegatronJob *own) {
    PrimusJob *primus = arena_alloc(config->arena, sizeof *primus);
    own->primus = primus;
    primus->overrides = overrides_read(config->arena, own->params.primus_cli_overrides);
    primus->named =
        recipe_find(shell_value(config->arena, own->params.model_name), config->training->gpu, job->precision);
    primus->recipe = primus->named && recipe_precisions(primus->named, config->training->gpu) ? primus->named : NULL;
    job->sequence = 0;
    primus->rates = (LearningRates){NAN, NAN};
    if (primus->recipe)
        apply_recipe(job, own, primus);
    apply_variables(config, job, own, primus);
    if (primus->overrides->first)
        apply_overrides(config, job, own, primus);
    /* What a broken shell line was meant to set is unknown. */
    if (primus->overrides->broken)
        job->tp = job->pp = job->steps = job->sequence = 0;
    resolve_schedule(job, primus);
    split_405b(job, own, primus);
    job->interleaves_below_pp = interleaves_below_pp(job, primus);
    job->recompute = own->recomputed_layers > 0;
    own->switches_known = primus->recipe && !own->own_stage_layout;
}

/* Whether Primus has the job's recipe, and whether the job suits it. */

static const Rule RULE_MTP_STAGE = {
    .name = "mtp-stage",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR,
    .summary = "a stage layout that does not place the multi-token-prediction layers",
    .why = "A pipeline_model_parallel_layout needs one m for each of mtp_num_layers. MI355X's deepseek_v3 recipes have "
           "none, though their model has one such layer. An image may hold a mended recipe, so it is an error only "
           "where an override sets mtp_num_layers.",
    .wrong = "\"gpu_name\": \"MI355X\", ... \"model_name\": \"deepseek_v3\"",
    .right = "the same with \"primus_cli_overrides\": \"--mtp_num_layers None\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/transformer/pipeline_parallel_layer_layout.py",
                  WAS_RUN},
                 {"AMD-AGI/Primus", "fd1eeabb", "examples/megatron/configs/MI355X/deepseek_v3-BF16-pretrain.yaml",
                  WAS_RUN}},
};

static const Rule RULE_CHECKPOINT_RECIPE = {
    .name = "checkpoint-recipe",
    .severity = CVSCONF_ERROR,
    .summary = "a checkpoint test with a recipe that saves elsewhere",
    .why = "CVS empties PRIMUS_EXP_NAME so that Primus saves straight into the checkpoint folder. The 405B recipes fix "
           "exp_name, so they save into a folder below it, where CVS does not look.",
    .wrong = "\"model_name\": \"llama3.1_405B\", ... \"checkpoint\": {\"enforce\": true}",
    .right = "\"model_name\": \"llama3.1_405B\", ... \"checkpoint\": {\"enforce\": false}",
    .evidence = {{"AMD-AGI/Primus", "fd1eeabb", "examples/megatron/configs/MI300X/llama3.1_405B-BF16-pretrain.yaml",
                  WAS_RUN},
                 {"ROCm/cvs", "12052040", "cvs/lib/training/megatron/primus_lib.py", ONLY_READ}},
};

static void check_name(const Config *config, const MegatronJob *own) {
    const PrimusRecipe *named = own->primus->named;
    const Value *name = own->params.model_name;
    const char *text = shell_value(config->arena, name);
    if (!text)
        return;
    if (!named)
        finding_suggest(config_report_exclusive(config, &RULE_UNKNOWN_MODEL, CVSCONF_WARNING, name,
                                                "Primus has no recipe for %s; the job fails unless the image adds one",
                                                quoted(config->arena, name->text)),
                        recipe_nearest(text),
                        "use a name such as \"llama3.1_8B\", or check that the image has this one");
    else if (!str_equal(text, named->name) || str_ends(name->text, " "))
        finding_help(config_report_exclusive(config, &RULE_UNKNOWN_MODEL, CVSCONF_ERROR, name,
                                             "Primus has no recipe %s; the job would never start",
                                             str_equal(text, named->name) ? "with a space after its name"
                                                                          : "in this letter case"),
                     "write \"%s\"", named->name);
    else if (!own->primus->recipe)
        finding_help(config_report_exclusive(config, &RULE_UNKNOWN_MODEL, CVSCONF_WARNING, name,
                                             "Primus has no %s recipe for %s; the job fails unless the image adds one",
                                             config->training->gpu->name, named->name),
                     "use another model, or check that the image has this one");
}

static void check_precision(const Config *config, const Job *job) {
    const PrimusRecipe *recipe = megatron_job(job)->primus->recipe;
    const Value *value = job->from.precision;
    if (!recipe || !job->precision || recipe->precisions & job->precision->bit)
        return;
    finding_help(finding_explained_by(
                     config_report_exclusive(config, &RULE_UNSUPPORTED_PRECISION, CVSCONF_WARNING, value,
                                             "Primus has no %s recipe for %s; the job fails unless the image adds one",
                                             job->precision->name, recipe->name),
                     value->in_key ? job->cell->body : NULL),
                 "use %s", precision_list(config->arena, recipe_precisions(recipe, config->training->gpu)));
}

static void check_ignored_switch(const Config *config, const Value *value, const char *help) {
    if (is_on(value))
        finding_help(config_warning(config, &RULE_NO_EFFECT, value,
                                    "Primus ignores %s, and its recipe for this model leaves it off", value->key),
                     "write \"0\", or %s", help);
}

/* A value that an override replaces gets no finding. */
static void check_ignored(const Config *config, const Job *job) {
    const TrainParams *params = &megatron_job(job)->params;
    const PrimusJob *primus = megatron_job(job)->primus;
    const Override *const *by_id = primus->overrides->by_id;
    const long long sequence = job->sequence;
    if (given(params->sequence_length) && sequence && params->sequence_length->integer != sequence &&
        !by_id[OVERRIDE_SEQUENCE])
        finding_help(config_warning(config, &RULE_NO_EFFECT, params->sequence_length,
                                    "Primus ignores sequence_length, and trains on %lld tokens", sequence),
                     "write \"%lld\", or set seq_length in primus_cli_overrides", sequence);
    if (!primus->recipe || primus->overrides->broken)
        return;
    if (!job->fsdp && !primus->megatron_fsdp && !by_id[OVERRIDE_FSDP])
        check_ignored_switch(config, params->fsdp, "use a Megatron-LM image");
    if (!job->recompute && !by_id[OVERRIDE_RECOMPUTE_GRANULARITY] && !by_id[OVERRIDE_RECOMPUTED_LAYERS])
        check_ignored_switch(config, params->recompute, "turn it on in primus_cli_overrides");
}

static void note_unchecked(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const PrimusJob *primus = own->primus;
    if (primus->other_model)
        finding_help(config_note(config, &RULE_NOT_CHECKED, primus->other_model,
                                 "this replaces the recipe's model, so layers, heads, memory and speed go unchecked"),
                     "check by hand that TP divides the heads and PP the layers");
    else if (own->own_stage_layout)
        finding_help(config_note(config, &RULE_NOT_CHECKED, job->from.pp,
                                 "a pipeline_model_parallel_layout places the layers, so %s unchecked",
                                 primus->layout.stages ? "the memory goes" : "their split and the memory go"),
                     primus->layout.stages ? "start from the batch sizes of Primus's recipe"
                                           : "check by hand that the layout has all the layers");
    else if (job->model && !job->model->hidden)
        finding_help(config_report_exclusive(config, &RULE_NOT_CHECKED, CVSCONF_NOTE, own->params.model_name,
                                             "cvsconf knows only this model's layers, heads and experts, so memory and "
                                             "speed go unchecked"),
                     "start from the batch sizes of Primus's recipe");
}

static void check_fsdp(const Config *config, const Job *job) {
    const PrimusJob *primus = megatron_job(job)->primus;
    const Value *override = override_or(primus, OVERRIDE_FSDP, NULL);
    if (job->fsdp && job->pp > 1)
        finding_help(config_error(config, &RULE_FSDP_PIPELINE, override ? override : job->from.pp,
                                  "FSDP%s refuses pipeline stages; the job would stop at start-up",
                                  override ? "" : ", which Primus's recipe for this model turns on,"),
                     "set %s to 1", job->from.pp->key);
}

static void check_mtp_stage(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const PrimusJob *primus = own->primus;
    const Override *wanted = primus->overrides->by_id[OVERRIDE_MTP_LAYERS];
    const long long placed = primus->layout.mtp_layers;
    if (!primus->layout.stages || placed == primus->mtp_layers || (wanted ? wanted->expands : !job->model))
        return;
    const Value *cause =
        override_or(primus, OVERRIDE_MTP_LAYERS, override_or(primus, OVERRIDE_LAYOUT, own->params.model_name));
    const bool certain = wanted && split_severity(job) == CVSCONF_ERROR;
    finding_help(config_report_exclusive(config, &RULE_MTP_STAGE, error_if(certain), cause,
                                         "the %slayout places %lld multi-token-prediction layer%s, and the model has "
                                         "%lld; the job %s at start-up%s",
                                         primus->overrides->by_id[OVERRIDE_LAYOUT] ? "" : "recipe's ", placed,
                                         plural((size_t)placed), (long long)primus->mtp_layers,
                                         wanted && !certain ? "may stop" : "stops",
                                         wanted ? "" : " unless the image has another recipe"),
                 "put \"--mtp_num_layers %s\" in primus_cli_overrides, or a layout with one m for each such layer",
                 placed ? arena_format(config->arena, "%lld", placed) : "None");
}

static void check_schedule(const Config *config, const Job *job) {
    const PrimusJob *primus = megatron_job(job)->primus;
    const long long warm_up = primus->warm_up;
    const Value *cause = override_or(primus, OVERRIDE_WARM_UP, override_or(primus, OVERRIDE_DECAY, job->from.steps));
    if (!primus->decay || primus->decay > warm_up)
        return;
    const bool by_steps = primus->decay == job->steps && !is_on(override_or(primus, OVERRIDE_DECAY, NULL));
    finding_help(config_error(config, &RULE_TOO_FEW_STEPS, cause,
                              "%s of %lld step%s is no longer than Primus's warm-up of %lld; the job would stop at "
                              "start-up",
                              by_steps ? "this run" : "the decay", (long long)primus->decay,
                              plural((size_t)primus->decay), warm_up),
                 "%s %lld steps or more, or override lr_warmup_iters with less",
                 by_steps ? "train for" : "set lr_decay_iters to", warm_up + 1);
}

static void check_checkpoint_recipe(const Config *config, const Job *job) {
    const PrimusRecipe *recipe = megatron_job(job)->primus->recipe;
    if (job->kind == JOB_CHECKPOINT && recipe && recipe->flags & RECIPE_FIXED_NAME)
        finding_help(config_error(config, &RULE_CHECKPOINT_RECIPE, megatron_fields(config)->checkpoint.enforce,
                                  "the recipe for %s fixes exp_name, so Primus saves where CVS does not look; the "
                                  "checkpoint test would fail",
                                  recipe->name),
                     "set enforce to false, and test checkpoints with another model");
}

static void check_job(const Config *config, const Job *job) {
    if (megatron_job(job)->backend != BACKEND_PRIMUS)
        return;
    check_name(config, megatron_job(job));
    check_precision(config, job);
    check_ignored(config, job);
    note_unchecked(config, job);
    check_fsdp(config, job);
    check_mtp_stage(config, job);
    check_schedule(config, job);
    check_checkpoint_recipe(config, job);
}

const Check CHECK_PRIMUS = {.of_job = check_job,
                            .rules = {&RULE_UNKNOWN_MODEL, &RULE_NOT_CHECKED, &RULE_UNSUPPORTED_PRECISION,
                                      &RULE_NO_EFFECT, &RULE_FSDP_PIPELINE, &RULE_MTP_STAGE, &RULE_TOO_FEW_STEPS,
                                      &RULE_CHECKPOINT_RECIPE}};
