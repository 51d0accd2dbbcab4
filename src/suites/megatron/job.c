/* What a job is called, on disk and in messages. */
#include "suites/megatron/job.h"
#include "base/path.h"
#include "base/str.h"

const char *job_id(Arena *arena, const Job *job) {
    if (job->kind != JOB_CELL)
        return job->kind == JOB_SMOKE ? "smoke" : "ckpt_save";
    char *id = arena_string(arena, job->cell->key);
    for (char *c = id; *c; c++) {
        if (!is_alphanumeric(*c) && !is_one_of(*c, "._-"))
            *c = '_';
    }
    return id;
}

const char *job_title(const Job *job) {
    return job->kind == JOB_CELL ? job->cell->key : job->kind == JOB_SMOKE ? "smoke test" : "checkpoint test";
}

Value *job_blame(const Job *job, Value *first, Value *second) {
    return value_to_blame(job->cell ? job->cell->body : NULL, (Value *[]){first, second}, 2);
}

const char *job_log_folder(Arena *arena, const Job *job, const char *log_dir, const char *id) {
    return path_join(arena, log_dir,
                     str_concat(arena, job->backend == BACKEND_PRIMUS ? "primus" : "megatron", "-logs/", id));
}

const char *job_log_path(Arena *arena, const char *folder, int64_t node) {
    return arena_format(arena, "%s/" NODE_FOLDER "%lld/training.log", folder, (long long)node);
}
