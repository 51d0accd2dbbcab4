#include "document/schema/export.h"

#include "base/limits.h"
#include "base/str.h"
#include "document/schema/reader.h"

#define GROUPED "[0-9](_?[0-9])*"
#define ANY_NUMBER "^\\s*[+-]?(" GROUPED "\\.?(_?[0-9])*|\\." GROUPED ")([eE][+-]?[0-9]+)?\\s*$"
#define WHOLE_NUMBER "^\\s*[+-]?" GROUPED "(\\.0*)?\\s*$"

/* A pattern binds only strings and a range only numbers, so one schema can serve both spellings of a value. */
static const struct {
    const char *types;
    const char *pattern;
} TYPES[] = {
    [FIELD_STRING] = {"\"string\"", NULL},
    [FIELD_BOOL] = {"[\"boolean\", \"string\", \"integer\"]", NULL},
    [FIELD_JSON_BOOL] = {"\"boolean\"", NULL},
    [FIELD_BOOL_STRING] = {"\"string\"", NULL},
    [FIELD_WORD_SWITCH] = {"\"string\"", NULL},
    [FIELD_FLAG] = {"[\"boolean\", \"string\", \"number\"]", NULL},
    [FIELD_INT] = {"[\"integer\", \"string\"]", WHOLE_NUMBER},
    [FIELD_NUMBER] = {"[\"number\", \"string\"]", ANY_NUMBER},
    [FIELD_COUNT] = {"[\"string\", \"integer\"]", "^0*[1-9][0-9]{0,9} *$"},
    [FIELD_COUNT_STRING] = {"\"string\"", "^0*[1-9][0-9]{0,9} *$"},
    [FIELD_SWITCH] = {"[\"string\", \"integer\", \"boolean\"]", "^[01] *$"},
    [FIELD_SCALAR] = {"[\"string\", \"number\", \"boolean\"]", NULL},
    [FIELD_STRING_OR_NUMBER] = {"[\"string\", \"number\"]", NULL},
    [FIELD_STRING_OR_OBJECT] = {"[\"string\", \"object\"]", NULL},
    [FIELD_ANY] = {NULL, NULL},
    [FIELD_LIST] = {"\"array\"", NULL},
    [FIELD_OBJECT] = {"\"object\"", NULL},
};

JsonWriter export_open(Text *out, const char *title) {
    JsonWriter writer = {.out = out};
    json_open(&writer, NULL, '{');
    json_put_string(&writer, "$schema", "https://json-schema.org/draft/2020-12/schema");
    json_put_string(&writer, "title", title);
    return writer;
}

/* JSON Schema's patterns have no flag for letter case. */
static void add_in_any_case(Text *pattern, const char *const *words) {
    for (; words && *words; words++) {
        text_add(pattern, pattern->size ? "|" : "");
        for (const char *c = *words; *c; c++)
            text_printf(pattern, is_letter(*c) ? "[%c%c]" : "%c", is_letter(*c) ? *c & ~0x20 : *c, to_lower(*c));
    }
}

static const char *pattern_of(Arena *arena, const Field *field) {
    if (field->pattern)
        return field->pattern;
    if (field->otherwise)
        return NULL;
    Text words = text_new(arena);
    if (field->type == FIELD_BOOL) {
        add_in_any_case(&words, TRUE_WORDS);
        add_in_any_case(&words, FALSE_WORDS);
        return arena_format(arena, "^(%s)$", text_string(&words));
    }
    if ((field->flags & (FIELD_ANY_CASE | FIELD_LOWERED)) && field->choices) {
        add_in_any_case(&words, field->choices);
        add_in_any_case(&words, field->later_choices);
        return arena_format(arena, field->flags & FIELD_ANY_CASE ? "^\\s*(%s)\\s*$" : "^(%s)$", text_string(&words));
    }
    if (field->type == FIELD_COUNT && (field->flags & FIELD_NOT_NEGATIVE))
        return field->flags & FIELD_MAY_BE_EMPTY ? "^[0-9]* *$" : "^[0-9]+ *$";
    if ((field->flags & (FIELD_MAY_BE_EMPTY | FIELD_EMPTY_IS_DEFAULT)) && TYPES[field->type].pattern)
        return str_concat(arena, "^$|", TYPES[field->type].pattern, "");
    return field->flags & FIELD_NOT_EMPTY ? "[^ ]" : TYPES[field->type].pattern;
}

static void put_range(JsonWriter *writer, const Field *field) {
    const bool is_flag = field->type == FIELD_BOOL || field->type == FIELD_SWITCH;
    const bool counts = field->type == FIELD_COUNT || (field->type == FIELD_INT && !(field->flags & FIELD_SIGNED));
    if (is_flag || counts || (field->flags & FIELD_NOT_NEGATIVE))
        json_put_integer(writer, "minimum", counts && !(field->flags & FIELD_NOT_NEGATIVE));
    if (is_flag || counts)
        json_put_integer(writer, "maximum", is_flag ? 1 : field->most ? field->most : LIMIT_COUNT);
}

static void put_schema(JsonWriter *writer, const char *key, const Field *field, const ExportOptions *options) {
    json_open(writer, key, '{');
    export_keywords(writer, field, options);
    json_close(writer, '}');
}

void export_comments(JsonWriter *writer) {
    json_put_raw(writer, "patternProperties", "{\"^_\": {\"description\": \"a comment\"}}");
}

