#include "document/schema/value.h"

#include "base/path.h"
#include "base/str.h"

bool value_is(const Value *value, const char *text) {
    return usable(value) && str_equal(value->text, text);
}

const Value *value_member(const Value *object, const char *key) {
    VALUE_EACH (member, object) {
        if (str_equal(member->key, key))
            return member;
    }
    return NULL;
}

void value_overlay(void *target, const Value *item) {
    const Block *block = item->field->block;
    for (size_t i = 0; i < block->count; i++) {
        Value *member = *(Value **)((char *)item->members + block->fields[i].offset);
        if (member)
            *(Value **)((char *)target + block->fields[i].offset) = member;
    }
}

const Value *value_to_blame(const Value *body, const Value *const *values, size_t count) {
    const Value *written = NULL;
    for (size_t i = 0; i < count; i++) {
        if (body && values[i]->owner == body)
            return values[i];
        written = !written && given(values[i]) ? values[i] : written;
    }
    return written ? written : values[0];
}

Place value_place(Arena *arena, const Value *value) {
    if (value->node)
        return value->in_key ? json_key_place(arena, value->node) : json_place(arena, value->node);
    const Place around = value_place(arena, value->owner);
    return value->key ? json_place_below(arena, around, value->key) : around;
}

const char *value_name(Arena *arena, const Value *value) {
    if (value->node)
        return json_dotted(arena, value->node);
    const char *around = value_name(arena, value->owner);
    return value->key ? dotted_key(arena, around, value->key) : around;
}

static void write_container(JsonWriter *writer, const char *key, const Value *value) {
    const bool list = value->field->type == FIELD_LIST;
    if (list && value->field->item->type == FIELD_INT)
        json_open_inline(writer, key, '[');
    else
        json_open(writer, key, list ? '[' : '{');
    VALUE_EACH (item, value)
        value_write(writer, item->key, item);
    json_close(writer, list ? ']' : '}');
}

void value_write(JsonWriter *writer, const char *key, const Value *value) {
    if (!usable(value))
        return;
    switch (value->field->type) {
    case FIELD_BOOL:
    case FIELD_JSON_BOOL:
    case FIELD_FLAG:
        json_put_bool(writer, key, value->integer);
        break;
    case FIELD_INT:
        json_put_integer(writer, key, value->integer);
        break;
    case FIELD_NUMBER:
        json_put_number(writer, key, value->number);
        break;
    case FIELD_SCALAR:
    case FIELD_STRING_OR_OBJECT:
    case FIELD_ANY:
        if (value->node)
            json_put_node(writer, key, value->node);
        else
            json_put_string(writer, key, value->text);
        break;
    case FIELD_LIST:
    case FIELD_OBJECT:
        write_container(writer, key, value);
        break;
    default:
        json_put_string(writer, key, value->text);
    }
}

const Value **values_merged(Arena *arena, const Value *const *layers, size_t layer_count, size_t *count) {
    Map winners = {0};
    const Value **merged = NULL;
    *count = 0;
    for (size_t i = 0; i < layer_count; i++) {
        for (Value *member = layers[i] ? layers[i]->first : NULL; member; member = member->next) {
            if (!usable(member))
                continue;
            void **winner = map_slot(arena, &winners, member->key);
            if (!*winner)
                ARENA_PUSH(arena, merged, *count, member);
            *winner = member;
        }
    }
    for (size_t i = 0; i < *count; i++)
        merged[i] = map_get(&winners, merged[i]->key);
    return merged;
}
