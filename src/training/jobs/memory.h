/* Whether a job of any suite fits in its GPUs' memory. */
#ifndef CVSCONF_TRAINING_JOBS_MEMORY_H
#define CVSCONF_TRAINING_JOBS_MEMORY_H

#include "base/table.h"
#include "training/jobs/job.h"
#include "training/model/memory.h"

/* In rising order. A job whose memory or GPU is unknown counts as one that fits. */
typedef enum { MEMORY_FITS, MEMORY_TIGHT, MEMORY_WARNING, MEMORY_ERROR } MemoryVerdict;

/* The ways to make a job fit that have been found so far. */
typedef struct {
    const Config *config;
    int64_t nodes;
    MemoryVerdict worst; /* that still counts as fitting */
    const char *ways[8];
    size_t count;
} MemoryAdvice;

/* What a suite gives a job, as job->memory. The functions read the job's figures anew, so a changed copy works too. */
typedef struct MemoryModel {
    /* Both are 0 if the job's GPUs do not divide on so many nodes. */
    Memory (*figures)(const Job *job, const Hardware *hardware, int64_t nodes);
    double bound_share, estimate_share; /* of the GPU's memory, that each figure is compared with */
    double tight_above, warning_above;  /* the estimate, as a multiple of its share */
    int64_t assumed_nodes;              /* where the config has no node count; 0 for the fewest that it runs on */

    /* For messages and advice. */
    const char *pool_name;  /* what has that share; NULL for the GPU itself */
    const char *batch_name; /* as in "use a micro batch of 2" */
    const char *last_resort;
    const char *(*layout_text)(Arena *arena, const Job *job, const Hardware *hardware, int64_t nodes);
    void (*try_settings)(MemoryAdvice *advice, const Job *job); /* the suite's own ways; may be NULL */
} MemoryModel;

typedef struct {
    MemoryVerdict verdict;
    Memory memory;       /* on the fullest GPU */
    double capacity_gib; /* that the job may use; 0 if the GPU is unknown */
    bool over_bound;     /* it is an error, unless a setting that cvsconf does not follow can lower it */
} MemoryUse;

/* Nothing here reports. `job` may be a copy with another micro_batch, and `hardware` may have another GPU. */
MemoryUse job_memory(const Job *job, const Hardware *hardware, int64_t nodes);

/* The part of `list` on which the job's verdict is at most `worst`. Its GPUs must divide on every count. */
NodeCounts counts_with_memory(NodeCounts list, const Job *job, const Hardware *hardware, MemoryVerdict worst);

/* The largest micro batch, up to the job's own, whose verdict is at most `worst`; MEMORY_TIGHT asks for no warning.
 * One below the job's own must divide its global batch, if it has one. 0 if there is none. */
int64_t largest_micro_batch(const Job *job, const Hardware *hardware, int64_t nodes, MemoryVerdict worst);

/* The node count that the job's memory is judged and shown for; 0 if there is none. */
int64_t memory_nodes(const Config *config, const Job *job);

/* memory_check.c: whether it is of the rules on a job's bound and estimate. */
bool is_memory_finding(const Finding *finding);

/* memory_advice.c: what would make the job fit on so many nodes. */
const char *memory_advice(const Config *config, const Job *job, int64_t nodes);

/* memory_advice.c, for try_settings(): whether a changed copy of the job would do, and how to say so. */
bool advice_fits(const MemoryAdvice *advice, const Job *changed);
void advice_add(MemoryAdvice *advice, const char *way);

/* memory_advice.c: the largest micro batch below the job's own that would do; 0 if there is none. */
int64_t advice_micro_batch(const MemoryAdvice *advice, Job job);

/* memory_plan.c: a bar and a space. It is solid up to the bound, and shaded up to the estimate. */
const char *memory_bar(Arena *arena, Memory memory, double capacity);

/* memory_plan.c: the member "memory" of a job in `show`, and its row in the text. */
void plan_put_memory(JsonWriter *writer, const Config *config, const Job *job);
void plan_add_memory(Table *table, const Config *config, const Job *job, bool with_bar);

#endif