static void put_ignore_key(JsonWriter *writer, RuleList rules) {
    json_open(writer, IGNORE_KEY, '{');
    json_put_string(writer, "description", "the cvsconf rules to silence for this config");
    json_put_string(writer, "type", "array");
    json_open(writer, "items", '{');
    json_open_inline(writer, "enum", '[');
    for (size_t i = 0; i < rules.count; i++)
        json_put_string(writer, NULL, rules.items[i]->name);
    json_close_all(writer, "]}}");
}

static void put_properties(JsonWriter *writer, const Field *field, const ExportOptions *options) {
    const Block *block = field->block;
    json_open(writer, "properties", '{');
    for (size_t i = 0; i < block->count; i++)
        put_schema(writer, block->fields[i].key, &block->fields[i], options);
    const char *key;
    for (size_t i = 0; field->other_key && (key = field->other_key(i)); i++) {
        if (!field_named(field, key))
            json_put_raw(writer, key, "{}");
    }
    if (field->flags & FIELD_ROOT)
        put_ignore_key(writer, options->rules);
    json_close(writer, '}');
}

static void put_required(JsonWriter *writer, const Block *block) {
    json_open_inline(writer, "required", '[');
    for (size_t i = 0; i < block->count; i++) {
        if (block->fields[i].flags & FIELD_REQUIRED)
            json_put_string(writer, NULL, block->fields[i].key);
    }
    json_close(writer, ']');
}

static void put_members(JsonWriter *writer, const Field *field, const ExportOptions *options) {
    if (field->block)
        put_properties(writer, field, options);
    /* A cell's body only overlays, so nothing is required of it. */
    if (field->block && (field->key || !(field->flags & FIELD_UNCHECKED)))
        put_required(writer, field->block);
    export_comments(writer);
    if (field->item)
        put_schema(writer, "additionalProperties", field->item, options);
    else if ((field->flags & FIELD_CLOSED) && !options->takes_new_keys)
        json_put_bool(writer, "additionalProperties", false);
    if (field->key_pattern) {
        json_open_inline(writer, "propertyNames", '{');
        json_put_string(writer, "pattern", field->key_pattern);
        json_close(writer, '}');
    }
}

void export_keywords(JsonWriter *writer, const Field *field, const ExportOptions *options) {
    Arena *arena = writer->out->arena;
    const char *types = TYPES[field->type].types;
    const char *pattern = pattern_of(arena, field);
    if (types && field_takes_null(field, options->null_is_absent))
        types = arena_format(arena, "[%.*s, \"null\"]", (int)strcspn(types + (types[0] == '['), "]"),
                             types + (types[0] == '['));
    if (field->about)
        json_put_string(writer, "description", field_advice(arena, field));
    /* An image may have other models, so the names are examples and no enum. */
    if (options->model_names && field->key && str_equal(field->key, "model_name"))
        json_put_strings(writer, "examples", options->model_names);
    /* The suite may take more spellings than the type has. */
    if (field->flags & FIELD_SUITE_REPORTS_TYPE)
        return;
    if (types)
        json_put_raw(writer, "type", types);
    if (pattern)
        json_put_string(writer, "pattern", pattern);
    if (field->choices)
        json_put_strings(writer,
                         field->otherwise || (field->flags & (FIELD_ANY_CASE | FIELD_LOWERED)) ? "examples" : "enum",
                         field->choices);
    if (!field->used_if)
        put_range(writer, field);
    if (field->type == FIELD_SWITCH)
        json_put_raw(writer, "not", "{\"const\": true}");
    if (field->fallback)
        value_write(writer, "default", schema_default(arena, field));
    if (field->type == FIELD_LIST)
        put_schema(writer, "items", field->item, options);
    else if (field->type == FIELD_OBJECT)
        put_members(writer, field, options);
}

/* A schema that refuses the unknown keys which CVS only ignores, at any depth below `field`. */
static void put_known_keys(JsonWriter *writer, const char *key, const Field *field) {
    const Block *block = field->block;
    if (field->type != FIELD_OBJECT)
        return;
    json_open(writer, key, '{');
    json_open(writer, "properties", '{');
    for (size_t i = 0; block && i < block->count; i++) {
        if (block->fields[i].type == FIELD_OBJECT)
            put_known_keys(writer, block->fields[i].key, &block->fields[i]);
        else if (!field->item)
            json_put_bool(writer, block->fields[i].key, true);
    }
    for (const char *const *other = OTHER_ROOT_KEYS; (field->flags & FIELD_ROOT) && *other; other++)
        json_put_bool(writer, *other, true);
    json_close(writer, '}');
    export_comments(writer);
    if (field->item)
        put_known_keys(writer, "additionalProperties", field->item);
    else
        json_put_bool(writer, "additionalProperties", false);
    json_close(writer, '}');
}

void export_config(Text *out, const Field *root, const ExportOptions *options) {
    JsonWriter writer = export_open(out, root->about);
    export_keywords(&writer, root, options);
    /* A config that silences rules may keep unknown keys on purpose. */
    if (!options->takes_new_keys) {
        json_put_raw(&writer, "if", "{\"required\": [\"" IGNORE_KEY "\"]}");
        put_known_keys(&writer, "else", root);
    }
    json_close(&writer, '}');
}
