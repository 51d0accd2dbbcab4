/* Batches that divide over the nodes, and step times to match. */
#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"
#include "change/changes.h"
#include "training/fit.h"
#include "training/memory.h"
#include "training/sweep_format.h"
#include "training/thresholds.h"
#include "json/writer.h"

enum { COUNTS_TO_NAME = 5 };

typedef struct {
    ConfigDraft *draft;
    int64_t nodes;
    bool may_lower;
    Readings readings; /* on the backends that can run there */
    Map new_keys, taken_keys;
} Resizing;

/* Without a GPU of its own, a template is judged by one of those that it has thresholds for. */
static Hardware hardware_of(const Resizing *resizing, const Config *config, bool largest) {
    Hardware hardware = config->hardware;
    for (size_t i = 0; !config->gpu && i < resizing->draft->threshold_count; i++) {
        const Gpu *gpu = resizing->draft->thresholds[i].gpu;
        if (gpu && (!hardware.gpu || (gpu->memory_gib > hardware.gpu->memory_gib) == largest))
            hardware.gpu = gpu;
    }
    return hardware;
}

/* Why no global batch lets the job run on the nodes, or NULL. */
static const char *why_job_cannot_run(const Resizing *resizing, const Config *config, Job job) {
    Arena *arena = resizing->draft->arena;
    const Hardware hardware = hardware_of(resizing, config, true);
    if (!job_is_placeable(&job, &hardware) || !job_has_batch(&job))
        return "--nodes needs a valid model, batch and parallel sizes";
    job.micro_batch = resizing->may_lower ? 1 : job.micro_batch;
    const unsigned obstacles = job_obstacles(&job, &hardware, resizing->nodes);
    if (!(obstacles & ~(unsigned)UNEVEN_BATCH))
        return NULL;
    const NodeCounts others = job_node_counts_with_any_batch(arena, &job, &hardware, COUNTS_TO_NAME);
    const char *reason =
        obstacles & TOO_BIG
            ? arena_format(arena, "the model does not fit in an %s's memory", hardware.gpu->name)
            : arena_format(arena, "%lld GPUs do not divide into groups of %s",
                           (long long)job_gpus(config, &job, resizing->nodes),
                           obstacles & UNEVEN_EXPERTS ? job_experts_text(arena, &job) : job_replica_text(arena, &job));
    return arena_format(arena, "no batch can run on %s: %s. It can run on %s%s", nodes_text(arena, resizing->nodes),
                        reason, node_counts_text(arena, others), others.count == COUNTS_TO_NAME ? ", and so on" : "");
}

static bool has_launch_error(const Config *config) {
    return config->findings.errors > config->findings.format_errors;
}

/* Where the batch is for each GPU, nothing changes with the nodes: the config fits them or it does not. */
static const char *why_mesh_cannot_run(const Resizing *resizing, const Config *config) {
    Arena *arena = resizing->draft->arena;
    bool fits = !config->fits.known || !has_launch_error(config);
    for (size_t i = 0; i < config->fits.count; i++)
        fits |= config->fits.counts[i] == resizing->nodes;
    return fits ? NULL
                : arena_format(arena, "the mesh, the weights or their memory do not suit %s. It can run on %s",
                               nodes_text(arena, resizing->nodes), node_counts_text(arena, config->fits));
}

static bool has_global_batch(const Config *config) {
    return config->job_count > 0 && config->jobs[0].from.global_batch;
}

static const char *why_cannot_run(const Resizing *resizing, const Config *config) {
    if (!has_global_batch(config))
        return why_mesh_cannot_run(resizing, config);
    const char *why = NULL;
    for (size_t i = 0; !why && i < config->job_count; i++)
        why = why_job_cannot_run(resizing, config, config->jobs[i]);
    return why;
}

/* Such a backend runs, but is not the one to fit the batches to while there is a choice. */
static bool nodes_train_alone(const Config *config) {
    return config->nodes > 1 && config->job_count > 0 && config->jobs[0].nodes_train_alone;
}

static void keep_backends_that_run(Resizing *resizing, Readings all) {
    const char *why = NULL;
    for (size_t i = 0; i < all.count; i++) {
        const bool alone = all.count > 1 && nodes_train_alone(all.configs[i]);
        why = alone ? "each node would train alone" : why_cannot_run(resizing, all.configs[i]);
        if (why)
            text_line(resizing->draft->changes, "note: with %s, %s", config_backend(all.configs[i]), why);
        else
            resizing->readings.configs[resizing->readings.count++] = all.configs[i];
    }
    if (resizing->readings.count == 0)
        arena_fail(resizing->draft->arena, CVSCONF_BAD_ARGUMENT, "%s; nothing was written", why);
}

/* The replicas of job `index` on each backend all divide this. */
static int64_t common_replicas(const Resizing *resizing, size_t index) {
    int64_t common = 1;
    for (size_t i = 0; i < resizing->readings.count; i++) {
        const Config *config = resizing->readings.configs[i];
        const int64_t replicas =
            index < config->job_count ? job_replicas(&config->jobs[index], &config->hardware, resizing->nodes) : 1;
        common = saturating_product(common / greatest_common_divisor(common, replicas), replicas);
    }
    return common;
}

