#include "commands/edit/limits.h"

#include <math.h>

#include "base/number.h"
#include "base/str.h"
#include "training/jobs/fit.h"
#include "training/jobs/sweep_format.h"
#include "training/limits/checks.h"
#include "training/limits/origins.h"

/* The uncalibrated floors that a template would have for a cell */

/* A cell's speed at the floor of TFLOP/s. A figure is 0 where the model or the batch is unknown. */
typedef struct {
    double tokens_per_second, step_ms;
    int64_t nodes;
} FloorSpeed;

/* A user's config lists no backends, so while it has no image, it is read with each backend of its suite too. */
static void add_backends_of_suite(const ConfigDraft *draft, int64_t nodes, BackendConfigs *backends) {
    if (draft->backends || !draft->suite->training->backends ||
        usable(backends->configs[0]->training->common->container.image))
        return;
    ConfigDraft on_any = *draft;
    on_any.backends = draft->suite->training->backends;
    const BackendConfigs each = config_draft_load_backends(&on_any, nodes);
    for (size_t i = 0; i < each.count && backends->count < MAX_BACKEND_CONFIGS; i++)
        backends->configs[backends->count++] = each.configs[i];
}

FloorSource floor_source(const ConfigDraft *draft, int64_t nodes) {
    FloorSource source = {.draft = draft, .backends = config_draft_load_backends(draft, nodes)};
    add_backends_of_suite(draft, nodes, &source.backends);
    const Config *config = source.backends.configs[0];
    source.known_nodes = !config->training->distributed ? 1 : nodes ? nodes : draft->recorded_nodes;
    source.nodes =
        source.known_nodes || config->training->fits.count == 0 ? source.known_nodes : config->training->fits.counts[0];
    return source;
}

static const Job *job_of(const Config *config, const char *key) {
    const Cell *cell = map_get(&config->training->sweep->by_key, key);
    return cell ? cell->job : NULL;
}

static int64_t least_nodes(const Config *config, const Job *job) {
    if (!job_is_placeable(job, &config->training->hardware) || !job_has_batch(job))
        return 1;
    const NodeCounts counts = job_node_counts_with_any_batch(config->arena, job, &config->training->hardware, 1);
    return counts.count ? counts.counts[0] : 1;
}

/* The lowest speed among the backends that the cell may run on, so that the floor holds on each. */
static FloorSpeed speed_at_floor(const FloorSource *source, const char *key) {
    const Config *first = source->backends.configs[0];
    const Job *first_job = job_of(first, key);
    if (!first_job)
        return (FloorSpeed){0};
    FloorSpeed speed = {.nodes = source->nodes ? source->nodes : least_nodes(first, first_job)};
    for (size_t i = 0; i < source->backends.count; i++) {
        const Config *config = source->backends.configs[i];
        const Job *job = job_of(config, key);
        if (!job || job->flops_per_token <= 0)
            continue;
        const int64_t gpus = job_gpus(config, job, speed.nodes);
        const double tokens = token_floor(config->suite, job->flops_per_token),
                     step = gpus ? tflops_for_step_time(job, gpus, 1) / FLOOR_TFLOPS : 0;
        if (speed.tokens_per_second == 0 || tokens < speed.tokens_per_second)
            speed.tokens_per_second = tokens;
        speed.step_ms = step > speed.step_ms ? step : speed.step_ms;
    }
    return speed;
}

static const char *limit_json(Arena *arena, const char *kind, double value) {
    return arena_format(arena, "{\"kind\": \"%s\", \"value\": %s}", kind, number_text(arena, value));
}

static const char *spec_json(const FloorSource *source, const char *key, const Floor *floor, FloorSpeed speed) {
    Arena *arena = source->draft->arena;
    const Quantity quantity = metric_named(source->draft->suite->training->metrics, floor->metric)->quantity;
    const Job *job = job_of(source->backends.configs[0], key);
    if (floor->ungated_in_pipeline && job && job->pp > 1)
        return "{\"kind\": \"info\"}";
    if (floor->spec)
        return floor->spec;
    if (quantity == QUANTITY_TFLOPS)
        return limit_json(arena, "min", FLOOR_TFLOPS);
    if (quantity == QUANTITY_STEP_MS && speed.step_ms > 0)
        return limit_json(arena, "max", round_outwards(speed.step_ms, true));
    if (quantity != QUANTITY_STEP_MS && speed.tokens_per_second > 0)
        return limit_json(arena, "min", speed.tokens_per_second);
    return "{\"kind\": \"info\", \"optional\": true}";
}

