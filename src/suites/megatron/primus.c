/* What Primus makes of train_params: the recipe, then the variables that it reads, then the overrides. */
#include "suites/megatron/primus.h"

#include <math.h>

#include "base/number.h"
#include "base/str.h"
#include "suites/megatron/megatron.h"
#include "training/container/shell.h"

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
    primus->rates = recipe_rates(recipe);
    primus->mtp_layers = (recipe->flags & RECIPE_MTP) != 0;
    if (recipe->layout_stages)
        primus->layout = (StageLayout){recipe->layout_stages, job->model->layers, 0};
    primus->hidden_of_heads = recipe_hidden_of_heads(recipe);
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

/* `from` may be NULL. */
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

/* A global batch that the written figures divide is not the cause if it stops dividing. */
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

/* CVS 0.3.0 does this by model_size and the written PP, whatever the recipe and the overrides are. */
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
