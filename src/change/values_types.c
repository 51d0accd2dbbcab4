/* A new value takes the type that its field needs. */
#include "base/str.h"
#include "change/values.h"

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

static _Noreturn void refuse_type(Arena *arena, const Setting *setting, cvsconf_type type) {
    const char *how = type == CVSCONF_BOOL ? ", true or false" : setting->node ? "" : ", written as JSON";
    setting_refuse(arena, setting,
                   arena_format(arena, "this value must be %s%s", json_type_name(&(JsonNode){.type = type}), how));
}

static const char *from_text(Arena *arena, const Setting *setting, cvsconf_type type, const char *text) {
    if (type == CVSCONF_STRING)
        return json_quoted(arena, text);
    const char *json = type == CVSCONF_BOOL ? str_lower(arena, text) : text;
    const JsonNode *node = as_json(arena, json);
    if (!node || node->type != type)
        refuse_type(arena, setting, type);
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

static const char *from_node(Arena *arena, const Setting *setting, const Field *field, cvsconf_type old,
                             const JsonNode *node) {
    /* Where any type will do, only a quoted number or bool follows the old value's. */
    const bool follows_old = !field_is_free(field) || (node->type == CVSCONF_STRING && old < CVSCONF_STRING);
    const cvsconf_type type = type_for(field, follows_old ? old : CVSCONF_NULL, node->type);
    if (type == CVSCONF_ARRAY && node->type == type && field && field->item) {
        Text list = text_new(arena);
        JSON_EACH (item, node)
            text_printf(&list, "%s%s", item->index ? ", " : "",
                        from_node(arena, setting, field->item, CVSCONF_NULL, item));
        return str_concat(arena, "[", text_string(&list), "]");
    }
    if (node->type == type)
        return arena_copy(arena, node->source->text.bytes + node->start, node->end - node->start);
    if (node->type >= CVSCONF_ARRAY || node->type == CVSCONF_NULL || type >= CVSCONF_ARRAY)
        refuse_type(arena, setting, type);
    return from_text(arena, setting, type, node->type == CVSCONF_BOOL ? bool_as_text(field, node) : node->text);
}

const char *typed_value(Arena *arena, const Target *target, const Setting *setting) {
    const cvsconf_type old = target->new_count ? CVSCONF_NULL : target->slot->value->type;
    if (setting->node)
        return from_node(arena, setting, target->field, old, setting->node);
    const JsonNode *given = as_json(arena, target->text);
    return from_text(arena, setting, type_for(target->field, old, given ? given->type : CVSCONF_STRING), target->text);
}
