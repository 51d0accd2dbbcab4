/* On how many nodes a job can run whose GPUs form groups of TP x PP x CP. Nothing here reports. */
#ifndef CVSCONF_TRAINING_JOBS_FIT_H
#define CVSCONF_TRAINING_JOBS_FIT_H

#include "training/jobs/job.h"

/* What stands in a job's way on some number of nodes; several may. */
enum { UNEVEN_GPUS = 1, UNEVEN_EXPERTS = 2, UNEVEN_BATCH = 4, TOO_BIG = 8 };

bool job_is_placeable(const Job *job, const Hardware *hardware);

/* The GPUs that hold one copy of the experts. */
int64_t job_expert_gpus(const Job *job);

/* "TP 8 x PP 2", with CP where it is above 1; and the same for the experts. */
const char *job_replica_text(Arena *arena, const Job *job);
const char *job_experts_text(Arena *arena, const Job *job);

/* DP; 0 if it is unknown, or the GPUs do not divide. */
int64_t job_replicas(const Job *job, const Hardware *hardware, int64_t nodes);

/* With a fixed DP: the one node count that has the GPUs which the job takes, or 0. */
int64_t job_fixed_nodes(const Job *job, const Hardware *hardware);

/* A copy whose DP takes the GPUs that the other sizes leave. */
Job job_with_free_dp(const Job *job);

/* Whether the GPUs divide into groups, but not into as many as a fixed DP asks for. */
bool job_needs_other_dp(const Job *job, const Hardware *hardware, int64_t nodes);

/* "DP 2 x TP 8 x PP 1 takes exactly 16 GPUs" */
const char *job_fixed_dp_text(Arena *arena, const Job *job);

unsigned job_obstacles(const Job *job, const Hardware *hardware, int64_t nodes);

/* The same without TOO_BIG, which takes longest to work out. */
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

/* The nearest one, and the larger on a tie. */
int64_t job_batch_nearest(const Job *job, int64_t replicas);

/* Sets `fits`, once all the jobs are made. */
void find_node_counts(Config *config);

#endif
