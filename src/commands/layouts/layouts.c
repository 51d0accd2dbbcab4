/* The `layouts` command: what a config can run on its nodes. That is a cell for each TP and PP that passes every check.
 */
#include <stdlib.h>

#include "base/limits.h"
#include "base/str.h"
#include "commands/config_handle.h"
#include "commands/layouts/output.h"
#include "commands/layouts/trial.h"
#include "training/jobs/fit.h"
#include "training/jobs/memory.h"
#include "training/jobs/sweep_format.h"

/* The batches to propose for a job. */

typedef struct {
    int64_t *micro_batches; /* that divide `global_batch` and fit in memory, the best first */
    size_t count;
    int64_t *too_large; /* that divide it and do not fit, the smallest first */
    size_t too_large_count;
    int64_t global_batch; /* the job's own, or the nearest that divides; 0 in a suite that has none */
} Batches;

/* The coarsest rule wants a multiple of 32 tokens. */
enum { MAX_BATCHES_TRIED = 32 };

/* Whether the job takes this setting from elsewhere than the cell's key. */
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

/* Why memory cannot choose the job's micro batch, as a phrase; NULL if it can. */
static const char *why_batch_is_kept(const Config *config, const Job *job) {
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

/* A job fits if it would get no memory finding, not even the note. */
static bool fits_in_memory(const Config *config, const Job *job) {
    const MemoryUse use = job_memory(job, &config->training->hardware, config->nodes);
    return use.verdict == MEMORY_FITS && (use.capacity_gib <= 0 || use.memory.bound_gib <= use.capacity_gib);
}

typedef struct {
    int64_t micro_batch;
    int64_t rank; /* the lowest is the best */
} RankedBatch;

static int by_rank(const void *a, const void *b) {
    const int64_t first = ((const RankedBatch *)a)->rank, second = ((const RankedBatch *)b)->rank;
    return (first > second) - (first < second);
}

typedef struct {
    Arena *arena;
    const Config *config;
    Job job; /* with the global batch to propose */
    bool kept;
    RankedBatch *items;
    size_t count;
} RankedBatches;

/* Adds a micro batch, if it divides the global one. Advisable ones rank first, from the largest down; then the rest,
 * from the smallest up. */
static void rank_batch(RankedBatches *list, int64_t micro_batch) {
    const Config *config = list->config;
    Job job = list->job;
    job.micro_batch = micro_batch;
    if (job.global_batch && job_remainders(&job, &config->training->hardware, config->nodes) & UNEVEN_BATCH)
        return;
    const bool advisable = fits_in_memory(config, &job) && (!list->kept || micro_batch <= list->job.micro_batch);
    ARENA_PUSH(list->arena, list->items, list->count,
               ((RankedBatch){micro_batch, advisable ? -micro_batch : micro_batch}));
}

static void add_divisors(RankedBatches *list, int64_t number) {
    for (int64_t divisor = 1; divisor * divisor <= number; divisor++) {
        if (number % divisor != 0)
            continue;
        rank_batch(list, divisor);
        if (divisor * divisor < number)
            rank_batch(list, number / divisor);
    }
}

/* Without a global batch any size will do, so the largest that fits in memory is found by halving. */
static void add_sizes(RankedBatches *list) {
    Job job = list->job;
    job.micro_batch = list->kept ? job.micro_batch : LIMIT_COUNT;
    const int64_t largest =
        largest_micro_batch(&job, &list->config->training->hardware, list->config->nodes, MEMORY_FITS);
    for (int64_t size = largest; size > 1 && size > largest - MAX_BATCHES_TRIED; size--)
        rank_batch(list, size);
    rank_batch(list, 1);
}

/* A global batch that is overruled, or that has no nearest one, stays as it is. */
static int64_t nearest_global_batch(Job job, int64_t replicas) {
    if (!is_overruled(job.from.micro_batch))
        job.micro_batch = 1;
    const bool can_move = job.global_batch && replicas && !is_overruled(job.from.global_batch);
    const int64_t nearest = can_move ? job_batch_nearest(&job, replicas) : 0;
    return nearest ? nearest : job.global_batch;
}

static RankedBatches ranked_batches(Arena *arena, const Config *config, const Job *job) {
    const int64_t replicas = job_replicas(job, &config->training->hardware, config->nodes);
    RankedBatches list = {arena, config, *job, .kept = why_batch_is_kept(config, job)};
    if (!job->micro_batch || (job->from.global_batch && !job->global_batch))
        return list;
    list.job.global_batch = nearest_global_batch(*job, replicas);
    if (is_overruled(job->from.micro_batch))
        rank_batch(&list, job->micro_batch);
    else if (!job->global_batch)
        add_sizes(&list);
    else if (replicas)
        add_divisors(&list, list.job.global_batch / replicas);
    if (list.count > 1)
        qsort(list.items, list.count, sizeof *list.items, by_rank);
    return list;
}

static Batches batches_to_try(Arena *arena, const Config *config, const Job *job) {
    RankedBatches list = ranked_batches(arena, config, job);
    Batches batches = {.global_batch = list.job.global_batch};
    for (size_t i = 0; i < list.count; i++) {
        const int64_t size = list.job.micro_batch = list.items[i].micro_batch;
        const bool fitting = fits_in_memory(config, &list.job);
        if (fitting && batches.count < MAX_BATCHES_TRIED)
            ARENA_PUSH(arena, batches.micro_batches, batches.count, size);
        else if (!fitting && batches.too_large_count < MAX_BATCHES_TRIED)
            ARENA_PUSH(arena, batches.too_large, batches.too_large_count, size);
    }
    return batches;
}

/* The search over TP and PP. */

enum {
    MAX_TP_OF_UNKNOWN_MODEL = 8,
    MAX_PP_OF_UNKNOWN_MODEL = 16,
    END_STAGES = 2 /* a trainer may give the embedding and the output a stage each */
};

typedef struct {
    Arena *arena, *scratch;
    TrialBase base;
    const char *usual_key;
    Layouts layouts;
    const char *kept_batch;   /* why a row has the config's micro batch */
    const char *failing_test; /* what the smoke or checkpoint test would meet */
    const char *refusal;      /* why the layout that needs least memory is no row */
    double refused_gib;
    bool own_sizes_left_out; /* the config's own TP and PP are among those that are counted */
} LayoutSearch;

static const char *keep(const LayoutSearch *search, const char *text) {
    return text ? arena_string(search->arena, text) : NULL;
}

static void add_note(LayoutSearch *search, const char *note) {
    ARENA_PUSH(search->arena, search->layouts.notes, search->layouts.note_count, note);
}

static const char *finding_text(Arena *arena, const Finding *finding) {
    return arena_format(arena, "%s%s%s [%s]", finding->message, finding->help[0] ? "; " : "", finding->help,
                        finding->rule->name);
}

/* A note on the smoke or checkpoint test's first fault, or NULL. The finding's own help is left out: it would name the
 * node counts of the trial, which lacks the other cells. */
static const char *failing_test(Arena *arena, const Config *config) {
    for (size_t i = 0; i < config->findings.count; i++) {
        const Finding *finding = config->findings.items[i];
        const Job *job = finding->job;
        if (finding->severity == CVSCONF_NOTE || !job || job->cell)
            continue;
        const bool uneven = job_remainders(job, &config->training->hardware, config->nodes) == UNEVEN_BATCH;
        return arena_format(
            arena, "No row changes the %s: %s [%s]%s", job_title(job), finding->message, finding->rule->name,
            uneven && config->training->distributed
                ? arena_format(arena, ". `cvsconf edit` with --nodes %lld moves its batch", (long long)config->nodes)
                : "");
    }
    return NULL;
}

static const char *const *edit_arguments(const LayoutSearch *search, const Trial *trial, const char *key) {
    const char **arguments = arena_array(search->arena, 2 * (MAX_REMOVED_CELLS + 1) + 1, sizeof *arguments);
    size_t count = 0;
    arguments[count++] = "--add-cell";
    arguments[count++] = keep(search, key);
    for (const char *const *removed = trial->removed; *removed; removed++) {
        arguments[count++] = "--remove-cell";
        arguments[count++] = keep(search, *removed);
    }
    return arguments;
}

static void add_row(LayoutSearch *search, const Trial *trial, const char *key) {
    const Config *config = trial->config;
    const Job *job = trial->job;
    LayoutRow row = {.tp = job->tp,
                     .pp = job->pp,
                     .dp = job_replicas(job, &config->training->hardware, config->nodes),
                     .micro_batch = job->micro_batch,
                     .global_batch = job->global_batch,
                     .precision =
                         job->precision ? job->precision->name : keep(search, value_string(job->from.precision)),
                     .use = job_memory(job, &config->training->hardware, config->nodes),
                     .edit = edit_arguments(search, trial, key),
                     .replaces = trial->removed[0]};
    if (!job->from.tp && job->memory)
        row.mesh = job->memory->layout_text(search->arena, job, &config->training->hardware, config->nodes);
    ARENA_PUSH(search->arena, search->layouts.rows, search->layouts.row_count, row);
    if (!search->kept_batch)
        search->kept_batch = why_batch_is_kept(config, job);
    if (!search->failing_test)
        search->failing_test = failing_test(search->arena, config);
}

static const char *refusal_text(Arena *arena, const Trial *trial, const MemoryUse *use) {
    const Finding *finding = trial->objection ? trial->objection : trial->memory;
    return finding ? finding_text(arena, finding)
                   : arena_format(arena, "it needs at least %.0f of %.0f GiB on each GPU", use->memory.bound_gib,
                                  use->capacity_gib);
}

/* Keeps the reason to give if no layout passes: that of the layout nearest to fitting, and by preference one that only
 * memory refuses. */
static void note_refusal(LayoutSearch *search, const Trial *trial) {
    const Job *job = trial->job;
    const MemoryUse use =
        job ? job_memory(job, &trial->config->training->hardware, trial->config->nodes) : (MemoryUse){0};
    const double gib = use.memory.bound_gib;
    const bool is_first_left_out = !trial->objection && !search->layouts.left_out;
    const bool needs_less = gib > 0 && (search->refused_gib <= 0 || gib < search->refused_gib);
    const bool keeps_memory_reason = trial->objection && search->layouts.left_out;
    if (search->refusal && !is_first_left_out && (!needs_less || keeps_memory_reason))
        return;
    const bool placed = job && job->tp && job->pp;
    search->refused_gib = gib;
    search->refusal = arena_format(search->arena, "%s%s%s%s", placed ? "With " : "",
                                   placed ? job_replica_text(search->scratch, job) : "",
                                   placed ? ": " : "The cell is refused: ", refusal_text(search->scratch, trial, &use));
}

/* Adds a row with the best micro batch that passes. `first` is the trial with the config's batches, and `sizes` the end
 * of its key. Returns whether only memory is in the way. */
static bool try_batches(LayoutSearch *search, const Trial *first, const char *sizes) {
    Arena *scratch = search->scratch;
    const Batches batches = batches_to_try(scratch, first->config, first->job);
    Trial refused = *first;
    for (size_t i = 0; i < batches.count + batches.too_large_count; i++) {
        const bool fits = i < batches.count;
        const char *key = first->config->suite->training->sweep_format->key_with_batch(
            scratch, first->job, fits ? batches.micro_batches[i] : batches.too_large[i - batches.count],
            batches.global_batch);
        key = str_concat(scratch, key, sizes, "");
        const Trial trial = try_cell(scratch, &search->base, key);
        if (trial.job && !trial.objection && fits && !trial.memory) {
            add_row(search, &trial, key);
            return false;
        }
        if (trial.job && !trial.objection && !fits) {
            note_refusal(search, &trial);
            return true;
        }
        refused = i == 0 ? trial : refused;
    }
    if (refused.objection)
        note_refusal(search, &refused);
    return false;
}

/* Tries one TP and PP. Sizes that do not reach the trainer as they are written make no layout. */
static void try_sizes(LayoutSearch *search, const Job *own, int64_t tp, int64_t pp) {
    arena_clear(search->scratch);
    const char *sizes = arena_format(search->scratch, ",TP=%lld,PP=%lld", (long long)tp, (long long)pp);
    const Trial first =
        try_cell(search->scratch, &search->base, str_concat(search->scratch, search->usual_key, sizes, ""));
    const Job *job = first.job;
    if (!job || job->tp != tp || job->pp != pp ||
        !job_replicas(job, &first.config->training->hardware, first.config->nodes) ||
        !try_batches(search, &first, sizes))
        return;
    search->layouts.left_out++;
    search->own_sizes_left_out |= tp == own->tp && pp == own->pp;
}

static void try_all_sizes(LayoutSearch *search, const Config *config, const Job *job) {
    const int64_t gpus = job_gpus(config, job, config->nodes);
    const int64_t max_tp = job->model ? job->model->heads : MAX_TP_OF_UNKNOWN_MODEL;
    const int64_t max_pp = job->model ? job->model->layers + END_STAGES : MAX_PP_OF_UNKNOWN_MODEL;
    for (int64_t tp = 1; gpus && tp <= max_tp; tp++) {
        for (int64_t pp = 1; pp <= max_pp; pp++) {
            if (gpus % (tp * pp) == 0)
                try_sizes(search, job, tp, pp);
        }
    }
}

/* The config's own TP and PP may still pass where they are not written in the cell, as when an override sets them. */
static void try_own_sizes(LayoutSearch *search, const Trial *usual) {
    Layouts *layouts = &search->layouts;
    const Job *job = usual->job;
    size_t place = 0;
    while (place < layouts->row_count && (layouts->rows[place].tp < job->tp ||
                                          (layouts->rows[place].tp == job->tp && layouts->rows[place].pp < job->pp)))
        place++;
    const size_t count = layouts->row_count;
    if (place == count || layouts->rows[place].tp != job->tp || layouts->rows[place].pp != job->pp) {
        if (!search->own_sizes_left_out && try_batches(search, usual, ""))
            layouts->left_out++;
        if (layouts->row_count == count)
            return;
        const LayoutRow row = layouts->rows[count];
        memmove(&layouts->rows[place + 1], &layouts->rows[place], (count - place) * sizeof row);
        layouts->rows[place] = row;
    }
    layouts->example = place;
}

static void add_notes(LayoutSearch *search, const Job *job) {
    Arena *arena = search->arena;
    const Config *config = search->base.config;
    const size_t errors = config->findings.errors;
    const size_t left_out = search->layouts.left_out;
    if (left_out)
        add_note(search,
                 arena_format(
                     arena, "%zu layout%s left out: even the smallest micro batch would be tight or run out of memory",
                     left_out, left_out == 1 ? " is" : "s are"));
    if (!search->layouts.row_count && search->refusal)
        add_note(search, search->refusal);
    if (search->kept_batch)
        add_note(search, str_concat(arena, "The micro batch stays near the config's, since ", search->kept_batch, ""));
    if (job && job->from.tp && !job->model)
        add_note(search, "The model is not known, so TP and PP are not checked against its heads and layers");
    if (job && job->fixed_dp)
        add_note(search,
                 arena_format(arena, "DP is fixed at %lld, which leaves out other layouts; set %s to -1 to see them",
                              (long long)job->fixed_dp, job->from.dp->key));
    if (job && job->nodes_train_alone && config->nodes > 1)
        add_note(search, "This trainer runs on each node alone, so DP is that of one node");
    if (search->failing_test)
        add_note(search, search->failing_test);
    if (search->layouts.row_count && search->base.needs_nodes && !search->base.takes_nodes)
        add_note(search, "The config's other jobs cannot run on these nodes, so a new cell gets limits for the nodes "
                         "that theirs are for");
    if (errors)
        add_note(search, arena_format(arena,
                                      "As it stands the config has %zu error%s, which `cvsconf validate` shows; a row "
                                      "is judged without the other cells and the threshold file",
                                      errors, plural(errors)));
}

static void require_nodes(const Config *config) {
    if (!config->nodes)
        arena_fail(config->arena, CVSCONF_BAD_ARGUMENT,
                   "%s is a distributed config, so its layouts depend on the nodes; pass --nodes N, or a "
                   "--cluster_file that has hosts",
                   config->sources[SOURCE_CONFIG]->path);
}

static const char *usual_key(const Config *config) {
    const char *key = config->suite->training->usual_key(config);
    const char *fault = typed_key_read(config->arena, config->suite->training->sweep_format, key).fault;
    if (fault)
        arena_fail(config->arena, CVSCONF_BAD_INPUT, "%s: its own batches and precision make no cell: %s",
                   config->sources[SOURCE_CONFIG]->path, fault);
    return key;
}

/* Fails the work if the config cannot be read well enough, or its nodes are unknown. */
static Layouts find_layouts(const Config *config, RuleList ignored) {
    Arena *arena = config->arena;
    LayoutSearch search = {arena, arena_child(arena), .base = trial_base(config, ignored)};
    require_nodes(config);
    search.usual_key = usual_key(config);
    const Trial usual = try_cell(arena, &search.base, search.usual_key);
    const Job *job = usual.job;
    search.layouts =
        (Layouts){.path = keep(&search, config->sources[SOURCE_CONFIG]->path),
                  .suite = config_suite_name(config),
                  .backend = config_backend(config),
                  .model = job && job->model ? job->model->title : NULL,
                  .gpu = keep(&search, value_string(config->training->common->gpu_name)),
                  .nodes = config->nodes,
                  .edit_needs_nodes = search.base.takes_nodes && search.base.needs_nodes,
                  .edit_takes_nodes = search.base.takes_nodes && (search.base.needs_nodes || !config->findings.errors),
                  .gpus_per_node = config->training->hardware.gpus_per_node};
    if (job && job->from.tp)
        try_all_sizes(&search, usual.config, job);
    if (job)
        try_own_sizes(&search, &usual);
    else if (usual.objection)
        note_refusal(&search, &usual);
    add_notes(&search, job);
    arena_clear(search.scratch);
    return search.layouts;
}

/* The public functions. */

struct cvsconf_layouts {
    Arena *arena;
    Layouts found;
    const JsonNode *tree;
};

typedef struct {
    cvsconf_context *context;
    const cvsconf_config *config;
    cvsconf_layouts **result;
} LayoutsCall;

static void write_layouts(const WriteCall *call, Text *out) {
    const cvsconf_layouts *layouts = call->subject;
    require_argument(out->arena, layouts, "the layouts");
    secrets_inherit(out->arena, layouts->arena);
    require_text_or_json(out->arena, call->format);
    (call->format == CVSCONF_FORMAT_JSON ? layouts_write_json : layouts_write_text)(&layouts->found, out);
}

/* The tree is made at once, since cvsconf_layouts_tree() has no way to fail. */
static void build_layouts(Arena *arena, void *data) {
    const LayoutsCall *call = data;
    require_argument(arena, call->result, "the place for the result");
    cvsconf_layouts *layouts = arena_alloc(arena, sizeof *layouts);
    layouts->arena = arena;
    layouts->found = find_layouts(config_of_handle(arena, call->config), call->context->options.ignored);
    layouts->tree = output_as_tree(arena, (WriteCall){write_layouts, .subject = layouts});
    *call->result = layouts;
}

cvsconf_status cvsconf_layouts_new(cvsconf_context *context, const cvsconf_config *config, cvsconf_layouts **layouts) {
    if (layouts)
        *layouts = NULL;
    return call_run(context, build_layouts, &(LayoutsCall){context, config, layouts}, true);
}

void cvsconf_layouts_free(cvsconf_layouts *layouts) {
    if (layouts)
        arena_free(layouts->arena);
}

const cvsconf_value *cvsconf_layouts_tree(const cvsconf_layouts *layouts) {
    return layouts ? layouts->tree : NULL;
}

cvsconf_status cvsconf_write_layouts(cvsconf_context *context, const cvsconf_layouts *layouts, cvsconf_format format,
                                     const cvsconf_sink *sink) {
    return call_write((WriteCall){write_layouts, context, sink, format, .subject = layouts});
}
