/* Whether a job fits in a GPU's memory, and what would make it fit. */
#include "base/str.h"
#include "training/checks.h"
#include "training/fit.h"

static const Rule RULE_MEMORY_BOUND = {
    .name = "memory-bound",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a model that cannot fit in the GPU's memory",
    .why = "Weights, gradients and optimizer state alone take more than the GPU has, so no batch size helps. It is a "
           "warning where primus_cli_overrides may change the model or its layout.",
    .wrong = "\"model_size\": \"70\", \"tensor_parallelism\": \"1\"",
    .right = "\"model_size\": \"70\", \"tensor_parallelism\": \"8\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/theoretical_memory_usage.py", ONLY_READ}},
};

static const Rule RULE_MEMORY_ESTIMATE = {
    .name = "memory-estimate",
    .severity = CVSCONF_WARNING,
    .summary = "a job that probably does not fit in memory",
    .why = "With activations and logits added, the estimate is above what the GPU has. It is only an estimate: it was "
           "12 to 17% below the three published measurements that it was compared with, all of 7B or 8B models.",
    .wrong = "\"MBS=8,GBS=128,PRECISION=BF16\", for Llama 3.1 8B",
    .right = "\"MBS=4,GBS=128,PRECISION=BF16\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/theoretical_memory_usage.py", ONLY_READ}},
};

typedef struct {
    const Hardware *hardware;
    int64_t nodes;
    bool estimate; /* is to fit too, not only the bound */
    const char *ways[8];
    size_t count;
} Search;

/* The batch is left out of it unless `with_batch`: another finding says how to fix that. */
static bool fits(const Search *search, const Job *job, int64_t nodes, bool with_batch) {
    if (job_obstacles(job, search->hardware, nodes) & (with_batch ? ~0U : ~(unsigned)UNEVEN_BATCH))
        return false;
    return !search->estimate || job->memory(job, job_replicas(job, search->hardware, nodes)).estimate_gib <=
                                    search->hardware->gpu->memory_gib;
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

    for (job.tp *= 2; job.may_set_tp && job.model->kv_heads % job.tp == 0; job.tp *= 2) {
        if (fits(search, &job, search->nodes, false)) {
            search->ways[search->count++] = arena_format(arena, "set %s to %lld", job.from.tp->key, (long long)job.tp);
            return;
        }
    }
}

static void try_switches(Search *search, const Job *job) {
    Job recomputing = *job, sharding = *job;
    recomputing.recompute = sharding.fsdp = true;
    if (job->may_set_recompute && search->estimate && fits(search, &recomputing, search->nodes, false))
        search->ways[search->count++] = "set recompute to 1";
    if (job->tp == 1 && job->pp == 1 && job->may_set_fsdp && fits(search, &sharding, search->nodes, false))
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
    if (!diag_wants_advice(config->diag))
        return;
    try_tensor_parallelism(config->arena, search, *job);
    try_switches(search, job);
    try_more_nodes(config, search, job);
}

const char *memory_advice(const Config *config, const Job *job, int64_t nodes, bool estimate) {
    Search search = {.hardware = &config->hardware, .nodes = nodes, .estimate = true};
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
    if (least.memory(&least, replicas).estimate_gib <= capacity)
        return job->from.micro_batch;
    return JOB_BLAME(job, job->from.tp, job->from.sequence);
}

static void check_memory_on(const Config *config, const Job *job, int64_t nodes) {
    const Gpu *gpu = config->gpu;
    const int64_t replicas = job_replicas(job, &config->hardware, nodes);
    const Memory memory = job->memory(job, replicas);
    const bool certain = memory.bound_gib > gpu->memory_gib;
    if (!certain && memory.estimate_gib <= gpu->memory_gib)
        return;
    Finding *finding;
    if (certain)
        finding = config_report_exclusive(
            config, &RULE_MEMORY_BOUND, error_if(!job->layout_may_differ), JOB_BLAME(job, job->from.tp, job->from.pp),
            "%s needs at least %.0f GiB of memory on each GPU, and an %s has %.0f GiB; the job %s run out",
            job->model->title, memory.bound_gib, gpu->name, gpu->memory_gib, job->layout_may_differ ? "may" : "would");
    else
        finding = config_warning(
            config, &RULE_MEMORY_ESTIMATE, estimate_value(job, replicas, gpu->memory_gib),
            "the memory estimate is %.0f GiB on each GPU, and an %s has %.0f GiB; the job would probably run out",
            memory.estimate_gib, gpu->name, gpu->memory_gib);
    if (!certain)
        finding_explained_by(finding_explained_by(finding, job->from.sequence), job->from.tp);
    finding_note(finding,
                 "on %s, with TP %lld, PP %lld and DP %lld, weights, gradients and optimizer state take %.0f GiB",
                 nodes_text(config->arena, nodes), (long long)job->tp, (long long)job->pp, (long long)replicas,
                 memory.bound_gib);
    if (!diag_is_repeat(config->diag, finding))
        finding_help(finding, "%s", memory_advice(config, job, nodes, !certain));
}

/* Without a node count, a job is judged on the fewest nodes that all the jobs run on. */
static void check_memory(const Config *config, const Job *job) {
    if (!config->gpu || !job->memory || !job_is_placeable(job, &config->hardware))
        return;
    if (config->nodes && !(job_obstacles(job, &config->hardware, config->nodes) & (UNEVEN_GPUS | UNEVEN_EXPERTS)))
        check_memory_on(config, job, config->nodes);
    else if (!config->nodes && config->fits.count && job_has_batch(job))
        check_memory_on(config, job, config->fits.counts[0]);
}

const Check CHECK_MEMORY = {.of_job = check_memory, .rules = {&RULE_MEMORY_BOUND, &RULE_MEMORY_ESTIMATE}};
