#include "commands/edit/nodes_refusal.h"

#include "base/str.h"
#include "training/jobs/fit.h"

enum { COUNTS_TO_NAME = 5, LAYOUTS_TO_NAME = 3, MAX_STAGES = 32 };

static bool blocks_any_batch(const Job *job, const Hardware *hardware, int64_t nodes) {
    return job_obstacles(job, hardware, nodes) & ~(unsigned)UNEVEN_BATCH;
}

/* A few that would do, as a sentence; "" if there is none. */
static const char *other_layouts(Arena *arena, Job job, const Hardware *hardware, int64_t nodes) {
    const char *found[LAYOUTS_TO_NAME + 1] = {0};
    size_t count = 0;
    for (job.pp = 1; job.model && job.sizes_suit && job.pp <= MAX_STAGES; job.pp++) {
        for (job.tp = job_gpus_per_node(&job, hardware); job.tp > 0 && count < LAYOUTS_TO_NAME; job.tp /= 2) {
            if (job.sizes_suit(&job) && !blocks_any_batch(&job, hardware, nodes))
                found[count++] = job_replica_text(arena, &job);
        }
    }
    return count ? arena_format(arena, "; or on %s with %s", nodes_text(arena, nodes), word_list(arena, found, "or"))
                 : "";
}

static const char *why_no_batch_runs(Arena *arena, const Job *job, const Hardware *hardware, int64_t nodes) {
    const unsigned obstacles = job_obstacles(job, hardware, nodes);
    const NodeCounts others = job_node_counts_with_any_batch(arena, job, hardware, COUNTS_TO_NAME);
    const char *reason =
        obstacles & TOO_BIG
            ? arena_format(arena, "the model does not fit in an %s's memory", hardware->gpu->name)
            : arena_format(arena, "%lld GPUs do not divide into groups of %s",
                           (long long)job_gpus_on(job, hardware, nodes),
                           obstacles & UNEVEN_EXPERTS ? job_experts_text(arena, job) : job_replica_text(arena, job));
    return arena_format(arena, "no batch can run on %s: %s. It can run on %s%s%s", nodes_text(arena, nodes), reason,
                        node_counts_text(arena, others), others.count == COUNTS_TO_NAME ? ", and so on" : "",
                        other_layouts(arena, *job, hardware, nodes));
}

/* With DP at -1 the job either runs there, or has the obstacle that is named next. */
static const char *why_fixed_dp_cannot_run(Arena *arena, const Job *job, const Hardware *hardware, int64_t nodes) {
    const Job changed = job_with_free_dp(job);
    const char *fault =
        arena_format(arena, "%s, and %s %s %lld", job_fixed_dp_text(arena, job), nodes_text(arena, nodes),
                     nodes == 1 ? "has" : "have", (long long)job_gpus_on(job, hardware, nodes));
    if (blocks_any_batch(&changed, hardware, nodes))
        return arena_format(arena, "%s. Even with %s at -1, %s", fault, job->from.dp->key,
                            why_no_batch_runs(arena, &changed, hardware, nodes));
    const Value *dp = job->from.dp;
    const bool in_cell = job->cell && dp->owner == job->cell->body;
    return arena_format(arena, "%s. DP takes the GPUs that the other sizes leave if you %s", fault,
                        in_cell ? arena_format(arena, "set %s to -1 in the cell %s", dp->key, job->cell->key)
                                : arena_format(arena, "add --set %s.%s=-1", dp->owner->key, dp->key));
}

static const char *why_job_cannot_run(Arena *arena, const Job *job, const Hardware *hardware, int64_t nodes) {
    if (!job_is_placeable(job, hardware) || !job_has_batch(job))
        return "its batches cannot be fitted to the nodes until its model, batches and parallel sizes are valid";
    if (!blocks_any_batch(job, hardware, nodes))
        return NULL;
    return job->fixed_dp && !job_replicas(job, hardware, nodes) ? why_fixed_dp_cannot_run(arena, job, hardware, nodes)
                                                                : why_no_batch_runs(arena, job, hardware, nodes);
}

/* Where the batch is for each GPU, nothing changes with the nodes: the config fits them or it does not. */
static const char *why_mesh_cannot_run(const Config *config, int64_t nodes) {
    Arena *arena = config->arena;
    bool fits = !config->training->fits.known || config->findings.errors == config->findings.format_errors;
    for (size_t i = 0; i < config->training->fits.count; i++)
        fits |= config->training->fits.counts[i] == nodes;
    return fits ? NULL
                : arena_format(arena, "the mesh, the weights or their memory do not suit %s. It can run on %s",
                               nodes_text(arena, nodes), node_counts_text(arena, config->training->fits));
}

const char *why_nodes_do_not_suit(const Config *config, const Hardware *hardware, int64_t nodes, bool may_lower) {
    if (!has_global_batch(config))
        return why_mesh_cannot_run(config, nodes);
    const char *why = NULL;
    for (size_t i = 0; !why && i < config->training->job_count; i++) {
        Job job = config->training->jobs[i];
        job.micro_batch = may_lower && job.micro_batch ? 1 : job.micro_batch;
        why = why_job_cannot_run(config->arena, &job, hardware, nodes);
    }
    return why;
}
