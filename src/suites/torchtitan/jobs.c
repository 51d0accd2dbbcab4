/* From the sweep and the smoke block to jobs. */
#include "suites/torchtitan/torchtitan.h"
#include "training/jobs/fit.h"
#include "training/training.h"

/* A name that is an error leaves the shape unknown, so that it gets no further findings. */
static void resolve_model(Job *job, TitanJob *own) {
    const char *name = value_string(own->params.model_name);
    if (!name)
        return;
    own->model = titan_model_trained(name);
    if (own->model->missing || titan_model_like(name) != own->model)
        return;
    job->model = &MODEL_SHAPES[own->model->shape];
    job->memory = &TITAN_MEMORY;
    job->flops_per_token = (double)own->model->flops_per_token;
}

/* Fills `job`, of which only the kind and the cell are kept, from `params`. */
static void titan_job_resolve(const Config *config, Job *job, const TitanParams *params) {
    TitanJob *own = arena_alloc(config->arena, sizeof *own);
    *own = (TitanJob){*params, .dp = value_integer(params->data_parallel_shard_degree)};
    *job = (Job){.kind = job->kind,
                 .cell = job->cell,
                 .detail = own,
                 .fsdp = true,
                 .experts_ignore_tp = true,
                 .sizes_suit = titan_sizes_suit};
    job->from = (JobSources){.model = params->model_name,
                             .precision = params->precision,
                             .micro_batch = params->micro_batch_size,
                             .global_batch = params->global_batch_size,
                             .sequence = params->sequence_length,
                             .steps = params->training_iterations,
                             .dp = params->data_parallel_shard_degree,
                             .tp = params->tensor_parallel_degree,
                             .pp = params->pipeline_parallel_degree,
                             .cp = params->context_parallel_degree,
                             .ep = params->expert_parallel_degree,
                             .uneven_experts = params->expert_parallel_degree};
    job->micro_batch = value_integer(job->from.micro_batch);
    job->global_batch = value_integer(job->from.global_batch);
    job->sequence = value_integer(job->from.sequence);
    job->steps = value_integer(job->from.steps);
    job->fixed_dp = own->dp == DP_REST ? 0 : own->dp;
    job->tp = value_integer(job->from.tp);
    job->pp = value_integer(job->from.pp);
    job->cp = value_integer(job->from.cp);
    job->ep = value_integer(job->from.ep);
    job->precision = precision_named("BF16"); /* whatever the label */
    job->peak_tflops = config->training->gpu ? config->training->gpu->peak_tflops[job->precision->width] : 0;
    resolve_model(job, own);
}

/* train_params as the smoke test has them, whether or not it is enabled. */
static TitanParams titan_smoke_params(const Config *config) {
    const TitanFields *fields = titan_fields(config);
    TitanParams params = fields->train_params;
    params.micro_batch_size = fields->smoke.micro_batch_size;
    params.global_batch_size = fields->smoke.global_batch_size;
    params.precision = fields->smoke.precision;
    params.training_iterations = fields->smoke.iters;
    return params;
}

static void read_values(const Config *config, TitanFields *fields) {
    titan_read_params(config, &fields->train_params);
    titan_read_count(config, fields->train_params.training_iterations);
    titan_forget_foreign_settings(config, fields->train_params.self, &fields->train_params);
    smoke_fill_batch(config, &fields->smoke);
    if (is_on(fields->smoke.enabled)) {
        titan_read_count(config, fields->smoke.micro_batch_size);
        titan_read_count(config, fields->smoke.global_batch_size);
    }
}

void titan_resolve(Config *config) {
    const Sweep *sweep = config->training->sweep;
    config_set_mode_by_name(config);
    read_values(config, (TitanFields *)config->training->common);
    titan_read_cells(config);
    jobs_reserve(config);
    for (size_t i = 0; i < sweep->run_count; i++)
        titan_job_resolve(config, job_add(config, JOB_CELL, sweep->runs[i]), &titan_cell(sweep->runs[i])->params);
    const TitanParams smoke = titan_smoke_params(config);
    if (is_on(titan_fields(config)->smoke.enabled))
        titan_job_resolve(config, job_add(config, JOB_SMOKE, NULL), &smoke);
    find_node_counts(config);
}