/* The spec for one metric, as JSON; NULL if a template has none. */
static const char *floor_of(const FloorSource *source, const char *key, const Metric *metric) {
    for (const Floor *floor = source->draft->suite->training->sweep_format->floors; floor->metric; floor++) {
        if (str_equal(floor->metric, metric->name))
            return spec_json(source, key, floor, speed_at_floor(source, key));
    }
    return NULL;
}

Floors floors_for(const FloorSource *source, const char *key) {
    const ConfigDraft *draft = source->draft;
    Arena *arena = draft->arena;
    const FloorSpeed speed = speed_at_floor(source, key);
    Text specs = text_new(arena);
    const char *remark = speed.tokens_per_second > 0 ? "" : ", and none on tokens/s, which cannot be worked out";
    for (const Floor *floor = draft->suite->training->sweep_format->floors; floor->metric; floor++) {
        const bool is_step_time =
            metric_named(draft->suite->training->metrics, floor->metric)->quantity == QUANTITY_STEP_MS;
        if ((is_step_time && speed.step_ms <= 0) ||
            (floor->distributed_only && !source->backends.configs[0]->training->distributed))
            continue;
        text_printf(&specs, "%s\"%s\": %s", specs.size ? ", " : "{", floor->metric,
                    spec_json(source, key, floor, speed));
        if (is_step_time)
            remark = str_concat(arena, " on ", nodes_text(arena, speed.nodes), "");
    }
    text_add(&specs, "}");
    return (Floors){text_string(&specs), arena_format(arena, "%d TFLOP/s per GPU%s", FLOOR_TFLOPS, remark)};
}

/* Fitting the limits to the changed config */

/* The rounding error of a product, which must not move a limit a whole digit outwards. */
static const double ROUNDING_ERROR = 1e-12;

typedef struct {
    ConfigDraft *draft;
    const Config *config; /* with all other changes made */
    bool fits_nodes;      /* the user named some; `nodes` is 0 all the same for a single config */
    int64_t nodes, from_nodes;
    FloorSource floors; /* filled in when first needed, since that loads the config */
    Map replacements;   /* by spec_key() */
    Text notes;
    bool record_changes, rescaled, used_from_nodes;
} LimitUpdate;

/* A limit that was fitted to its job. */
typedef struct {
    const Spec *old;
    const char *why;
} ReplacedLimit;

/* One cell of the threshold file, with its job before and after the change. */
typedef struct {
    const ThresholdCell *limits;
    const char *key;
    const Job *job; /* NULL if the sweep has none for it */
    CellRecord *record;
    JobFacts old_job, new_job;
    int64_t old_batch;      /* 0 unless its batch has just moved */
    bool old_work_is_known; /* the FLOPs per token of the old job */
    LimitOrigin *origins;   /* by a spec's index */
} UpdatedCell;

void limits_begin(ConfigDraft *draft) {
    const ConfigDraft first = config_draft_in(draft->arena, draft->first);
    draft->before = first.is_template ? config_draft_load_with_limits(&first, draft_text(&first.config))
                                      : config_draft_load(&first, 0);
}

/* An older record lacks most of the job. Its limits were in use for the config as it was, so they are for that. */
static void complete_job(JobFacts *recorded, const JobFacts *job) {
    for (size_t i = 0; i < FACT_COUNT; i++)
        recorded->of[i] = recorded->of[i] ? recorded->of[i] : job->of[i];
}

