/* `copy --nodes`: batches that divide over the nodes, and step times to match. */
#include "base/number.h"
#include "base/str.h"
#include "suites/megatron/checks.h"
#include "suites/megatron/metrics.h"
#include "suites/megatron/template.h"
#include "training/fit.h"
#include "json/writer.h"

enum { COUNTS_TO_NAME = 5 };

typedef struct {
    Template *template;
    Config *config;
    Backend backend;
    int64_t nodes;
    Map new_keys;   /* by old key */
    Map taken_keys; /* the new ones */
} Scaling;

static const Gpu *gpu_by_memory(const Template *template, bool largest) {
    const Gpu *best = NULL;
    for (size_t i = 0; i < template->threshold_count; i++) {
        const Gpu *gpu = template->thresholds[i].gpu;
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
                   "--nodes needs a valid model, batch and parallel sizes; check what --set changes");
    const unsigned obstacles = job_obstacles(job, hardware, scaling->nodes);
    if (!(obstacles & ~(unsigned)UNEVEN_BATCH))
        return;
    const NodeCounts others = job_node_counts_with_any_batch(arena, job, hardware, COUNTS_TO_NAME);
    const char *reason =
        obstacles & TOO_BIG
            ? arena_format(arena, "the model does not fit in an %s's memory", hardware->gpu->name)
            : arena_format(arena, "%lld GPUs do not divide into groups of %s",
                           (long long)job_gpus(scaling->config, job, scaling->nodes),
                           obstacles & UNEVEN_EXPERTS ? job_experts_text(arena, job) : job_replica_text(arena, job));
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
    const int64_t gpus = job_gpus(scaling->config, job, scaling->nodes);
    for (size_t i = 0; i < template->threshold_count && job->model && job->sequence; i++) {
        Draft *thresholds = &template->thresholds[i].draft;
        const JsonNode *cell = draft_member(thresholds, thresholds->root, job->cell->key);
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
        draft_replace(thresholds, limit, text);
    }
}

static void rename_cell(Scaling *scaling, const char *key, const char *new_key) {
    Draft *config = &scaling->template->config;
    const bool stays = draft_member(config, json_at(config->root, "/sweep/combinations"), new_key) &&
                       !map_get(&scaling->new_keys, new_key);
    if (stays || map_get(&scaling->taken_keys, new_key))
        arena_fail(config->arena, CVSCONF_BAD_ARGUMENT, "two cells would become %s; keep one of them", new_key);
    text_line(scaling->template->changes, "raised the batch of the cell %s, which is now %s", key, new_key);
    *map_slot(config->arena, &scaling->new_keys, key) = (void *)new_key;
    *map_slot(config->arena, &scaling->taken_keys, new_key) = (void *)key;
}

static void scale_cell(Scaling *scaling, Job *job) {
    Template *template = scaling->template;
    const char *key = job->cell->key;
    const char *batch = raise_batch(scaling, job);
    if (batch && job->from.global_batch->in_key) {
        key = sweep_key(template->arena, job->from.micro_batch->text, batch, job->from.precision->text);
        rename_cell(scaling, job->cell->key, key);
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

static Backend backend_that_suits(const TrainParams *params, int64_t nodes) {
    const Family *family = family_of_tokenizer(value_string(params->tokenizer_model));
    const bool would_train_alone = family && family->fixed_layout && nodes > 1;
    return would_train_alone || names_primus_only_model(params) ? BACKEND_PRIMUS : BACKEND_MEGATRON_LM;
}

void megatron_adapt_to_nodes(Template *template, Config *config, int64_t nodes) {
    Scaling scaling = {template, config, megatron_backend(config), nodes, {0}, {0}};
    if (scaling.backend == BACKEND_UNKNOWN)
        scaling.backend = backend_that_suits(&megatron_fields(config)->train_params, nodes);
    if (!config->hardware.gpu)
        config->hardware.gpu = gpu_by_memory(template, true);
    for (Job *job = config->jobs; job < config->jobs + config->job_count; job++) {
        job_resolve(config, job, &megatron_job(job)->params, scaling.backend);
        require_room(&scaling, job);
        if (job->cell)
            scale_cell(&scaling, job);
    }
    megatron_rename_cells(template, &scaling.new_keys);
    scale_block(&scaling, megatron_fields(config)->train_params, "train_params");
    scale_block(&scaling, smoke_params(config), "smoke");
    if (!config->gpu)
        warn_of_smaller_gpu(&scaling);
}
