/* The figures of a job that `show` gives in either format. */
#include "training/job_plan.h"
#include <string.h>

#include "base/limits.h"
#include "training/fit.h"

/* Megatron names the fastest axis first, in the order tp-cp-ep-dp-pp, so its meshes are the reverse of that. The expert
 * groups are a second mesh over the same ranks, with EP cut out of DP. */
size_t job_groups(Arena *arena, const Config *config, const Job *job, Domains groups[MOST_GROUP_KINDS]) {
    const Hardware *hardware = &config->hardware;
    const int64_t replicas = job_replicas(job, hardware, config->nodes);
    if (!replicas || config->nodes * hardware->gpus_per_node > LIMIT_RANKS)
        return 0;
    const Axis both[] = {
        {"pp", job->pp}, {"dp", replicas}, {"tp", job->tp}, {"pp", job->pp}, {"edp", replicas / job->ep},
        {"ep", job->ep}, {"tp", job->tp}};
    const Axis *axes = memcpy(arena_alloc(arena, sizeof both), both, sizeof both);
    const Mesh dense = {axes, 3, .gpus_per_node = hardware->gpus_per_node};
    const Mesh experts = {axes + 3, 4, .gpus_per_node = hardware->gpus_per_node};
    for (size_t i = 0; i < dense.axis_count; i++)
        groups[i] = domains_along(dense, 2 - i);
    if (replicas % job->ep != 0)
        return dense.axis_count;
    groups[3] = domains_along(experts, 2);
    groups[4] = domains_along(experts, 1);
    return MOST_GROUP_KINDS;
}

JobPlan job_plan(const Config *config, const Job *job) {
    const Hardware *hardware = &config->hardware;
    JobPlan plan = {.replicas = job_replicas(job, hardware, config->nodes)};
    if (plan.replicas && job->micro_batch && job->global_batch % (job->micro_batch * plan.replicas) == 0)
        plan.accumulation = job->global_batch / (job->micro_batch * plan.replicas);
    return plan;
}
