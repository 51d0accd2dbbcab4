/* Megatron-LM's scripts: their models, what they make of train_params and container.env, and what they refuse. */
#include "suites/megatron/megatron_lm.h"

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/text.h"
#include "document/schema/reader.h"
#include "suites/megatron/parallelism.h"
#include "training/container/shell.h"
#include "training/jobs/shared_rules.h"

/* The variables of container.env that change what a script launches. */

typedef enum {
    /* Lists, whose entries are counted. */
    VARIABLE_HIP_VISIBLE_DEVICES,
    VARIABLE_ROCR_VISIBLE_DEVICES,
    /* Counts. */
    VARIABLE_CP,
    VARIABLE_CP_SIZE,
    VARIABLE_EP,
    VARIABLE_EP_SIZE,
    VARIABLE_SEQ_LEN,
    VARIABLE_NUM_LAYERS,
    VARIABLE_NUM_EXPERTS,
    VARIABLE_MAX_POSITION_EMBEDDINGS,
    /* Other text. */
    VARIABLE_SEQ_PARALLEL,
    VARIABLE_SP,
    VARIABLE_PP_LAYOUT,
    VARIABLE_AC,
    VARIABLE_RECOMPUTE_METHOD,
    VARIABLE_RECOMPUTE_NUM_LAYERS,
    VARIABLE_LR_WARMUP_ITERS,
    VARIABLE_LR_DECAY_ITERS,
    VARIABLE_CKPT_FORMAT,
    SCRIPT_VARIABLE_COUNT
} ScriptVariableId;

#define READS(variable) (1U << (variable))

typedef struct ScriptVariable {
    const Value *value; /* NULL if it is absent or empty, which leaves the script's default */
    const char *text;   /* as the script sees it; NULL if that is unknown */
    int64_t count;      /* 0 if it is unknown, or the text is no count */
} ScriptVariable;

static const char VARIABLE_NAMES[SCRIPT_VARIABLE_COUNT][24] = {
    [VARIABLE_HIP_VISIBLE_DEVICES] = "HIP_VISIBLE_DEVICES",
    [VARIABLE_ROCR_VISIBLE_DEVICES] = "ROCR_VISIBLE_DEVICES",
    [VARIABLE_CP] = "CP",
    [VARIABLE_CP_SIZE] = "CP_SIZE",
    [VARIABLE_EP] = "EP",
    [VARIABLE_EP_SIZE] = "EP_SIZE",
    [VARIABLE_SEQ_LEN] = "SEQ_LEN",
    [VARIABLE_NUM_LAYERS] = "NUM_LAYERS",
    [VARIABLE_NUM_EXPERTS] = "NUM_EXPERTS",
    [VARIABLE_MAX_POSITION_EMBEDDINGS] = "MAX_POSITION_EMBEDDINGS",
    [VARIABLE_SEQ_PARALLEL] = "SEQ_PARALLEL",
    [VARIABLE_SP] = "SP",
    [VARIABLE_PP_LAYOUT] = "PP_LAYOUT",
    [VARIABLE_AC] = "AC",
    [VARIABLE_RECOMPUTE_METHOD] = "RECOMPUTE_METHOD",
    [VARIABLE_RECOMPUTE_NUM_LAYERS] = "RECOMPUTE_NUM_LAYERS",
    [VARIABLE_LR_WARMUP_ITERS] = "LR_WARMUP_ITERS",
    [VARIABLE_LR_DECAY_ITERS] = "LR_DECAY_ITERS",
    [VARIABLE_CKPT_FORMAT] = "CKPT_FORMAT",
};

static int64_t count_entries(const char *list) {
    int64_t count = 0;
    for (const char *c = list; *c; c++)
        count += *c != ',' && (c == list || c[-1] == ',');
    return count <= MAX_GPUS_PER_NODE ? count : 0;
}

static ScriptVariable read_variable(Arena *arena, const Value *value, size_t id) {
    const char *text = shell_value(arena, value);
    if (text && !text[0])
        return (ScriptVariable){0};
    int64_t count = 0;
    if (text && id <= VARIABLE_ROCR_VISIBLE_DEVICES)
        count = count_entries(text);
    else if (text && !parse_count(text, &count))
        count = 0;
    return (ScriptVariable){value, text, count};
}

