/* The cells as `show --format json` gives them. */
#include <math.h>

#include "suites/megatron/megatron.h"
#include "training/plan.h"

static void put_train_params(JsonWriter *writer, const Job *job) {
    const Block *block = job->params.self->field->block;
    json_open(writer, "train_params", '{');
    for (size_t i = 0; i < block->count; i++)
        value_write(writer, block->fields[i].key,
                    *(Value *const *)((const char *)&job->params + block->fields[i].offset));
    json_close(writer, '}');
}

static void put_logs(JsonWriter *writer, Arena *arena, const Config *config, const Job *job, const char *id) {
    const char *folder = job_log_folder(arena, job, megatron_log_dir(arena, config), id);
    json_open(writer, "logs", '[');
    for (int64_t node = 0; node == 0 || node < config->nodes; node++)
        json_put_string(writer, NULL, job_log_path(arena, folder, node));
    json_close(writer, ']');
}

static void put_memory(JsonWriter *writer, const Config *config, const JobPlan *plan) {
    if (!plan->memory_nodes) {
        json_put_null(writer, "memory");
        return;
    }
    json_open(writer, "memory", '{');
    json_put_integer(writer, "nodes", plan->memory_nodes);
    json_put_number(writer, "bound_gib", plan->memory.bound_gib);
    json_put_number(writer, "estimate_gib", plan->memory.estimate_gib > 0 ? plan->memory.estimate_gib : NAN);
    json_put_number(writer, "capacity_gib", config->gpu->memory_gib);
    json_close(writer, '}');
}

static void put_groups(JsonWriter *writer, Arena *arena, const Config *config, const Job *job) {
    Domains groups[MOST_GROUP_KINDS];
    const size_t count = job_groups(arena, config, job, groups);
    if (count == 0) {
        json_put_null(writer, "groups");
        return;
    }
    json_open(writer, "groups", '{');
    for (size_t i = 0; i < count; i++)
        plan_put_domains(writer, groups[i].axis->name, &groups[i]);
    json_close(writer, '}');
}

static void put_launch(JsonWriter *writer, const Config *config, const Job *job) {
    const JobPlan plan = job_plan(config, job);
    json_open_inline(writer, "parallel", '{');
    json_put_count(writer, "tp", job->tp);
    json_put_count(writer, "pp", job->pp);
    json_put_count(writer, "dp", plan.replicas);
    json_put_count(writer, "ep", job->ep);
    json_close(writer, '}');
    json_put_count(writer, "sequence_length", job->sequence);
    json_put_count(writer, "gradient_accumulation_steps", plan.accumulation);
    json_put_count(writer, "tokens_per_step", job->global_batch * job->sequence);
    json_put_count(writer, "parameters", job->model ? model_parameters(job->model) : 0);
    json_put_number(writer, "flops_per_token",
                    job->model && job->sequence ? flops_per_token(job->model, job->sequence) : NAN);
    put_memory(writer, config, &plan);
}

static void put_job(JsonWriter *writer, Arena *arena, const Config *config, const Job *job) {
    const TrainParams *params = &job->params;
    const char *id = job_id(arena, job);
    json_open(writer, NULL, '{');
    json_put_string(writer, "key", job->cell ? job->cell->key : id);
    json_put_string(writer, "id", id);
    value_write(writer, "name", params->name);
    json_put_count(writer, "micro_batch_size", value_integer(params->micro_batch_size));
    json_put_count(writer, "global_batch_size", value_integer(params->global_batch_size));
    json_put_string(writer, "precision", value_string(params->precision));
    json_put_count(writer, "training_iterations", value_integer(params->training_iterations));
    if (job->cell) {
        put_train_params(writer, job);
        plan_put_thresholds(writer, job->cell);
    }
    put_launch(writer, config, job);
    put_groups(writer, arena, config, job);
    put_logs(writer, arena, config, job, id);
    json_close(writer, '}');
}

static void put_jobs(JsonWriter *writer, const Config *config, const char *key, size_t from, size_t to) {
    Arena *scratch = arena_child(writer->out->arena);
    json_open(writer, key, '[');
    for (size_t i = from; i < to; i++, arena_clear(scratch))
        put_job(writer, scratch, config, &megatron_of(config)->jobs[i]);
    json_close(writer, ']');
}

void megatron_write_json(const Config *config, JsonWriter *writer) {
    put_jobs(writer, config, "cells", 0, config->sweep.run_count);
    put_jobs(writer, config, "other_jobs", config->sweep.run_count, megatron_of(config)->job_count);
}
