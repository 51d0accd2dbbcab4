/* One launch of a trainer, in any suite. */
#ifndef CVSCONF_TRAINING_JOBS_JOB_H
#define CVSCONF_TRAINING_JOBS_JOB_H

#include "training/jobs/sweep.h"
#include "training/model/precision.h"
#include "training/model/shapes.h"
#include "training/training.h"

typedef enum { JOB_CELL, JOB_SMOKE, JOB_CHECKPOINT } JobKind;

/* Where a job's figures were written, or belong. NULL where the suite has no such setting. */
typedef struct {
    const Value *precision, *micro_batch, *global_batch, *sequence, *steps, *dp, *tp, *pp, *cp, *ep, *gpus_per_node;
    const Value *model;          /* its name */
    const Value *uneven_batch;   /* what to blame if the global batch does not divide; NULL for that batch itself */
    const Value *uneven_experts; /* what to blame if the experts do not divide; NULL for the size at fault */
} JobSources;

typedef struct Job {
    JobKind kind;
    const Cell *cell;   /* NULL unless the kind is JOB_CELL */
    const void *detail; /* the suite's own */
    JobSources from;
    bool cannot_start; /* for a reason that has its own finding, so it is checked no further */

    /* What reaches the trainer. NULL and 0 are unknown. */
    const ModelShape *model;
    const Precision *precision;
    int64_t micro_batch, global_batch, sequence, steps;
    int64_t tp, pp, cp, ep;
    int64_t mesh_tp, mesh_pp; /* in place of tp and pp, where the GPUs form a mesh and not groups */
    int64_t fixed_dp; /* 0 where DP takes the GPUs that the others leave. It is unknown if from.dp is not usable. */
    int64_t interleaves_below_pp; /* a PP above 1 and below this has virtual stages; 0 if none has */
    int64_t gpus_per_node;        /* that it trains on, where a variable overrules the config's; else 0 */
    bool nodes_train_alone;       /* each has all the replicas, however many there are */
    bool experts_ignore_tp;       /* TP does not split the experts */
    bool fsdp, recompute;
    bool memory_may_differ;                   /* a setting that cvsconf does not follow can lower it */
    bool batch_may_differ, layout_may_differ; /* the trainer may be given other figures than these */

    double flops_per_token;
    double peak_tflops; /* of the GPU, in the precision that it trains in */
    /* Optional: whether a copy with another TP and PP would suit the trainer. Without it, none is advised. */
    bool (*sizes_suit)(const struct Job *changed);
    const struct MemoryModel *memory; /* NULL if it cannot be worked out */
} Job;

/* Makes room for the cells that run, and for the smoke and checkpoint tests. */
void jobs_reserve(Config *config);

/* Adds a job with no figures yet. `cell` is NULL for the smoke and checkpoint tests. The job of a cell that does not
 * run is kept out of the config's `jobs`. */
Job *job_add(Config *config, JobKind kind, const Cell *cell);

static inline bool job_has_batch(const Job *job) {
    return job->micro_batch && job->global_batch;
}

/* The GPUs that the job takes of each node; 0 if unknown. */
static inline int64_t job_gpus_per_node(const Job *job, const Hardware *hardware) {
    return job->gpus_per_node ? job->gpus_per_node : hardware->gpus_per_node;
}

/* The GPUs that train together, when the job is started on `nodes`; 0 if unknown. */
static inline int64_t job_gpus_on(const Job *job, const Hardware *hardware, int64_t nodes) {
    return (job->nodes_train_alone && nodes > 1 ? 1 : nodes) * job_gpus_per_node(job, hardware);
}

static inline int64_t job_gpus(const Config *config, const Job *job, int64_t nodes) {
    return job_gpus_on(job, &config->training->hardware, nodes);
}

/* A job's name on disk, and its name in messages. */
const char *job_id(Arena *arena, const Job *job);
const char *job_title(const Job *job);

/* Of values that share a fault, the one to point at: one that the cell overrides, else one that is written. */
#define JOB_BLAME(job, ...) job_blame(job, (const Value *[]){__VA_ARGS__}, COUNT_OF(((const Value *[]){__VA_ARGS__})))
const Value *job_blame(const Job *job, const Value *const *values, size_t count);

/* The TFLOP/s per GPU at which a step of the job takes so long. */
double tflops_for_step_time(const Job *job, int64_t gpus, double milliseconds);

/* The severity of a job that does not divide: only a warning if the trainer may be given other figures. */
static inline cvsconf_severity split_severity(const Job *job) {
    return error_if(!job->batch_may_differ && !job->layout_may_differ);
}

/* "would" or "may", to match split_severity() in a message. */
static inline const char *split_would(const Job *job) {
    return split_severity(job) == CVSCONF_ERROR ? "would" : "may";
}

#endif
