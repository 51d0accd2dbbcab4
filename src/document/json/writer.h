/* JSON output, written as it is made: a plan or a mesh can be far larger than its input. */
#ifndef CVSCONF_DOCUMENT_JSON_WRITER_H
#define CVSCONF_DOCUMENT_JSON_WRITER_H

#include "base/text.h"
#include "document/json/json.h"

typedef struct {
    Text *out;
    size_t depth;
    size_t inline_depth; /* from this depth on, if not 0, everything is on one line */
    bool has_items;
    bool masks; /* secrets; never in a file that is written for CVS */
} JsonWriter;

/* `key` is NULL in an array and at the root. `bracket` is the opening or closing character itself. */
void json_open(JsonWriter *writer, const char *key, char bracket);
void json_open_inline(JsonWriter *writer, const char *key, char bracket);
void json_close(JsonWriter *writer, char bracket);

void json_close_all(JsonWriter *writer, const char *brackets);

/* Opens a command's output, which starts with the version of its format, and in which secrets are masked. */
JsonWriter json_open_output(Text *out);

void json_put_string(JsonWriter *writer, const char *key, const char *text); /* NULL is null */
void json_put_integer(JsonWriter *writer, const char *key, int64_t value);
void json_put_count(JsonWriter *writer, const char *key, int64_t count); /* 0 is unknown, so null */
void json_put_number(JsonWriter *writer, const char *key, double value); /* null unless finite */
void json_put_bool(JsonWriter *writer, const char *key, bool value);
void json_put_null(JsonWriter *writer, const char *key);
void json_put_raw(JsonWriter *writer, const char *key, const char *json);
void json_put_strings(JsonWriter *writer, const char *key, const char *const *texts); /* ending with NULL */
void json_put_integers(JsonWriter *writer, const char *key, const int64_t *values, size_t count);

/* A tree, without its comments. */
void json_put_node(JsonWriter *writer, const char *key, const JsonNode *node);

/* A member in its file's own layout, with only hidden characters escaped. */
void json_put_as_written(JsonWriter *writer, const JsonNode *member);

/* A value as its file spells it. */
const char *json_written(Arena *arena, const JsonNode *node);

/* `text` as a JSON string. */
const char *json_quoted(Arena *arena, const char *text);

#endif