const ScriptVariable *read_script_variables(Arena *arena, const Value *env) {
    ScriptVariable *variables = arena_array(arena, SCRIPT_VARIABLE_COUNT, sizeof *variables);
    VALUE_EACH (member, env) {
        for (size_t id = 0; member->node && id < SCRIPT_VARIABLE_COUNT; id++) {
            if (str_equal(member->key, VARIABLE_NAMES[id]))
                variables[id] = read_variable(arena, member, id);
        }
    }
    return variables;
}

/* The scripts and their models. */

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

/* The families, in the order in which CVS looks for their marks in tokenizer_model. */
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
    {DEEPSEEK, MODEL_DEEPSEEK_V2_LITE, "lite", .ep = 8, .min_steps = 5, .max_steps = 50, .sequence = 2048,
     .variables = SEQ_LEN, .name = "deepseek_v2_lite", .tokenizer = "deepseek-ai/DeepSeek-V2-Lite"},
    {MIXTRAL, MODEL_MIXTRAL_8X7B, "8x7b", "8x7B", .ep = 8, .position_limit = 32768, .min_steps = 5,
     .name = "mixtral_8x7B_v0.1", .tokenizer = "mistralai/Mixtral-8x7B-v0.1"},
    {MIXTRAL, MODEL_MIXTRAL_8X22B, "8x22b", "8x22B", .ep = 8, .position_limit = 65536, .min_steps = 5,
     .name = "mixtral_8x22B_v0.1", .tokenizer = "mistralai/Mixtral-8x22B-v0.1"},
    {QWEN2, MODEL_QWEN2_0_5B, "0.5b", "0.5", .ep = 1, .position_limit = 131072, .min_steps = 4, .name = "qwen2.5_0.5B",
     .tokenizer = "Qwen/Qwen2.5-0.5B"},
    {QWEN2, MODEL_QWEN2_1_5B, "1.5b", "1.5", .ep = 1, .position_limit = 131072, .min_steps = 4, .name = "qwen2.5_1.5B",
     .tokenizer = "Qwen/Qwen2.5-1.5B"},
    {QWEN2, MODEL_QWEN2_7B, "7b", "7", .ep = 1, .position_limit = 131072, .min_steps = 4, .name = "qwen2.5_7B",
     .tokenizer = "Qwen/Qwen2.5-7B"},
    {QWEN2, MODEL_QWEN2_72B, "72b", "72", .ep = 1, .position_limit = 131072, .min_steps = 4, .name = "qwen2.5_72B",
     .tokenizer = "Qwen/Qwen2.5-72B"},
    {QWEN3, MODEL_QWEN3_4B, "4b", "4B", .ep = 1, .position_limit = 8192, .min_steps = 3, .sequence = 8192,
     .variables = SEQ_LEN, .fused_loss = true, .name = "qwen3_4B", .tokenizer = "Qwen/Qwen3-4B"},
    {QWEN3, MODEL_QWEN3_8B, "8b", "8B", .ep = 1, .position_limit = 8192, .min_steps = 3, .sequence = 8192,
     .variables = SEQ_LEN, .name = "qwen3_8B", .tokenizer = "Qwen/Qwen3-8B"},
    {QWEN3, MODEL_QWEN3_14B, "14b", "14B", .ep = 1, .position_limit = 40960, .min_steps = 3, .fused_loss = true,
     .name = "qwen3_14B", .tokenizer = "Qwen/Qwen3-14B"},
    {QWEN3, MODEL_QWEN3_32B, "32b", "32B", .ep = 1, .position_limit = 40960, .min_steps = 3, .fused_loss = true,
     .always_fsdp = true, .name = "qwen3_32B", .tokenizer = "Qwen/Qwen3-32B"},
    {QWEN3, MODEL_QWEN3_30B_A3B, "30b", "30B", "30B_A3B", .ep = 8, .position_limit = 4096, .min_steps = 3,
     .variables = READS(VARIABLE_EP), .name = "qwen3_30B_A3B", .tokenizer = "Qwen/Qwen3-30B-A3B"},
    {QWEN3, MODEL_QWEN3_235B_A22B, "235b", "235B", "235B_A22B", .ep = 8, .position_limit = 131072,
     .variables = READS(VARIABLE_EP) | READS(VARIABLE_NUM_LAYERS) | READS(VARIABLE_NUM_EXPERTS),
     .name = "qwen3_235B_A22B", .tokenizer = "Qwen/Qwen3-235B-A22B"},
    /* No script has the models below, but a name may mean them. */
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

