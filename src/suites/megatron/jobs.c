/* Makes the jobs: one for each cell that runs, the smoke test and the checkpoint test. */
#include "suites/megatron/jobs.h"

#include "base/str.h"
#include "suites/megatron/cells.h"
#include "suites/megatron/megatron_lm.h"
#include "suites/megatron/memory.h"
#include "suites/megatron/parallelism.h"
#include "suites/megatron/primus.h"
#include "training/jobs/fit.h"

static int64_t agreed(int64_t a, int64_t b) {
    return a == b ? a : 0;
}

/* While the image is unknown, a job keeps only the figures on which both backends agree. */
static void resolve_for_either(const Config *config, Job *job, MegatronJob *own) {
    Job other = *job;
    MegatronJob other_own = *own;
    resolve_for_megatron_lm(config, job, own);
    resolve_for_primus(config, &other, &other_own);
    /* Only Primus can train a model that Megatron-LM's scripts lack, so its FLOPs are known without the image. */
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
    /* A model whose script leaves each node to train alone is taken to be meant for Primus. */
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
    megatron_resolve_memory(config, job, own);
}

/* Fills `job` with what the backend makes of `params`. */
static void job_resolve(const Config *config, Job *job, const TrainParams *params, Backend backend) {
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

const Value *names_primus_only_model(const TrainParams *params) {
    if (usable(params->model_name) && str_equal_any_case(params->model_name->text, "llama3.1_405B"))
        return params->model_name;
    return value_is(params->model_size, "405") ? params->model_size : NULL;
}

static void add_job(Config *config, JobKind kind, const Cell *cell, const TrainParams *params) {
    const Backend backend = megatron_backend(config);
    Job *job = job_add(config, kind, cell);
    job_resolve(config, job, params, backend);
    job->cannot_start = !config->diag->assume_nothing &&
                        (backend == BACKEND_MEGATRON_LM || !config->training->distributed) &&
                        names_primus_only_model(params);
}

/* train_params as the smoke test has them, whether or not it is enabled. */
static TrainParams smoke_params(const Config *config) {
    const MegatronFields *fields = megatron_fields(config);
    TrainParams params = fields->train_params;
    params.micro_batch_size = fields->smoke.micro_batch_size;
    params.global_batch_size = fields->smoke.global_batch_size;
    params.precision = fields->smoke.precision;
    params.training_iterations = fields->smoke.iters;
    return params;
}

void megatron_resolve(Config *config) {
    const MegatronFields *fields = megatron_fields(config);
    config_set_mode_by_name(config);
    smoke_fill_batch(config, &fields->smoke);
    ((MegatronFields *)fields)->script_variables =
        read_script_variables(config->arena, fields->common.container.env.self);
    megatron_read_cells(config);
    jobs_reserve(config);
    for (size_t i = 0; i < config->training->sweep->run_count; i++)
        add_job(config, JOB_CELL, config->training->sweep->runs[i], cell_params(config->training->sweep->runs[i]));
    TrainParams params = smoke_params(config);
    if (is_on(fields->smoke.enabled))
        add_job(config, JOB_SMOKE, NULL, &params);
    params.training_iterations = fields->checkpoint.save_iters;
    if (checkpoint_test_runs(config))
        add_job(config, JOB_CHECKPOINT, NULL, &params);
    find_node_counts(config);
}
