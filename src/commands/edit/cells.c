#include "commands/edit/cells.h"

#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "commands/edit/limits.h"
#include "commands/edit/threshold_files.h"
#include "document/json/writer.h"
#include "training/limits/thresholds.h"

/* Reading the cells that a config has */

static void index_cell(Arena *arena, Map *map, const char *key, PlannedCell *cell) {
    void **slot = map_slot(arena, map, key);
    *slot = *slot ? *slot : cell;
}

static PlannedCell *cell_plan_declare(CellPlan *plan, const char *key, const JsonNode *body) {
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

/* The body of an added cell */

/* A new body inherits from the cells of the highest rank: those that run, then those that stay. */
static int rank_of(const PlannedCell *cell) {
    return json_is(cell->body, CVSCONF_OBJECT) ? 1 + !cell->removed + 2 * cell->runs : 0;
}

static void keep_members_also_in(CellPlan *plan, const JsonNode *body) {
    size_t kept = 0;
    for (size_t i = 0; i < plan->shared_count; i++) {
        const JsonNode *member = plan->shared[i], *other = draft_member(&plan->draft->config, body, member->key);
        const bool same_text = other && member->text[0] && str_equal(member->text, other->text); /* 20 and "20" */
        if (same_text || (other && json_fingerprint(member) == json_fingerprint(other)))
            plan->shared[kept++] = member;
    }
    plan->shared_count = kept;
}

static void take_members_of(CellPlan *plan, const JsonNode *body) {
    const char *name = plan->format->name_member;
    plan->shared = NULL;
    plan->shared_count = 0;
    JSON_EACH (member, body) {
        if (!json_is_comment(member) && !(name && str_equal(member->key, name)))
            ARENA_PUSH(plan->draft->arena, plan->shared, plan->shared_count, member);
    }
}

void find_shared_members(CellPlan *plan) {
    int best = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const int rank = rank_of(plan->cells[i]);
        if (rank > best)
            take_members_of(plan, plan->cells[i]->body);
        else if (rank == best)
            keep_members_also_in(plan, plan->cells[i]->body);
        best = rank > best ? rank : best;
    }
}

/* What a body gets for a part that goes there: the typed value, else the one that the other cells share, or NULL. */
static const char *body_value(const CellPlan *plan, const TypedKey *typed, size_t part) {
    for (size_t i = 0; !typed->values[part] && i < plan->shared_count; i++) {
        if (str_equal(plan->shared[i]->key, plan->format->parts[part].setting))
            return plan->shared[i]->text;
    }
    return typed->values[part];
}

static const char *body_parts_text(const CellPlan *plan, const char *const *values) {
    const JsonNode *settings = json_at(plan->draft->config.root, plan->format->settings);
    Text text = text_new(plan->draft->arena);
    for (size_t i = 0; i < MAX_KEY_PARTS; i++) {
        const KeyPart *part = &plan->format->parts[i];
        if (!part->goes_in_body)
            continue;
        const JsonNode *base = json_get(settings, part->setting);
        text_printf(&text, "%s%s=%s", text.size ? "," : "", part->name,
                    values[i] ? values[i]
                    : base    ? base->text
                              : "1");
    }
    return text_string(&text);
}

const char *typed_body_parts(const CellPlan *plan, const TypedKey *typed) {
    const char *values[MAX_KEY_PARTS] = {0};
    for (size_t i = 0; i < MAX_KEY_PARTS; i++)
        values[i] = plan->format->parts[i].goes_in_body ? body_value(plan, typed, i) : NULL;
    return body_parts_text(plan, values);
}

const char *present_body_parts(const CellPlan *plan, const PlannedCell *cell) {
    if (cell->new_body || cell->new_limits)
        return typed_body_parts(plan, &cell->typed);
    const char *values[MAX_KEY_PARTS] = {0};
    for (size_t i = 0; i < MAX_KEY_PARTS && plan->format->parts[i].name; i++) {
        const JsonNode *member = json_get(cell->body, plan->format->parts[i].setting);
        values[i] = member ? member->text : NULL;
    }
    return body_parts_text(plan, values);
}

