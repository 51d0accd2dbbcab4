#include "suites/torchtitan/memory.h"

#include "suites/torchtitan/jobs.h"
#include "training/jobs/fit.h"

/* CVS sets the dtype bfloat16, which also holds for the gradients and the optimizer. */
enum { WEIGHT_BYTES = 2 };

/* How many node counts the advice tries for a job whose global batch must change too. */
enum { MAX_COUNTS_TRIED = 64 };

/* `selective` recomputes every second layer. What `memory_budget` keeps is up to the compiler, so none is counted. */
static double kept_share(const Job *job) {
    const Value *mode = titan_job(job)->params.activation_checkpointing;
    return job->recompute ? 0 : value_is(mode, "none") ? 1 : value_is(mode, "selective") ? 0.5 : 0;
}

static Memory figures(const Job *job, const Hardware *hardware, int64_t nodes) {
    if (!job_replicas(job, hardware, nodes))
        return (Memory){0};
    /* No run with a pipeline was measured, so the activations of one are left out. */
    const double tokens = job->pp > 1 ? 0 : (double)job->micro_batch * (double)job->sequence;
    return titan_memory(&(TitanWorkload){.model = job->model,
                                         .gpus = job_gpus_on(job, hardware, nodes),
                                         .tokens = tokens / (double)job->tp / (double)job->cp,
                                         .kept_share = kept_share(job),
                                         .weight_bytes = WEIGHT_BYTES,
                                         .logit_bytes = is_off(titan_job(job)->params.compile) ? 6 : 2});
}

static const char *layout_text(Arena *arena, const Job *job, const Hardware *hardware, int64_t nodes) {
    Job without_batch = *job;
    without_batch.micro_batch = 0;
    return arena_format(arena, "%s; the weights, gradients and optimizer state take %.0f GiB of it",
                        job_replica_text(arena, job), figures(&without_batch, hardware, nodes).bound_gib);
}

static void try_tensor_parallelism(MemoryAdvice *advice, Job job) {
    for (job.tp *= 2; job.pp == 1 && job.tp && job.sizes_suit(&job); job.tp *= 2) {
        if (advice_fits(advice, &job)) {
            advice_add(advice,
                       arena_format(advice->config->arena, "set %s to %lld", job.from.tp->key, (long long)job.tp));
            return;
        }
    }
}

static void try_recomputing(MemoryAdvice *advice, Job job) {
    static const char way[] = "set activation_checkpointing to \"full\"";
    job.recompute = true;
    if (advice_fits(advice, &job)) {
        advice_add(advice, way);
        return;
    }
    job.micro_batch = advice->count ? 0 : advice_micro_batch(advice, job);
    if (job.micro_batch)
        advice_add(advice, arena_format(advice->config->arena, "%s and use a micro batch of %lld", way,
                                        (long long)job.micro_batch));
}

/* The shared advice tries more nodes only where neither a fixed DP nor the global batch stands in their way. */
static void try_nodes_with_changes(MemoryAdvice *advice, const Job *job) {
    const Config *config = advice->config;
    const Hardware *hardware = &config->training->hardware;
    const Job changed = job_with_free_dp(job);
    NodeCounts counts = job_node_counts(config->arena, &changed, hardware);
    const bool batch_divides = counts.count > 0;
    if (!batch_divides)
        counts = job_node_counts_with_any_batch(config->arena, &changed, hardware, MAX_COUNTS_TRIED);
    counts = counts_with_memory(counts, &changed, hardware, advice->worst);
    if (!counts.count || (batch_divides && !job->fixed_dp))
        return;
    advice_add(advice, arena_format(config->arena, "%srun on %s%s",
                                    job->fixed_dp ? "set data_parallel_shard_degree to -1 and " : "",
                                    nodes_text(config->arena, counts.counts[0]),
                                    batch_divides ? "" : ", with a global batch that divides over them"));
}

static void try_settings(MemoryAdvice *advice, const Job *job) {
    try_recomputing(advice, *job);
    try_tensor_parallelism(advice, *job);
    if (job_has_batch(job))
        try_nodes_with_changes(advice, job);
}

const MemoryModel TITAN_MEMORY = {
    .figures = figures,
    .bound_share = 1,
    .estimate_share = 1,
    .batch_name = "micro batch",
    .last_resort = "more nodes, in a distributed config, lower the state; a larger TP or CP, a smaller micro batch "
                   "and activation_checkpointing \"full\" lower the rest",
    .layout_text = layout_text,
    .try_settings = try_settings,
};
