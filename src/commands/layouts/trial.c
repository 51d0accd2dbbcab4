/* Adds one cell to a bare copy of a config, loads that, and finds what the cell is to blame for. */
#include "commands/layouts/trial.h"

#include "base/str.h"
#include "commands/edit/batches.h"
#include "document/json/writer.h"
#include "load/load.h"
#include "training/jobs/memory.h"
#include "training/limits/thresholds.h"

#define EXAMPLE_KEY "example"

static bool is_under(const Finding *finding, const char *pointer) {
    if (!pointer || finding->place.source->role != SOURCE_CONFIG || !str_starts(finding->place.pointer, pointer))
        return false;
    const char next = finding->place.pointer[strlen(pointer)];
    return next == '\0' || next == '/';
}

static bool is_in_sweep(const Config *config, const Finding *finding) {
    const SweepFormat *format = config->suite->training->sweep_format;
    return is_under(finding, format->cells) || is_under(finding, format->runs) || is_under(finding, format->mention);
}

static bool is_about_thresholds(const Finding *finding) {
    return finding->place.source->role == SOURCE_THRESHOLDS || is_under(finding, "/threshold_json");
}

static void require_usable(const Config *config) {
    if (!config->suite) {
        require_loaded(config->arena, config); /* which says what the file is instead */
        return;
    }
    if (!is_training(config))
        arena_fail(config->arena, CVSCONF_UNSUPPORTED, "%s is for the %s suite, and only a training config has layouts",
                   config->sources[SOURCE_CONFIG]->path, config->suite->name);
    if (!config->suite->training->sweep_format || !config->suite->training->usual_key)
        arena_fail(config->arena, CVSCONF_UNSUPPORTED, "cvsconf cannot work out layouts for %s", config->suite->name);
    for (size_t i = 0; i < config->findings.count; i++) {
        const Finding *finding = config->findings.items[i];
        if (finding->severity == CVSCONF_ERROR && !finding->at_launch && !is_about_thresholds(finding) &&
            (!is_in_sweep(config, finding) || finding->rule == &RULE_WRONG_TYPE))
            require_loaded(config->arena, config);
    }
}

static void replace_at(Draft *draft, const char *pointer, const char *json) {
    const JsonNode *node = pointer ? json_at(draft->root, pointer) : NULL;
    if (node)
        draft_replace(draft, node, json);
}

static ConfigDraft *draft_of(const Config *config) {
    Arena *arena = config->arena;
    const Source *source = config->sources[SOURCE_CONFIG];
    ConfigDraft *draft = arena_alloc(arena, sizeof *draft);
    *draft = (ConfigDraft){.arena = arena,
                           .path = source->path,
                           .suite = config->suite,
                           .config = draft_new(arena, source->path, source->text),
                           .changes = arena_alloc(arena, sizeof(Text))};
    *draft->changes = text_new(arena);
    return draft;
}

static const CellPlan *read_cells(const Config *config) {
    CellPlan *plan = arena_alloc(config->arena, sizeof *plan);
    *plan = cell_plan_read(draft_of(config));
    find_shared_members(plan);
    return plan;
}

static const char *example_cell_json(Arena *arena, const CellPlan *plan) {
    Text json = text_new(arena);
    text_add(&json, "{\"" EXAMPLE_KEY "\": {");
    for (size_t i = 0; i < plan->shared_count; i++)
        text_printf(&json, "%s%s: %s", i ? ", " : "", json_quoted(arena, plan->shared[i]->key),
                    json_written(arena, plan->shared[i]));
    text_add(&json, "}}");
    return text_string(&json);
}

/* The config's text without its cells. With `example` one is left, to pass on the members that a new cell inherits from
 * the others. */
static Bytes without_cells(const CellPlan *plan, bool example) {
    Arena *arena = plan->draft->arena;
    Draft draft = draft_new(arena, plan->draft->path, plan->draft->config.source->text);
    replace_at(&draft, plan->format->cells, example ? example_cell_json(arena, plan) : "{}");
    replace_at(&draft, plan->format->runs, example ? "[\"" EXAMPLE_KEY "\"]" : "[]");
    replace_at(&draft, plan->format->mention, "\"\"");
    JSON_EACH (member, draft.root) {
        if (json_is_comment(member) && !str_equal(member->key, IGNORE_KEY))
            draft_remove(&draft, member);
    }
    return draft_text(&draft);
}

