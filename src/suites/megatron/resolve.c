/* What each backend makes of train_params. */
#include "base/str.h"
#include "suites/megatron/job.h"

static const char *trimmed(Arena *arena, const Value *value) {
    return !usable(value) ? NULL : strchr(value->text, ' ') ? str_trimmed(arena, value->text) : value->text;
}

static void resolve_for_megatron_lm(Job *job) {
    const TrainParams *params = &job->params;
    const char *tokenizer = value_string(params->tokenizer_model);
    const Family *family = job->family = family_of_tokenizer(tokenizer);
    const Model *model = model_of_size(value_integer(params->model_size), family);
    /* DeepSeek's script does not read model_size. */
    if (family && !family->is_llama && (!model || model->family != family))
        model = model_of_tokenizer(tokenizer);
    job->model = model && model->family == family && model->in_script ? model : NULL;
    job->sequence = value_integer(params->sequence_length);
    job->fsdp = is_on(params->fsdp);
    job->recompute = is_on(params->recompute);
    job->switches_known = usable(params->fsdp) && usable(params->recompute);
    /* FSDP resets a Llama's TP to 1. Where a faulty value leaves that open, TP is unknown. */
    if (job->tp > 1 && !is_off(params->fsdp) && (!family || family->is_llama))
        job->tp = family && job->fsdp ? 1 : 0;
    job->layout_in_doubt = family && family->expert_parallelism > 1 && (job->tp > 1 || job->pp > 1);
}

/* Whether a string, or a key or string of an object, holds one of `words`, with dashes read as underscores. */
static bool mentions(Arena *arena, const JsonNode *node, const char *const *words) {
    JSON_EACH (child, node) {
        if (!json_is_comment(child) && mentions(arena, child, words))
            return true;
    }
    char *text = str_lower(arena, str_concat(arena, node->key ? node->key : "", " ", node->text));
    for (char *dash = text; (dash = strchr(dash, '-'));)
        *dash = '_';
    while (*words && !strstr(text, *words))
        words++;
    return *words;
}

static void read_overrides(Arena *arena, Job *job, Value *overrides) {
    static const char *const batch[] = {"batch_size", NULL};
    static const char *const layout[] = {"parallel_size", "parallelism", "seq_length",          "sequence_length",
                                         "num_layers",    "hidden_size", "num_attention_heads", "num_query_groups",
                                         "num_experts",   "kv_channels", "parallel_layout",     NULL};
    /* Many cells may share a long value, so it is searched once. */
    enum { SEARCHED = 1, BATCH = 2, LAYOUT = 4 };
    if (!given(overrides))
        return;
    if (!overrides->integer)
        overrides->integer = SEARCHED | (mentions(arena, overrides->node, batch) ? BATCH : 0) |
                             (mentions(arena, overrides->node, layout) ? LAYOUT : 0);
    job->batch_in_doubt = overrides->integer & BATCH;
    job->layout_in_doubt = overrides->integer & LAYOUT;
}

static void resolve_for_primus(Arena *arena, Job *job) {
    const PrimusRecipe *recipe = job->recipe;
    job->family = recipe ? recipe->family : family_of_recipe(value_string(job->params.model_name));
    job->model = recipe ? recipe->model : NULL;
    job->sequence = job->family ? job->family->primus_sequence : 0;
    job->fsdp = job->recompute = job->model && job->model->primus_shards;
    job->switches_known = recipe;
    read_overrides(arena, job, job->params.primus_cli_overrides);
}

static void resolve_for_either(Arena *arena, Job *job) {
    Job other = *job;
    resolve_for_megatron_lm(job);
    resolve_for_primus(arena, &other);
    job->family = job->family == other.family ? job->family : NULL;
    job->model = job->model == other.model ? job->model : NULL;
    job->sequence = job->sequence == other.sequence ? job->sequence : 0;
    job->tp = job->tp == other.tp ? job->tp : 0;
    job->batch_in_doubt = other.batch_in_doubt;
    job->layout_in_doubt |= other.layout_in_doubt;
}

void job_resolve(Arena *arena, Job *job, Backend backend) {
    const TrainParams *params = &job->params;
    job->backend = backend;
    job->precision = precision_named(value_string(params->precision));
    job->recipe = recipe_named(trimmed(arena, params->model_name));
    job->micro_batch = value_integer(params->micro_batch_size);
    job->global_batch = value_integer(params->global_batch_size);
    job->tp = value_integer(params->tensor_parallelism);
    job->pp = value_integer(params->pipeline_parallelism);
    if (backend == BACKEND_MEGATRON_LM)
        resolve_for_megatron_lm(job);
    else if (backend == BACKEND_PRIMUS)
        resolve_for_primus(arena, job);
    else
        resolve_for_either(arena, job);
    job->ep = job->family ? job->family->expert_parallelism : 1;
}