void limits_read_origins(ConfigDraft *draft) {
    const Config *before = draft->before;
    draft->origins = arena_alloc(draft->arena, sizeof *draft->origins);
    *draft->origins = (Origins){.arena = draft->arena};
    if (draft->threshold_count == 0)
        return;
    draft->unchanged_thresholds = draft->thresholds[0].draft.source->text;
    if (draft->took_other_thresholds)
        before = config_draft_load_with_limits(draft, before->sources[SOURCE_CONFIG]->text);
    *draft->origins = origins_read(before);
    bool nodes_agree = true;
    for (size_t i = 0; i < before->training->thresholds->count; i++) {
        const char *key = before->training->thresholds->cells[i].node->key;
        JobFacts *recorded = &origins_cell(draft->origins, key)->job;
        const JobFacts job = job_facts_by_key(before, key);
        if (!draft->took_other_thresholds)
            complete_job(recorded, &job);
        nodes_agree &= !recorded->nodes || !draft->recorded_nodes || recorded->nodes == draft->recorded_nodes;
        draft->recorded_nodes = recorded->nodes ? recorded->nodes : draft->recorded_nodes;
    }
    draft->recorded_nodes = nodes_agree ? draft->recorded_nodes : 0;
}

static const char *spec_key(Arena *arena, const JsonNode *spec) {
    return str_concat(arena, spec->key, " ", spec->parent->key);
}

/* Queues the change in each threshold file. A template's files are alike. `member` is NULL for the whole spec. */
static void replace_spec(LimitUpdate *update, const Spec *spec, const char *member, const char *json, const char *why) {
    ConfigDraft *draft = update->draft;
    for (size_t i = 0; i < draft->threshold_count; i++) {
        Draft *file = &draft->thresholds[i].draft;
        const JsonNode *node = json_get(draft_member(file, file->root, spec->node->parent->key), spec->node->key);
        draft_replace(file, member ? json_get(node, member) : node, json);
    }
    ReplacedLimit *replacement = arena_alloc(draft->arena, sizeof *replacement);
    *replacement = (ReplacedLimit){spec, why};
    *map_slot(draft->arena, &update->replacements, spec_key(draft->arena, spec->node)) = replacement;
}

static bool has_text(const JsonNode *object, const char *key, const char *text) {
    const char *written = json_string(json_get(object, key));
    return written && str_equal(written, text);
}

static void work_out_floor(LimitUpdate *update, UpdatedCell *cell, const Spec *spec) {
    ConfigDraft *draft = update->draft;
    if (!draft->suite->training->sweep_format)
        return;
    if (!update->floors.draft)
        update->floors = floor_source(draft, update->nodes);
    FloorSource source = update->floors;
    if (!update->nodes && cell->record->job.nodes && update->config->training->distributed)
        source.nodes = source.known_nodes = cell->record->job.nodes;
    const char *json = floor_of(&source, cell->key, spec->metric);
    if (!json)
        return;
    const JsonNode *floor = json_parse_trusted(draft->arena, "a floor", bytes_of(json));
    const JsonNode *value = json_get(floor, "value");
    const Quantity quantity = spec->metric->quantity;
    const bool is_unknown = !value && (quantity == QUANTITY_TOKENS_PER_GPU || quantity == QUANTITY_STEP_MS);
    if (is_unknown && !work_differs(&cell->old_job, &cell->new_job) &&
        !work_differs(&cell->record->job, &cell->new_job))
        return;
    const bool same_kind = has_text(spec->node, "kind", json_get(floor, "kind")->text);
    cell->origins[spec->node->index].nodes = source.known_nodes;
    if (!same_kind || (value && value->number != spec->value))
        replace_spec(update, spec, same_kind ? "value" : NULL, same_kind ? value->text : json,
                     value ? "an uncalibrated floor" : "this job has no floor for it");
}

static int64_t gpus_on(const LimitUpdate *update, const UpdatedCell *cell, int64_t nodes) {
    const int64_t gpus = cell->job ? job_gpus(update->config, cell->job, nodes) : 0;
    return gpus ? gpus : nodes;
}

/* By how much a good run's figure changes; 0 where that cannot be worked out. */
static double change_of(const LimitUpdate *update, const UpdatedCell *cell, const Spec *spec, LimitOrigin origin) {
    const double gpus = (double)gpus_on(update, cell, update->nodes) / (double)gpus_on(update, cell, origin.nodes);
    const double batch = origin.batch && cell->job ? (double)cell->job->global_batch / (double)origin.batch : 1;
    if (gpus == 1 && batch == 1)
        return 1;
    if (spec->kind == KIND_MIN_RATIO || spec->value <= 0)
        return 0;
    if (spec->metric->with_more_nodes == FIGURE_RISES)
        return gpus;
    return spec->metric->quantity == QUANTITY_STEP_MS ? batch / gpus : 0;
}