static bool is_typed(const CellPlan *plan, const TypedKey *typed, const char *setting) {
    for (size_t i = 0; i < MAX_KEY_PARTS; i++) {
        if (typed->values[i] && str_equal(plan->format->parts[i].setting, setting))
            return true;
    }
    return false;
}

static void add_member(Text *members, const char *key, const char *json) {
    text_printf(members, "%s%s: %s", members->size ? ", " : "", json_quoted(members->arena, key), json);
}

static const char *new_body_json(const CellPlan *plan, const PlannedCell *cell) {
    Arena *arena = plan->draft->arena;
    const SweepFormat *format = plan->format;
    Text members = text_new(arena);
    if (format->cell_name)
        add_member(&members, format->name_member,
                   json_quoted(arena, format->cell_name(arena, plan->draft->config.root, cell->key)));
    for (size_t i = 0; i < plan->shared_count; i++) {
        if (!is_typed(plan, &cell->typed, plan->shared[i]->key))
            add_member(&members, plan->shared[i]->key, json_written(arena, plan->shared[i]));
    }
    for (size_t i = 0; i < MAX_KEY_PARTS; i++) {
        if (format->parts[i].goes_in_body && cell->typed.values[i])
            add_member(&members, format->parts[i].setting, json_quoted(arena, cell->typed.values[i]));
    }
    return str_concat(arena, "{", text_string(&members), "}");
}

/* Queues the changes to the key parts in a body whose other members stay. */
static void rewrite_body_parts(const CellPlan *plan, const PlannedCell *cell) {
    Draft *config = &plan->draft->config;
    for (size_t i = 0; i < MAX_KEY_PARTS; i++) {
        const KeyPart *part = &plan->format->parts[i];
        if (!part->goes_in_body)
            continue;
        const JsonNode *member = json_get(cell->body, part->setting);
        const char *value = body_value(plan, &cell->typed, i);
        if (value && !member)
            draft_append(config, cell->body, part->setting, json_quoted(config->arena, value));
        else if (value && !str_equal(value, member->text))
            draft_replace(config, member, json_quoted(config->arena, value));
        else if (!value && member)
            draft_remove(config, member);
    }
}

/* Writing the cells, and the list of those that run, into the config */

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

/* Handles the removal of the cell that the checkpoint test names: CVS would silently use the first cell instead. */
static void write_checkpoint_cell(const CellPlan *plan) {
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
    write_checkpoint_cell(plan);
}

/* Keeping the threshold files in step with the cells. No limits but a template's floors are lost. */

/* A template's threshold files are alike, so the first is read, and each is changed. */
typedef struct {
    const CellPlan *plan;
    ConfigDraft *draft;
    int64_t nodes;
    Map entries;          /* by a cell's key: the member that holds its limits */
    Map settled;          /* the keys that have their limits, which two cells may share */
    const Config *config; /* with the new cells; loaded when first needed, as are the floors */
    FloorSource floors;
} LimitsChange;

static bool needs_limits(const CellPlan *plan, const PlannedCell *cell) {
    return !cell->removed && (cell->runs || plan->draft->suite->training->metrics->every_declared);
}

static const char *limits_key(const PlannedCell *cell) {
    return cell->limits_key ? cell->limits_key : cell->key;
}

/* The default cell may share its limits with another, and keeps them when that one goes. */
static const PlannedCell *owner_of_limits(const CellPlan *plan, const char *key) {
    const PlannedCell *cell = map_get(&plan->by_key, DEFAULT_CELL);
    return cell && needs_limits(plan, cell) && str_equal(limits_key(cell), key) ? cell : cell_plan_find(plan, key);
}

