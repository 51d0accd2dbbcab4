/* Writes the planned cells, and the list of those that run, into the config. */
#include "base/quote.h"
#include "base/str.h"
#include "commands/edit/cells_plan.h"
#include "document/json/writer.h"

static bool is_absent(const JsonNode *node) {
    return !node || node->type == CVSCONF_NULL;
}

/* Puts `json` at a pointer that has nothing yet, with the objects on the way to it. */
static void create(Draft *config, const char *pointer, const char *json) {
    Arena *arena = config->arena;
    const char *key = strrchr(pointer, '/') + 1, *outer = arena_copy(arena, pointer, (size_t)(key - 1 - pointer));
    const JsonNode *node = json_at(config->root, pointer), *parent = json_at(config->root, outer);
    if (node)
        draft_replace(config, node, json);
    else if (!is_absent(parent))
        draft_append(config, parent, key, json);
    else
        create(config, outer, arena_format(arena, "{%s: %s}", json_quoted(arena, key), json));
}

static const JsonNode *container_at(Draft *config, const char *pointer, const char *empty) {
    if (is_absent(json_at(config->root, pointer))) {
        create(config, pointer, empty);
        draft_apply(config);
    }
    return json_at(config->root, pointer);
}

static void write_declared(const CellPlan *plan, const JsonNode *body) {
    Draft *config = &plan->draft->config;
    const PlannedCell *cell = map_get(&plan->by_key, body->key);
    if (!cell)
        return;
    if (cell->removed) {
        draft_remove(config, body);
        return;
    }
    if (!str_equal(cell->key, body->key))
        draft_rename(config, body, cell->key);
    if (cell->new_body)
        draft_replace(config, body, new_body_json(plan, cell));
    else if (cell->new_limits && body == cell->body)
        rewrite_body_parts(plan, cell);
}

static void write_cells(const CellPlan *plan) {
    Draft *config = &plan->draft->config;
    const JsonNode *cells = container_at(config, plan->format->cells, "{}");
    for (const JsonNode *body = plan->declares_cells ? cells->child : NULL; body; body = body->next)
        write_declared(plan, body);
    for (size_t i = 0; i < plan->count; i++) {
        const PlannedCell *cell = plan->cells[i];
        if (cell->body || cell->removed)
            continue;
        draft_append(config, cells, cell->key, new_body_json(plan, cell));
        if (cell->implicit)
            text_line(plan->draft->changes, "declared the default cell as %s, so that it still runs", cell->key);
    }
    draft_apply(config);
}

static void write_run(const CellPlan *plan, const JsonNode *run) {
    ConfigDraft *draft = plan->draft;
    PlannedCell *cell = cell_plan_find(plan, run->text);
    if (cell && plan->declares_cells)
        cell->listed = true;
    if (!plan->declares_cells && !cell)
        text_line(draft->changes, "took %s out of runs: it named no cell", quoted(draft->arena, run->text));
    if (!plan->declares_cells || (cell && cell->removed))
        draft_remove(&draft->config, run);
    else if (cell && cell->added && !str_equal(cell->key, run->text))
        draft_replace(&draft->config, run, json_quoted(draft->arena, cell->key));
}

static void write_runs(const CellPlan *plan) {
    Draft *config = &plan->draft->config;
    const bool lists = plan->lists_runs || !plan->format->empty_runs_mean_all;
    const JsonNode *runs =
        lists ? container_at(config, plan->format->runs, "[]") : json_at(config->root, plan->format->runs);
    JSON_EACH (run, runs)
        write_run(plan, run);
    for (size_t i = 0; lists && i < plan->count; i++) {
        const PlannedCell *cell = plan->cells[i];
        if (!cell->runs || cell->removed || cell->listed)
            continue;
        draft_append(config, runs, NULL, json_quoted(config->arena, cell->key));
        if (cell->body)
            text_line(plan->draft->changes, "added %s to runs", cell->key);
    }
    draft_apply(config);
}

static bool has_checkpoint_test(const ConfigDraft *draft) {
    const Config *config = config_draft_load(draft, 0);
    return config->training->job_count > 0 &&
           config->training->jobs[config->training->job_count - 1].kind == JOB_CHECKPOINT;
}

/* CVS would give the checkpoint test the first cell in place of a missing one. */
static void write_mention(const CellPlan *plan) {
    ConfigDraft *draft = plan->draft;
    const JsonNode *mention = plan->format->mention ? json_at(draft->config.root, plan->format->mention) : NULL;
    const char *named = json_string(mention);
    const PlannedCell *cell = named ? map_get(&plan->by_key, named) : NULL;
    if (!cell || !cell->removed)
        return;
    const char *path = json_dotted(draft->arena, mention);
    if (has_checkpoint_test(draft))
        arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
                   "%s: the checkpoint test uses the cell %s, and would take another without a word; choose one with "
                   "--set %s=KEY; nothing was written",
                   draft->path, quoted(draft->arena, cell->key), path);
    text_line(draft->changes, "emptied %s, which named the cell %s", path, cell->key);
    draft_replace(&draft->config, mention, "\"\"");
    draft_apply(&draft->config);
}

void write_planned_cells(const CellPlan *plan) {
    write_cells(plan);
    write_runs(plan);
    write_mention(plan);
}