/* A size counts only at the start of a word, so that 14B is not taken for 4B, nor 1.8B for 8B. */
static bool has_word_starting(const char *text, const char *start) {
    for (const char *c = text; *c; c++) {
        if ((c == text || (!is_alphanumeric(c[-1]) && c[-1] != '.')) && str_starts_any_case(c, start))
            return true;
    }
    return false;
}

/* The model that a model_name or a tokenizer_model means; NULL for NULL, and for an unknown name. */
static const FamilyModel *family_model_named(const char *name) {
    const Family *family = family_of_name(name);
    for (const FamilyModel *model = MODELS; model < MODELS + COUNT_OF(MODELS); model++) {
        if (&FAMILIES[model->family] == family && has_word_starting(name, model->mark))
            return model;
    }
    return NULL;
}

/* The model that the family's script trains for this model_size, which may be NULL; NULL if it has none. */
static const FamilyModel *family_model_of_size(const Family *family, const char *size) {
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

/* The sizes that a family's script has, as "a, b or c". */
static const char *family_sizes(Arena *arena, const Family *family) {
    const char *sizes[COUNT_OF(MODELS) + 1] = {0};
    size_t count = 0;
    for (const FamilyModel *model = MODELS; model < MODELS + COUNT_OF(MODELS); model++) {
        if (&FAMILIES[model->family] == family && model->size[0])
            sizes[count++] = str_concat(arena, "\"", model->size, "\"");
    }
    return word_list(arena, sizes, "or");
}

/* The marks of all families, as "a, b or c". */
static const char *family_list(Arena *arena) {
    Text list = text_new(arena);
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
        text_list_item(&list, i, COUNT_OF(FAMILIES), "or", FAMILIES[i].mark);
    return text_string(&list);
}

/* What a script makes of a job. */

/* NULL unless the variable is set, and the job's script reads it. */
static const ScriptVariable *script_variable(const Config *config, const MegatronJob *own, ScriptVariableId id) {
    const ScriptVariable *variable = &megatron_fields(config)->script_variables[id];
    const unsigned read =
        (own->family ? own->family->variables : 0) | (own->script_model ? own->script_model->variables : 0);
    return variable->value && (read & READS(id)) ? variable : NULL;
}

/* model_size as it reaches the script; NULL if that is unknown. */
static const char *script_model_size(Arena *arena, const Value *size) {
    double number;
    /* Python prints the JSON number 1.50 as 1.5, but 7.0 with its point. */
    if (given(size) && size->node->type == CVSCONF_NUMBER && strchr(size->text, '.') &&
        parse_number(size->text, &number) && number > 0 && number < INT32_MAX && number != (double)(int64_t)number)
        return number_text(arena, number);
    return shell_value(arena, size);
}

/* Lets a variable overrule a figure. `from` may be NULL. */
static void take_count(const ScriptVariable *variable, int64_t *figure, const Value **from) {
    if (!variable)
        return;
    *figure = variable->count;
    if (from)
        *from = variable->value;
}

/* HIP's list picks among the devices of ROCR's, so the shorter one counts. */
static void resolve_devices(const Config *config, Job *job, const MegatronJob *own) {
    for (ScriptVariableId id = VARIABLE_HIP_VISIBLE_DEVICES; id <= VARIABLE_ROCR_VISIBLE_DEVICES; id++) {
        const ScriptVariable *list = script_variable(config, own, id);
        if (list && list->count && (!job->gpus_per_node || list->count < job->gpus_per_node))
            take_count(list, &job->gpus_per_node, &job->from.gpus_per_node);
    }
}

/* A proxy run has fewer layers or experts than the model. */
static void resolve_proxy_shape(const Config *config, Job *job, const MegatronJob *own) {
    enum { MAX_PARTS = 1024 };
    const ScriptVariable *layers = script_variable(config, own, VARIABLE_NUM_LAYERS);
    const ScriptVariable *experts = script_variable(config, own, VARIABLE_NUM_EXPERTS);
    if (!layers && !experts)
        return;
    ModelShape *shape = arena_alloc(config->arena, sizeof *shape);
    *shape = *job->model;
    take_count(layers, &shape->layers, NULL);
    take_count(experts, &shape->experts.routed, NULL);
    /* With fewer experts than a token is sent to, ROUTER_TOPK must have been lowered too. */
    if (shape->experts.active > shape->experts.routed)
        shape->experts.active = shape->experts.routed;
    const bool known = shape->layers && shape->experts.routed;
    job->model = known && shape->layers <= MAX_PARTS && shape->experts.routed <= MAX_PARTS ? shape : NULL;
    if (experts)
        job->from.ep = experts->value;
}

static bool variable_is(const ScriptVariable *variable, const char *text) {
    return variable && variable->text && str_equal(variable->text, text);
}

/* Megatron's default way to recompute, `block`, takes one layer unless it is given a number. */
static void resolve_recomputing(const Config *config, Job *job, MegatronJob *own) {
    if (!job->model || !variable_is(script_variable(config, own, VARIABLE_AC), "full"))
        return;
    int64_t layers = 1;
    take_count(script_variable(config, own, VARIABLE_RECOMPUTE_NUM_LAYERS), &layers, NULL);
    const bool all = variable_is(script_variable(config, own, VARIABLE_RECOMPUTE_METHOD), "uniform");
    own->recomputed_layers = all || !layers || layers > job->model->layers ? job->model->layers : layers;
    job->recompute = true;
}

static bool sequence_parallelism_is_off(const Config *config, const Job *job, const MegatronJob *own) {
    const ScriptVariable *number = script_variable(config, own, VARIABLE_SEQ_PARALLEL);
    const ScriptVariable *word = script_variable(config, own, VARIABLE_SP);
    /* With TP, experts need sequence parallelism, so the sequence must divide even if SP turns it off. */
    return number ? number->count != 1 : word && !variable_is(word, "true") && job->ep == 1;
}

static void resolve_model(const Config *config, Job *job, MegatronJob *own) {
    const FamilyModel *model = own->script_model;
    job->model = &MODEL_SHAPES[model->shape];
    job->ep = model->ep;
    job->sequence = model->sequence ? model->sequence : job->sequence;
    own->position_limit = model->position_limit;
    own->fused_loss = model->fused_loss;
    job->fsdp = model->always_fsdp;
    resolve_proxy_shape(config, job, own);
    resolve_recomputing(config, job, own);
}

static void resolve_variables(const Config *config, Job *job, MegatronJob *own) {
    resolve_devices(config, job, own);
    take_count(script_variable(config, own, VARIABLE_CP), &job->cp, &job->from.cp);
    take_count(script_variable(config, own, VARIABLE_CP_SIZE), &job->cp, &job->from.cp);
    take_count(script_variable(config, own, VARIABLE_EP), &job->ep, &job->from.ep);
    take_count(script_variable(config, own, VARIABLE_EP_SIZE), &job->ep, &job->from.ep);
    take_count(script_variable(config, own, VARIABLE_SEQ_LEN), &job->sequence, &job->from.sequence);
    take_count(script_variable(config, own, VARIABLE_MAX_POSITION_EMBEDDINGS), &own->position_limit, NULL);
    own->no_sequence_parallelism = sequence_parallelism_is_off(config, job, own);
    own->own_stage_layout = script_variable(config, own, VARIABLE_PP_LAYOUT);
}

static void resolve_llama_switches(Job *job, MegatronJob *own) {
    const TrainParams *params = &own->params;
    job->fsdp = is_on(params->fsdp);
    job->recompute = is_on(params->recompute);
    own->recomputed_layers = job->recompute && job->model ? job->model->layers : 0;
    own->switches_known = usable(params->fsdp) && usable(params->recompute);
    /* FSDP resets TP to 1. Where a faulty value leaves that open, TP is unknown. */
    if (job->tp > 1 && !is_off(params->fsdp))
        job->tp = job->fsdp ? 1 : 0;
}

void resolve_for_megatron_lm(const Config *config, Job *job, MegatronJob *own) {
    const TrainParams *params = &own->params;
    const Family *family = own->family = family_of_tokenizer(value_string(params->tokenizer_model));
    job->sequence = value_integer(params->sequence_length);
    if (!family) {
        job->tp = job->tp > 1 && !is_off(params->fsdp) ? 0 : job->tp;
        return;
    }
    own->script_model = family_model_of_size(family, script_model_size(config->arena, params->model_size));
    own->switches_known = true;
    if (own->script_model)
        resolve_model(config, job, own);
    resolve_variables(config, job, own);
    if (family->is_llama)
        resolve_llama_switches(job, own);
    if (family->fixed_layout)
        job->tp = job->pp = 1;
    job->nodes_train_alone = family->fixed_layout;
    job->experts_ignore_tp = family->experts_ignore_tp && job->model && job->model->experts.routed;
    if (job->precision && (job->precision->bit & family->ignored_precisions))
        job->precision = precision_named("BF16");
}

/* Settings that a script refuses, ignores or takes for something else. */

const Rule RULE_NEEDS_PRIMUS = {
    .name = "needs-primus",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a model or GPU that needs Primus",
    .why = "Megatron-LM's scripts have no Llama 3.1 405B, and one node cannot hold it. Their DeepSeek trains on "
           "each node alone, so several nodes are a warning. So is Megatron-LM on MI400X or MI455X. CVS picks Primus "
           "when the image's name contains \"primus\".",
    .wrong = "\"image\": \"rocm/megatron-lm:v25.9\", ... \"model_name\": \"llama3.1_405B\"",
    .right = "\"image\": \"rocm/primus:v25.10\", ... \"model_name\": \"llama3.1_405B\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "docs/reference/configuration-files/training/megatron.rst", ONLY_READ}},
};

static const Rule RULE_MODEL_MISMATCH = {
    .name = "model-mismatch",
    .severity = CVSCONF_WARNING,
    .summary = "model fields that name different models",
    .why = "On Megatron-LM, model_name is only a label: tokenizer_model and model_size decide what is trained. If they "
           "disagree, the report carries the name of a model that was not measured.",
    .wrong = "\"model_name\": \"llama3.3_70B\", \"model_size\": \"8\"",
    .right = "\"model_name\": \"llama3.1_8B\", \"model_size\": \"8\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ}},
};

static const Rule RULE_CHECKPOINT_FORMAT = {
    .name = "checkpoint-format",
    .severity = CVSCONF_WARNING,
    .summary = "a script whose checkpoint format does not suit its FSDP",
    .why = "Megatron-LM's script turns FSDP on for Qwen3 32B, and leaves the checkpoint format at torch, which FSDP "
           "refuses. Another version of the script may not, so it is a warning.",
    .wrong = "\"model_size\": \"32B\"",
    .right = "the same, with \"CKPT_FORMAT\": \"torch_dist\" in container.env",
    .evidence = {{"ROCm/Megatron-LM", "d026b782", "examples/qwen3/train_qwen3.sh", WAS_RUN},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN}},
};

