#include "training/memory.h"

#include "training/fit.h"

static const double ERROR_ABOVE = 1.05;

MemoryUse job_memory(const Job *job, const Hardware *hardware, int64_t nodes) {
    const MemoryModel *model = job->memory;
    MemoryUse use = {0};
    if (!model || !nodes)
        return use;
    use.memory = model->figures(job, hardware, nodes);
    if (!hardware->gpu)
        return use;
    const double bound_capacity = model->bound_share * hardware->gpu->memory_gib;
    use.over_bound = use.memory.bound_gib > ERROR_ABOVE * bound_capacity;
    use.capacity_gib = use.over_bound ? bound_capacity : model->estimate_share * hardware->gpu->memory_gib;
    if (use.over_bound)
        use.verdict = job->memory_may_differ || split_severity(job) != CVSCONF_ERROR ? MEMORY_WARNING : MEMORY_ERROR;
    else if (use.memory.estimate_gib > model->warning_above * use.capacity_gib)
        use.verdict = MEMORY_WARNING;
    else if (use.memory.estimate_gib > model->tight_above * use.capacity_gib)
        use.verdict = MEMORY_TIGHT;
    return use;
}

int64_t largest_micro_batch(const Job *job, const Hardware *hardware, int64_t nodes, MemoryVerdict worst) {
    if (job_memory(job, hardware, nodes).verdict <= worst)
        return job->micro_batch;
    Job trial = *job;
    int64_t fitting = 0;
    for (int64_t too_big = job->micro_batch; too_big - fitting > 1;) {
        trial.micro_batch = fitting + (too_big - fitting) / 2;
        *(job_memory(&trial, hardware, nodes).verdict <= worst ? &fitting : &too_big) = trial.micro_batch;
    }
    const int64_t replicas = job_replicas(job, hardware, nodes);
    /* If the global batch does not divide over the replicas, no micro batch can help that. */
    const int64_t per_replica =
        replicas && job->global_batch % replicas == 0 ? job->global_batch / replicas : job->global_batch;
    for (trial.micro_batch = fitting; trial.micro_batch > 0; trial.micro_batch--) {
        if (per_replica % trial.micro_batch == 0 && job_memory(&trial, hardware, nodes).verdict <= worst)
            break;
    }
    return trial.micro_batch;
}

int64_t memory_nodes(const Config *config, const Job *job) {
    if (config->nodes || !job->memory)
        return config->nodes;
    return job->memory->assumed_nodes || !config->fits.count ? job->memory->assumed_nodes : config->fits.counts[0];
}
