/* What Megatron-LM's scripts make of train_params and container.env. */
#include "suites/megatron/megatron_lm.h"

#include "base/number.h"
#include "base/str.h"
#include "training/container/shell.h"

const ScriptVariable *script_variable(const Config *config, const MegatronJob *own, ScriptVariableId id) {
    const ScriptVariable *variable = &megatron_fields(config)->script_variables[id];
    const unsigned read =
        (own->family ? own->family->variables : 0) | (own->script_model ? own->script_model->variables : 0);
    return variable->value && (read & READS(id)) ? variable : NULL;
}

const char *script_model_size(Arena *arena, const Value *size) {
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

/* The block method, which is the default, recomputes one layer unless it is given a number. */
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
    /* Experts cannot train with TP and without it, so for them its rule stays. */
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