enum { MIN_STEPS_FOR_AVERAGE = 4 };

static void check_names_agree(const Config *config, const MegatronJob *own) {
    const TrainParams *params = &own->params;
    const FamilyModel *trained = own->script_model;
    const FamilyModel *of_tokenizer = family_model_named(params->tokenizer_model->text);
    const FamilyModel *of_name = family_model_named(value_string(params->model_name));
    const bool by_size = !own->family->fixed_layout;
    const Value *odd = of_name && of_name != trained ? params->model_name : NULL;
    if (of_tokenizer && of_tokenizer != trained)
        odd = of_name == trained || !by_size ? params->tokenizer_model : params->model_size;
    if (!odd)
        return;
    Arena *arena = config->arena;
    Finding *finding =
        config_report_exclusive(config, &RULE_MODEL_MISMATCH, CVSCONF_WARNING, odd,
                                "model_name, tokenizer_model and model_size disagree; Megatron-LM would train %s",
                                MODEL_SHAPES[trained->shape].title);
    if (by_size)
        finding_note(finding, "it goes by tokenizer_model %s and model_size %s, not by model_name %s",
                     quoted(arena, params->tokenizer_model->text), quoted(arena, params->model_size->text),
                     quoted(arena, params->model_name->text));
    else
        finding_note(finding, "its %s script has no other model", own->family->title);
    finding_help(finding, "make all three name the model that you mean");
}

