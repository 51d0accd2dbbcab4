/* Whether each job divides over the nodes, and on which numbers of nodes all of them do. */
#include "base/number.h"
#include "base/str.h"
#include "suites/megatron/launch.h"

/* Prefers counts on which every job runs; NULL if there is none to name. */
static const char *other_nodes(const Config *config, const Job *job) {
    NodeCounts list = config->fits;
    if (list.count == 0 && job_has_batch(job) && diag_wants_advice(&config->diag))
        list = job_node_counts(config->arena, job, &megatron_of(config)->hardware);
    return list.count && config->distributed ? node_counts_text(config->arena, node_counts_near(list, config->nodes))
                                             : NULL;
}

static void advise(const Config *config, const Job *job, Finding *finding, const char *change) {
    const char *nodes = diag_is_repeat(&config->diag, finding) ? NULL : other_nodes(config, job);
    finding_help(finding, "%s%s%s", change, nodes ? ", or run on " : "", nodes ? nodes : "");
}

static const char *batch_advice(Arena *arena, const Job *job, int64_t replicas) {
    const long long below = job->global_batch - job->global_batch % (job->micro_batch * replicas);
    const long long above = job_batch_above(job, replicas);
    const char *where = job->params.global_batch_size->in_key ? " (in the key, in runs and in the threshold file)" : "";
    if (below && above)
        return arena_format(arena, "use a global batch of %lld or %lld%s", below, above, where);
    return below || above ? arena_format(arena, "use a global batch of %lld%s", below ? below : above, where)
                          : "use a smaller micro batch";
}

static const char *batch_name(const Job *job) {
    return job->cell ? "global batch" : job->kind == JOB_SMOKE ? "smoke batch" : "checkpoint test's batch";
}

static void report_batch(Config *config, const Job *job) {
    const Hardware *hardware = &megatron_of(config)->hardware;
    const long long replicas = job_replicas(job, hardware, config->nodes);
    Finding *finding =
        config_report(config, RULE_BATCH_SPLIT, split_severity(job), job->params.global_batch_size,
                      "the %s of %lld does not divide over %s; the job %s stop at start-up", batch_name(job),
                      (long long)job->global_batch, nodes_text(config->arena, config->nodes), split_would(job));
    finding_note(finding, "%lld GPUs / (TP %lld x PP %lld) = %lld replica%s, each taking a micro batch of %lld",
                 (long long)config->nodes * hardware->gpus_per_node, (long long)job->tp, (long long)job->pp, replicas,
                 plural((size_t)replicas), (long long)job->micro_batch);
    advise(config, job, finding, batch_advice(config->arena, job, replicas));
}

/* The size to point at, when TP x PP does not suit the GPUs. */
static Value *parallel_value(const Job *job, int64_t gpus) {
    const TrainParams *params = &job->params;
    if (job->pp == 1 || gpus % job->tp != 0)
        return params->tensor_parallelism;
    return job->tp == 1 ? params->pipeline_parallelism
                        : job_blame(job, params->pipeline_parallelism, params->tensor_parallelism);
}

static void report_gpus(Config *config, const Job *job, bool experts) {
    Arena *arena = config->arena;
    const long long gpus = config->nodes * megatron_of(config)->hardware.gpus_per_node;
    Value *value = parallel_value(job, gpus);
    const char *groups = arena_format(arena, "TP %lld x PP %lld%s", (long long)job->tp, (long long)job->pp,
                                      experts ? arena_format(arena, " x EP %lld", (long long)job->ep) : "");
    const char *fault = arena_format(arena, "the %lld GPUs of %s do not divide into groups of %s", gpus,
                                     nodes_text(arena, config->nodes), groups);
    /* A size that suits neither the model nor the GPUs is one fault. */
    if (has_error(value) && value->fault->rule != RULE_GPU_SPLIT) {
        finding_note(value->fault, "also, %s", fault);
        return;
    }
    Finding *finding = config_judge(config, RULE_GPU_SPLIT, split_severity(job), value,
                                    "%s; the job %s stop at start-up", fault, split_would(job));
    advise(config, job, finding,
           gpus % job->ep == 0 ? arena_format(arena, "make TP x PP a divisor of %lld", gpus / job->ep)
                               : arena_format(arena, "use a multiple of %lld GPUs",
                                              (long long)saturating_product(job->tp * job->pp, job->ep)));
}

