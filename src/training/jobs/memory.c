#include "training/jobs/memory.h"

#include "training/jobs/fit.h"

static const double ERROR_ABOVE = 1.05;

MemoryUse job_memory(const Job *job, const Hardware *hardware, int64_t nodes) {
    const MemoryModel *model = job->memory;
    MemoryUse use = {0};
    if (!model || !job->model || !nodes)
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
    else if (use.memory.estimate_gib > model->tight_above * use.capacity_gib || use.memory.ample_gib > use.capacity_gib)
        use.verdict = MEMORY_TIGHT;
    return use;
}

/* More nodes never need more memory, so the counts that suit a job are a list's last. Usually that is all of them. */
NodeCounts counts_with_memory(NodeCounts list, const Job *job, const Hardware *hardware, MemoryVerdict worst) {
    if (!list.count || !hardware->gpu || job_memory(job, hardware, list.counts[0]).verdict <= worst)
        return list;
    size_t too_few = 0, enough = list.count;
    while (enough - too_few > 1) {
        const size_t middle = too_few + (enough - too_few) / 2;
        *(job_memory(job, hardware, list.counts[middle]).verdict <= worst ? &enough : &too_few) = middle;
    }
    list.counts += enough;
    list.count -= enough;
    return list;
}

/* The largest up to `most`. Everything divides 0. */
static int64_t largest_divisor(int64_t number, int64_t most) {
    int64_t largest = number ? 0 : most;
    for (int64_t divisor = 1; divisor <= most && divisor * divisor <= number; divisor++) {
        if (number % divisor != 0)
            continue;
        if (number / divisor <= most)
            return number / divisor;
        largest = divisor;
    }
    return largest;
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
    const int64_t parts = job_replicas(job, hardware, nodes) * job_micro_batch_group(job);
    /* If the global batch does not divide over the replicas and their virtual stages, no micro batch can help that. */
    return largest_divisor(parts && job->global_batch % parts == 0 ? job->global_batch / parts : job->global_batch,
                           fitting);
}

int64_t memory_nodes(const Config *config, const Job *job) {
    if (config->nodes || !job->memory)
        return config->nodes;
    return job->memory->assumed_nodes || !config->training->fits.count ? job->memory->assumed_nodes
                                                                       : config->training->fits.counts[0];
}
