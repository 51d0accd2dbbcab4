#include "commands/layouts/batches.h"

#include <stdlib.h>

#include "base/limits.h"
#include "training/jobs/fit.h"
#include "training/jobs/memory.h"

/* The coarsest rule wants a multiple of 32 tokens. */
enum { MAX_BATCHES_TRIED = 32 };

static bool is_overruled(const Value *from) {
    return from && !from->in_key;
}

static double estimate_with(const Config *config, Job job, int64_t micro_batch) {
    job.micro_batch = micro_batch;
    job.global_batch =
        job.global_batch ? micro_batch * job_replicas(&job, &config->training->hardware, config->nodes) : 0;
    const Memory memory = job_memory(&job, &config->training->hardware, config->nodes).memory;
    return larger(memory.estimate_gib, memory.ample_gib);
}

const char *why_batch_is_kept(const Config *config, const Job *job) {
    if (is_overruled(job->from.micro_batch))
        return "another setting overrules the one in a cell's key";
    if (!config->training->gpu)
        return "the memory of this GPU is not known";
    const double least = estimate_with(config, *job, 1);
    if (least <= 0)
        return "there is no memory estimate for this model and these settings";
    if (job->pp > 1 && estimate_with(config, *job, LIMIT_COUNT) <= least)
        return "with PP above 1 its share of the memory is not known";
    return NULL;
}

static bool fits(const Config *config, const Job *job) {
    const MemoryUse use = job_memory(job, &config->training->hardware, config->nodes);
    return use.verdict == MEMORY_FITS && (use.capacity_gib <= 0 || use.memory.bound_gib <= use.capacity_gib);
}

typedef struct {
    int64_t micro_batch;
    int64_t rank; /* the lowest is the best */
} Candidate;

static int by_rank(const void *a, const void *b) {
    const int64_t first = ((const Candidate *)a)->rank, second = ((const Candidate *)b)->rank;
    return (first > second) - (first < second);
}

typedef struct {
    Arena *arena;
    const Config *config;
    Job job; /* with the global batch to propose */
    bool kept;
    Candidate *items;
    size_t count;
} Candidates;

/* Those that are advisable come first, the largest before the others; then the rest, from the smallest up. */
static void add_candidate(Candidates *list, int64_t micro_batch) {
    const Config *config = list->config;
    Job job = list->job;
    job.micro_batch = micro_batch;
    if (job.global_batch && job_remainders(&job, &config->training->hardware, config->nodes) & UNEVEN_BATCH)
        return;
    const bool advisable = fits(config, &job) && (!list->kept || micro_batch <= list->job.micro_batch);
    ARENA_PUSH(list->arena, list->items, list->count,
               ((Candidate){micro_batch, advisable ? -micro_batch : micro_batch}));
}

static void add_divisors(Candidates *list, int64_t number) {
    for (int64_t divisor = 1; divisor * divisor <= number; divisor++) {
        if (number % divisor != 0)
            continue;
        add_candidate(list, divisor);
        if (divisor * divisor < number)
            add_candidate(list, number / divisor);
    }
}

/* Without a global batch any size will do, so the largest that fits is found by halving. */
static void add_sizes(Candidates *list) {
    Job job = list->job;
    job.micro_batch = list->kept ? job.micro_batch : LIMIT_COUNT;
    const int64_t largest =
        largest_micro_batch(&job, &list->config->training->hardware, list->config->nodes, MEMORY_FITS);
    for (int64_t size = largest; size > 1 && size > largest - MAX_BATCHES_TRIED; size--)
        add_candidate(list, size);
    add_candidate(list, 1);
}

/* A global batch that is overruled, or that has no nearest one, stays as it is. */
static int64_t nearest_global_batch(Job job, int64_t replicas) {
    if (!is_overruled(job.from.micro_batch))
        job.micro_batch = 1;
    const bool can_move = job.global_batch && replicas && !is_overruled(job.from.global_batch);
    const int64_t nearest = can_move ? job_batch_nearest(&job, replicas) : 0;
    return nearest ? nearest : job.global_batch;
}

static Candidates ranked_candidates(Arena *arena, const Config *config, const Job *job) {
    const int64_t replicas = job_replicas(job, &config->training->hardware, config->nodes);
    Candidates list = {arena, config, *job, .kept = why_batch_is_kept(config, job)};
    if (!job->micro_batch || (job->from.global_batch && !job->global_batch))
        return list;
    list.job.global_batch = nearest_global_batch(*job, replicas);
    if (is_overruled(job->from.micro_batch))
        add_candidate(&list, job->micro_batch);
    else if (!job->global_batch)
        add_sizes(&list);
    else if (replicas)
        add_divisors(&list, list.job.global_batch / replicas);
    if (list.count > 1)
        qsort(list.items, list.count, sizeof *list.items, by_rank);
    return list;
}

Batches batches_to_try(Arena *arena, const Config *config, const Job *job) {
    Candidates list = ranked_candidates(arena, config, job);
    Batches batches = {.global_batch = list.job.global_batch};
    for (size_t i = 0; i < list.count; i++) {
        const int64_t size = list.job.micro_batch = list.items[i].micro_batch;
        const bool fitting = fits(config, &list.job);
        if (fitting && batches.count < MAX_BATCHES_TRIED)
            ARENA_PUSH(arena, batches.micro_batches, batches.count, size);
        else if (!fitting && batches.too_large_count < MAX_BATCHES_TRIED)
            ARENA_PUSH(arena, batches.too_large, batches.too_large_count, size);
    }
    return batches;
}
