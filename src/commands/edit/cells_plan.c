#include "commands/edit/cells_plan.h"

#include "base/str.h"

static void index_cell(Arena *arena, Map *map, const char *key, PlannedCell *cell) {
    void **slot = map_slot(arena, map, key);
    *slot = *slot ? *slot : cell;
}

PlannedCell *cell_plan_declare(CellPlan *plan, const char *key, const JsonNode *body) {
    Arena *arena = plan->draft->arena;
    PlannedCell *cell = arena_alloc(arena, sizeof *cell);
    *cell = (PlannedCell){.key = key, .body = body};
    ARENA_PUSH(arena, plan->cells, plan->count, cell);
    index_cell(arena, &plan->by_key, key, cell);
    if (body && plan->format->default_limits_key && str_equal(key, DEFAULT_CELL))
        cell->limits_key = plan->format->default_limits_key(arena, body);
    const char *proper = typed_key_read(arena, plan->format, cell->limits_key ? cell->limits_key : key).key;
    if (proper)
        index_cell(arena, &plan->by_proper_key, proper, cell);
    return cell;
}

PlannedCell *cell_plan_find(const CellPlan *plan, const char *key) {
    PlannedCell *cell = map_get(&plan->by_key, key);
    const char *proper = cell ? NULL : typed_key_read(plan->draft->arena, plan->format, key).key;
    if (!proper)
        return cell;
    cell = map_get(&plan->by_key, proper);
    return cell ? cell : map_get(&plan->by_proper_key, proper);
}

/* The key under which the default cell can be declared; NULL if the config lacks its batch or precision. */
static const char *key_of_default_cell(const CellPlan *plan) {
    if (plan->format->free_keys)
        return DEFAULT_CELL;
    Arena *arena = plan->draft->arena;
    const JsonNode *settings = json_at(plan->draft->config.root, plan->format->settings);
    Text key = text_new(arena);
    for (const KeyPart *part = plan->format->parts; part < plan->format->parts + MAX_KEY_PARTS; part++) {
        const JsonNode *value = part->required ? json_get(settings, part->setting) : NULL;
        if (value)
            text_printf(&key, "%s%s=%s", key.size ? "," : "", part->name, value->text);
    }
    return typed_key_read(arena, plan->format, text_string(&key)).key;
}

static void declare_default_cell(CellPlan *plan) {
    const char *key = plan->format->needs_cells ? NULL : key_of_default_cell(plan);
    if (!key)
        return;
    PlannedCell *cell = cell_plan_declare(plan, key, NULL);
    cell->implicit = cell->new_body = true;
    index_cell(plan->draft->arena, &plan->by_key, DEFAULT_CELL, cell);
}

/* Each value on the way to `pointer` must be an object, unless it is null or absent. */
static void require_type(const ConfigDraft *draft, const char *pointer, cvsconf_type type) {
    const JsonNode *node = json_at(draft->config.root, pointer);
    if (node && node->type != type && node->type != CVSCONF_NULL)
        arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
                   "%s: %s must be %s, not %s, for its cells to be changed; nothing was written", draft->path,
                   json_dotted(draft->arena, node), type == CVSCONF_ARRAY ? "a list" : "an object",
                   json_type_name(node));
    const size_t outer = (size_t)(strrchr(pointer, '/') - pointer);
    if (outer > 0)
        require_type(draft, arena_copy(draft->arena, pointer, outer), CVSCONF_OBJECT);
}

CellPlan cell_plan_read(ConfigDraft *draft) {
    CellPlan plan = {.draft = draft, .format = draft->suite->training->sweep_format};
    config_draft_apply(draft);
    require_type(draft, plan.format->cells, CVSCONF_OBJECT);
    require_type(draft, plan.format->runs, CVSCONF_ARRAY);
    JSON_EACH (body, json_at(draft->config.root, plan.format->cells)) {
        if (!json_is_comment(body) && !map_get(&plan.by_key, body->key))
            cell_plan_declare(&plan, body->key, body);
    }
    plan.declares_cells = plan.count > 0;
    if (!plan.declares_cells)
        declare_default_cell(&plan);
    const JsonNode *runs = plan.declares_cells ? json_at(draft->config.root, plan.format->runs) : NULL;
    plan.lists_runs = json_first(runs);
    for (size_t i = 0; i < plan.count; i++)
        plan.cells[i]->runs = !plan.lists_runs;
    JSON_EACH (run, runs) {
        PlannedCell *cell = cell_plan_find(&plan, run->text);
        if (cell)
            cell->runs = true;
        else
            *map_slot(draft->arena, &plan.stray_keys, run->text) = run;
    }
    JSON_EACH (entry, draft->threshold_count ? draft->thresholds[0].draft.root : NULL) {
        if (entry->key && !json_is_comment(entry) && !map_get(&plan.by_key, entry->key))
            *map_slot(draft->arena, &plan.stray_keys, entry->key) = entry;
    }
    return plan;
}
