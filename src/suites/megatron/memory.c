/* How much GPU memory a Megatron job takes, and the settings that would lower it. */
#include "suites/megatron/memory.h"

#include "suites/megatron/megatron_lm.h"
#include "training/jobs/fit.h"
#include "training/jobs/memory.h"

static bool is_llama_script(const Job *job) {
    const Family *family = megatron_job(job)->family;
    return !runs_on_primus(job) && family && family->is_llama;
}

/* An unknown precision is taken as the one that needs the least memory. */
static MegatronWorkload workload_of(const Job *job, int64_t replicas) {
    const MegatronJob *own = megatron_job(job);
    const unsigned narrow_gradients = runs_on_primus(job) ? MX_FORMATS : FP16 | MXFP4;
    return (MegatronWorkload){.model = job->model,
                              .micro_batch = job->micro_batch,
                              .global_batch = job->global_batch,
                              .sequence = job->sequence,
                              .tp = job->tp,
                              .pp = job->pp,
                              .cp = job->cp,
                              .ep = job->ep,
                              .dp = replicas,
                              .first_stage_layers = own->first_stage_layers,
                              .last_stage_layers = own->last_stage_layers,
                              .recomputed_layers = job->recompute && !own->recomputed_layers ? job->model->layers
                                                                                             : own->recomputed_layers,
                              .gradient_bytes = !job->precision || job->precision->bit & narrow_gradients ? 2 : 4,
                              .quantised = !job->precision || job->precision->width != BITS_16,
                              .fsdp = job->fsdp,
                              .fused_loss = own->fused_loss,
                              .no_transposed_copy = own->no_transposed_copy,
                              .experts_ignore_tp = job->experts_ignore_tp};
}

static Memory figures(const Job *job, const Hardware *hardware, int64_t nodes) {
    const int64_t replicas = job_replicas(job, hardware, nodes);
    if (!replicas || job_gpus_on(job, hardware, nodes) % job_expert_gpus(job) != 0)
        return (Memory){0};
    MegatronWorkload work = workload_of(job, replicas);
    const bool has_estimate = job_has_batch(job) && job->sequence && job->precision;
    const double estimate = has_estimate ? megatron_memory(&work, NULL).estimate_gib : 0;

    /* The bound must hold for other versions of the scripts and recipes too. */
    if (work.recomputed_layers > 0)
        work.recomputed_layers = job->model->layers;
    if (!runs_on_primus(job))
        work.gradient_bytes = 2;
    if (!runs_on_primus(job) && !is_llama_script(job))
        work.micro_batch = 0;
    return (Memory){.bound_gib = megatron_memory(&work, NULL).bound_gib, .estimate_gib = estimate};
}

static const char *layout_text(Arena *arena, const Job *job, const Hardware *hardware, int64_t nodes) {
    return arena_format(arena, "TP %lld, PP %lld and DP %lld", (long long)job->tp, (long long)job->pp,
                        (long long)job_replicas(job, hardware, nodes));
}

/* Megatron-LM's scripts reset TP under FSDP, and those of expert models may ignore it. */
static void try_tensor_parallelism(MemoryAdvice *advice, Job job) {
    if (!runs_on_primus(&job) && (job.fsdp || job.model->experts.routed))
        return;
    /* A variable or an override that overrules the field would overrule the advice too. */
    const Value *field = megatron_job(&job)->params.tensor_parallelism;
    if (job.from.tp != field || job.tp != value_integer(field))
        return;
    for (job.tp *= 2; job.tp && job.model->kv_heads % job.tp == 0; job.tp *= 2) {
        if (advice_fits(advice, &job)) {
            advice_add(advice, arena_format(advice->config->arena, "set %s to %lld", field->key, (long long)job.tp));
            return;
        }
    }
}

static void try_settings(MemoryAdvice *advice, const Job *job) {
    try_tensor_parallelism(advice, *job);
    if (!is_llama_script(job))
        return;
    MegatronJob own = *megatron_job(job);
    Job recomputing = *job, sharding = *job;
    own.recomputed_layers = job->model->layers;
    recomputing.detail = &own;
    sharding.fsdp = true;
    if (advice_fits(advice, &recomputing))
        advice_add(advice, "set recompute to 1");
    if (job->tp != 1 || job->pp != 1)
        return;
    if (advice_fits(advice, &sharding))
        advice_add(advice, "set fsdp to 1");
    sharding.detail = &own;
    if (advice->count == 0 && advice_fits(advice, &sharding))
        advice_add(advice, "set fsdp and recompute to 1");
}

static const MemoryModel MEGATRON_MEMORY = {
    .figures = figures,
    .bound_share = 1,
    .estimate_share = 1,
    .tight_above = 1,
    .warning_above = 1.08,
    .batch_name = "micro batch",
    .last_resort = "spread the model over more GPUs, with a larger TP x PP",
    .layout_text = layout_text,
    .try_settings = try_settings,
};

/* Whether the config sets a variable by which a script may use less memory. */
static bool has_memory_variable(const Config *config) {
    static const char names[][14] = {"NUM_LAYERS", "CP", "EP", "EP_SIZE", "OPTIMIZER", "MEGATRON_FSDP"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (given(value_member(config->training->common->container.env.self, names[i])))
            return true;
    }
    return false;
}

void megatron_resolve_memory(const Config *config, Job *job, const MegatronJob *own) {
    const bool known = job->model && !own->shape_is_partial && own->switches_known;
    job->memory = known && job->tp && job->pp && job->cp && job->ep ? &MEGATRON_MEMORY : NULL;
    /* A GPU that no release of CVS has is judged by the recipe of an older one. */
    job->memory_may_differ |=
        job->memory && (has_memory_variable(config) || (config->training->gpu && config->training->gpu->cvs_commit));
}
