/* `copy --set`. A sweep key may hold "=" and ".", so a path is matched against the keys that are there. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "base/utf8.h"
#include "change/changes.h"

typedef struct {
    Draft *draft;
    const Field *root;
    const char *text;
    const char *rest; /* what the path has not yet used */
} Assignment;

static _Noreturn void refuse(const Assignment *assignment, const char *reason) {
    Arena *arena = assignment->draft->arena;
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "--set %s: %s", quoted(arena, assignment->text), reason);
}

/* The length of the step that names `node` at the start of `rest`, or 0. */
static size_t step_length(Arena *arena, const JsonNode *node, const char *rest) {
    const char *name = node->key ? node->key : arena_format(arena, rest[0] == '[' ? "[%u]" : "%u", node->index);
    return str_starts(rest, name) && is_one_of(rest[strlen(name)], ".=[") ? strlen(name) : 0;
}

/* Follows the path as far as it is written in the draft. */
static const JsonNode *follow(Assignment *assignment) {
    const JsonNode *node = assignment->draft->root;
    for (size_t longest = 1; longest > 0 && assignment->rest[0] != '=';) {
        const JsonNode *container = node;
        longest = 0;
        JSON_EACH (child, container) {
            const size_t length = step_length(assignment->draft->arena, child, assignment->rest);
            node = length > longest ? child : node;
            longest = length > longest ? length : longest;
        }
        assignment->rest += longest + (longest > 0 && assignment->rest[longest] == '.');
    }
    return node;
}

/* NULL unless `text` is one JSON value. */
static const JsonNode *as_json(Arena *arena, const char *text) {
    Diag diag = {.arena = arena};
    const JsonNode *node =
        json_parse(&diag, source_new(arena, "", SOURCE_CONFIG, (FileRead){.content = {text, strlen(text)}}));
    return !diag.reported ? node : NULL;
}

static const char *typed(const Assignment *assignment, cvsconf_type type, const char *value) {
    Arena *arena = assignment->draft->arena;
    if (type == CVSCONF_STRING)
        return json_quoted(arena, value);
    const char *json = type == CVSCONF_BOOL ? str_lower(arena, value) : value;
    const JsonNode *node = as_json(arena, json);
    if (!node || node->type != type)
        refuse(assignment, arena_format(arena, "this value must be %s%s", json_type_name(&(JsonNode){.type = type}),
                                        type == CVSCONF_BOOL ? ", true or false" : ", written as JSON"));
    return str_trimmed(arena, json);
}

static cvsconf_type type_for(Arena *arena, const Field *field, const char *value) {
    const JsonNode *written = as_json(arena, value);
    switch (field->type) {
    case FIELD_BOOL:
        return CVSCONF_BOOL;
    case FIELD_INT:
    case FIELD_NUMBER:
        return CVSCONF_NUMBER;
    case FIELD_LIST:
        return CVSCONF_ARRAY;
    case FIELD_OBJECT:
        return CVSCONF_OBJECT;
    case FIELD_ANY:
    case FIELD_STRING_OR_OBJECT:
        return written && (field->type == FIELD_ANY || written->type == CVSCONF_OBJECT) ? written->type
                                                                                        : CVSCONF_STRING;
    default:
        return CVSCONF_STRING;
    }
}

static const char *nearest_written(const JsonNode *object, const char *key, bool near_misses_only) {
    Suggestion suggestion = {.word = key};
    JSON_EACH (member, object) {
        if (member->key && !json_is_comment(member) && (!near_misses_only || edit_distance(key, member->key, 1) <= 1))
            suggestion_offer(&suggestion, member->key);
    }
    return suggestion.best;
}

/* The full path of a member named `key` anywhere below `node`, or NULL. */
static const char *path_of_key(Arena *arena, const JsonNode *node, const char *key) {
    const JsonNode *member = json_get(node, key);
    const char *path = member ? json_dotted(arena, member) : NULL;
    JSON_EACH (child, node)
        path = path ? path : path_of_key(arena, child, key);
    return path;
}

static _Noreturn void refuse_key(const Assignment *assignment, const JsonNode *container, const char *key,
                                 const char *meant) {
    Arena *arena = assignment->draft->arena;
    const char *path = json_dotted(arena, container);
    meant =
        meant ? str_concat(arena, path, path[0] ? "." : "", meant) : path_of_key(arena, assignment->draft->root, key);
    refuse(assignment, arena_format(arena, "%s has no %s %s%s", path[0] ? path : "the config",
                                    container->type == CVSCONF_ARRAY ? "item" : "key", quoted(arena, key),
                                    did_you_mean(arena, meant)));
}

/* The row for a key that the template leaves out; a key that the suite does not know is refused. */
static const Field *field_to_add(const Assignment *assignment, const JsonNode *container, const char *key) {
    const Field *parent = field_of(assignment->root, container);
    int64_t index;
    if (parent && container->type == CVSCONF_ARRAY && parse_digits(key, &index) && index == container->count)
        return parent->item;
    if (!parent || container->type != CVSCONF_OBJECT || !key[0])
        refuse_key(assignment, container, key, NULL);
    const Field *field = field_named(parent, key);
    if (field)
        return field;
    if (!parent->item || parent->item->block) {
        const char *known = field_nearest(parent, key);
        refuse_key(assignment, container, key, known ? known : nearest_written(container, key, false));
    }
    const char *meant = parent->misspelling_of ? parent->misspelling_of(key) : nearest_written(container, key, true);
    if (meant)
        refuse_key(assignment, container, key, meant);
    return parent->item;
}

/* Returns whether the assignment is done: a block on the way is added empty, and the path is followed again. */
static bool add_member(const Assignment *assignment, const JsonNode *container) {
    Arena *arena = assignment->draft->arena;
    const char *step = assignment->rest + (assignment->rest[0] == '[');
    const char *key = arena_copy(arena, step, strcspn(step, ".=[]"));
    const char *after = step + strlen(key) + (step[strlen(key)] == ']');
    const Field *field = field_to_add(assignment, container, key);
    const bool last = after[0] == '=';
    if (!last && (field->type < FIELD_LIST || json_get(container, key)))
        refuse(assignment, arena_format(arena, "%s has no keys of its own", quoted(arena, key)));
    const char *json = last                        ? typed(assignment, type_for(arena, field, after + 1), after + 1)
                       : field->type == FIELD_LIST ? "[]"
                                                   : "{}";
    draft_append(assignment->draft, container, container->type == CVSCONF_OBJECT ? key : NULL, json);
    return last;
}

static bool is_utf8(const char *text) {
    uint32_t point;
    size_t length = 1;
    while (*text && (length = utf8_decode(text, &point)))
        text += length;
    return length > 0;
}

void draft_assign(Draft *draft, const Field *root, const char *text) {
    Assignment assignment = {draft, root, text, text};
    draft_apply(draft);
    if (!is_utf8(text))
        refuse(&assignment, "it is not UTF-8");
    const JsonNode *node = follow(&assignment);
    bool done = true;
    if (assignment.rest[0] == '=' && node->parent)
        draft_replace(draft, node, typed(&assignment, node->type, assignment.rest + 1));
    else if (!strchr(assignment.rest, '='))
        refuse(&assignment, "write DOTTED.KEY=VALUE");
    else
        done = add_member(&assignment, node);
    draft_apply(draft);
    if (!done)
        draft_assign(draft, root, text);
}