static InputFile with_one_host(const Config *config) {
    const Source *source = config->sources[SOURCE_CLUSTER];
    if (!source)
        return (InputFile){0};
    const JsonNode *hosts = config->cluster.hosts;
    Draft draft = draft_of_source(config->arena, source);
    if (hosts && hosts->source == source)
        draft_splice(&draft, hosts->child->end, hosts->end, "}");
    return (InputFile){source->path, {.content = draft_text(&draft)}};
}

static const Config *load_text(Arena *arena, const TrialBase *base, Bytes text) {
    Options options = base->options;
    Load load = {.files = {[SOURCE_CONFIG] = {base->config->sources[SOURCE_CONFIG]->path, {.content = text}},
                           [SOURCE_THRESHOLDS] = {.file = {.content = {"{}", 2}}},
                           [SOURCE_CLUSTER] = base->cluster}};
    return load_config(arena, &options, &load);
}

static const char *identity(Arena *arena, const Finding *finding) {
    return arena_format(arena, "%s %d %s", finding->rule->name, (int)finding->severity, finding->place.pointer);
}

static void remember_findings(TrialBase *base, const Config *config, bool of_jobs) {
    Arena *arena = base->config->arena;
    for (size_t i = 0; i < config->findings.count; i++) {
        Finding *finding = config->findings.items[i];
        if ((of_jobs || !finding->job) && !is_in_sweep(base->config, finding) && !is_about_thresholds(finding))
            *map_slot(arena, &base->known_findings, identity(arena, finding)) = finding;
    }
}

static bool has_limits_for_other_nodes(const Config *config) {
    for (const Job *job = config->training->jobs;
         job < config->training->jobs + config->training->job_count && job->cell; job++) {
        const int64_t nodes = job->cell->limits ? cell_record(config, job->cell).job.nodes : 0;
        if (nodes && nodes != config->nodes)
            return true;
    }
    return false;
}

/* Does what --nodes would do beside an --add-cell, which first declares a default cell. */
static void try_nodes(Arena *arena, void *data) {
    (void)arena;
    TrialBase *base = data;
    ConfigDraft *draft = draft_of(base->config);
    const CellPlan plan = cell_plan_read(draft);
    if (!plan.declares_cells)
        write_planned_cells(&plan);
    change_nodes(draft, base->config->nodes, false);
    base->takes_nodes = !draft->cannot_run;
    if (base->takes_nodes && base->needs_nodes)
        base->moved_cells = draft->moved_cells;
}

TrialBase trial_base(const Config *config, RuleList ignored) {
    require_usable(config);
    const CellPlan *cells = read_cells(config);
    TrialBase base = {.config = config,
                      .cells = cells,
                      .text = without_cells(cells, cells->declares_cells),
                      .cluster = with_one_host(config)};
    base.options = (Options){.user = config->user,
                             .cluster_file = config->cluster.is_default ? NULL : base.cluster.path,
                             .default_cluster_file = base.cluster.path,
                             .managed_nodes = config->cluster.managed_nodes,
                             .suite = config_suite_name(config),
                             .nodes = config->nodes,
                             .ignored = ignored};
    remember_findings(&base, config, true);
    /* Nor is a trial cell to blame for findings that come of leaving out the other cells and hosts. */
    remember_findings(&base, load_text(config->arena, &base, without_cells(cells, false)), false);
    base.needs_nodes = config->training->distributed && has_limits_for_other_nodes(config);
    if (config->training->distributed && config->nodes)
        (void)refusal_of(config->arena, try_nodes, &base);
    return base;
}

/* Whether the trial cell is to blame for a finding. It never is for the smoke and checkpoint tests, which no cell
 * changes. */
