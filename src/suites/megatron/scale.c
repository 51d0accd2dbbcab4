/* `copy --nodes`: batches that divide over the nodes, and step times to match. */
#include "base/number.h"
#include "base/str.h"
#include "suites/megatron/checks.h"
#include "suites/megatron/metrics.h"
#include "training/fit.h"

enum { COUNTS_TO_NAME = 5 };

typedef struct {
    Template *template;
    Config *config;
    Backend backend;
    int64_t nodes;
} Scaling;

static const Gpu *gpu_by_memory(const Template *template, bool largest) {
    const Gpu *best = NULL;
    for (size_t i = 0; i < template->threshold_count; i++) {
        const Gpu *gpu = gpu_of_file(template->thresholds[i].root->source->path);
        if (!best || (gpu->memory_gib > best->memory_gib) == largest)
            best = gpu;
    }
    return best;
}

static void require_room(const Scaling *scaling, const Job *job) {
    Arena *arena = scaling->template->arena;
    const Hardware *hardware = &scaling->config->hardware;
    if (!job_is_placeable(job, hardware) || !job_has_batch(job))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "--nodes needs a sound model, batch and parallel sizes; check what --set changes");
    const unsigned obstacles = job_obstacles(job, hardware, scaling->nodes);
    if (!(obstacles & ~(unsigned)UNEVEN_BATCH))
        return;
    const NodeCounts others = job_node_counts_with_any_batch(arena, job, hardware, COUNTS_TO_NAME);
    const char *reason = obstacles & TOO_BIG
                             ? arena_format(arena, "the model does not fit in an %s's memory", hardware->gpu->name)
                             : arena_format(arena, "%lld GPUs do not divide into groups of TP %lld x PP %lld x EP %lld",
                                            (long long)scaling->nodes * hardware->gpus_per_node, (long long)job->tp,
                                            (long long)job->pp, (long long)job->ep);
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "no batch can run on %s: %s. It can run on %s%s; nothing was written",
               nodes_text(arena, scaling->nodes), reason, node_counts_text(arena, others),
               others.count == COUNTS_TO_NAME ? ", and so on" : "");
}

/* Raises the job's batch, and returns its text if it changed. */
static const char *raise_batch(const Scaling *scaling, Job *job) {
    Arena *arena = scaling->template->arena;
    const int64_t replicas = job_replicas(job, &scaling->config->hardware, scaling->nodes);
    const int64_t batch = replicas && job->micro_batch ? job_batch_above(job, replicas) : job->global_batch;
    if (batch == job->global_batch)
        return NULL;
    if (!batch)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "the global batch for so many nodes would be past 2147483647");
    job->global_batch = batch;
    return arena_format(arena, "%lld", (long long)batch);
}

static void scale_block(const Scaling *scaling, TrainParams params, const char *block) {
    Draft *config = &scaling->template->config;
    Job job = {0};
    job_resolve(scaling->config, &job, &params, scaling->backend);
    const char *batch = raise_batch(scaling, &job);
    const JsonNode *node = json_get(json_get(config->root, block), "global_batch_size");

    if (!batch || !node)
        return;
    text_line(scaling->template->changes, "raised %s.global_batch_size from %s to %s", block,
              job.from.global_batch->text, batch);
    draft_replace(config, node, json_quoted(config->arena, batch));
}

/* The step time that the cell's own floor on TFLOP/s implies, as in the templates. */
static void scale_step_time(const Scaling *scaling, const Job *job, const char *key) {
    Template *template = scaling->template;
    const int64_t gpus = scaling->nodes * scaling->config->hardware.gpus_per_node;
    for (size_t i = 0; i < template->threshold_count && job->model && job->sequence; i++) {
        const JsonNode *cell = json_get(template->thresholds[i].root, key);
        const JsonNode *floor = json_get(json_get(cell, metric_of(THROUGHPUT_PER_GPU)->name), "value");
        const JsonNode *limit = json_get(json_get(cell, metric_of(ELAPSED_TIME_PER_ITERATION)->name), "value");
        if (!floor || !limit)
            continue;
        const double time = round_outwards(tflops_for_step_time(job, gpus, 1) / floor->number, true);
        if (time == limit->number)
            continue;
        const char *text = number_text(template->arena, time);
        if (i == 0)
            text_line(template->changes, "set the step-time limit of %s from %s to %s ms", key, limit->text, text);
        draft_replace(&template->thresholds[i], limit, text);
    }
}

static void scale_cell(const Scaling *scaling, Job *job) {
    Template *template = scaling->template;
    const char *key = job->cell->key;
    const char *batch = raise_batch(scaling, job);
    if (batch && job->from.global_batch->in_key) {
        key = sweep_key(template->arena, job->from.micro_batch->text, batch, job->from.precision->text);
        if (json_get(json_at(template->config.root, "/sweep/combinations"), key))
            arena_fail(template->arena, CVSCONF_BAD_ARGUMENT, "two cells would become %s; keep one of them", key);
        text_line(template->changes, "raised the batch of the cell %s, which is now %s", job->cell->key, key);
        template_rename_cell(template, job->cell->key, key);
    }
    scale_step_time(scaling, job, key);
}

static void warn_of_smaller_gpu(const Scaling *scaling) {
    Hardware hardware = scaling->config->hardware;
    hardware.gpu = gpu_by_memory(scaling->template, false);
    for (size_t i = 0; i < scaling->config->job_count; i++) {
        if (job_obstacles(&scaling->config->jobs[i], &hardware, scaling->nodes) & TOO_BIG) {
            text_line(scaling->template->changes,
                      "note: on so few nodes the model fits in an %s's memory, but not in an %s's",
                      scaling->config->hardware.gpu->name, hardware.gpu->name);
            return;
        }
    }
}

void megatron_adapt_to_nodes(Template *template, Config *config, int64_t nodes) {
    Scaling scaling = {template, config, megatron_backend(config), nodes};
    const bool primus_only = str_equal(megatron_template_backends(config->root)[0], "primus");
    if (scaling.backend == BACKEND_UNKNOWN)
        scaling.backend = primus_only ? BACKEND_PRIMUS : BACKEND_MEGATRON_LM;
    if (!config->hardware.gpu)
        config->hardware.gpu = gpu_by_memory(template, true);
    for (Job *job = config->jobs; job < config->jobs + config->job_count; job++) {

        job_resolve(config, job, &megatron_job(job)->params, scaling.backend);
        require_room(&scaling, job);
        if (job->cell)
            scale_cell(&scaling, job);
    }
    scale_block(&scaling, megatron_fields(config)->train_params, "train_params");
    scale_block(&scaling, smoke_params(config), "smoke");
    if (!config->gpu)
        warn_of_smaller_gpu(&scaling);
}
