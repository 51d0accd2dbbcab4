/* The cells as `show --format json` gives them. */
#include "training/jobs/job_plan.h"
#include <math.h>

#include "training/jobs/memory.h"
#include "training/jobs/plan.h"

void plan_put_params(JsonWriter *writer, const void *params) {
    const Block *block = (*(const Value *const *)params)->field->block;
    json_open(writer, "train_params", '{');
    for (const Field *field = block->fields; field < block->fields + block->count; field++)
        value_write(writer, field->key, *(const Value *const *)((const char *)params + field->offset));
    json_close(writer, '}');
}

static void put_logs(JsonWriter *writer, Arena *arena, const Config *config, const PlanParts *parts, const Job *job) {
    json_open(writer, "logs", '[');
    for (int64_t node = 0; parts->log_path && (node == 0 || node < config->nodes); node++)
        json_put_string(writer, NULL, parts->log_path(arena, config, job, node));
    json_close(writer, ']');
}

static void put_groups(JsonWriter *writer, Arena *arena, const Config *config, const Job *job) {
    Domains groups[MAX_GROUP_KINDS];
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

static int64_t parameters_of(const PlanParts *parts, const Job *job) {
    if (!job->model || !job->model->hidden)
        return 0;
    return parts->parameters ? parts->parameters(job) : model_parameters(job->model);
}

static void put_launch(JsonWriter *writer, const Config *config, const PlanParts *parts, const Job *job) {
    const JobPlan plan = job_plan(config, job);
    json_open_inline(writer, "parallel", '{');
    json_put_count(writer, "tp", job->tp);
    json_put_count(writer, "pp", job->pp);
    json_put_count(writer, "dp", plan.replicas);
    json_put_count(writer, "ep", job->ep);
    if (job->cp != 1 || parts->always_cp)
        json_put_count(writer, "cp", job->cp);
    json_close(writer, '}');
    json_put_count(writer, "sequence_length", job->sequence);
    json_put_count(writer, "gradient_accumulation_steps", plan.accumulation);
    json_put_count(writer, "tokens_per_step", job->global_batch * job->sequence);
    json_put_count(writer, "parameters", parameters_of(parts, job));
    json_put_number(writer, "flops_per_token", job->flops_per_token > 0 ? job->flops_per_token : NAN);
    plan_put_memory(writer, config, job);
}

static void put_job(JsonWriter *writer, Arena *arena, const Config *config, const PlanParts *parts, const Job *job) {
    const char *id = job_id(arena, job);
    json_open(writer, NULL, '{');
    json_put_string(writer, "key", job->cell ? job->cell->key : id);
    json_put_string(writer, "id", id);
    if (parts->name && parts->name(job))
        json_put_string(writer, "name", parts->name(job));
    json_put_count(writer, "micro_batch_size", job->micro_batch);
    json_put_count(writer, "global_batch_size", job->global_batch);
    json_put_string(writer, "precision", value_string(job->from.precision));
    json_put_count(writer, "training_iterations", job->steps);
    if (job->cell && parts->put_settings)
        parts->put_settings(writer, job);
    if (job->cell)
        plan_put_thresholds(writer, job->cell);
    put_launch(writer, config, parts, job);
    if (parts->put_launch)
        parts->put_launch(writer, arena, job);
    put_groups(writer, arena, config, job);
    put_logs(writer, arena, config, parts, job);
    json_close(writer, '}');
}

static void put_jobs(JsonWriter *writer, const Config *config, const PlanParts *parts, const char *key, size_t from,
                     size_t to) {
    Arena *scratch = arena_child(writer->out->arena);
    json_open(writer, key, '[');
    for (size_t i = from; i < to; i++, arena_clear(scratch))
        put_job(writer, scratch, config, parts, &config->training->jobs[i]);
    json_close(writer, ']');
}

void jobs_write_json(const Config *config, const PlanParts *parts, JsonWriter *writer) {
    put_jobs(writer, config, parts, "cells", 0, config->training->sweep->run_count);
    put_jobs(writer, config, parts, "other_jobs", config->training->sweep->run_count, config->training->job_count);
}
