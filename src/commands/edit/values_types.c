/* A new value takes the type that its field needs. */
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "commands/edit/values.h"

/* NULL unless `text` is one JSON value. */
static const JsonNode *as_json(Arena *arena, const char *text) {
    Diag diag = {.arena = arena};
    const JsonNode *node =
        json_parse(&diag, source_new(arena, "", SOURCE_CONFIG, (FileRead){.content = {text, strlen(text)}}));
    return !diag.reported ? node : NULL;
}

/* `old` and `given` are the types of the old value and the new one; CVSCONF_NULL where there is none. */
static cvsconf_type type_for(const Field *field, cvsconf_type old, cvsconf_type given) {
    switch (field ? field->type : FIELD_ANY) {
    case FIELD_BOOL:
    case FIELD_JSON_BOOL:
        return CVSCONF_BOOL;
    case FIELD_INT:
    case FIELD_NUMBER:
        return CVSCONF_NUMBER;
    case FIELD_LIST:
        return CVSCONF_ARRAY;
    case FIELD_OBJECT:
        return CVSCONF_OBJECT;
    case FIELD_ANY:
        return old != CVSCONF_NULL ? old : given;
    case FIELD_STRING_OR_OBJECT:
        return given == CVSCONF_OBJECT ? given : CVSCONF_STRING;
    case FIELD_COUNT:
    case FIELD_SWITCH:
    case FIELD_SCALAR:
    case FIELD_STRING_OR_NUMBER:
        return old == CVSCONF_NUMBER && given == CVSCONF_NUMBER ? old : CVSCONF_STRING;
    default:
        return CVSCONF_STRING;
    }
}

/* `node` is the value if it was given as JSON, else NULL. */
static _Noreturn void refuse_type(Arena *arena, const Setting *setting, cvsconf_type type, const JsonNode *node) {
    const char *how = type == CVSCONF_BOOL ? ", true or false" : node ? "" : ", written as JSON";
    const char *what = node && node != setting->node && node->key ? quoted(arena, node->key) : "this value";
    setting_refuse(arena, setting,
                   arena_format(arena, "%s must be %s%s", what, json_type_name(&(JsonNode){.type = type}), how));
}

static const char *from_text(Arena *arena, const Setting *setting, cvsconf_type type, const char *text,
                             const JsonNode *given) {
    if (type == CVSCONF_STRING)
        return json_quoted(arena, text);
    const char *json = type == CVSCONF_BOOL ? str_lower(arena, text) : text;
    const JsonNode *node = as_json(arena, json);
    if (!node || node->type != type)
        refuse_type(arena, setting, type, given);
    return str_trimmed(arena, json);
}

static const char *bool_as_text(const Field *field, const JsonNode *node) {
    const bool on = str_equal(node->text, "true");
    if (field && field->type == FIELD_BOOL_STRING)
        return on ? "True" : "False";
    if (field && field->type == FIELD_SWITCH)
        return on ? "1" : "0";
    return node->text;
}

static const char *from_node(Arena *arena, const Setting *setting, const Field *field, const JsonNode *written,
                             const JsonNode *node);

/* Each member takes its field's type, as it would if it were set alone. */
static const char *from_object(Arena *arena, const Setting *setting, const Field *field, const JsonNode *written,
                               const JsonNode *object) {
    Text members = text_new(arena);
    Map seen = {0};
    JSON_EACH (member, object) {
        const Field *inner = json_is_comment(member) ? NULL : field_inside(field, member->key);
        void **slot = map_slot(arena, &seen, member->key);
        if (*slot)
            setting_refuse(arena, setting, arena_format(arena, "it has the key %s twice", quoted(arena, member->key)));
        *slot = member;
        if (!inner && !json_is_comment(member) && field && (field->flags & FIELD_CLOSED))
            setting_refuse(arena, setting,
                           arena_format(arena, "CVS would refuse the key %s%s", quoted(arena, member->key),
                                        did_you_mean(arena, field_nearest(field, member->key))));
        const bool as_given = !inner || (member->type == CVSCONF_NULL && inner->type >= FIELD_LIST);
        text_printf(&members, "%s%s: %s", member->index ? ", " : "", json_quoted(arena, member->key),
                    as_given ? json_written(arena, member)
                             : from_node(arena, setting, inner, json_get(written, member->key), member));
    }
    return str_concat(arena, "{", text_string(&members), "}");
}

/* `written` is the value that it replaces, or NULL. */
static const char *from_node(Arena *arena, const Setting *setting, const Field *field, const JsonNode *written,
                             const JsonNode *node) {
    const cvsconf_type old = written ? written->type : CVSCONF_NULL;
    /* Where any type will do, only a quoted number or bool follows the old value's. */
    const bool follows_old = !field_is_free(field) || (node->type == CVSCONF_STRING && old < CVSCONF_STRING);
    const cvsconf_type type = type_for(field, follows_old ? old : CVSCONF_NULL, node->type);
    if (type == CVSCONF_ARRAY && node->type == type && field && field->item) {
        Text list = text_new(arena);
        JSON_EACH (item, node)
            text_printf(&list, "%s%s", item->index ? ", " : "", from_node(arena, setting, field->item, NULL, item));
        return str_concat(arena, "[", text_string(&list), "]");
    }
    if (type == CVSCONF_OBJECT && node->type == type && !field_is_free(field))
        return from_object(arena, setting, field, written, node);
    if (node->type == type)
        return arena_copy(arena, node->source->text.bytes + node->start, node->end - node->start);
    if (node->type >= CVSCONF_ARRAY || node->type == CVSCONF_NULL || type >= CVSCONF_ARRAY)
        refuse_type(arena, setting, type, node);
    return from_text(arena, setting, type, node->type == CVSCONF_BOOL ? bool_as_text(field, node) : node->text, node);
}

const char *typed_value(Arena *arena, const Target *target, const Setting *setting) {
    const JsonNode *written = target->new_count ? NULL : target->slot->value;
    if (setting->node)
        return from_node(arena, setting, target->field, written, setting->node);
    const JsonNode *given = as_json(arena, target->text);
    const cvsconf_type type =
        type_for(target->field, written ? written->type : CVSCONF_NULL, given ? given->type : CVSCONF_STRING);
    if (given && given->type == type && type >= CVSCONF_ARRAY)
        return from_node(arena, setting, target->field, written, given);
    return from_text(arena, setting, type, target->text, NULL);
}
