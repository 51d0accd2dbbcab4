/* The figures of a job that `show` gives in either format. */
#include "training/jobs/job_plan.h"
#include <string.h>

#include "base/limits.h"
#include "training/jobs/fit.h"

/* Ranks run through TP fastest, then CP, DP and PP, and a mesh names its slowest axis first. The expert
 * groups are a second mesh over the same ranks, with EP cut out of DP. */
size_t job_groups(Arena *arena, const Config *config, const Job *job, Domains groups[MAX_GROUP_KINDS]) {
    const Hardware *hardware = &config->training->hardware;
    const int64_t replicas = job_replicas(job, hardware, config->nodes);
    const int64_t gpus = job_gpus(config, job, config->nodes);
    if (!replicas || gpus > LIMIT_RANKS)
        return 0;
    enum { AXES = 4, CP = 2 };
    const Axis both[2 * AXES] = {{"pp", job->pp}, {"dp", replicas},
                                 {"cp", job->cp}, {"tp", job->tp},
                                 {"pp", job->pp}, {"edp", gpus / job_expert_gpus(job)},
                                 {"ep", job->ep}, {"tp", job->experts_ignore_tp ? 1 : job->tp}};
    const Axis *axes = memcpy(arena_alloc(arena, sizeof both), both, sizeof both);
    const Mesh dense = {axes, AXES, .gpus_per_node = job_gpus_per_node(job, hardware)};
    const Mesh experts = {axes + AXES, AXES, .gpus_per_node = dense.gpus_per_node};
    size_t count = 0;
    for (size_t axis = AXES; axis-- > 0;) {
        if (axis != CP || job->cp > 1)
            groups[count++] = domains_along(dense, axis);
    }
    if (gpus % job_expert_gpus(job) != 0)
        return count;
    groups[count++] = domains_along(experts, 2);
    groups[count++] = domains_along(experts, 1);
    return count;
}

JobPlan job_plan(const Config *config, const Job *job) {
    const Hardware *hardware = &config->training->hardware;
    JobPlan plan = {.replicas = job->fixed_dp ? job->fixed_dp : job_replicas(job, hardware, config->nodes)};
    if (plan.replicas && job->micro_batch && job->global_batch % (job->micro_batch * plan.replicas) == 0)
        plan.accumulation = job->global_batch / (job->micro_batch * plan.replicas);
    return plan;
}
