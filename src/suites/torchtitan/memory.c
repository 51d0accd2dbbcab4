/* The least GPU memory that a TorchTitan job takes. Published runs do not support an estimate. */
#include "training/memory.h"
#include "suites/torchtitan/checks.h"
#include "training/fit.h"

/* CVS sets the dtype bfloat16, which also holds for the gradients and the optimizer. */
enum { BYTES_EACH = 2 };

static Memory figures(const Job *job, const Hardware *hardware, int64_t nodes) {
    if (!job_replicas(job, hardware, nodes))
        return (Memory){0};
    return (Memory){.bound_gib = sharded_state_gib(job->model, BYTES_EACH, job_gpus_on(job, hardware, nodes))};
}

static const char *layout_text(Arena *arena, const Job *job, const Hardware *hardware, int64_t nodes) {
    return arena_format(arena, "the weights, gradients and optimizer state sharded over %lld GPUs",
                        (long long)job_gpus_on(job, hardware, nodes));
}

/* Only more GPUs help, and a fixed DP or the global batch may stand in their way. */
static void try_settings(MemoryAdvice *advice, const Job *job) {
    const Config *config = advice->config;
    const Job changed = job_with_free_dp(job);
    if (!job_has_batch(job))
        return;
    NodeCounts counts = job_node_counts(config->arena, &changed, &config->hardware);
    const bool batch_divides = counts.count > 0;
    if (!batch_divides)
        counts = job_node_counts_with_any_batch(config->arena, &changed, &config->hardware, 1);
    if (!counts.count || (batch_divides && !job->fixed_dp))
        return;
    advice_add(advice, arena_format(config->arena, "%srun on %s%s",
                                    job->fixed_dp ? "set data_parallel_shard_degree to -1 and " : "",
                                    nodes_text(config->arena, counts.counts[0]),
                                    batch_divides ? "" : ", with a global batch that divides over them"));
}

const MemoryModel TITAN_MEMORY = {
    .figures = figures,
    .bound_share = 1,
    .estimate_share = 1,
    .batch_name = "micro batch",
    .last_resort = "run it as a distributed config, on more nodes; no parallel degree lowers this",
    .why_no_estimate = "cvsconf has no estimate of TorchTitan's memory, only a bound that no batch changes",
    .layout_text = layout_text,
    .try_settings = try_settings,
};
