#include "training/fit.h"
#include <stdlib.h>

#include "base/limits.h"
#include "training/memory.h"

/* No product here overflows: each factor is below 2^31, and the GPUs are fewer than 2^27. */

bool job_is_placeable(const Job *job, const Hardware *hardware) {
    return !job->cannot_start && job->tp && job->pp && hardware->gpus_per_node;
}

int64_t job_replicas(const Job *job, const Hardware *hardware, int64_t nodes) {
    const int64_t gpus = nodes * hardware->gpus_per_node;
    return job_is_placeable(job, hardware) && gpus % (job->tp * job->pp) == 0 ? gpus / (job->tp * job->pp) : 0;
}

static bool is_too_big(const Job *job, const Hardware *hardware, int64_t nodes) {
    return hardware->gpu && job_memory(job, hardware, nodes).verdict == MEMORY_ERROR;
}

unsigned job_obstacles(const Job *job, const Hardware *hardware, int64_t nodes) {
    const int64_t replicas = job_replicas(job, hardware, nodes);
    if (!replicas)
        return UNEVEN_GPUS;
    const unsigned batch =
        job->micro_batch && job->global_batch % (job->micro_batch * replicas) != 0 ? UNEVEN_BATCH : 0;
    if (replicas % job->ep != 0)
        return batch | UNEVEN_EXPERTS;
    return batch | (is_too_big(job, hardware, nodes) ? TOO_BIG : 0);
}

static int by_value(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void try_replicas(Arena *arena, NodeCounts *list, const Job *job, const Hardware *hardware, int64_t replicas) {
    const int64_t gpus = replicas * job->tp * job->pp;
    const int64_t nodes = gpus / hardware->gpus_per_node;
    if (gpus % hardware->gpus_per_node == 0 && nodes <= hardware->most_nodes && !job_obstacles(job, hardware, nodes))
        ARENA_PUSH(arena, list->counts, list->count, nodes);
}

/* DP must divide the micro batches of a step, so their divisors are all that is worth trying. */
NodeCounts job_node_counts(Arena *arena, const Job *job, const Hardware *hardware) {
    NodeCounts list = {.known = true};
    const int64_t micro_batches = job->global_batch / job->micro_batch;
    const int64_t most = hardware->most_nodes * hardware->gpus_per_node / (job->tp * job->pp);
    for (int64_t divisor = 1; divisor <= most && divisor * divisor <= micro_batches; divisor++) {
        if (micro_batches % divisor != 0)
            continue;
        try_replicas(arena, &list, job, hardware, divisor);
        if (divisor * divisor < micro_batches)
            try_replicas(arena, &list, job, hardware, micro_batches / divisor);
    }
    if (list.count > 1)
        qsort(list.counts, list.count, sizeof *list.counts, by_value);
    return list;
}

NodeCounts job_node_counts_with_any_batch(Arena *arena, const Job *job, const Hardware *hardware, size_t most) {
    NodeCounts list = {.known = true};
    /* More nodes never need more memory, so a job that is too big for the most that it divides on is too big for all.
     */
    int64_t last = hardware->most_nodes;
    while (last > 0 && job_obstacles(job, hardware, last) & ~(unsigned)(UNEVEN_BATCH | TOO_BIG))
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
    const int64_t unit = job->micro_batch * replicas;
    const int64_t batch = (job->global_batch + unit - 1) / unit * unit;
    return batch <= LIMIT_COUNT ? batch : 0;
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

void find_node_counts(Config *config) {
    NodeCounts list = {0};
    bool complete = !config->sweep->runs_unknown;
    for (const Job *job = config->jobs; job < config->jobs + config->job_count; job++) {
        if (!job_is_placeable(job, &config->hardware) || !job_has_batch(job)) {
            complete = false;
            continue;
        }
        const bool first = list.count == 0;
        if (first)
            list = job_node_counts(config->arena, job, &config->hardware);
        if (first ? list.count > 0 : narrow(&list, job, &config->hardware))
            continue;
        config->job_without_nodes = job;
        config->fits_before = list;
        config->fits.known = true;
        return;
    }
    config->fits = list;
    config->fits.known = complete;
}
