/* Where a job fits: on which node counts its GPUs and batch divide, and its memory suffices. */
#include "training/jobs/fit.h"

#include <stdlib.h>

#include "base/limits.h"
#include "base/number.h"

/* Each of a job's figures is below 2^31, and the GPUs are fewer than 2^27, so a product of two does not overflow. */

bool job_is_placeable(const Job *job, const Hardware *hardware) {
    return !job->cannot_start && job->tp && job->pp && job->cp && job->ep && (!job->from.dp || usable(job->from.dp)) &&
           job_gpus_per_node(job, hardware);
}

/* TP x PP x CP: the GPUs that hold one replica. INT64_MAX if it is past that. */
static int64_t job_replica_gpus(const Job *job) {
    return saturating_product(job->tp * job->pp, job->cp);
}

int64_t job_expert_gpus(const Job *job) {
    return saturating_product(job->ep * job->pp, job->experts_ignore_tp ? 1 : job->tp);
}

const char *job_replica_text(Arena *arena, const Job *job) {
    return arena_format(arena, "TP %lld x PP %lld%s", (long long)job->tp, (long long)job->pp,
                        job->cp > 1 ? arena_format(arena, " x CP %lld", (long long)job->cp) : "");
}

const char *job_experts_text(Arena *arena, const Job *job) {
    return arena_format(arena, "%sPP %lld x EP %lld",
                        job->experts_ignore_tp ? "" : arena_format(arena, "TP %lld x ", (long long)job->tp),
                        (long long)job->pp, (long long)job->ep);
}

int64_t job_replicas(const Job *job, const Hardware *hardware, int64_t nodes) {
    const int64_t gpus = job_gpus_on(job, hardware, nodes);
    if (!job_is_placeable(job, hardware) || gpus % job_replica_gpus(job) != 0)
        return 0;
    const int64_t replicas = gpus / job_replica_gpus(job);
    return !job->fixed_dp || job->fixed_dp == replicas ? replicas : 0;
}

static int64_t job_fixed_gpus(const Job *job) {
    return saturating_product(job->fixed_dp, job_replica_gpus(job));
}

int64_t job_fixed_nodes(const Job *job, const Hardware *hardware) {
    const int64_t gpus = job_fixed_gpus(job), per_node = job_gpus_per_node(job, hardware);
    return per_node && gpus % per_node == 0 && gpus / per_node <= hardware->max_nodes ? gpus / per_node : 0;
}

Job job_with_free_dp(const Job *job) {
    Job changed = *job;
    changed.fixed_dp = 0;
    return changed;
}

bool job_needs_other_dp(const Job *job, const Hardware *hardware, int64_t nodes) {
    if (!job->fixed_dp || job_replicas(job, hardware, nodes))
        return false;
    const Job changed = job_with_free_dp(job);
    return job_replicas(&changed, hardware, nodes);
}

const char *job_fixed_dp_text(Arena *arena, const Job *job) {
    const long long gpus = job_fixed_gpus(job);
    return arena_format(arena, "DP %lld%s x %s takes %s %lld GPU%s", (long long)job->fixed_dp,
                        job->from.dp->node ? "" : " (the default)", job_replica_text(arena, job),
                        gpus == INT64_MAX ? "over" : "exactly", gpus, gpus == 1 ? "" : "s");
}

/* Nodes that train alone do start, but no more than one of them is worth listing. */
static int64_t max_nodes(const Job *job, const Hardware *hardware) {
    return job->nodes_train_alone ? 1 : hardware->max_nodes;
}

static bool is_too_big(const Job *job, const Hardware *hardware, int64_t nodes) {
    return hardware->gpu && job_memory(job, hardware, nodes).verdict == MEMORY_ERROR;
}

int64_t job_micro_batch_group(const Job *job) {
    return job->pp > 1 && job->pp < job->interleaves_below_pp ? job->pp : 1;
}

int64_t job_batch_unit(const Job *job, int64_t replicas) {
    return saturating_product(job->micro_batch * replicas, job_micro_batch_group(job));
}

unsigned job_remainders(const Job *job, const Hardware *hardware, int64_t nodes) {
    const int64_t replicas = job_replicas(job, hardware, nodes);
    if (!replicas)
        return UNEVEN_GPUS;
    const unsigned batch =
        job->micro_batch && job->global_batch % job_batch_unit(job, replicas) != 0 ? UNEVEN_BATCH : 0;
    if (job_gpus_on(job, hardware, nodes) % job_expert_gpus(job) != 0)
        return batch | UNEVEN_EXPERTS;
    return batch;
}

unsigned job_obstacles(const Job *job, const Hardware *hardware, int64_t nodes) {
    const unsigned uneven = job_remainders(job, hardware, nodes);
    return uneven | (!(uneven & ~(unsigned)UNEVEN_BATCH) && is_too_big(job, hardware, nodes) ? TOO_BIG : 0);
}