/* Keeps an entry's limits in the record under `key`, by which its cell would be added again. */
static void keep_removed(const ConfigDraft *draft, const JsonNode *entry, const char *key, const char *why) {
    if (origins_keep_removed(draft->origins, entry, key, job_facts_by_key(draft->before, entry->key)))
        text_line(draft->changes, "kept the limits of %s in " ORIGINS_KEY ", for when it is added again%s", key, why);
    else if (why[0])
        text_line(draft->changes, "dropped the floors of %s%s", key, why);
}

/* In each file: gives the entry `key` the key `new_key` or the limits `json`, or with neither removes it. */
static void change_entry(const ConfigDraft *draft, const char *key, const char *new_key, const char *json) {
    for (size_t i = 0; i < draft->threshold_count; i++) {
        Draft *file = &draft->thresholds[i].draft;
        const JsonNode *entry = draft_member(file, file->root, key);
        if (new_key)
            draft_rename(file, entry, new_key);
        else if (!json)
            draft_remove(file, entry);
        else if (entry)
            draft_replace(file, entry, json);
        else
            draft_append(file, file->root, key, json);
    }
}

static void match_entry(LimitsChange *change, const JsonNode *entry) {
    ConfigDraft *draft = change->draft;
    Draft *file = &draft->thresholds[0].draft;
    const PlannedCell *cell = owner_of_limits(change->plan, entry->key);
    const char *key = cell ? limits_key(cell) : NULL;
    const bool exact = cell && str_equal(key, entry->key);
    if (!cell || !needs_limits(change->plan, cell) ||
        (!exact && (map_get(&change->entries, key) || draft_member(file, file->root, key)))) {
        const bool is_stray = !cell || !cell->removed;
        if (is_stray && entry->type != CVSCONF_OBJECT)
            return;
        keep_removed(draft, entry, is_stray ? entry->key : key, is_stray ? ": no cell that runs has that key" : "");
        change_entry(draft, entry->key, NULL, NULL);
        return;
    }
    *map_slot(draft->arena, &change->entries, key) = (void *)entry;
    if (exact)
        return;
    change_entry(draft, entry->key, key, NULL);
    config_draft_move_cell(draft, entry->key, key, 0);
    text_line(draft->changes, "renamed the limits of %s to %s", entry->key, key);
}

static JobFacts facts_for(LimitsChange *change, const char *key) {
    change->config = change->config ? change->config : config_draft_load(change->draft, 0);
    return job_facts_by_key(change->config, key);
}

/* Whether the limits that the file has for an added cell stay. It fails the work where they would be lost. */
static bool keeps_limits(LimitsChange *change, const PlannedCell *cell, const JsonNode *entry) {
    ConfigDraft *draft = change->draft;
    const CellRecord *record = origins_cell(draft->origins, limits_key(cell));
    if (!cell->new_limits)
        return entry->child || !cell->added;
    if (cell->was_removed || has_only_floors(draft->arena, record, entry))
        return false;
    const JobFacts job = facts_for(change, limits_key(cell));
    if (record->exists && record->job.of[FACT_TP] && !job_difference(draft->arena, &record->job, &job))
        return true;
    arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
               "%s: --add-cell would replace the measured or hand-set limits of %s; add --remove-cell %s, which keeps "
               "them in the threshold file's record; nothing was written",
               draft->path, cell->key, shell_word(draft->arena, cell->key));
}

static const char *new_floors(LimitsChange *change, const char *key, const JobFacts *job, const char *remark) {
    ConfigDraft *draft = change->draft;
    if (!change->floors.draft)
        change->floors = floor_source(draft, change->nodes);
    const Floors floors = floors_for(&change->floors, key);
    CellRecord *record = origins_cell(draft->origins, key);
    *record = (CellRecord){.job = *job};
    record->job.nodes = change->floors.known_nodes;
    JSON_EACH (spec, json_parse_trusted(draft->arena, "the floors", bytes_of(floors.json)))
        record_mark(draft->arena, record, spec, (LimitOrigin){ORIGIN_TEMPLATE, true, .nodes = record->job.nodes});
    text_line(draft->changes, "gave %s uncalibrated floors%s: %s", key, remark, floors.summary);
    for (size_t i = draft->origins->removed_count; i-- > 0;) {
        const RemovedCell *other = &draft->origins->removed[i];
        const char *difference =
            str_equal(other->key, key) ? job_difference(draft->arena, &other->record.job, job) : NULL;
        if (difference)
            text_line(draft->changes, "note: " ORIGINS_KEY " keeps the limits that it had for %s", difference);
    }
    return floors.json;
}

