/* The figures of a job that `show` gives in either format. */
#include "megatron/megatron.h"

JobPlan job_plan(const Config *config, const Job *job) {
    const Hardware *hardware = &megatron_of(config)->hardware;
    JobPlan plan = {.replicas = job_replicas(job, hardware, config->nodes)};
    if (plan.replicas && job->micro_batch && job->global_batch % (job->micro_batch * plan.replicas) == 0)
        plan.accumulation = job->global_batch / (job->micro_batch * plan.replicas);
    const int64_t nodes = config->nodes || !config->fits.count ? config->nodes : config->fits.counts[0];
    const int64_t replicas = job_replicas(job, hardware, nodes);
    if (replicas && replicas % job->ep == 0 && config->gpu && memory_is_known(job)) {
        plan.memory_nodes = nodes;
        plan.memory = memory_of(job, replicas);
    }
    return plan;
}
