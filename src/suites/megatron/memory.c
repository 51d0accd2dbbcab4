/* Whether a job fits in a GPU's memory, and what would make it fit. */
#include "base/str.h"
#include "suites/megatron/cost.h"
#include "suites/megatron/launch.h"

typedef struct {
    const Hardware *hardware;
    int64_t nodes;
    bool estimate; /* is to fit too, not only the bound */
    const char *ways[8];
    size_t count;
} Search;

/* The batch is left out of it unless `with_batch`: another finding says how to mend that. */
static bool fits(const Search *search, const Job *job, int64_t nodes, bool with_batch) {
    if (job_obstacles(job, search->hardware, nodes) & (with_batch ? ~0U : ~(unsigned)UNEVEN_BATCH))
        return false;
    return !search->estimate ||
           memory_of(job, job_replicas(job, search->hardware, nodes)).estimate_gib <= search->hardware->gpu->memory_gib;
}

static void try_micro_batch(Arena *arena, Search *search, Job job) {
    for (job.micro_batch /= 2; job.micro_batch >= 1; job.micro_batch /= 2) {
        if (fits(search, &job, search->nodes, true)) {
            search->ways[search->count++] =
                arena_format(arena, "use a micro batch of %lld", (long long)job.micro_batch);
            return;
        }
    }
}

static void try_tensor_parallelism(Arena *arena, Search *search, Job job) {
    const bool has_effect = !job.fsdp || job.backend == BACKEND_PRIMUS;
    for (job.tp *= 2; has_effect && job.model->kv_heads % job.tp == 0; job.tp *= 2) {
        if (fits(search, &job, search->nodes, false)) {
            search->ways[search->count++] = arena_format(arena, "set tensor_parallelism to %lld", (long long)job.tp);
            return;
        }
    }
}

static void try_switches(Search *search, const Job *job) {
    Job recomputing = *job, sharding = *job;
    recomputing.recompute = sharding.fsdp = true;
    if (job->backend != BACKEND_MEGATRON_LM)
        return;
    if (search->estimate && fits(search, &recomputing, search->nodes, false))
        search->ways[search->count++] = "set recompute to 1";
    if (job->tp == 1 && job->pp == 1 && job->model->family->is_llama && fits(search, &sharding, search->nodes, false))
        search->ways[search->count++] = "set fsdp to 1";
}

static void try_more_nodes(const Config *config, Search *search, const Job *job) {
    NodeCounts list = config->fits;
    if (list.count == 0 && job_has_batch(job))
        list = job_node_counts(config->arena, job, search->hardware);
    for (size_t i = 0; i < list.count; i++) {
        if (list.counts[i] > search->nodes && fits(search, job, list.counts[i], true)) {
            search->ways[search->count++] = arena_format(config->arena, "run on %lld nodes", (long long)list.counts[i]);
            return;
        }
    }
}

static void try_layouts(const Config *config, Search *search, const Job *job) {
    if (!diag_wants_advice(&config->diag))
        return;
    try_tensor_parallelism(config->arena, search, *job);
    try_switches(search, job);
    try_more_nodes(config, search, job);
}

const char *memory_advice(const Config *config, const Job *job, int64_t nodes, bool estimate) {
    Search search = {.hardware = &megatron_of(config)->hardware, .nodes = nodes, .estimate = true};
    if (estimate)
        try_micro_batch(config->arena, &search, *job);
    try_layouts(config, &search, job);
    /* A way that only trades the error for a warning is offered where there is no better one. */
    if (!estimate && search.count == 0) {
        search.estimate = false;
        try_layouts(config, &search, job);
    }
    if (search.count > 0)
        return word_list(config->arena, search.ways, "or");
    return estimate ? "use a shorter sequence, or more GPUs for each replica"
                    : "spread the model over more GPUs, with a larger TP x PP";
}

/* A cell's own batch is at fault unless even the least would be too much. */
static const Value *estimate_value(const Job *job, int64_t replicas, double capacity) {
    Job least = *job;
    least.micro_batch = 1;
    if (memory_of(&least, replicas).estimate_gib <= capacity)
        return job->params.micro_batch_size;
    return job_blame(job, job->params.tensor_parallelism, job->params.sequence_length);
}

void check_memory(Config *config, const Job *job, int64_t nodes) {
    const Gpu *gpu = config->gpu;
    if (!gpu || !memory_is_known(job))
        return;
    const int64_t replicas = job_replicas(job, &megatron_of(config)->hardware, nodes);
    const Memory memory = memory_of(job, replicas);
    const bool certain = memory.bound_gib > gpu->memory_gib;
    const bool explained = has_error(job->params.sequence_length) || has_error(job->params.tensor_parallelism);
    if (!certain && (memory.estimate_gib <= gpu->memory_gib || explained))
        return;
    Finding *finding;
    if (certain)
        finding = config_judge(
            config, RULE_MEMORY_BOUND, error_if(!job->layout_in_doubt),
            job_blame(job, job->params.tensor_parallelism, job->params.pipeline_parallelism),
            "%s needs at least %.0f GiB of memory on each GPU, and an %s has %.0f GiB; the job %s run out",
            job->model->title, memory.bound_gib, gpu->name, gpu->memory_gib, job->layout_in_doubt ? "may" : "would");
    else
        finding = config_warning(
            config, RULE_MEMORY_ESTIMATE, estimate_value(job, replicas, gpu->memory_gib),
            "the memory estimate is %.0f GiB on each GPU, and an %s has %.0f GiB; the job would probably run out",
            memory.estimate_gib, gpu->name, gpu->memory_gib);
    finding_note(finding,
                 "on %s, with TP %lld, PP %lld and DP %lld, weights, gradients and optimizer state take %.0f GiB",
                 nodes_text(config->arena, nodes), (long long)job->tp, (long long)job->pp, (long long)replicas,
                 memory.bound_gib);
    if (!diag_is_repeat(&config->diag, finding))
        finding_help(finding, "%s", memory_advice(config, job, nodes, !certain));
}