static int by_value(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void try_replicas(Arena *arena, NodeCounts *list, const Job *job, const Hardware *hardware, int64_t replicas) {
    const int64_t gpus = saturating_product(replicas, job_replica_gpus(job));
    const int64_t per_node = job_gpus_per_node(job, hardware);
    const int64_t nodes = gpus / per_node;
    if (gpus % per_node == 0 && nodes <= max_nodes(job, hardware) && !job_remainders(job, hardware, nodes))
        ARENA_PUSH(arena, list->counts, list->count, nodes);
}

/* DP must divide the micro batches of a step, so their divisors are all that is worth trying. */
NodeCounts job_node_counts(Arena *arena, const Job *job, const Hardware *hardware) {
    NodeCounts list = {.known = true};
    const int64_t micro_batches = job->global_batch / job->micro_batch;
    const int64_t most = job_gpus_on(job, hardware, hardware->max_nodes) / job_replica_gpus(job);
    for (int64_t divisor = 1; divisor <= most && divisor * divisor <= micro_batches; divisor++) {
        if (micro_batches % divisor != 0)
            continue;
        try_replicas(arena, &list, job, hardware, divisor);
        if (divisor * divisor < micro_batches)
            try_replicas(arena, &list, job, hardware, micro_batches / divisor);
    }
    if (list.count > 1)
        qsort(list.counts, list.count, sizeof *list.counts, by_value);
    return counts_with_memory(list, job, hardware, MEMORY_WARNING);
}

NodeCounts job_node_counts_with_any_batch(Arena *arena, const Job *job, const Hardware *hardware, size_t most) {
    NodeCounts list = {.known = true};
    /* More nodes never need more memory, so a job that is too big for the most that it divides on is too big for all.
     */
    int64_t last = job->fixed_dp ? job_fixed_nodes(job, hardware) : max_nodes(job, hardware);
    while (last > 0 && job_remainders(job, hardware, last) & ~(unsigned)UNEVEN_BATCH)
        last--;
    if (is_too_big(job, hardware, last))
        return list;
    for (int64_t nodes = 1; nodes <= last && list.count < most; nodes++) {
        if (!(job_obstacles(job, hardware, nodes) & ~(unsigned)UNEVEN_BATCH))
            ARENA_PUSH(arena, list.counts, list.count, nodes);
    }
    return list;
}

int64_t job_batch_above(const Job *job, int64_t replicas) {
    const int64_t unit = job_batch_unit(job, replicas);
    const int64_t batch = (job->global_batch + unit - 1) / unit * unit;
    return batch <= LIMIT_COUNT ? batch : 0;
}

int64_t job_batch_nearest(const Job *job, int64_t replicas) {
    const int64_t above = job_batch_above(job, replicas);
    const int64_t below = job->global_batch - job->global_batch % job_batch_unit(job, replicas);
    return below > 0 && (!above || job->global_batch - below < above - job->global_batch) ? below : above;
}

/* Keeps the counts that suit `job`. If none does, it returns false and leaves the list as it was. */
static bool narrow(NodeCounts *list, const Job *job, const Hardware *hardware) {
    size_t kept = 0;
    bool has_memory = false; /* once it has, it has on all larger counts */
    for (size_t i = 0; i < list->count; i++) {
        const int64_t nodes = list->counts[i];
        if (nodes > max_nodes(job, hardware) || job_remainders(job, hardware, nodes))
            continue;
        has_memory = has_memory || !is_too_big(job, hardware, nodes);
        if (has_memory)
            list->counts[kept++] = nodes;
    }
    list->count = kept ? kept : list->count;
    return kept > 0;
}

void find_node_counts(Config *config) {
    NodeCounts list = {0};
    bool complete = !config->training->sweep->runs_unknown;
    for (const Job *job = config->training->jobs; job < config->training->jobs + config->training->job_count; job++) {
        if (!job_is_placeable(job, &config->training->hardware) || !job_has_batch(job)) {
            complete = false;
            continue;
        }
        const bool first = list.count == 0;
        if (first)
            list = job_node_counts(config->arena, job, &config->training->hardware);
        if (first ? list.count > 0 : narrow(&list, job, &config->training->hardware))
            continue;
        config->training->job_without_nodes = job;
        config->training->fits_before = list;
        config->training->fits.known = true;
        return;
    }
    config->training->fits = list;
    config->training->fits.known = complete;
}

/* ---- Memory ---- */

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

/* More nodes never need more memory, so the counts that suit a job are at the end of the list. Usually all do. */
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

/* The largest divisor of `number` up to `most`. Everything divides 0. */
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
