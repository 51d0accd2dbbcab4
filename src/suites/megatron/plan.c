/* Prints for `show` the facts that only a Megatron job has. */
#include "suites/megatron/plan.h"

#include "runs/judge/log_folders.h"
#include "suites/megatron/jobs.h"
#include "training/jobs/plan.h"

static const char *job_name(const Job *job) {
    return value_string(megatron_job(job)->params.name);
}

static void put_train_params(JsonWriter *writer, const Job *job) {
    plan_put_params(writer, &megatron_job(job)->params);
}

static const PlanParts PARTS = {.name = job_name, .put_settings = put_train_params, .log_path = job_log_path};

void megatron_write_json(const Config *config, JsonWriter *writer) {
    jobs_write_json(config, &PARTS, writer);
}

void megatron_write_text(const Config *config, Text *out) {
    jobs_write_text(config, &PARTS, out);
}
