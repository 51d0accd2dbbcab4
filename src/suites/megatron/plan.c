/* What `show` says of a Megatron job beyond any other's. */
#include "results/format.h"
#include "suites/megatron/megatron.h"
#include "training/job_plan.h"

static const char *job_name(const Job *job) {
    return value_string(megatron_job(job)->params.name);
}

static void put_train_params(JsonWriter *writer, const Job *job) {
    plan_put_params(writer, &megatron_job(job)->params);
}

static const char *log_path(Arena *arena, const Config *config, const Job *job, int64_t node) {
    const LogFormat *logs = config->suite->logs;
    return logs->node_log(arena, logs->job_folder(arena, job, logs->log_dir(arena, config)), node);
}

static const PlanParts PARTS = {.name = job_name, .put_settings = put_train_params, .log_path = log_path};

void megatron_write_json(const Config *config, JsonWriter *writer) {
    jobs_write_json(config, &PARTS, writer);
}

void megatron_write_text(const Config *config, Text *out) {
    jobs_write_text(config, &PARTS, out);
}
