/* Where a job fits: how its GPUs and batch divide over nodes, and how much memory it needs. Nothing here reports. */
#ifndef CVSCONF_TRAINING_JOBS_FIT_H
#define CVSCONF_TRAINING_JOBS_FIT_H

#include "training/jobs/job.h"
#include "training/model/memory.h"

/* Bits for the reasons why a job cannot run on some number of nodes. */
enum { UNEVEN_GPUS = 1, UNEVEN_EXPERTS = 2, UNEVEN_BATCH = 4, TOO_BIG = 8 };

bool job_is_placeable(const Job *job, const Hardware *hardware);

/* The GPUs that hold one copy of the experts. */
int64_t job_expert_gpus(const Job *job);

/* The sizes of a replica, or of a copy of the experts, as text: "TP 8 x PP 2", with CP where it is above 1. */
const char *job_replica_text(Arena *arena, const Job *job);
const char *job_experts_text(Arena *arena, const Job *job);

/* The job's DP on so many nodes; 0 if it is unknown, or the GPUs do not divide. */
int64_t job_replicas(const Job *job, const Hardware *hardware, int64_t nodes);

/* With a fixed DP: the one node count that has the GPUs which the job takes, or 0. */
int64_t job_fixed_nodes(const Job *job, const Hardware *hardware);

/* A copy of the job whose DP takes the GPUs that the other sizes leave. */
Job job_with_free_dp(const Job *job);

/* Whether the GPUs divide into groups, but not into as many as a fixed DP asks for. */
bool job_needs_other_dp(const Job *job, const Hardware *hardware, int64_t nodes);

/* A fixed DP's need as text: "DP 2 x TP 8 x PP 1 takes exactly 16 GPUs". */
const char *job_fixed_dp_text(Arena *arena, const Job *job);

unsigned job_obstacles(const Job *job, const Hardware *hardware, int64_t nodes);

/* job_obstacles() without TOO_BIG, which takes longest to work out. */
unsigned job_remainders(const Job *job, const Hardware *hardware, int64_t nodes);

NodeCounts job_node_counts(Arena *arena, const Job *job, const Hardware *hardware);

/* The first `most` node counts on which some global batch would let the job run. */
NodeCounts job_node_counts_with_any_batch(Arena *arena, const Job *job, const Hardware *hardware, size_t most);

/* What the number of a replica's micro batches must be a multiple of: PP with virtual stages, and otherwise 1. */
int64_t job_micro_batch_group(const Job *job);

/* What the global batch must be a multiple of. */
int64_t job_batch_unit(const Job *job, int64_t replicas);

/* The least global batch from the job's own upwards that divides over `replicas`; 0 if it would be too large. */
int64_t job_batch_above(const Job *job, int64_t replicas);

/* The global batch nearest to the job's own that divides over `replicas`; the larger on a tie. */
int64_t job_batch_nearest(const Job *job, int64_t replicas);

/* Sets the config's `fits`. Call it once all the jobs are made. */
void find_node_counts(Config *config);

/* How well a job fits in memory, from best to worst. A job whose memory or GPU is unknown counts as fitting. */
typedef enum { MEMORY_FITS, MEMORY_TIGHT, MEMORY_WARNING, MEMORY_ERROR } MemoryVerdict;

struct MemoryAdvice;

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
    void (*try_settings)(struct MemoryAdvice *advice, const Job *job); /* the suite's own ways; may be NULL */
} MemoryModel;

typedef struct {
    MemoryVerdict verdict;
    Memory memory;       /* on the fullest GPU */
    double capacity_gib; /* that the job may use; 0 if the GPU is unknown */
    bool over_bound;     /* it is an error, unless a setting that cvsconf does not follow can lower it */
} MemoryUse;

/* A job's memory on so many nodes. `job` may be a copy with another micro_batch, and `hardware` may have another GPU.
 */
MemoryUse job_memory(const Job *job, const Hardware *hardware, int64_t nodes);

/* The part of `list` on which the job's verdict is at most `worst`. Its GPUs must divide on every count. */
NodeCounts counts_with_memory(NodeCounts list, const Job *job, const Hardware *hardware, MemoryVerdict worst);

/* The largest micro batch, up to the job's own, whose verdict is at most `worst`; MEMORY_TIGHT asks for no warning.
 * One below the job's own must divide its global batch, if it has one. 0 if there is none. */
int64_t largest_micro_batch(const Job *job, const Hardware *hardware, int64_t nodes, MemoryVerdict worst);

/* The node count that the job's memory is judged and shown for; 0 if there is none. */
int64_t memory_nodes(const Config *config, const Job *job);

#endif