static void check_model(const Config *config, const MegatronJob *own) {
    Arena *arena = config->arena;
    const TrainParams *params = &own->params;
    if (!usable(params->tokenizer_model))
        return;
    if (!own->family)
        finding_help(config_report_exclusive(
                         config, &RULE_UNKNOWN_MODEL, CVSCONF_ERROR, params->tokenizer_model,
                         "tokenizer_model names no model family that CVS has a script for; the job would never start"),
                     "use a name that contains %s", family_list(arena));
    else if (own->script_model)
        check_names_agree(config, own);
    else if (script_model_size(arena, params->model_size))
        finding_help(config_report_exclusive(config, &RULE_UNKNOWN_MODEL, CVSCONF_ERROR, params->model_size,
                                             "Megatron-LM's script has no %s of size %s; the job would never start",
                                             own->family->title, quoted(arena, params->model_size->text)),
                     "set model_size to %s", family_sizes(arena, own->family));
}

static void check_precision(const Config *config, const Job *job, const Family *family) {
    const Value *value = job->from.precision;
    const Precision *asked = precision_named(value_string(value));
    if (!asked || (family->precisions & asked->bit))
        return;
    const bool ignored = family->ignored_precisions & asked->bit;
    Finding *finding =
        config_report_exclusive(config, &RULE_UNSUPPORTED_PRECISION, error_if(!ignored), value,
                                "Megatron-LM's %s script has no %s; %s would run under that label", family->title,
                                asked->name, ignored ? "unless the image has a newer one, BF16" : "another precision");
    finding_explained_by(finding, value->in_key ? job->cell->body : NULL);
    finding_help(finding, "use %s", precision_list(config->arena, family->precisions));
}