static void give_limits(LimitsChange *change, const PlannedCell *cell) {
    ConfigDraft *draft = change->draft;
    const char *key = limits_key(cell);
    const JsonNode *entry = map_get(&change->entries, key);
    if (map_get(&change->settled, key))
        return;
    if (entry && keeps_limits(change, cell, entry)) {
        if (cell->added && !cell->body && !cell->implicit)
            text_line(draft->changes, "kept the limits that the threshold file had for %s", key);
        return;
    }
    *map_slot(draft->arena, &change->settled, key) = (void *)cell;
    const JobFacts job = facts_for(change, key);
    if (entry)
        origins_keep_removed(draft->origins, entry, key, job_facts_by_key(draft->before, entry->key));
    const char *json = origins_restore(draft->origins, key, &job);
    if (json)
        text_line(draft->changes, "gave %s the limits that it had when it was removed", key);
    else
        json = new_floors(change, key, &job,
                          entry         ? " in place of its limits"
                          : cell->added ? ""
                                        : ", as it had no limits");
    change_entry(draft, entry ? entry->key : key, NULL, json);
}

/* Call it after write_planned_cells(). */
static void write_planned_limits(const CellPlan *plan, int64_t nodes) {
    ConfigDraft *draft = plan->draft;
    LimitsChange change = {plan, draft, .nodes = nodes};
    JSON_EACH (entry, draft->thresholds[0].draft.root) {
        if (!json_is_comment(entry))
            match_entry(&change, entry);
    }
    for (size_t i = 0; i < plan->count; i++) {
        if (needs_limits(plan, plan->cells[i]))
            give_limits(&change, plan->cells[i]);
    }
    if (change.floors.draft)
        text_line(draft->changes, "note: floors are not measured; after a good run, `cvsconf calibrate` sets limits");
    config_draft_apply(draft);
}

/* What --remove-cell and --add-cell do to each cell, and what they refuse */

/* A mistyped key gets no suggestion that is more edits away than this. */
enum { MAX_EDITS = 12 };

static bool takes_cell_changes(const ConfigDraft *draft) {
    return !draft->cannot_run && draft->suite->training && draft->suite->training->sweep_format;
}

/* `one` is the first draft that takes changes of cells. */
static _Noreturn void refuse_removal(ConfigDraft *one, const ConfigDraft *end, const char *key) {
    Arena *arena = one->arena;
    const char *proper = typed_key_read(arena, one->suite->training->sweep_format, key).key;
    const char *nearest = NULL, *first = NULL;
    size_t least = MAX_EDITS + 1, count = 0;
    for (ConfigDraft *draft = one; draft < end; draft++) {
        if (!takes_cell_changes(draft))
            continue;
        count++;
        config_draft_wake(draft);
        const CellPlan plan = cell_plan_read(draft);
        for (size_t i = 0; i < plan.count; i++) {
            const size_t distance = edit_distance(proper ? proper : key, plan.cells[i]->key, MAX_EDITS);
            first = first ? first : arena_string(arena, plan.cells[i]->key);
            nearest = distance < least ? arena_string(arena, plan.cells[i]->key) : nearest;
            least = distance < least ? distance : least;
        }
        config_draft_revert(draft);
    }
    const char *hint = nearest ? str_concat(arena, "; the nearest is ", quoted(arena, nearest), "")
                       : first ? str_concat(arena, "; one that is there is ", quoted(arena, first), "")
                               : "";
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "--remove-cell: %s cell %s%s; nothing was written",
               count > 1 ? "no config has the" : str_concat(arena, one->path, " has no", ""), quoted(arena, key), hint);
}

