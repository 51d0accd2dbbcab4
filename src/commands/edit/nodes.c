/* Batches that divide over the nodes. */
#include "base/limits.h"
#include "base/number.h"
#include "commands/edit/changes.h"
#include "commands/edit/nodes_refusal.h"
#include "training/jobs/fit.h"
#include "training/jobs/memory.h"
#include "training/jobs/sweep_format.h"

typedef struct {
    ConfigDraft *draft;
    int64_t nodes;
    bool may_lower;
    Readings readings; /* on the backends that can run there */
    Map new_keys, taken_keys;
} Resizing;

/* Without a GPU of its own, a template is judged by one of those that it has thresholds for. */
static Hardware hardware_of(const Resizing *resizing, const Config *config, bool largest) {
    Hardware hardware = config->training->hardware;
    for (size_t i = 0; !config->training->gpu && i < resizing->draft->threshold_count; i++) {
        const Gpu *gpu = resizing->draft->thresholds[i].gpu;
        if (gpu && (!hardware.gpu || (gpu->memory_gib > hardware.gpu->memory_gib) == largest))
            hardware.gpu = gpu;
    }
    return hardware;
}

/* Such a backend runs, but is not the one to fit the batches to while there is a choice. */
static bool nodes_train_alone(const Config *config) {
    return config->nodes > 1 && config->training->job_count > 0 && config->training->jobs[0].nodes_train_alone;
}

static void keep_backends_that_run(Resizing *resizing, Readings all) {
    ConfigDraft *draft = resizing->draft;
    const char *why = NULL;
    for (size_t i = 0; i < all.count; i++) {
        const Config *config = all.configs[i];
        const Hardware hardware = hardware_of(resizing, config, true);
        why = all.count > 1 && nodes_train_alone(config)
                  ? "each node would train alone"
                  : why_nodes_do_not_suit(config, &hardware, resizing->nodes, resizing->may_lower);
        if (!why)
            resizing->readings.configs[resizing->readings.count++] = config;
        else if (all.count > 1)
            text_line(draft->changes, "note: with %s, %s", config_backend(config), why);
    }
    draft->cannot_run = resizing->readings.count ? NULL : why;
}

/* How many micro batches the global batch of job `index` must have a multiple of, to suit every backend. */
static int64_t common_parts(const Resizing *resizing, size_t index) {
    int64_t common = 1;
    for (size_t i = 0; i < resizing->readings.count; i++) {
        const Config *config = resizing->readings.configs[i];
        if (index >= config->training->job_count)
            continue;
        const Job *job = &config->training->jobs[index];
        const int64_t parts =
            job_replicas(job, &config->training->hardware, resizing->nodes) * job_micro_batch_group(job);
        common = saturating_product(common / greatest_common_divisor(common, parts), parts);
    }
    return common;
}

/* The global batch of `written`, moved to suit the parallel sizes of job `index`. */
static int64_t moved_batch(const Resizing *resizing, const Job *written, size_t index) {
    const int64_t parts = common_parts(resizing, index);
    const Job batches = {.micro_batch = written->micro_batch, .global_batch = written->global_batch};
    const int64_t batch =
        parts > LIMIT_COUNT ? 0 : (resizing->draft->is_template ? job_batch_above : job_batch_nearest)(&batches, parts);
    if (!batch)
        arena_fail(resizing->draft->arena, CVSCONF_BAD_ARGUMENT, "the global batch for so many nodes would be past %d",
                   LIMIT_COUNT);
    return batch;
}

static const char *moved(int64_t from, int64_t to) {
    return to > from ? "raised" : "lowered";
}

/* For a cell whose key is made from its body. */
static void set_batch_in_body(ConfigDraft *draft, const char *declared_key, int64_t batch) {
    Draft *config = &draft->config;
    const JsonNode *body = json_get(json_at(config->root, draft->suite->training->sweep_format->cells), declared_key);
    const JsonNode *written = json_get(body, "global_batch_size");
    const char *json = arena_format(draft->arena, "\"%lld\"", (long long)batch);
    if (written)
        draft_replace(config, written, json);
    else
        draft_append(config, body, "global_batch_size", json);
}

