/* One launch of the trainer. */
#ifndef CVSCONF_SUITES_MEGATRON_JOB_H
#define CVSCONF_SUITES_MEGATRON_JOB_H

#include "suites/megatron/fields.h"
#include "suites/megatron/model.h"
#include "training/sweep.h"

typedef enum { BACKEND_UNKNOWN, BACKEND_MEGATRON_LM, BACKEND_PRIMUS } Backend;

typedef enum { JOB_CELL, JOB_SMOKE, JOB_CHECKPOINT } JobKind;

typedef struct {
    JobKind kind;
    const Cell *cell;   /* NULL unless it is one */
    TrainParams params; /* with the job's own batch, precision and iterations */
    bool impossible;    /* a finding says that this model cannot run here at all */

    /* What reaches the trainer; see job_resolve(). NULL and 0 are unknown. */
    Backend backend;
    const Precision *precision;
    const Family *family;
    const PrimusRecipe *recipe;
    const Model *model;
    int64_t micro_batch, global_batch, sequence;
    int64_t tp, pp, ep;
    bool fsdp, recompute, switches_known;
    bool batch_in_doubt, layout_in_doubt; /* the trainer may be given other figures than these */
} Job;

static inline bool job_has_batch(const Job *job) {
    return job->micro_batch && job->global_batch;
}

#define NODE_FOLDER "out-node"

/* resolve.c. Without a backend, it keeps only what both would agree on. */
void job_resolve(Arena *arena, Job *job, Backend backend);

/* job.c */
const char *job_id(Arena *arena, const Job *job);
const char *job_title(const Job *job);
const char *job_log_folder(Arena *arena, const Job *job, const char *log_dir, const char *id);
const char *job_log_path(Arena *arena, const char *folder, int64_t node);

/* Of two values that share a fault, the one to point at: one that the cell overrides, else one that is written. */
Value *job_blame(const Job *job, Value *first, Value *second);

#endif
