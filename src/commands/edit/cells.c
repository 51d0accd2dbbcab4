/* What --remove-cell and --add-cell do to each cell, and what they refuse. */
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "commands/edit/cells_plan.h"
#include "commands/edit/changes.h"

/* A key that is further than this from every cell's resembles none. */
enum { MAX_EDITS = 12 };

static _Noreturn void refuse_removal(const CellPlan *plans, size_t count, const char *key) {
    Arena *arena = plans->draft->arena;
    const char *proper = typed_key_read(arena, plans->format, key).key, *nearest = NULL, *first = NULL;
    size_t least = MAX_EDITS + 1;
    for (const CellPlan *plan = plans; plan < plans + count; plan++) {
        for (size_t i = 0; i < plan->count; i++) {
            const size_t distance = edit_distance(proper ? proper : key, plan->cells[i]->key, MAX_EDITS);
            first = first ? first : plan->cells[i]->key;
            nearest = distance < least ? plan->cells[i]->key : nearest;
            least = distance < least ? distance : least;
        }
    }
    const char *hint = nearest ? str_concat(arena, "; the nearest is ", quoted(arena, nearest), "")
                       : first ? str_concat(arena, "; one that is there is ", quoted(arena, first), "")
                               : "";
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "--remove-cell: %s cell %s%s; nothing was written",
               count > 1 ? "no config has the" : str_concat(arena, plans->draft->path, " has no", ""),
               quoted(arena, key), hint);
}

static _Noreturn void refuse_addition(const CellPlan *plan, const char *key) {
    Arena *arena = plan->draft->arena;
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "cannot add the cell %s to %s: %s; write it like %s; nothing was written",
               quoted(arena, key), plan->draft->path, typed_key_read(arena, plan->format, key).fault,
               plan->format->key_example);
}

static bool can_add(const CellPlan *plan, const char *key) {
    const PlannedCell *cell = map_get(&plan->by_key, key);
    return (cell && (cell->body || cell->implicit)) || typed_key_read(plan->draft->arena, plan->format, key).key;
}

static bool can_remove(const CellPlan *plan, const char *key) {
    return cell_plan_find(plan, key) || map_get(&plan->stray_keys, key);
}

static bool some_plan(bool (*can)(const CellPlan *, const char *), const CellPlan *plans, size_t count,
                      const char *key) {
    for (size_t i = 0; i < count; i++) {
        if (can(&plans[i], key))
            return true;
    }
    return false;
}

static void plan_removal(CellPlan *plan, const char *key) {
    PlannedCell *cell = cell_plan_find(plan, key);
    cell = cell ? cell : cell_plan_declare(plan, key, NULL);
    if (!cell->removed)
        text_line(plan->draft->changes, "removed the cell %s", cell->key);
    cell->removed = true;
}

static void plan_new_cell(const CellPlan *plan, PlannedCell *cell, const TypedKey *typed) {
    cell->typed = *typed;
    cell->new_body = typed->key || !cell->body; /* one that no key describes can only get its own body back */
    /* Limits that the threshold file has for the key were not set for the body that is typed with it. */
    cell->new_limits =
        cell->removed || !str_equal(typed_body_parts(plan, typed), typed_body_parts(plan, &(TypedKey){0}));
    cell->was_removed = cell->removed;
    cell->removed = cell->implicit = false;
    const char *body = new_body_json(plan, cell);
    text_line(plan->draft->changes, "added the cell %s%s%s", cell->key, str_equal(body, "{}") ? "" : ", with ",
              str_equal(body, "{}") ? "" : body);
}

static void plan_existing_cell(const CellPlan *plan, PlannedCell *cell, const TypedKey *typed) {
    const char *present = present_body_parts(plan, cell), *wanted = typed_body_parts(plan, typed);
    if (!typed->key || str_equal(present, wanted)) {
        text_line(plan->draft->changes, "kept the cell %s, which is there already", cell->key);
        return;
    }
    if (cell->added)
        arena_fail(plan->draft->arena, CVSCONF_BAD_ARGUMENT,
                   "%s: --add-cell gives %s both %s and %s, and a config can hold a key only once; give one of them "
                   "another batch; nothing was written",
                   plan->draft->path, cell->key, present, wanted);
    text_line(plan->draft->changes, "replaced the cell %s and its limits: it had %s, and now has %s", cell->key,
              present, wanted);
    cell->typed = *typed;
    cell->new_limits = true;
    cell->new_body |= !json_is(cell->body, CVSCONF_OBJECT);
    cell->implicit = false;
}

