#include "commands/edit/batches.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"
#include "commands/edit/values.h"
#include "training/jobs/fit.h"
#include "training/jobs/memory.h"
#include "training/jobs/sweep_format.h"

enum { COUNTS_TO_NAME = 5, LAYOUTS_TO_NAME = 3, MAX_STAGES = 32, MAX_NODES_TRIED = 1024 };

/* Why a config cannot run on some number of nodes, whatever its global batches, and what would */

static bool has_global_batch(const Config *config) {
    return config->training->job_count > 0 && config->training->jobs[0].from.global_batch;
}

static bool blocks_any_batch(const Job *job, const Hardware *hardware, int64_t nodes) {
    return job_obstacles(job, hardware, nodes) & ~(unsigned)UNEVEN_BATCH;
}

/* A few choices of TP and PP that run on the nodes, as the end of a sentence; "" if there is none. */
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

/* Advises to set DP to -1, or names the obstacle that would be left even then. */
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

/* NULL if `config`, which was loaded on `nodes`, can run there. With `may_lower`, only a micro batch of 1 must fit. */
static const char *why_nodes_do_not_suit(const Config *config, const Hardware *hardware, int64_t nodes,
                                         bool may_lower) {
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

/* Global batches that divide over the nodes */

typedef struct {
    ConfigDraft *draft;
    int64_t nodes;
    bool may_lower;
    BackendConfigs backends; /* on the backends that can run there */
    Map new_keys, taken_keys;
} NodeChange;

/* Without a GPU of its own, a template is judged by one of those that it has thresholds for. */
static Hardware hardware_of(const NodeChange *change, const Config *config, bool largest) {
    Hardware hardware = config->training->hardware;
    for (size_t i = 0; !config->training->gpu && i < change->draft->threshold_count; i++) {
        const Gpu *gpu = change->draft->thresholds[i].gpu;
        if (gpu && (!hardware.gpu || (gpu->memory_gib > hardware.gpu->memory_gib) == largest))
            hardware.gpu = gpu;
    }
    return hardware;
}

/* A backend on which each node trains alone does run, but the batches are fitted to another if there is one. */
static bool nodes_train_alone(const Config *config) {
    return config->nodes > 1 && config->training->job_count > 0 && config->training->jobs[0].nodes_train_alone;
}

static void keep_backends_that_run(NodeChange *change, BackendConfigs all) {
    ConfigDraft *draft = change->draft;
    const char *why = NULL;
    for (size_t i = 0; i < all.count; i++) {
        const Config *config = all.configs[i];
        const Hardware hardware = hardware_of(change, config, true);
        why = all.count > 1 && nodes_train_alone(config)
                  ? "each node would train alone"
                  : why_nodes_do_not_suit(config, &hardware, change->nodes, change->may_lower);
        if (!why)
            change->backends.configs[change->backends.count++] = config;
        else if (all.count > 1)
            text_line(draft->changes, "note: with %s, %s", config_backend(config), why);
    }
    draft->cannot_run = change->backends.count ? NULL : why;
}

/* How many micro batches the global batch of job `index` must have a multiple of, to suit every backend. */
static int64_t common_parts(const NodeChange *change, size_t index) {
    int64_t common = 1;
    for (size_t i = 0; i < change->backends.count; i++) {
        const Config *config = change->backends.configs[i];
        if (index >= config->training->job_count)
            continue;
        const Job *job = &config->training->jobs[index];
        const int64_t parts =
            job_replicas(job, &config->training->hardware, change->nodes) * job_micro_batch_group(job);
        common = saturating_product(common / greatest_common_divisor(common, parts), parts);
    }
    return common;
}

/* The global batch of `written`, moved to suit the parallel sizes of job `index`. */
static int64_t moved_batch(const NodeChange *change, const Job *written, size_t index) {
    const int64_t parts = common_parts(change, index);
    const Job batches = {.micro_batch = written->micro_batch, .global_batch = written->global_batch};
    const int64_t batch =
        parts > LIMIT_COUNT ? 0 : (change->draft->is_template ? job_batch_above : job_batch_nearest)(&batches, parts);
    if (!batch)
        arena_fail(change->draft->arena, CVSCONF_BAD_ARGUMENT, "the global batch for so many nodes would be past %d",
                   LIMIT_COUNT);
    return batch;
}

static const char *moved(int64_t from, int64_t to) {
    return to > from ? "raised" : "lowered";
}

/* Sets the global batch of a cell whose key is made from its body. */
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

static void resize_cell(NodeChange *change, size_t index) {
    ConfigDraft *draft = change->draft;
    const Config *config = change->backends.configs[0];
    const Job *job = &config->training->jobs[index];
    const int64_t batch = has_global_batch(config) ? moved_batch(change, job, index) : 0;
    if (!batch || batch == job->global_batch || (!job->from.global_batch->in_key && !job->cell->id))
        return;
    if (job->cell->id)
        set_batch_in_body(draft, job->cell->id, batch);
    const char *key = draft->suite->training->sweep_format->key_with_batch(draft->arena, job, job->micro_batch, batch);
    config_draft_plan_rename(draft, &change->new_keys, &change->taken_keys, job->cell->key, key, job->global_batch);
    text_line(draft->changes, "%s the batch of the cell %s, which is now %s", moved(job->global_batch, batch),
              job->cell->key, key);
    if (map_get(&draft->added_cells, job->cell->key))
        *map_slot(draft->arena, &draft->added_cells, key) = (void *)key;
}

/* A block's batches are those of its own keys, with the parallel sizes of the last job. */
static void resize_block(const NodeChange *change, const char *name) {
    const Config *config = change->backends.configs[0];
    const Value *block = value_member(config->self, name);
    const Value *written = value_member(block, "global_batch_size");
    const Job job = {.micro_batch = value_integer(value_member(block, "micro_batch_size")),
                     .global_batch = value_integer(written)};
    if (!job_has_batch(&job))
        return;
    const long long batch = moved_batch(change, &job, config->training->job_count - 1);
    if (batch == job.global_batch)
        return;
    ConfigDraft *draft = change->draft;
    text_line(draft->changes, "%s %s.global_batch_size from %s to %lld", moved(job.global_batch, batch), name,
              written->text, batch);
    draft_assign(&draft->config, draft->suite->root,
                 arena_format(draft->arena, "%s.global_batch_size=%lld", name, batch));
}

static void warn_of_smaller_gpu(const NodeChange *change) {
    const Config *config = change->backends.configs[0];
    const Hardware smallest = hardware_of(change, config, false);
    for (size_t i = 0; !config->training->gpu && i < config->training->job_count; i++) {
        if (job_memory(&config->training->jobs[i], &smallest, change->nodes).verdict == MEMORY_ERROR) {
            text_line(change->draft->changes,
                      "note: on so few nodes the model fits in an %s's memory, but not in an %s's",
                      hardware_of(change, config, true).gpu->name, smallest.gpu->name);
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

static void resize(NodeChange *change) {
    ConfigDraft *draft = change->draft;
    const Config *config = change->backends.configs[0];
    for (size_t i = 0; i < config->training->sweep->run_count; i++)
        resize_cell(change, i);
    config_draft_rename_cells(draft, &change->new_keys);
    config_draft_apply(draft);
    for (const char *const *block = draft->suite->training->sweep_format->batch_blocks; block && *block; block++)
        resize_block(change, *block);
    warn_of_smaller_gpu(change);
}

void change_nodes(ConfigDraft *draft, int64_t nodes, bool may_lower) {
    const BackendConfigs all = config_draft_load_backends(draft, nodes);
    NodeChange change = {draft, nodes, .may_lower = may_lower};
    if (!all.configs[0]->training->distributed) {
        if (!draft->is_template)
            return;
        change.nodes = 1;
    }
    keep_backends_that_run(&change, all);
    if (change.backends.count == 0 || !draft->suite->training->sweep_format)
        return;
    resize(&change);
    if (!draft->is_template)
        draft->cannot_run = error_from_nodes(draft, nodes);
}

/* Micro batches that fit in the GPU's memory */

/* The nodes on which `validate` would judge the job's memory. If its batch suits no count, the fewest on which a micro
 * batch of 1 can run. */
static int64_t judged_nodes(const Config *config, const Job *job) {
    int64_t nodes = memory_nodes(config, job);
    Job least = *job;
    least.micro_batch = 1;
    for (int64_t tried = 1; !nodes && tried <= MAX_NODES_TRIED; tried++) {
        const MemoryUse use = job_memory(&least, &config->training->hardware, tried);
        nodes = use.memory.bound_gib > 0 && use.verdict != MEMORY_ERROR ? tried : 0;
    }
    return nodes;
}

/* The largest micro batch up to `max` whose verdict is at most `worst`; 0 if there is none. */
static int64_t fitting_batch(const Config *config, size_t index, int64_t max, MemoryVerdict worst) {
    Job job = config->training->jobs[index];
    const int64_t nodes = judged_nodes(config, &job);
    job.micro_batch = max;
    return nodes && max ? largest_micro_batch(&job, &config->training->hardware, nodes, worst) : max;
}

static bool some_cell_fits(const Config *config) {
    for (size_t i = 0; i < config->training->sweep->run_count; i++) {
        if (!config->training->jobs[i].micro_batch ||
            fitting_batch(config, i, config->training->jobs[i].micro_batch, MEMORY_TIGHT))
            return true;
    }
    return false;
}

static bool all_cells_fit_on(const Config *config, int64_t nodes) {
    for (size_t i = 0; i < config->training->sweep->run_count; i++) {
        Job job = config->training->jobs[i];
        job.micro_batch = 1;
        const MemoryUse use = job_memory(&job, &config->training->hardware, nodes);
        if (use.memory.bound_gib <= 0 || use.verdict > MEMORY_TIGHT)
            return false;
    }
    return true;
}

static void tell_nothing_fits(const ConfigDraft *draft, const Config *config) {
    NodeCounts counts = {0};
    for (int64_t nodes = 1; nodes <= MAX_NODES_TRIED && counts.count < COUNTS_TO_NAME; nodes++) {
        if (all_cells_fit_on(config, nodes))
            ARENA_PUSH(draft->arena, counts.counts, counts.count, nodes);
    }
    text_say(draft->changes, PLAIN,
             "note: with %s, every cell would probably run out of an %s's memory, even at a micro batch of 1",
             config_backend(config), config->training->gpu->name);
    if (counts.count == 0)
        text_line(draft->changes, "; more nodes would not help");
    else
        text_line(draft->changes, "; %sit would fit on %s%s",
                  config->training->distributed ? "" : "as a distributed config ",
                  node_counts_text(draft->arena, counts), counts.count == COUNTS_TO_NAME ? ", and so on" : "");
}

static void lower_cells(ConfigDraft *draft, const BackendConfigs *backends, MemoryVerdict worst) {
    const Config *first = backends->configs[0];
    Map new_keys = {0}, taken = {0};
    for (size_t i = 0; i < first->training->sweep->run_count; i++) {
        const Job *job = &first->training->jobs[i];
        int64_t batch = job->micro_batch;
        for (size_t k = 0; k < backends->count; k++)
            batch = fitting_batch(backends->configs[k], i, batch, worst);
        if (batch == job->micro_batch || !job->cell->body || map_get(&draft->added_cells, job->cell->key) ||
            (!batch && worst != MEMORY_TIGHT))
            continue;
        if (!batch) {
            text_line(draft->changes,
                      "dropped the cell %s, which would probably run out of an %s's memory even at a micro batch of 1",
                      job->cell->key, first->training->gpu->name);
            *map_slot(draft->arena, &new_keys, job->cell->key) = "";
            continue;
        }
        const char *key =
            draft->suite->training->sweep_format->key_with_batch(draft->arena, job, batch, job->global_batch);
        config_draft_plan_rename(draft, &new_keys, &taken, job->cell->key, key, 0);
        text_line(draft->changes, "lowered the micro batch of the cell %s to fit an %s's memory; it is now %s",
                  job->cell->key, first->training->gpu->name, key);
    }
    config_draft_rename_cells(draft, &new_keys);
    config_draft_apply(draft);
}

/* Where nothing fits without a warning, the cells stay, and are lowered only as far as they would surely fail. */
void lower_micro_batches(ConfigDraft *draft, int64_t nodes) {
    const BackendConfigs all = config_draft_load_backends(draft, nodes);
    BackendConfigs suiting = {0};
    if (!draft->suite->training->sweep_format || !all.configs[0]->training->gpu ||
        all.configs[0]->training->sweep->run_count == 0)
        return;
    for (size_t i = 0; i < all.count; i++) {
        if (some_cell_fits(all.configs[i]))
            suiting.configs[suiting.count++] = all.configs[i];
        else
            tell_nothing_fits(draft, all.configs[i]);
    }
    lower_cells(draft, suiting.count ? &suiting : &all, suiting.count ? MEMORY_TIGHT : MEMORY_WARNING);
}