static int64_t raised_batch(const Resizing *resizing, const Job *job, int64_t replicas) {
    const int64_t batch = job_batch_above(job, replicas);
    if (!batch)
        arena_fail(resizing->draft->arena, CVSCONF_BAD_ARGUMENT, "the global batch for so many nodes would be past %d",
                   LIMIT_COUNT);
    return batch;
}

static const JsonNode *limit_of(const Resizing *resizing, const JsonNode *cell, Quantity quantity) {
    JSON_EACH (spec, cell) {
        const Metric *metric = spec->key ? metric_named(resizing->draft->suite->metrics, spec->key) : NULL;
        const JsonNode *limit = json_get(spec, "value");
        if (metric && metric->quantity == quantity && json_is(limit, CVSCONF_NUMBER) && limit->number > 0)
            return limit;
    }
    return NULL;
}

/* The TFLOP/s that a step of one millisecond would take, on the backend where that is most. */
static double step_work(const Resizing *resizing, size_t index, int64_t batch) {
    double most = 0;
    for (size_t i = 0; i < resizing->readings.count; i++) {
        const Config *config = resizing->readings.configs[i];
        Job job = config->jobs[index];
        job.global_batch = batch;
        const double work = tflops_for_step_time(&job, job_gpus(config, &job, resizing->nodes), 1);
        most = work > most ? work : most;
    }
    return most;
}

/* To the step time that the cell's own floor on TFLOP/s implies, as in the templates. */
static void set_step_time(const Resizing *resizing, const char *key, const char *new_key, double work) {
    ConfigDraft *draft = resizing->draft;
    for (size_t i = 0; i < draft->threshold_count && work > 0; i++) {
        Draft *thresholds = &draft->thresholds[i].draft;
        const JsonNode *cell = draft_member(thresholds, thresholds->root, key);
        const JsonNode *floor = limit_of(resizing, cell, QUANTITY_TFLOPS),
                       *limit = limit_of(resizing, cell, QUANTITY_STEP_MS);
        const double time = floor ? round_outwards(work / floor->number, true) : 0;
        if (!floor || !limit || time == limit->number)
            continue;
        const char *text = number_text(draft->arena, time);
        if (i == 0)
            text_line(draft->changes, "set the step-time limit of %s from %s to %s ms", new_key, limit->text, text);
        draft_replace(thresholds, limit, text);
    }
}

static void resize_cell(Resizing *resizing, size_t index) {
    ConfigDraft *draft = resizing->draft;
    const Job *job = &resizing->readings.configs[0]->jobs[index];
    const int64_t batch = raised_batch(resizing, job, common_replicas(resizing, index));
    const char *key = job->cell->key;
    if (batch != job->global_batch && job->from.global_batch->in_key) {
        key = draft->suite->sweep_format->key_with_batch(draft->arena, job, job->micro_batch, batch);
        config_draft_plan_rename(draft, &resizing->new_keys, &resizing->taken_keys, job->cell->key, key);
        text_line(draft->changes, "raised the batch of the cell %s, which is now %s", job->cell->key, key);
    }
    set_step_time(resizing, job->cell->key, key, step_work(resizing, index, batch));
}

/* A block's batches are those of its own keys, with the parallel sizes of the last job. */
static void resize_block(const Resizing *resizing, const char *name) {
    const Config *config = resizing->readings.configs[0];
    const Value *block = value_member(config->common->self, name);
    const Value *written = value_member(block, "global_batch_size");
    const Job job = {.micro_batch = value_integer(value_member(block, "micro_batch_size")),
                     .global_batch = value_integer(written)};
    if (!job_has_batch(&job))
        return;
    const long long batch = raised_batch(resizing, &job, common_replicas(resizing, config->job_count - 1));
    if (batch == job.global_batch)
        return;
    ConfigDraft *draft = resizing->draft;
    text_line(draft->changes, "raised %s.global_batch_size from %s to %lld", name, written->text, batch);
    draft_assign(&draft->config, draft->suite->root,
                 arena_format(draft->arena, "%s.global_batch_size=%lld", name, batch));
}

static void warn_of_smaller_gpu(const Resizing *resizing) {
    const Config *config = resizing->readings.configs[0];
    const Hardware smallest = hardware_of(resizing, config, false);
    for (size_t i = 0; !config->gpu && i < config->job_count; i++) {
        if (job_memory(&config->jobs[i], &smallest, resizing->nodes).verdict == MEMORY_ERROR) {
            text_line(resizing->draft->changes,
                      "note: on so few nodes the model fits in an %s's memory, but not in an %s's",
                      hardware_of(resizing, config, true).gpu->name, smallest.gpu->name);
            return;
        }
    }
}

void change_nodes(ConfigDraft *draft, int64_t nodes, bool may_lower) {
    const SweepFormat *format = draft->suite->sweep_format;
    Resizing resizing = {draft, nodes, .may_lower = may_lower};
    keep_backends_that_run(&resizing, config_draft_readings(draft, nodes));
    if (!format || !has_global_batch(resizing.readings.configs[0]))
        return;
    for (size_t i = 0; i < resizing.readings.configs[0]->sweep->run_count; i++)
        resize_cell(&resizing, i);
    config_draft_rename_cells(draft, &resizing.new_keys);
    config_draft_apply(draft);
    for (const char *const *block = format->batch_blocks; block && *block; block++)
        resize_block(&resizing, *block);
    warn_of_smaller_gpu(&resizing);
}