static void resize_cell(Resizing *resizing, size_t index) {
    ConfigDraft *draft = resizing->draft;
    const Config *config = resizing->readings.configs[0];
    const Job *job = &config->training->jobs[index];
    const int64_t batch = has_global_batch(config) ? moved_batch(resizing, job, index) : 0;
    if (!batch || batch == job->global_batch || (!job->from.global_batch->in_key && !job->cell->id))
        return;
    if (job->cell->id)
        set_batch_in_body(draft, job->cell->id, batch);
    const char *key = draft->suite->training->sweep_format->key_with_batch(draft->arena, job, job->micro_batch, batch);
    config_draft_plan_rename(draft, &resizing->new_keys, &resizing->taken_keys, job->cell->key, key, job->global_batch);
    text_line(draft->changes, "%s the batch of the cell %s, which is now %s", moved(job->global_batch, batch),
              job->cell->key, key);
    if (map_get(&draft->added_cells, job->cell->key))
        *map_slot(draft->arena, &draft->added_cells, key) = (void *)key;
}

/* A block's batches are those of its own keys, with the parallel sizes of the last job. */
static void resize_block(const Resizing *resizing, const char *name) {
    const Config *config = resizing->readings.configs[0];
    const Value *block = value_member(config->self, name);
    const Value *written = value_member(block, "global_batch_size");
    const Job job = {.micro_batch = value_integer(value_member(block, "micro_batch_size")),
                     .global_batch = value_integer(written)};
    if (!job_has_batch(&job))
        return;
    const long long batch = moved_batch(resizing, &job, config->training->job_count - 1);
    if (batch == job.global_batch)
        return;
    ConfigDraft *draft = resizing->draft;
    text_line(draft->changes, "%s %s.global_batch_size from %s to %lld", moved(job.global_batch, batch), name,
              written->text, batch);
    draft_assign(&draft->config, draft->suite->root,
                 arena_format(draft->arena, "%s.global_batch_size=%lld", name, batch));
}

static void warn_of_smaller_gpu(const Resizing *resizing) {
    const Config *config = resizing->readings.configs[0];
    const Hardware smallest = hardware_of(resizing, config, false);
    for (size_t i = 0; !config->training->gpu && i < config->training->job_count; i++) {
        if (job_memory(&config->training->jobs[i], &smallest, resizing->nodes).verdict == MEMORY_ERROR) {
            text_line(resizing->draft->changes,
                      "note: on so few nodes the model fits in an %s's memory, but not in an %s's",
                      hardware_of(resizing, config, true).gpu->name, smallest.gpu->name);
            return;
        }
    }
}

static bool has_error_of(const Config *config, const Rule *rule) {
    for (size_t i = 0; i < config->findings.count; i++) {
        if (config->findings.items[i]->rule == rule && config->findings.items[i]->severity == CVSCONF_ERROR)
            return true;
    }
    return false;
}

/* An error that is left and comes from the nodes, as when a batch is written where it cannot be moved. */
static const char *error_from_nodes(const ConfigDraft *draft, int64_t nodes) {
    const Config *there = config_draft_load(draft, nodes);
    const Config *anywhere = there->findings.errors ? config_draft_load(draft, 0) : there;
    const Rule *known = NULL;
    for (size_t i = 0; i < there->findings.count; i++) {
        const Finding *finding = there->findings.items[i];
        if (finding->severity != CVSCONF_ERROR || finding->rule == known)
            continue;
        if (!has_error_of(anywhere, finding->rule))
            return arena_format(draft->arena, "on %s it would be left with an error: %s%s%s",
                                nodes_text(draft->arena, nodes), finding->message, finding->help ? "; " : "",
                                finding->help ? finding->help : "");
        known = finding->rule;
    }
    return NULL;
}

static void resize(Resizing *resizing) {
    ConfigDraft *draft = resizing->draft;
    const Config *config = resizing->readings.configs[0];
    for (size_t i = 0; i < config->training->sweep->run_count; i++)
        resize_cell(resizing, i);
    config_draft_rename_cells(draft, &resizing->new_keys);
    config_draft_apply(draft);
    for (const char *const *block = draft->suite->training->sweep_format->batch_blocks; block && *block; block++)
        resize_block(resizing, *block);
    warn_of_smaller_gpu(resizing);
}

void change_nodes(ConfigDraft *draft, int64_t nodes, bool may_lower) {
    const Readings all = config_draft_readings(draft, nodes);
    Resizing resizing = {draft, nodes, .may_lower = may_lower};
    if (!all.configs[0]->training->distributed) {
        if (!draft->is_template)
            return;
        resizing.nodes = 1;
    }
    keep_backends_that_run(&resizing, all);
    if (resizing.readings.count == 0 || !draft->suite->training->sweep_format)
        return;
    resize(&resizing);
    if (!draft->is_template)
        draft->cannot_run = error_from_nodes(draft, nodes);
}