static void rescale(LimitUpdate *update, const Spec *spec, double factor, int64_t from) {
    Arena *arena = update->draft->arena;
    const bool upwards = spec->kind == KIND_MAX;
    const double scaled =
        round_outwards(spec->value * factor * (upwards ? 1 - ROUNDING_ERROR : 1 + ROUNDING_ERROR), upwards);
    if (!isfinite(scaled) || scaled <= 0)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "%s: %s of %s is %s, which cannot be rescaled; correct it first; nothing was written",
                   spec->node->source->path, spec->metric->name, spec->node->parent->key,
                   number_text(arena, spec->value));
    replace_spec(update, spec, "value", number_text(arena, scaled),
                 from == update->nodes ? "rescaled with the batch"
                                       : arena_format(arena, "rescaled from %s", nodes_text(arena, from)));
    update->rescaled = true;
}

/* Rescales a measured or hand-set limit to the new nodes, or notes why it is kept. */
static void fit_to_nodes(LimitUpdate *update, const UpdatedCell *cell, const Spec *spec) {
    LimitOrigin *origin = &cell->origins[spec->node->index];
    if (!origin->nodes && update->from_nodes) {
        origin->has_job = true;
        origin->nodes = update->from_nodes;
        update->used_from_nodes = update->record_changes = true;
    }
    if (!limit_depends_on_nodes(spec)) {
        origin->nodes = origin->origin == ORIGIN_HAND && origin->has_job ? update->nodes : origin->nodes;
        return;
    }
    origin->batch = origin->batch ? origin->batch : cell->old_batch;
    const double factor = origin->nodes ? change_of(update, cell, spec, *origin) : 0;
    if (!origin->nodes)
        text_line(&update->notes,
                  "note: kept %s of %s, which may be for other nodes; --from-nodes N says for how many, and has it "
                  "rescaled",
                  spec->metric->name, cell->key);
    else if (factor == 0)
        text_line(&update->notes, "note: kept %s of %s, which is for %s; only a run can show its new value",
                  spec->metric->name, cell->key, nodes_text(update->draft->arena, origin->nodes));
    else if (magnitude(factor - 1) > ROUNDING_ERROR)
        rescale(update, spec, factor, origin->nodes);
    if (factor > 0)
        *origin = (LimitOrigin){magnitude(factor - 1) > ROUNDING_ERROR ? ORIGIN_RESCALED : origin->origin, true,
                                .nodes = update->nodes, .outdated = origin->outdated};
}

/* Whether the cell has a limit that is no floor, with a recorded job or without one. */
static bool has_own_limit(const UpdatedCell *cell, bool with_job) {
    for (const Spec *spec = cell->limits->specs; spec < cell->limits->specs + cell->limits->count; spec++) {
        const LimitOrigin origin = cell->origins[spec->node->index];
        if (spec->kind != KIND_INFO && origin.origin != ORIGIN_TEMPLATE && origin.has_job == with_job)
            return true;
    }
    return false;
}

static void name_other_job(LimitUpdate *update, const UpdatedCell *cell) {
    Arena *arena = update->draft->arena;
    const JobFacts *job = has_own_limit(cell, true) ? &cell->record->job : NULL;
    if ((!job || !job_difference(arena, job, &cell->new_job)) && has_own_limit(cell, false) &&
        !update->draft->took_other_thresholds)
        job = &cell->old_job;
    const char *difference = job ? job_difference(arena, job, &cell->new_job) : NULL;
    if (difference)
        text_line(&update->notes,
                  "note: kept the limits of %s, which are for another job: %s, not %s; calibrate after a good run",
                  cell->key, difference, job_difference(arena, &cell->new_job, job));
}

