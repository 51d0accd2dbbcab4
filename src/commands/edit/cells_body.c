/* The body of a cell that is added. */
#include "base/str.h"
#include "commands/edit/cells_plan.h"
#include "document/json/writer.h"

/* How well a cell serves as an example for a new one. */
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

const char *new_body_json(const CellPlan *plan, const PlannedCell *cell) {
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

void rewrite_body_parts(const CellPlan *plan, const PlannedCell *cell) {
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