static void check_fsdp(const Config *config, const Job *job, const MegatronJob *own) {
    const TrainParams *params = &own->params;
    const bool always = !own->family->is_llama;
    const ScriptVariable *format = script_variable(config, own, VARIABLE_CKPT_FORMAT);
    if (job->pp > 1)
        finding_help(config_error(config, &RULE_FSDP_PIPELINE,
                                  always ? job->from.pp : JOB_BLAME(job, job->from.pp, params->fsdp),
                                  "FSDP%s refuses pipeline stages; the job would stop at start-up",
                                  always ? ", which Megatron-LM's script turns on for this model," : ""),
                     "set pipeline_parallelism to \"1\"%s", always ? "" : ", or fsdp to \"0\"");
    else if (always && (!format || (format->text && str_equal(format->text, "torch"))))
        finding_help(config_warning(config, &RULE_CHECKPOINT_FORMAT, params->model_size,
                                    "Megatron-LM's script gives this model FSDP and a checkpoint format that FSDP "
                                    "refuses; the job may stop at start-up"),
                     "set container.env.CKPT_FORMAT to \"torch_dist\"");
    if (!always && job->tp == 1 && value_integer(params->tensor_parallelism) > 1)
        finding_help(config_warning(config, &RULE_NO_EFFECT, JOB_BLAME(job, params->tensor_parallelism, params->fsdp),
                                    "with fsdp on, Megatron-LM's Llama script resets tensor_parallelism to 1"),
                     "set tensor_parallelism to \"1\", or fsdp to \"0\"");
}

static void check_ignored(const Config *config, const Job *job, const Value *written, int64_t used) {
    if (given(written) && written->integer != used)
        finding_help(config_warning(config, &RULE_NO_EFFECT, written,
                                    "Megatron-LM's %s script ignores %s, and runs as if it were %lld",
                                    megatron_job(job)->family->title, written->key, (long long)used),
                     "write \"%lld\"", (long long)used);
}

