/* What each backend makes of train_params. */
#include "base/str.h"
#include "suites/megatron/megatron.h"

static const char *trimmed(Arena *arena, const Value *value) {
    return !usable(value) ? NULL : strchr(value->text, ' ') ? str_trimmed(arena, value->text) : value->text;
}

static void resolve_for_megatron_lm(Job *job, MegatronJob *own) {
    const TrainParams *params = &own->params;
    const char *tokenizer = value_string(params->tokenizer_model);
    const Family *family = own->family = family_of_tokenizer(tokenizer);
    const Model *model = model_of_size(value_integer(params->model_size), family);
    /* DeepSeek's script does not read model_size. */
    if (family && !family->is_llama && (!model || model->family != family))
        model = model_of_tokenizer(tokenizer);
    own->model = model && model->family == family && model->in_script ? model : NULL;
    job->sequence = value_integer(params->sequence_length);
    job->fsdp = is_on(params->fsdp);
    job->recompute = is_on(params->recompute);
    own->switches_known = usable(params->fsdp) && usable(params->recompute);
    /* FSDP resets a Llama's TP to 1. Where a faulty value leaves that open, TP is unknown. */
    if (job->tp > 1 && !is_off(params->fsdp) && (!family || family->is_llama))
        job->tp = family && job->fsdp ? 1 : 0;
    job->layout_may_differ = family && family->expert_parallelism > 1 && (job->tp > 1 || job->pp > 1);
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

static void read_overrides(Arena *arena, Job *job, const Value *overrides) {
    static const char *const batch[] = {"batch_size", NULL};
    static const char *const layout[] = {"parallel_size", "parallelism", "seq_length",          "sequence_length",
                                         "num_layers",    "hidden_size", "num_attention_heads", "num_query_groups",
                                         "num_experts",   "kv_channels", "parallel_layout",     NULL};
    /* Many cells may share a long value, so it is searched once. */
    enum { SEARCHED = 1, BATCH = 2, LAYOUT = 4 };
    if (!given(overrides))
        return;
    if (!overrides->integer)
        ((Value *)overrides)->integer = SEARCHED | (mentions(arena, overrides->node, batch) ? BATCH : 0) |
                                        (mentions(arena, overrides->node, layout) ? LAYOUT : 0);
    job->batch_may_differ = overrides->integer & BATCH;
    job->layout_may_differ = overrides->integer & LAYOUT;
}

static void resolve_for_primus(Arena *arena, Job *job, MegatronJob *own) {
    const PrimusRecipe *recipe = own->recipe;
    own->family = recipe ? recipe->family : family_of_recipe(value_string(own->params.model_name));
    own->model = recipe ? recipe->model : NULL;
    job->sequence = own->family ? own->family->primus_sequence : 0;
    job->fsdp = job->recompute = own->model && own->model->primus_shards;
    own->switches_known = recipe;
    read_overrides(arena, job, own->params.primus_cli_overrides);
}

static void resolve_for_either(Arena *arena, Job *job, MegatronJob *own) {
    Job other = *job;
    MegatronJob other_own = *own;
    resolve_for_megatron_lm(job, own);
    resolve_for_primus(arena, &other, &other_own);
    own->family = own->family == other_own.family ? own->family : NULL;
    own->model = own->model == other_own.model ? own->model : NULL;
    job->sequence = job->sequence == other.sequence ? job->sequence : 0;
    job->tp = job->tp == other.tp ? job->tp : 0;
    job->batch_may_differ = other.batch_may_differ;
    job->layout_may_differ |= other.layout_may_differ;
}

static Memory job_memory(const Job *job, int64_t replicas) {
    const bool wide_gradients =
        megatron_job(job)->backend == BACKEND_PRIMUS && job->precision && (job->precision->bit & (BF16 | FP8));
    const Workload work = {job->model, job->precision, job->micro_batch, job->global_batch, job->sequence, job->tp,
                           job->pp,    job->ep,        job->fsdp,        job->recompute,    wide_gradients};
    return megatron_memory(&work, replicas, job_has_batch(job) && job->sequence && job->precision);
}

static void resolve_costs(const Config *config, Job *job, const MegatronJob *own) {
    job->model = own->model ? own->model->shape : NULL;
    job->flops_per_token = job->model && job->sequence ? flops_per_token(job->model, job->sequence) : 0;
    if (own->backend == BACKEND_UNKNOWN)
        return;
    job->peak_tflops = config->gpu && job->precision ? config->gpu->peak_tflops[job->precision->width] : 0;
    job->memory = job->model && job->tp && job->pp && own->switches_known ? job_memory : NULL;
    job->may_set_tp = !job->fsdp || own->backend == BACKEND_PRIMUS;
    job->may_set_recompute = own->backend == BACKEND_MEGATRON_LM;
    job->may_set_fsdp = job->may_set_recompute && own->family && own->family->is_llama;
}

void job_resolve(const Config *config, Job *job, const TrainParams *params, Backend backend) {
    Arena *arena = config->arena;
    MegatronJob *own = arena_alloc(arena, sizeof *own);
    *own = (MegatronJob){*params, backend, .recipe = recipe_named(trimmed(arena, params->model_name))};
    job->detail = own;
    job->from = (JobSources){params->precision,           params->micro_batch_size,    params->global_batch_size,
                             params->sequence_length,     params->training_iterations, params->tensor_parallelism,
                             params->pipeline_parallelism};
    job->precision = precision_named(value_string(params->precision));
    job->micro_batch = value_integer(params->micro_batch_size);
    job->global_batch = value_integer(params->global_batch_size);
    job->steps = value_integer(params->training_iterations);
    job->tp = value_integer(params->tensor_parallelism);
    job->pp = value_integer(params->pipeline_parallelism);
    if (backend == BACKEND_MEGATRON_LM)
        resolve_for_megatron_lm(job, own);
    else if (backend == BACKEND_PRIMUS)
        resolve_for_primus(arena, job, own);
    else
        resolve_for_either(arena, job, own);
    job->ep = own->family ? own->family->expert_parallelism : 1;
    resolve_costs(config, job, own);
}
