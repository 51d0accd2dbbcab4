#include "suites/torchtitan/plan.h"

#include "runs/judge/log_folders.h"
#include "suites/torchtitan/jobs.h"
#include "training/jobs/plan.h"

enum { INIT_TIMEOUT_SECONDS = 3600 };

static void put_integer(JsonWriter *writer, const char *key, const Value *value) {
    if (usable(value))
        json_put_integer(writer, key, value->integer);
    else
        json_put_null(writer, key);
}

static void put_model(JsonWriter *writer, Arena *arena, const TitanJob *own) {
    json_open_inline(writer, "model", '{');
    json_put_string(writer, "name", own->model ? own->model->family : NULL);
    json_put_string(writer, "flavor", own->model ? own->model->flavor : NULL);
    json_put_string(writer, "hf_assets_path", titan_assets_path(arena, own));
    json_close(writer, '}');
}

static void put_training(JsonWriter *writer, const TitanParams *params) {
    json_open_inline(writer, "training", '{');
    json_put_string(writer, "dataset", value_string(params->dataset));
    put_integer(writer, "local_batch_size", params->micro_batch_size);
    put_integer(writer, "global_batch_size", params->global_batch_size);
    put_integer(writer, "seq_len", params->sequence_length);
    put_integer(writer, "steps", params->training_iterations);
    json_put_string(writer, "dtype", "bfloat16");
    json_close(writer, '}');
    json_open_inline(writer, "optimizer", '{');
    json_put_number(writer, "lr", params->lr->number);
    json_close(writer, '}');
    json_open_inline(writer, "lr_scheduler", '{');
    put_integer(writer, "warmup_steps", params->warmup_steps);
    json_close(writer, '}');
}

static void put_parallelism(JsonWriter *writer, const TitanParams *params) {
    const Value *const degrees[] = {params->data_parallel_shard_degree, params->tensor_parallel_degree,
                                    params->pipeline_parallel_degree, params->context_parallel_degree,
                                    params->expert_parallel_degree};
    json_open(writer, "parallelism", '{');
    for (size_t i = 0; i < COUNT_OF(degrees); i++)
        put_integer(writer, degrees[i]->field->key, degrees[i]);
    json_put_bool(writer, "enable_async_tensor_parallel", is_on(params->enable_async_tensor_parallel));
    json_close(writer, '}');
}

static void put_options(JsonWriter *writer, const TitanParams *params) {
    json_open_inline(writer, "activation_checkpoint", '{');
    json_put_string(writer, "mode", value_string(params->activation_checkpointing));
    json_close(writer, '}');
    json_open_inline(writer, "compile", '{');
    json_put_bool(writer, "enable", is_on(params->compile));
    json_close(writer, '}');
    json_open(writer, "quantize.linear.float8", '{');
    json_put_bool(writer, "enable_fsdp_float8_all_gather",
                  value_is(params->precision, "FP8") || value_is(params->precision, "fp8"));
    json_put_bool(writer, "precompute_float8_dynamic_scale_for_fsdp",
                  is_on(params->precompute_float8_dynamic_scale_for_fsdp));
    json_put_raw(writer, "filter_fqns", "[\"output\"]");
    json_close(writer, '}');
    json_open_inline(writer, "comm", '{');
    json_put_integer(writer, "init_timeout_seconds", INIT_TIMEOUT_SECONDS);
    json_close(writer, '}');
}

static void put_toml(JsonWriter *writer, Arena *arena, const Job *job) {
    const TitanJob *own = titan_job(job);
    json_open(writer, "toml", '{');
    put_model(writer, arena, own);
    put_training(writer, &own->params);
    put_parallelism(writer, &own->params);
    put_options(writer, &own->params);
    json_close(writer, '}');
}

static const char *job_name(const Job *job) {
    return value_string(titan_job(job)->params.name);
}

static void put_train_params(JsonWriter *writer, const Job *job) {
    plan_put_params(writer, &titan_job(job)->params);
}

static int64_t parameters(const Job *job) {
    return titan_job(job)->model->parameters;
}

static const PlanParts PARTS = {.name = job_name,
                                .put_settings = put_train_params,
                                .log_path = job_log_path,
                                .put_launch = put_toml,
                                .parameters = parameters,
                                .always_cp = true,
                                .steps_on_each_node = true};

void titan_write_json(const Config *config, JsonWriter *writer) {
    jobs_write_json(config, &PARTS, writer);
}

void titan_write_text(const Config *config, Text *out) {
    jobs_write_text(config, &PARTS, out);
}