static void check_ignored_settings(const Config *config, const Job *job, const MegatronJob *own) {
    const TrainParams *params = &own->params;
    const Value *sequence = params->sequence_length;
    if (given(sequence) && job->sequence && sequence->integer != job->sequence)
        finding_help(config_warning(config, &RULE_NO_EFFECT, sequence,
                                    "Megatron-LM's script ignores sequence_length for this model, and trains on %lld "
                                    "tokens",
                                    (long long)job->sequence),
                     "set container.env.SEQ_LEN to \"%lld\", or write \"%lld\" here", (long long)sequence->integer,
                     (long long)job->sequence);
    if (own->family->fixed_layout) {
        check_ignored(config, job, params->tensor_parallelism, job->tp);
        check_ignored(config, job, params->pipeline_parallelism, job->pp);
    }
    if (is_on(params->fsdp))
        check_ignored(config, job, params->fsdp, job->fsdp);
    if (is_on(params->recompute))
        check_ignored(config, job, params->recompute, job->recompute);
}

static void check_overrides(const Config *config, const Value *overrides) {
    if (given(overrides) && (overrides->node->type == CVSCONF_OBJECT ? overrides->node->count > 0 : overrides->text[0]))
        finding_help(config_warning(config, &RULE_NO_EFFECT, overrides,
                                    "primus_cli_overrides does nothing here: this image is Megatron-LM's"),
                     "delete it, or use a container.image with \"primus\" in its name");
}

static void check_steps(const Config *config, const Job *job, const MegatronJob *own) {
    const FamilyModel *model = own->script_model;
    const bool own_schedule =
        script_variable(config, own, VARIABLE_LR_WARMUP_ITERS) || script_variable(config, own, VARIABLE_LR_DECAY_ITERS);
    const int fewest = model && !own_schedule ? model->min_steps : 0;
    const int advised = fewest > MIN_STEPS_FOR_AVERAGE ? fewest : MIN_STEPS_FOR_AVERAGE;
    if (job->steps && job->steps < advised)
        finding_help(config_report(config, &RULE_TOO_FEW_STEPS, error_if(job->steps < fewest), job->from.steps, "%s",
                                   job->steps < fewest
                                       ? "this run is too short for the script's warm-up; it would stop at start-up"
                                       : "Megatron-LM's averages leave out three steps, so this run would have none"),
                     "train for %d steps or more", advised);
    else if (model && model->max_steps && job->steps > model->max_steps)
        finding_help(config_error(config, &RULE_BAD_VALUE, job->from.steps,
                                  "Megatron-LM's %s script leaves at step %d; CVS would wait in vain for the last step",
                                  own->family->title, model->max_steps),
                     "train for %d steps or fewer", model->max_steps);
}

static void check_counts(const Config *config, const MegatronJob *own) {
    for (ScriptVariableId id = VARIABLE_CP; id <= VARIABLE_MAX_POSITION_EMBEDDINGS; id++) {
        const ScriptVariable *variable = script_variable(config, own, id);
        if (variable && variable->text && !variable->count)
            finding_help(config_report_exclusive(config, &RULE_BAD_VALUE, CVSCONF_ERROR, variable->value,
                                                 "Megatron-LM's script takes %s as a count; the job would stop at "
                                                 "start-up",
                                                 variable->value->key),
                         "write plain digits from 1, or delete it");
    }
}

static void check_job(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    if (own->backend != BACKEND_MEGATRON_LM)
        return;
    check_shell_text(config, own->params.model_size);
    check_model(config, own);
    check_steps(config, job, own);
    check_overrides(config, own->params.primus_cli_overrides);
    if (!own->family)
        return;
    check_precision(config, job, own->family);
    check_counts(config, own);
    if (job->fsdp)
        check_fsdp(config, job, own);
    if (own->script_model)
        check_ignored_settings(config, job, own);
    if (job->nodes_train_alone && config->nodes > 1)
        finding_help(config_warning(config, &RULE_NEEDS_PRIMUS, own->params.tokenizer_model,
                                    "Megatron-LM's %s script does not join the nodes; each of the %lld would train "
                                    "alone, and the network would go untested",
                                    own->family->title, (long long)config->nodes),
                     "use Primus: a container.image with \"primus\" in its name");
}

const Check CHECK_MEGATRON_LM = {.of_job = check_job,
                                 .rules = {&RULE_UNKNOWN_MODEL, &RULE_MODEL_MISMATCH, &RULE_CHECKPOINT_FORMAT,
                                           &RULE_UNSUPPORTED_PRECISION, &RULE_NO_EFFECT, &RULE_FSDP_PIPELINE,
                                           &RULE_TOO_FEW_STEPS}};