static void plan_addition(CellPlan *plan, const char *key) {
    ConfigDraft *draft = plan->draft;
    const TypedKey typed = typed_key_read(draft->arena, plan->format, key);
    PlannedCell *cell = cell_plan_find(plan, key);
    const bool is_new = !cell || cell->removed;
    cell = cell ? cell : cell_plan_declare(plan, typed.key, NULL);
    if (typed.key && !plan->format->free_keys && !str_equal(cell->key, typed.key)) {
        text_line(draft->changes, "renamed the cell %s to %s, as CVS spells it", cell->key, typed.key);
        cell->key = typed.key;
        cell->limits_key = NULL;
    }
    *map_slot(draft->arena, &draft->added_cells, cell->key) = (void *)cell->key;
    if (is_new)
        plan_new_cell(plan, cell, &typed);
    else
        plan_existing_cell(plan, cell, &typed);
    cell->added = cell->runs = true;
}

/* With none, CVS refuses the file, or runs the default cell, or all those that were left out of runs. */
static void require_a_running_cell(const CellPlan *plan) {
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->cells[i]->runs && !plan->cells[i]->removed)
            return;
    }
    arena_fail(plan->draft->arena, CVSCONF_BAD_ARGUMENT,
               "%s: the last cell that runs cannot be removed; name another with --add-cell in the same command; "
               "nothing was written",
               plan->draft->path);
}

typedef struct {
    CellPlan *plan;
    const Options *options;
    int64_t nodes;
} CellChange;

static void change_cells_of(Arena *arena, void *data) {
    (void)arena;
    const CellChange *change = data;
    CellPlan *plan = change->plan;
    const Options *options = change->options;
    bool used = false;
    for (size_t i = 0; i < options->removed_cells.count; i++) {
        if (can_remove(plan, options->removed_cells.items[i])) {
            plan_removal(plan, options->removed_cells.items[i]);
            used = true;
        }
    }
    find_shared_members(plan);
    for (size_t i = 0; i < options->added_cells.count; i++) {
        if (can_add(plan, options->added_cells.items[i])) {
            plan_addition(plan, options->added_cells.items[i]);
            used = true;
        }
    }
    if (!used)
        return;
    require_a_running_cell(plan);
    write_planned_cells(plan);
    if (plan->draft->threshold_count == 0)
        start_threshold_file(plan->draft);
    write_planned_limits(plan, change->nodes);
}

void change_cells(ConfigDraft *drafts, size_t count, const Options *options, int64_t nodes) {
    if (options->added_cells.count + options->removed_cells.count == 0)
        return;
    CellPlan *plans = NULL;
    size_t plan_count = 0;
    for (ConfigDraft *draft = drafts; draft < drafts + count; draft++) {
        const bool has_cells = draft->suite->training && draft->suite->training->sweep_format;
        if (count == 1 && !has_cells)
            arena_fail(draft->arena, CVSCONF_UNSUPPORTED,
                       "cvsconf cannot change the cells of a %s config; nothing was written", draft->suite->name);
        if (draft->cannot_run || !has_cells)
            continue;
        config_draft_apply(draft);
        ARENA_PUSH(draft->arena, plans, plan_count, cell_plan_read(draft));
    }
    for (size_t i = 0; plans && i < options->removed_cells.count; i++) {
        if (!some_plan(can_remove, plans, plan_count, options->removed_cells.items[i]))
            refuse_removal(plans, plan_count, options->removed_cells.items[i]);
    }
    for (size_t i = 0; plans && i < options->added_cells.count; i++) {
        if (!some_plan(can_add, plans, plan_count, options->added_cells.items[i]))
            refuse_addition(plans, options->added_cells.items[i]);
    }
    for (size_t i = 0; i < plan_count; i++)
        config_draft_try(plans[i].draft, count > 1, change_cells_of, &(CellChange){&plans[i], options, nodes});
}

void add_cell(ConfigDraft *draft, const char *key) {
    CellPlan plan = cell_plan_read(draft);
    if (!can_add(&plan, key))
        refuse_addition(&plan, key);
    find_shared_members(&plan);
    plan_addition(&plan, key);
    write_planned_cells(&plan);
}