static void update_cell(LimitUpdate *update, UpdatedCell *cell) {
    ConfigDraft *draft = update->draft;
    CellRecord *record = cell->record;
    const bool job_changes = job_difference(draft->arena, &cell->old_job, &cell->new_job);
    const bool is_stale = job_difference(draft->arena, &record->job, &cell->new_job);
    /* Until the image names the trainer, a floor on which the trainers differ is the loosest of theirs, or none. */
    const bool names_trainer = !cell->old_job.of[FACT_TRAINER] && cell->new_job.of[FACT_TRAINER];
    const bool all_anew = job_changes || (is_stale && update->fits_nodes);
    for (const Spec *spec = cell->limits->specs; spec < cell->limits->specs + cell->limits->count; spec++) {
        const LimitOrigin origin = cell->origins[spec->node->index];
        const bool moves = update->nodes && (origin.nodes != update->nodes || cell->old_batch);
        if (origin.origin != ORIGIN_TEMPLATE && update->nodes)
            fit_to_nodes(update, cell, spec);
        const bool was_open = names_trainer && (spec->kind == KIND_INFO || !cell->old_work_is_known);
        if (origin.origin == ORIGIN_TEMPLATE && cell->job &&
            (all_anew || was_open || (moves && spec->metric->with_more_nodes != FIGURE_STAYS)))
            work_out_floor(update, cell, spec);
    }
    if (job_changes)
        name_other_job(update, cell);
    if (cell->job && !has_own_limit(cell, true) && (all_anew || !is_stale || !record->exists))
        memcpy(record->job.of, cell->new_job.of, sizeof record->job.of);
    const int64_t nodes = update->nodes ? update->nodes : record->job.nodes;
    update->record_changes |=
        record->exists && (job_changes || (record->node && (all_anew || nodes != record->job.nodes)));
    record->job.nodes = nodes;
}

/* Records the origin of each of the cell's specs, with its new value. */
static void mark_cell(const LimitUpdate *update, const UpdatedCell *cell) {
    Draft *file = &update->draft->thresholds[0].draft;
    const JsonNode *limits = draft_member(file, file->root, cell->key);
    CellRecord *record = cell->record;
    record->marks = NULL;
    record->mark_count = 0;
    record->has_hand = false;
    JSON_EACH (spec, limits->type == CVSCONF_OBJECT ? limits : NULL) {
        LimitOrigin origin = cell->origins[spec->index];
        const Metric *metric = metric_named(update->draft->suite->training->metrics, spec->key);
        if (origin.origin == ORIGIN_TEMPLATE && (!metric || metric->with_more_nodes == FIGURE_STAYS))
            origin.nodes = record->job.nodes;
        record_mark(file->arena, record, spec, origin);
    }
}

static UpdatedCell open_cell(const LimitUpdate *update, const ThresholdCell *limits) {
    const ConfigDraft *draft = update->draft;
    const char *key = limits->node->key;
    const MovedCell *moved = map_get(&draft->moved_cells, key);
    const Cell *declared = map_get(&update->config->training->sweep->by_key, key);
    const Cell *old = map_get(&draft->before->training->sweep->by_key, moved ? moved->old_key : key);
    UpdatedCell cell = {limits,
                        key,
                        declared ? declared->job : NULL,
                        origins_cell(draft->origins, key),
                        job_facts_by_key(draft->before, moved ? moved->old_key : key),
                        job_facts_by_key(update->config, key),
                        moved ? moved->old_batch : 0,
                        old && old->job && old->job->flops_per_token > 0,
                        .origins = arena_array(draft->arena, limits->node->count, sizeof(LimitOrigin))};
    JSON_EACH (spec, limits->node->type == CVSCONF_OBJECT ? limits->node : NULL)
        cell.origins[spec->index] = limit_origin(draft->arena, cell.record, spec);
    return cell;
}

static const char *limit_text(Arena *arena, const Spec *spec) {
    return spec && spec->kind != KIND_INFO ? spec_text(arena, spec) : "none";
}

/* `old` is NULL for an added cell, whose limit is compared with the one that it came with. */
static void tell_if_changed(const LimitUpdate *update, const ThresholdCell *old, const ThresholdCell *cell,
                            const Metric *metric) {
    Arena *arena = update->draft->arena;
    const Spec *spec = spec_for(cell, metric);
    const ReplacedLimit *fitted = spec ? map_get(&update->replacements, spec_key(arena, spec->node)) : NULL;
    const Spec *earlier = old ? spec_for(old, metric) : fitted ? fitted->old : spec;
    const char *was = limit_text(arena, earlier), *is = limit_text(arena, spec);
    if (!str_equal(was, is))
        text_line(update->draft->changes, "%s of %s was %s, and is now %s%s%s", metric->name, cell->node->key, was, is,
                  fitted ? ": " : "", fitted ? fitted->why : "");
}

