/* The cells as `show --format json` gives them. */
#include "megatron/megatron.h"
#include "suite/plan.h"

static void put_train_params(JsonWriter *writer, const Job *job) {
    const Block *block = job->params.self->field->block;
    json_open(writer, "train_params", '{');
    for (size_t i = 0; i < block->count; i++)
        value_write(writer, block->fields[i].key,
                    *(Value *const *)((const char *)&job->params + block->fields[i].offset));
    json_close(writer, '}');
}

static void put_logs(JsonWriter *writer, Arena *arena, const Config *config, const char *id) {
    const Megatron *megatron = megatron_of(config);
    const char *folder = job_log_folder(arena, megatron, megatron->settings.paths.log_dir->text, id);
    json_open(writer, "logs", '[');
    for (int64_t node = 0; node == 0 || node < config->nodes; node++)
        json_put_string(writer, NULL, job_log_path(arena, folder, node));
    json_close(writer, ']');
}

static void put_job(JsonWriter *writer, Arena *arena, const Config *config, const Job *job) {
    const TrainParams *params = &job->params;
    const char *id = job_id(arena, job);
    json_open(writer, NULL, '{');
    json_put_string(writer, "key", job->cell ? job->cell->key : id);
    json_put_string(writer, "id", id);
    value_write(writer, "name", params->name);
    json_put_count(writer, "micro_batch_size", value_count(params->micro_batch_size));
    json_put_count(writer, "global_batch_size", value_count(params->global_batch_size));
    json_put_string(writer, "precision", value_text(params->precision));
    json_put_count(writer, "training_iterations", value_count(params->training_iterations));
    if (job->cell) {
        put_train_params(writer, job);
        plan_put_thresholds(writer, job->cell);
    }
    json_open_inline(writer, "parallel", '{');
    json_put_count(writer, "tp", value_count(params->tensor_parallelism));
    json_put_count(writer, "pp", value_count(params->pipeline_parallelism));
    json_close(writer, '}');
    put_logs(writer, arena, config, id);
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