static void check_on_nodes(Config *config, const Job *job) {
    const unsigned obstacles = job_obstacles(job, &megatron_of(config)->hardware, config->nodes);
    if (obstacles & (UNEVEN_GPUS | UNEVEN_EXPERTS))
        report_gpus(config, job, obstacles & UNEVEN_EXPERTS);
    else
        check_memory(config, job, config->nodes);
    if (obstacles & UNEVEN_BATCH)
        report_batch(config, job);
}

/* Helps a job that `nodes` would suit but for its batch or its size. */
static void advise_on(const Config *config, const Job *job, Finding *finding, int64_t nodes) {
    const Hardware *hardware = &megatron_of(config)->hardware;
    const unsigned obstacles = job_obstacles(job, hardware, nodes);
    const char *on = nodes_text(config->arena, nodes);
    if (obstacles == UNEVEN_BATCH)
        finding_help(finding, "for %s, %s", on, batch_advice(config->arena, job, job_replicas(job, hardware, nodes)));
    else if (obstacles & TOO_BIG)
        finding_help(finding, "for %s, %s", on, memory_advice(config, job, nodes, false));
    else
        finding_help(finding, "give it the TP and PP of the other jobs, or move it to a config of its own");
}

static void report_no_node_count(Config *config, const Job *job, NodeCounts before) {
    Arena *arena = config->arena;
    const Hardware *hardware = &megatron_of(config)->hardware;
    if (has_error(job->params.tensor_parallelism) || has_error(job->params.pipeline_parallelism))
        return;
    const NodeCounts own = job_node_counts(arena, job, hardware);
    const NodeCounts any_batch = job_node_counts_with_any_batch(arena, job, hardware, 1);
    const NodeCounts dividing =
        job_node_counts(arena, job, &(Hardware){hardware->gpus_per_node, NULL, hardware->most_nodes});
    Finding *finding =
        config_report(config, RULE_NO_NODE_COUNT, split_severity(job), job->params.global_batch_size,
                      "with %s, no number of nodes can run this config", job->cell ? "this cell" : "this batch");
    if (own.count)
        finding_note(finding, "it runs on %s, and the jobs before it on %s", node_counts_text(arena, own),
                     node_counts_text(arena, before));
    else if (dividing.count)
        finding_note(finding, "it divides on %s, and there the model needs more than a GPU's %.0f GiB of memory",
                     node_counts_text(arena, dividing), hardware->gpu->memory_gib);
    else
        finding_note(finding,
                     "the global batch %lld must be a multiple of the micro batch %lld x GPUs / (TP %lld x PP %lld)",
                     (long long)job->global_batch, (long long)job->micro_batch, (long long)job->tp, (long long)job->pp);
    const NodeCounts candidates = before.count ? before : any_batch.count ? any_batch : dividing;
    if (candidates.count)
        advise_on(config, job, finding, candidates.counts[0]);
    else
        finding_help(finding, "use a smaller TP x PP, or a global batch that is a multiple of the micro batch");
}

/* Keeps the counts that suit `job`. If none does, it returns false and leaves the list as it was. */
static bool narrow(NodeCounts *list, const Job *job, const Hardware *hardware) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!job_obstacles(job, hardware, list->counts[i]))
            list->counts[kept++] = list->counts[i];
    }
    list->count = kept ? kept : list->count;
    return kept > 0;
}

static void find_fits(Config *config) {
    const Megatron *megatron = megatron_of(config);
    NodeCounts list = {0};
    bool complete = !config->sweep.in_doubt;
    for (const Job *job = megatron->jobs; job < megatron->jobs + megatron->job_count; job++) {
        if (!job_is_placeable(job, &megatron->hardware) || !job_has_batch(job)) {
            complete = false;
            continue;
        }
        const bool first = list.count == 0;
        if (first)
            list = job_node_counts(config->arena, job, &megatron->hardware);
        if (first ? list.count > 0 : narrow(&list, job, &megatron->hardware))
            continue;
        if (!config->nodes)
            report_no_node_count(config, job, list);
        config->fits.known = true;
        return;
    }
    config->fits = list;
    config->fits.known = complete;
}

void check_splits(Config *config) {
    const Megatron *megatron = megatron_of(config);
    find_fits(config);
    for (const Job *job = megatron->jobs; job < megatron->jobs + megatron->job_count; job++) {
        if (!job_is_placeable(job, &megatron->hardware))
            continue;
        if (config->nodes)
            check_on_nodes(config, job);
        else if (config->fits.count && job_has_batch(job))
            check_memory(config, job, config->fits.counts[0]);
    }
}
