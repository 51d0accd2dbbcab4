#include "layouts/batches.h"

#include "base/limits.h"
#include "base/number.h"
#include "training/fit.h"
#include "training/memory.h"

/* How many micro batches are tried one by one, where halving cannot tell. */
enum { MOST_SCANNED = 1024 };

static bool is_overruled(const Value *from) {
    return from && !from->in_key;
}

const char *why_batch_is_kept(const Config *config, const Job *job) {
    if (is_overruled(job->from.micro_batch))
        return "another setting overrules the one in a cell's key";
    if (job->memory && job->memory->why_no_estimate)
        return job->memory->why_no_estimate;
    if (!config->gpu)
        return "the memory of this GPU is not known";
    if (job_memory(job, &config->hardware, config->nodes).memory.estimate_gib <= 0)
        return "there is no memory estimate for this model and these settings";
    return NULL;
}

int64_t global_batch_for(const Config *config, const Job *job, int64_t micro_batch) {
    const int64_t replicas = job_replicas(job, &config->hardware, config->nodes);
    const int64_t unit = saturating_product(micro_batch, replicas);
    if (!job->global_batch || !unit || unit > LIMIT_COUNT)
        return 0;
    if (is_overruled(job->from.global_batch))
        return job->global_batch % unit == 0 ? job->global_batch : 0;
    Job changed = *job;
    changed.micro_batch = micro_batch;
    return job_batch_nearest(&changed, replicas);
}

static bool has_memory(const Config *config, Job job, int64_t micro_batch, int64_t global_batch) {
    job.micro_batch = micro_batch;
    job.global_batch = global_batch;
    return job_memory(&job, &config->hardware, config->nodes).verdict <= MEMORY_TIGHT;
}

static bool fits(const Config *config, const Job *job, int64_t micro_batch) {
    const int64_t global_batch = global_batch_for(config, job, micro_batch);
    return (global_batch || !job->global_batch) && has_memory(config, *job, micro_batch, global_batch);
}

/* With one micro batch in a step, a pipeline holds the least that it can. */
static bool could_fit(const Config *config, const Job *job, int64_t micro_batch) {
    const int64_t least = job->global_batch ? micro_batch * job_replicas(job, &config->hardware, config->nodes) : 0;
    return least <= LIMIT_COUNT && has_memory(config, *job, micro_batch, least);
}

static int64_t last_by_halving(const Config *config, const Job *job, int64_t most,
                               bool (*suits)(const Config *, const Job *, int64_t)) {
    int64_t suiting = 0;
    for (int64_t too_big = most + 1; too_big - suiting > 1;) {
        const int64_t middle = suiting + (too_big - suiting) / 2;
        *(suits(config, job, middle) ? &suiting : &too_big) = middle;
    }
    return suiting;
}

/* A larger micro batch can need less memory, since fewer of them are in the pipeline at once. */
int64_t largest_fitting_batch(const Config *config, const Job *job, int64_t most) {
    most = last_by_halving(config, job, most, could_fit);
    const int64_t found = last_by_halving(config, job, most, fits);
    int64_t batch = most - found > MOST_SCANNED ? found + MOST_SCANNED : most;
    while (batch > found && !fits(config, job, batch))
        batch--;
    return batch;
}
