#include "suites/torchtitan/jobs.h"

#include "base/number.h"
#include "suites/torchtitan/memory.h"
#include "training/jobs/fit.h"
#include "training/training.h"

static const Value *own_or_default(Arena *arena, const Cell *cell, const char *key, const char *fallback) {
    const Value *own = value_member(cell->body, key);
    return own ? own : schema_value(arena, field_named(cell->body->field, key), cell->body, fallback);
}

/* The cell named "default" takes its batches from its body, and never from train_params. */
static BatchKey read_default_batches(Arena *arena, const Cell *cell) {
    return (BatchKey){.micro_batch = own_or_default(arena, cell, "micro_batch_size", DEFAULT_CELL_MICRO_BATCH),
                      .global_batch = own_or_default(arena, cell, "global_batch_size", DEFAULT_CELL_GLOBAL_BATCH),
                      .precision = own_or_default(arena, cell, "precision", DEFAULT_CELL_PRECISION)};
}

static void read_cell(BatchKeyReader *reader, Cell *cell, TitanCell *own) {
    const Config *config = reader->config;
    const TitanParams *shared = &titan_fields(config)->train_params;
    TitanParams *params = &own->params;
    cell->detail = own;
    titan_read_params(config, cell->body->members);
    *params = *shared;
    value_overlay(params, cell->body);
    titan_forget_foreign_settings(config, cell->body, params);
    /* CVS ignores training_iterations, torchtitan_root and nic_type in a cell's body. */
    params->training_iterations = shared->training_iterations;
    params->torchtitan_root = shared->torchtitan_root;
    params->nic_type = shared->nic_type;

    own->key = is_default_cell(cell) ? read_default_batches(config->arena, cell) : batch_key_read(reader, cell);
    params->micro_batch_size = own->key.micro_batch;
    params->global_batch_size = own->key.global_batch;
    params->precision = own->key.precision;
    if (own->key.fault == KEY_RIGHT) {
        titan_read_count(config, params->micro_batch_size);
        titan_read_count(config, params->global_batch_size);
    }
}

/* A count's text as CVS puts it into a key, with any space at its end. */
static const char *as_written(const Value *value) {
    return value->node ? value->node->text : value->text;
}

/* CVS files the limits and results of the cell named "default" under a key made of its batches. */
static void rekey_default_cell(Config *config) {
    Cell *cell = map_get(&config->training->sweep->by_key, DEFAULT_CELL);
    if (!cell)
        return;
    const BatchKey *key = &titan_cell(cell)->key;
    if (usable(cell->body) && usable(key->micro_batch) && usable(key->global_batch) && usable(key->precision))
        sweep_rekey(config, cell,
                    sweep_key(config->arena, as_written(key->micro_batch), as_written(key->global_batch),
                              key->precision->text));
    else
        config->training->sweep->runs_unknown = true;
}

static void report_no_cells(Config *config, const Value *combinations) {
    Finding *finding = config_error(config, &RULE_SWEEP_RUNS, combinations,
                                    "sweep.combinations is empty, and this suite has no cell of its own to train");
    finding_help(finding_refused(finding, titan_fields(config)->sweep.runs->first),
                 "declare one, such as \"MBS=1,GBS=128,PRECISION=BF16\": {\"name\": \"bf16\"}, and list it in runs");
    finding_makes_unusable(finding);
}

/* Declares the cells, and picks those that run. */
static void read_cells(Config *config) {
    const SweepFields *fields = &titan_fields(config)->sweep;
    Sweep *sweep = config->training->sweep;
    sweep_declare(config, fields->combinations);
    if (!fields->combinations->first) {
        if (usable(fields->combinations))
            report_no_cells(config, fields->combinations);
        *sweep = (Sweep){
            .cells = fields->combinations, .declared = sweep->declared, .runs = sweep->runs, .runs_unknown = true};
        return;
    }
    TitanCell *cells = arena_array(config->arena, sweep->declared_count, sizeof *cells);
    BatchKeyReader reader = {config, .precision_in_any_case = true};
    for (size_t i = 0; i < sweep->declared_count; i++)
        read_cell(&reader, &sweep->declared[i], &cells[i]);
    if (usable(fields->runs) && !fields->runs->first)
        report_empty_runs(config, fields->runs, "train no cell", false);
    sweep_select(config, fields->runs);
    rekey_default_cell(config);
}

int64_t titan_sequence_unit(const Job *job) {
    return saturating_product(2 * job->tp, job->cp);
}

/* Whether the job's TP and PP suit its model, sequence and micro batch. */
static bool sizes_suit(const Job *job) {
    return job->model->kv_heads % job->tp == 0 && job->sequence % titan_sequence_unit(job) == 0 &&
           job->pp <= titan_max_stages(job->model) && job->pp <= job->micro_batch;
}

const char *titan_assets_path(Arena *arena, const TitanJob *own) {
    if (own->params.hf_assets_path->state != VALUE_ABSENT || !own->model)
        return value_string(own->params.hf_assets_path);
    return arena_format(arena, "./assets/hf/%s%s", own->model->folder, strrchr(own->model->repository, '/'));
}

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

static void add_job(Config *config, JobKind kind, const Cell *cell, const TitanParams *params) {
    TitanJob *own = arena_alloc(config->arena, sizeof *own);
    *own = (TitanJob){*params, .dp = value_integer(params->data_parallel_shard_degree)};
    Job *job = job_add(config, kind, cell);
    job->detail = own;
    job->fsdp = job->experts_ignore_tp = true;
    job->sizes_suit = sizes_suit;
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

static void add_smoke_job(Config *config) {
    const TitanFields *fields = titan_fields(config);
    TitanParams params = fields->train_params;
    params.micro_batch_size = fields->smoke.micro_batch_size;
    params.global_batch_size = fields->smoke.global_batch_size;
    params.precision = fields->smoke.precision;
    params.training_iterations = fields->smoke.iters;
    add_job(config, JOB_SMOKE, NULL, &params);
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
    read_cells(config);
    jobs_reserve(config);
    for (size_t i = 0; i < sweep->run_count; i++)
        add_job(config, JOB_CELL, sweep->runs[i], &titan_cell(sweep->runs[i])->params);
    if (is_on(titan_fields(config)->smoke.enabled))
        add_smoke_job(config);
    find_node_counts(config);
}
