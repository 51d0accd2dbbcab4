/* What would make a job fit in memory. */
#include "base/str.h"
#include "training/jobs/fit.h"
#include "training/jobs/memory.h"

/* A batch that already does not divide is left out of it: another finding says how to fix that. */
bool advice_fits(const MemoryAdvice *advice, const Job *changed) {
    const MemoryUse use = job_memory(changed, &advice->config->training->hardware, advice->nodes);
    return use.memory.bound_gib > 0 && !use.over_bound && use.verdict <= advice->worst;
}

void advice_add(MemoryAdvice *advice, const char *way) {
    if (advice->count + 1 < COUNT_OF(advice->ways))
        advice->ways[advice->count++] = way;
}

int64_t advice_micro_batch(const MemoryAdvice *advice, Job job) {
    const int64_t own = job.micro_batch;
    job.micro_batch = largest_micro_batch(&job, &advice->config->training->hardware, advice->nodes, advice->worst);
    return job.micro_batch && job.micro_batch < own && advice_fits(advice, &job) ? job.micro_batch : 0;
}

static void try_more_nodes(MemoryAdvice *advice, const Job *job) {
    const Config *config = advice->config;
    NodeCounts list = config->training->fits;
    if (list.count == 0 && job_has_batch(job) && job_is_placeable(job, &config->training->hardware))
        list = job_node_counts(config->arena, job, &config->training->hardware);
    list = counts_with_memory(list, job, &config->training->hardware, advice->worst);
    MemoryAdvice there = *advice;
    for (size_t i = 0; i < list.count; i++) {
        there.nodes = list.counts[i];
        if (there.nodes > advice->nodes && advice_fits(&there, job)) {
            advice_add(advice, arena_format(config->arena, "run on %lld nodes", (long long)there.nodes));
            return;
        }
    }
}

static void try_all(MemoryAdvice *advice, Job job) {
    const long long batch = advice_micro_batch(advice, job);
    if (batch)
        advice_add(advice, arena_format(advice->config->arena, "use a %s of %lld", job.memory->batch_name, batch));
    if (job.memory->try_settings)
        job.memory->try_settings(advice, &job);
    try_more_nodes(advice, &job);
}

const char *memory_advice(const Config *config, const Job *job, int64_t nodes) {
    if (!diag_wants_advice(config->diag))
        return job->memory->last_resort;
    const MemoryUse use = job_memory(job, &config->training->hardware, nodes);
    const MemoryVerdict verdict = use.verdict;
    /* Without an estimate, a job that only just passes the bound is no worse than tight, yet it would not fit. */
    const bool must_fit = verdict == MEMORY_TIGHT || use.memory.ample_gib > 0;
    MemoryAdvice advice = {config, nodes, .worst = must_fit ? MEMORY_FITS : MEMORY_TIGHT};
    try_all(&advice, *job);
    if (advice.count > 0)
        return word_list(config->arena, advice.ways, "or");
    /* A way that only trades the error for a warning is offered where there is no better one. */
    advice.worst = MEMORY_WARNING;
    if (verdict == MEMORY_ERROR)
        try_all(&advice, *job);
    return advice.count > 0 ? str_concat(config->arena, word_list(config->arena, advice.ways, "or"),
                                         "; even then it may run out", "")
                            : job->memory->last_resort;
}
