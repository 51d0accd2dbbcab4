#include "document/json/writer.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/secrets.h"
#include "base/utf8.h"

static void add_escape(Text *out, uint32_t point) {
    if (point == '"' || point == '\\' || point == '\n')
        text_printf(out, "\\%c", point == '\n' ? 'n' : (char)point);
    else
        text_printf(out, "\\u%04x", (unsigned)point);
}

/* JSON goes to terminals too, so all that is hidden is escaped. A byte that is no UTF-8 becomes U+FFFD.
 * Not decoding ASCII saves 4% of the instructions for a report of findings. */
static void add_string(Text *out, const char *text) {
    const char *plain = text;
    text_add_char(out, '"');
    while (*text) {
        uint32_t point = (unsigned char)*text;
        const size_t length = point < 0x7F ? 1 : utf8_decode(text, &point);
        if (point < 0x7F ? point >= ' ' && point != '"' && point != '\\' : length && !utf8_is_hidden(point)) {
            text += length;
            continue;
        }
        text_add_bytes(out, plain, (size_t)(text - plain));
        add_escape(out, length ? point : 0xFFFD);
        plain = text += length ? length : 1;
    }
    text_add_bytes(out, plain, (size_t)(text - plain));
    text_add_char(out, '"');
}

static void break_line(JsonWriter *writer) {
    text_add_char(writer->out, '\n');
    text_repeat(writer->out, ' ', 2 * writer->depth);
}

static const char *shown(const JsonWriter *writer, const char *name, const char *text) {
    Arena *arena = writer->out->arena;
    return writer->masks ? secrets_masked_string(arena, secrets_masked_value(arena, name, text), IN_MESSAGE) : text;
}

static void begin_item(JsonWriter *writer, const char *key) {
    if (writer->has_items)
        text_add(writer->out, writer->inline_depth ? ", " : ",");
    if (writer->depth > 0 && !writer->inline_depth)
        break_line(writer);
    if (key) {
        add_string(writer->out, shown(writer, NULL, key));
        text_add(writer->out, ": ");
    }
    writer->has_items = true;
}

void json_open(JsonWriter *writer, const char *key, char bracket) {
    begin_item(writer, key);
    text_add_char(writer->out, bracket);
    writer->depth++;
    writer->has_items = false;
}

void json_open_inline(JsonWriter *writer, const char *key, char bracket) {
    json_open(writer, key, bracket);
    if (!writer->inline_depth)
        writer->inline_depth = writer->depth;
}

void json_close(JsonWriter *writer, char bracket) {
    writer->depth--;
    if (writer->has_items && !writer->inline_depth)
        break_line(writer);
    if (writer->inline_depth > writer->depth)
        writer->inline_depth = 0;
    text_add_char(writer->out, bracket);
    if (writer->depth == 0)
        text_add_char(writer->out, '\n');
    writer->has_items = true;
}

void json_close_all(JsonWriter *writer, const char *brackets) {
    for (; *brackets; brackets++)
        json_close(writer, *brackets);
}

JsonWriter json_open_output(Text *out) {
    text_for_programs(out);
    JsonWriter writer = {.out = out, .masks = true};
    json_open(&writer, NULL, '{');
    json_put_integer(&writer, "version", 1);
    return writer;
}

void json_put_raw(JsonWriter *writer, const char *key, const char *json) {
    begin_item(writer, key);
    text_add(writer->out, json);
}

void json_put_null(JsonWriter *writer, const char *key) {
    json_put_raw(writer, key, "null");
}

void json_put_bool(JsonWriter *writer, const char *key, bool value) {
    json_put_raw(writer, key, value ? "true" : "false");
}

void json_put_string(JsonWriter *writer, const char *key, const char *text) {
    begin_item(writer, key);
    if (text)
        add_string(writer->out, shown(writer, key, text));
    else
        text_add(writer->out, "null");
}

void json_put_integer(JsonWriter *writer, const char *key, int64_t value) {
    begin_item(writer, key);
    text_add_integer(writer->out, value);
}

void json_put_count(JsonWriter *writer, const char *key, int64_t count) {
    if (count)
        json_put_integer(writer, key, count);
    else
        json_put_null(writer, key);
}

void json_put_number(JsonWriter *writer, const char *key, double value) {
    json_put_raw(writer, key, isfinite(value) ? number_text(writer->out->arena, value) : "null");
}

void json_put_strings(JsonWriter *writer, const char *key, const char *const *texts) {
    json_open_inline(writer, key, '[');
    for (; *texts; texts++)
        json_put_string(writer, NULL, *texts);
    json_close(writer, ']');
}

void json_put_integers(JsonWriter *writer, const char *key, const int64_t *values, size_t count) {
    json_open_inline(writer, key, '[');
    for (size_t i = 0; i < count; i++)
        json_put_integer(writer, NULL, values[i]);
    json_close(writer, ']');
}

/* The key of a member, or that of the list which an item is in. */
static const char *name_of(const JsonNode *node) {
    return node->key || !node->parent ? node->key : node->parent->key;
}

void json_put_node(JsonWriter *writer, const char *key, const JsonNode *node) {
    if (!node || node->faulty) {
        json_put_null(writer, key);
    } else if (node->type < CVSCONF_ARRAY && writer->masks && is_secret(name_of(node), node->text) &&
               shown(writer, name_of(node), node->text) != node->text) {
        json_put_string(writer, key, shown(writer, name_of(node), node->text));
    } else if (node->type == CVSCONF_STRING) {
        json_put_string(writer, key, node->text);
    } else if (node->type < CVSCONF_ARRAY) {
        json_put_raw(writer, key, node->text);
    } else {
        json_open(writer, key, node->type == CVSCONF_ARRAY ? '[' : '{');
        JSON_EACH (child, node) {
            if (!json_is_comment(child))
                json_put_node(writer, child->key, child);
        }
        json_close(writer, node->type == CVSCONF_ARRAY ? ']' : '}');
    }
}

const char *json_written(Arena *arena, const JsonNode *node) {
    return arena_copy(arena, node->source->text.bytes + node->start, node->end - node->start);
}

void json_put_as_written(JsonWriter *writer, const JsonNode *member) {
    begin_item(writer, member->key);
    uint32_t point;
    size_t length;
    for (const char *at = json_written(writer->out->arena, member); *at && (length = utf8_decode(at, &point));
         at += length) {
        /* In valid JSON, those past ASCII's control characters can only be inside a string. */
        if (point >= 0x7F && utf8_is_hidden(point))
            add_escape(writer->out, point);
        else if (point != '\r')
            text_add_bytes(writer->out, at, length);
    }
}

const char *json_quoted(Arena *arena, const char *text) {
    Text out = text_new(arena);
    add_string(&out, text);
    return text_string(&out);
}