static _Noreturn void refuse_addition(const ConfigDraft *draft, const char *key) {
    Arena *arena = draft->arena;
    const SweepFormat *format = draft->suite->training->sweep_format;
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "cannot add the cell %s to %s: %s; write it like %s; nothing was written",
               quoted(arena, key), draft->path, typed_key_read(arena, format, key).fault, format->key_example);
}

static bool can_add(const CellPlan *plan, const char *key) {
    const PlannedCell *cell = map_get(&plan->by_key, key);
    return (cell && (cell->body || cell->implicit)) || typed_key_read(plan->draft->arena, plan->format, key).key;
}

static bool can_remove(const CellPlan *plan, const char *key) {
    return cell_plan_find(plan, key) || map_get(&plan->stray_keys, key);
}

/* Sets `usable` for each of the keys that the plan can use. Returns whether all are usable by now. */
static bool mark_usable(bool (*can)(const CellPlan *, const char *), const CellPlan *plan, const char *const *keys,
                        size_t count, bool *usable) {
    bool all = true;
    for (size_t i = 0; i < count; i++) {
        usable[i] = usable[i] || can(plan, keys[i]);
        all &= usable[i];
    }
    return all;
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
    cell->new_body = typed->key || !cell->body; /* a cell with a free-form key keeps its old body */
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

/* If no cell is left to run, CVS refuses the file, or runs the default cell, or all those that were left out of runs.
 */
static void require_running_cell(const CellPlan *plan) {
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
    require_running_cell(plan);
    write_planned_cells(plan);
    if (plan->draft->threshold_count == 0)
        start_threshold_file(plan->draft);
    write_planned_limits(plan, change->nodes);
}

void require_cell_keys(ConfigDraft *drafts, size_t count, const Options *options) {
    const size_t removed = options->removed_cells.count, added = options->added_cells.count;
    if (removed + added == 0)
        return;
    if (count == 1 && !(drafts->suite->training && drafts->suite->training->sweep_format))
        arena_fail(drafts->arena, CVSCONF_UNSUPPORTED,
                   "cvsconf cannot change the cells of a %s config; nothing was written", drafts->suite->name);
    bool *usable = arena_array(drafts->arena, removed + added, sizeof *usable), all = false;
    ConfigDraft *first = NULL;
    for (ConfigDraft *draft = drafts; !all && draft < drafts + count; draft++) {
        if (!takes_cell_changes(draft))
            continue;
        first = first ? first : draft;
        config_draft_wake(draft);
        const CellPlan plan = cell_plan_read(draft);
        all = mark_usable(can_remove, &plan, options->removed_cells.items, removed, usable);
        all &= mark_usable(can_add, &plan, options->added_cells.items, added, usable + removed);
        config_draft_revert(draft);
    }
    for (size_t i = 0; first && i < removed + added; i++) {
        if (!usable[i] && i < removed)
            refuse_removal(first, drafts + count, options->removed_cells.items[i]);
        if (!usable[i])
            refuse_addition(first, options->added_cells.items[i - removed]);
    }
}

void change_cells(ConfigDraft *draft, const Options *options, int64_t nodes, bool among_others) {
    if (options->added_cells.count + options->removed_cells.count == 0 || !takes_cell_changes(draft))
        return;
    CellPlan plan = cell_plan_read(draft);
    config_draft_try(draft, among_others, change_cells_of, &(CellChange){&plan, options, nodes});
}

void add_cell(ConfigDraft *draft, const char *key) {
    CellPlan plan = cell_plan_read(draft);
    if (!can_add(&plan, key))
        refuse_addition(draft, key);
    find_shared_members(&plan);
    plan_addition(&plan, key);
    write_planned_cells(&plan);
}
