/* The values of a migration's new files. */
#include "base/limits.h"
#include "base/str.h"
#include "config/document.h"
#include "suites/conversion/migration.h"

/* A nested config repeats its shared part in every new one, so the result can be far larger than the input. */
static void spend(Migration *migration, size_t bytes) {
    migration->bytes += bytes;
    if (migration->bytes > 4 * (size_t)LIMIT_EXPANSION_BYTES)
        migration_refuse(migration, migration->old, "is too large to convert; split it");
}

static void reset(NewValue *value, char bracket) {
    *value = (NewValue){.migration = value->migration,
                        .parent = value->parent,
                        .next = value->next,
                        .key = value->key,
                        .index = value->index,
                        .bracket = bracket};
}

static NewValue *append(NewValue *parent, const char *key) {
    spend(parent->migration, sizeof(NewValue) + (key ? strlen(key) : 0));
    NewValue *value = arena_alloc(parent->migration->arena, sizeof *value);
    *value = (NewValue){.migration = parent->migration,
                        .parent = parent,
                        .key = key,
                        .index = parent->last ? parent->last->index + 1 : 0};
    *(parent->last ? &parent->last->next : &parent->child) = value;
    parent->last = value;
    return value;
}

NewValue *new_member(NewValue *object, const char *key) {
    if (object->bracket != '{')
        reset(object, '{');
    void **slot = map_slot(object->migration->arena, &object->members, key);
    if (!*slot)
        *slot = append(object, key);
    return *slot;
}

NewValue *new_item(NewValue *list) {
    if (list->bracket != '[')
        reset(list, '[');
    return append(list, NULL);
}

NewValue *new_at(NewValue *object, const char *pointer) {
    char *rest = pointer[0] ? arena_string(object->migration->arena, pointer + 1) : NULL;
    while (rest)
        object = new_member(object, str_split(&rest, '/'));
    return object;
}

bool new_is_set(const NewValue *value) {
    return value->bracket || value->json;
}

NewValue *new_json(NewValue *to, const char *json) {
    const bool opens = str_equal(json, "{}") || str_equal(json, "[]");
    spend(to->migration, strlen(json));
    reset(to, (char)(opens ? json[0] : 0));
    to->json = opens ? NULL : json;
    return to;
}

NewValue *new_string(NewValue *to, const char *text) {
    return new_json(to, json_quoted(to->migration->arena, text));
}

NewValue *new_changeme(NewValue *to, const char *needed) {
    new_string(to, CHANGEME)->needed = needed;
    return to;
}

void new_from(NewValue *to, const JsonNode *old) {
    if (old)
        ARENA_PUSH(to->migration->arena, to->origins, to->origin_count, old);
}

static void copy_value(NewValue *to, const JsonNode *old, bool with_comments) {
    if (!old)
        return;
    if (old->type == CVSCONF_ARRAY)
        reset(to, '[');
    else if (old->type != CVSCONF_OBJECT)
        new_json(to, json_written(to->migration->arena, old));
    else if (to->bracket != '{')
        reset(to, '{');
    if (!old->child)
        new_from(to, old);
    JSON_EACH (child, old) {
        if (with_comments || !json_is_comment(child))
            copy_value(child->key ? new_member(to, child->key) : new_item(to), child, with_comments);
    }
}

void carry(NewValue *to, const JsonNode *old) {
    copy_value(to, old, true);
}

void carry_without_comments(NewValue *to, const JsonNode *old) {
    copy_value(to, old, false);
}

void carry_as_string(NewValue *to, const JsonNode *old) {
    if (json_is(old, CVSCONF_NUMBER))
        new_from(new_string(to, old->text), old);
    else if (json_is(old, CVSCONF_BOOL))
        new_from(new_string(to, str_equal(old->text, "true") ? "True" : "False"), old);
    else
        carry(to, old);
}

void apply_mappings(NewValue *to, const JsonNode *from, const Mapping *rows) {
    for (const Mapping *row = rows; row->from || row->to; row++) {
        const JsonNode *old = row->from ? json_at(from, row->from) : NULL;
        if (!row->to)
            migration_drop(to->migration, old, row->dropped);
        else if (old && row->as_string)
            carry_as_string(new_at(to, row->to), old);
        else if (old)
            carry(new_at(to, row->to), old);
        else if (row->fallback)
            new_json(new_at(to, row->to), row->fallback);
        else if (row->needed)
            new_changeme(new_at(to, row->to), row->needed);
    }
}