static bool counts_against_cell(Arena *arena, const TrialBase *base, const Finding *finding) {
    if (finding->severity == CVSCONF_NOTE || is_about_thresholds(finding) || (finding->job && !finding->job->cell))
        return false;
    return (finding->job && finding->severity == CVSCONF_ERROR) ||
           !map_get(&base->known_findings, identity(arena, finding));
}

static void find_objections(Arena *arena, const TrialBase *base, Trial *trial) {
    const Findings *findings = &trial->config->findings;
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *finding = findings->items[i];
        if (is_memory_finding(finding) && finding->job == trial->job)
            trial->memory = finding;
        else if ((!trial->objection || finding->severity > trial->objection->severity) &&
                 counts_against_cell(arena, base, finding))
            trial->objection = finding;
    }
}

/* Finds the cells to remove. A key is taken by a cell with another TP or PP, by limits without a cell, or by a cell
 * that --nodes moves there. */
static void find_cells_in_the_way(const TrialBase *base, const CellPlan *cells, const char *key, Trial *trial) {
    const TypedKey typed = typed_key_read(cells->draft->arena, cells->format, key);
    const PlannedCell *cell = cell_plan_find(cells, key);
    const Thresholds *thresholds = base->config->training->thresholds;
    bool has_key = cell;
    for (size_t i = 0; !has_key && typed.key && i < thresholds->count; i++)
        has_key = str_equal(thresholds->cells[i].node->key, typed.key);
    const char **removed = trial->removed;
    if (has_key && !str_equal(typed_body_parts(cells, &typed),
                              cell ? present_body_parts(cells, cell) : typed_body_parts(cells, &(TypedKey){0})))
        *removed++ = typed.key;
    const MovedCell *moved = typed.key ? map_get(&base->moved_cells, typed.key) : NULL;
    if (moved)
        *removed = moved->old_key;
}

static void mark_removed(const CellPlan *cells, const char *const *keys, bool removed) {
    for (; *keys; keys++) {
        PlannedCell *cell = cell_plan_find(cells, *keys);
        if (cell)
            cell->removed = removed;
    }
}

/* Gives the draft the body that the cell would start from: its own if it stays, or else what the remaining cells share.
 */
static void prepare_body(ConfigDraft *draft, CellPlan *cells, const char *key, const char *const *removed) {
    const PlannedCell *cell = cell_plan_find(cells, key);
    mark_removed(cells, removed, true);
    if (removed[0] && cells->declares_cells) {
        find_shared_members(cells);
        replace_at(&draft->config, cells->format->cells, example_cell_json(draft->arena, cells));
        draft_apply(&draft->config);
    }
    if (cell && cell->body && !cell->removed)
        draft_append(&draft->config, json_at(draft->config.root, cells->format->cells), cell->key,
                     json_written(draft->arena, cell->body));
    mark_removed(cells, removed, false);
}

static void remove_other_cells(ConfigDraft *draft) {
    Map new_keys = {0};
    JSON_EACH (cell, json_at(draft->config.root, draft->suite->training->sweep_format->cells)) {
        if (!map_get(&draft->added_cells, cell->key))
            *map_slot(draft->arena, &new_keys, cell->key) = "";
    }
    config_draft_rename_cells(draft, &new_keys);
}

Trial try_cell(Arena *arena, const TrialBase *base, const char *key) {
    const char *path = base->config->sources[SOURCE_CONFIG]->path;
    Text changes = text_new(arena);
    ConfigDraft draft = {.arena = arena,
                         .path = path,
                         .suite = base->config->suite,
                         .config = draft_new(arena, path, base->text),
                         .changes = &changes};
    ConfigDraft borrowed = *base->cells->draft;
    CellPlan cells = *base->cells;
    borrowed.arena = arena;
    cells.draft = &borrowed;
    Trial trial = {0};
    find_cells_in_the_way(base, &cells, key, &trial);
    prepare_body(&draft, &cells, key, trial.removed);
    add_cell(&draft, key);
    remove_other_cells(&draft);
    trial.config = load_text(arena, base, draft_text(&draft.config));
    trial.job =
        trial.config->training->job_count && trial.config->training->jobs[0].cell ? trial.config->training->jobs : NULL;
    find_objections(arena, base, &trial);
    return trial;
}
