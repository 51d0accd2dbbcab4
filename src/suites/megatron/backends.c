/* What each backend makes of train_params. */
#include "suites/megatron/megatron.h"

static int64_t agreed(int64_t a, int64_t b) {
    return a == b ? a : 0;
}

static void resolve_for_either(const Config *config, Job *job, MegatronJob *own) {
    Job other = *job;
    MegatronJob other_own = *own;
    resolve_for_megatron_lm(config, job, own);
    resolve_for_primus(config, &other, &other_own);
    /* Only Primus can train a model that Megatron-LM's scripts lack, so its work is known all the same. */
    if (!job->model && other.model && !other_own.shape_is_partial && other.sequence)
        job->flops_per_token = flops_per_token(other.model, other.sequence);
    job->model = job->model == other.model ? job->model : NULL;
    job->micro_batch = agreed(job->micro_batch, other.micro_batch);
    job->global_batch = agreed(job->global_batch, other.global_batch);
    job->sequence = agreed(job->sequence, other.sequence);
    job->tp = job->gpus_per_node == other.gpus_per_node ? agreed(job->tp, other.tp) : 0;
    job->pp = agreed(job->pp, other.pp);
    job->cp = agreed(job->cp, other.cp);
    job->ep = job->ep == other.ep ? job->ep : 1;
    /* Whoever runs such a model on several nodes needs Primus. */
    job->nodes_train_alone = false;
    job->batch_may_differ = other.batch_may_differ;
    job->layout_may_differ |= other.layout_may_differ;
    own->position_limit = agreed(own->position_limit, other_own.position_limit);
    own->uneven_stages = other_own.uneven_stages;
    own->own_stage_layout |= other_own.own_stage_layout;
    own->first_stage_layers = other_own.first_stage_layers;
    own->last_stage_layers = other_own.last_stage_layers;
}

static void resolve_costs(const Config *config, Job *job, const MegatronJob *own) {
    if (job->model && !own->shape_is_partial && job->sequence)
        job->flops_per_token = flops_per_token(job->model, job->sequence);
    if (own->backend == BACKEND_UNKNOWN)
        return;
    job->peak_tflops =
        config->training->gpu && job->precision ? config->training->gpu->peak_tflops[job->precision->width] : 0;
    resolve_memory(config, job, own);
}

void job_resolve(const Config *config, Job *job, const TrainParams *params, Backend backend) {
    Arena *arena = config->arena;
    MegatronJob *own = arena_alloc(arena, sizeof *own);
    *own = (MegatronJob){*params, .backend = backend};
    *job = (Job){job->kind,
                 job->cell,
                 own,
                 .cannot_start = job->cannot_start,
                 .cp = 1,
                 .ep = 1,
                 .sizes_suit = megatron_sizes_suit};
    job->from = (JobSources){.model = params->model_name,
                             .precision = params->precision,
                             .micro_batch = params->micro_batch_size,
                             .global_batch = params->global_batch_size,
                             .sequence = params->sequence_length,
                             .steps = params->training_iterations,
                             .tp = params->tensor_parallelism,
                             .pp = params->pipeline_parallelism};
    job->precision = precision_named(value_string(params->precision));
    job->micro_batch = value_integer(params->micro_batch_size);
    job->global_batch = value_integer(params->global_batch_size);
    job->steps = value_integer(params->training_iterations);
    job->tp = value_integer(params->tensor_parallelism);
    job->pp = value_integer(params->pipeline_parallelism);
    if (backend == BACKEND_MEGATRON_LM)
        resolve_for_megatron_lm(config, job, own);
    else if (backend == BACKEND_PRIMUS)
        resolve_for_primus(config, job, own);
    else
        resolve_for_either(config, job, own);
    resolve_costs(config, job, own);
}
