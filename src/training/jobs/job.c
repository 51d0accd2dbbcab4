/* Adds jobs to a config, and names them. */
#include "training/jobs/job.h"
#include "base/str.h"

void jobs_reserve(Config *config) {
    config->training->jobs = arena_array(config->arena, config->training->sweep->run_count + 2, sizeof(Job));
}

Job *job_add(Config *config, JobKind kind, const Cell *cell) {
    Job *job = cell && !cell->runs ? arena_alloc(config->arena, sizeof *job)
                                   : &config->training->jobs[config->training->job_count++];
    *job = (Job){.kind = kind, .cell = cell, .cp = 1, .ep = 1};
    if (cell)
        ((Cell *)cell)->job = job;
    return job;
}

const char *job_id(Arena *arena, const Job *job) {
    if (job->kind != JOB_CELL)
        return job->kind == JOB_SMOKE ? "smoke" : "ckpt_save";
    char *id = arena_string(arena, job->cell->id ? job->cell->id : job->cell->key);
    for (char *c = id; *c; c++) {
        if (!is_alphanumeric(*c) && !is_one_of(*c, "._-"))
            *c = '_';
    }
    return id;
}

const char *job_title(const Job *job) {
    return job->kind == JOB_CELL ? job->cell->key : job->kind == JOB_SMOKE ? "smoke test" : "checkpoint test";
}

const Value *job_blame(const Job *job, const Value *const *values, size_t count) {
    return value_to_blame(job->cell ? job->cell->body : NULL, values, count);
}

double tflops_for_step_time(const Job *job, int64_t gpus, double milliseconds) {
    const double tokens = (double)job->global_batch * (double)job->sequence / (double)gpus;
    return job->flops_per_token * tokens / milliseconds / 1e9;
}