/* Names each limit that differs from the old one, whichever change caused that. */
static void tell_changed_limits(const LimitUpdate *update) {
    const ConfigDraft *draft = update->draft;
    Arena *arena = draft->arena;
    const Thresholds *before = draft->before->training->thresholds;
    const Thresholds *after = config_draft_load_with_limits(draft, draft_text(&draft->config))->training->thresholds;
    Map old_cells = {0};
    for (size_t i = 0; i < before->count; i++)
        *map_slot(arena, &old_cells, before->cells[i].node->key) = &before->cells[i];
    for (const ThresholdCell *cell = after->cells; cell < after->cells + after->count; cell++) {
        const MovedCell *moved = map_get(&draft->moved_cells, cell->node->key);
        const ThresholdCell *old = map_get(&old_cells, moved ? moved->old_key : cell->node->key);
        const MetricSet *set = draft->suite->training->metrics;
        for (const Metric *metric = set->metrics; metric < set->metrics + set->count; metric++)
            tell_if_changed(update, old, cell, metric);
    }
}

static void tell_of_trainer(const ConfigDraft *draft, const Config *after) {
    const Config *before = draft->before;
    if (before->suite && usable(before->training->common->container.image) &&
        usable(after->training->common->container.image) && !str_equal(config_backend(before), config_backend(after)))
        text_line(draft->changes, "note: the new image changes the trainer from %s to %s", config_backend(before),
                  config_backend(after));
}

static void write_records(const ConfigDraft *draft, const UpdatedCell *cells, size_t count) {
    for (ThresholdDraft *file = draft->thresholds; file < draft->thresholds + draft->threshold_count; file++) {
        for (size_t i = 0; file->gpu && i < count; i++)
            cells[i].record->job.of[FACT_GPU] = file->gpu->name;
        origins_write(draft->origins, &file->draft);
    }
}

static bool has_changed_thresholds(const ConfigDraft *draft) {
    return draft->thresholds[0].draft.source->text.bytes != draft->unchanged_thresholds.bytes;
}

void limits_update(ConfigDraft *draft, int64_t nodes, int64_t from_nodes) {
    config_draft_apply(draft);
    const Config *config = config_draft_load_with_limits(draft, draft_text(&draft->config));
    if (!is_training(config))
        return;
    tell_of_trainer(draft, config);
    if (draft->threshold_count == 0)
        return;
    LimitUpdate update = {draft,      config,
                          nodes > 0,  config->training->distributed ? nodes : 0,
                          from_nodes, .notes = text_new(draft->arena)};
    const size_t count = config->training->thresholds->count;
    UpdatedCell *cells = arena_array(draft->arena, count, sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        cells[i] = open_cell(&update, &config->training->thresholds->cells[i]);
        update_cell(&update, &cells[i]);
    }
    config_draft_apply(draft);
    const bool limits_change = has_changed_thresholds(draft);
    if (limits_change || draft->took_other_thresholds)
        tell_changed_limits(&update);
    text_add(draft->changes, text_string(&update.notes));
    if (update.rescaled)
        text_line(draft->changes, "note: a rescaled limit is an estimate; calibrate after a good run on %s",
                  nodes_text(draft->arena, nodes));
    if (from_nodes && update.nodes && !update.used_from_nodes)
        text_line(draft->changes, "note: --from-nodes was not needed, as the threshold file records the nodes");
    if (!limits_change && !update.record_changes && !draft->is_template)
        return;
    for (size_t i = 0; i < count; i++)
        mark_cell(&update, &cells[i]);
    write_records(draft, cells, count);
    config_draft_apply(draft);
    if (!limits_change && !draft->is_template && !draft->took_other_thresholds && has_changed_thresholds(draft))
        text_line(draft->changes, "recorded the job in " ORIGINS_KEY "; no limit changes");
}
