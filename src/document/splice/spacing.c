#include "document/splice/spacing.h"

#include "base/str.h"
#include "document/json/writer.h"

/* Looking at no more keeps the cost of a change apart from the size of its container. */
enum { NEIGHBOURS_CONSULTED = 64 };

static const Spacing ONE_LINE = {"", " ", "", ": ", NULL};

static bool breaks_line(const char *space) {
    return is_one_of(space[0], "\r\n");
}

/* The white space before `offset`; of several lines, only the last line break and the indent. */
static const char *space_before(Arena *arena, const JsonNode *node, uint32_t offset) {
    const char *const end = node->source->text.bytes + offset;
    const char *start = end;
    while (is_one_of(start[-1], " \t"))
        start--;
    start -= start[-1] == '\n';
    start -= start[-1] == '\r';
    return arena_copy(arena, start, (size_t)(end - start));
}

static const char *colon_of(const JsonNode *member) {
    static const char *const colons[2][2] = {{":", ": "}, {" :", " : "}};
    const char *text = member->source->text.bytes;
    return colons[is_space(text[member->key_end])][is_space(text[member->start - 1])];
}

static const char *space_in_line(const char *colon) {
    return str_ends(colon, " ") ? " " : "";
}

/* `container` has children. A list has no colon of its own, and passes on that of `outer`. */
static Spacing spacing_as_written(Arena *arena, const JsonNode *container, const Spacing *outer) {
    const JsonNode *first = container->child;
    Spacing spacing = {.after_open = space_before(arena, first, child_start(first)),
                       .before_close = space_before(arena, container, container->end - 1),
                       .colon = first->key ? colon_of(first) : outer->colon,
                       .example = container};
    if (first->next)
        spacing.after_comma = space_before(arena, first, child_start(first->next));
    else
        spacing.after_comma = breaks_line(spacing.after_open) ? spacing.after_open : space_in_line(spacing.colon);
    return spacing;
}

/* With no example to follow, an object goes one level deeper than `outer`, and a list stays on one line. */
static Spacing spacing_without_example(Arena *arena, const Spacing *outer, cvsconf_type type) {
    const char *line = outer->after_open;
    if (type == CVSCONF_ARRAY || !breaks_line(line))
        return (Spacing){"", space_in_line(outer->colon), "", outer->colon, NULL};
    const bool aligned = breaks_line(outer->before_close) && str_starts(line, outer->before_close);
    const char *level = line + (aligned ? strlen(outer->before_close) : strspn(line, "\r\n"));
    const char *deeper = str_concat(arena, line, level, "");
    return (Spacing){deeper, deeper, line, outer->colon, NULL};
}

/* The child of `container` that is most like a new one: the one of the same key, else the last of the same type. */
static const JsonNode *example_for(const JsonNode *container, const char *key, cvsconf_type type) {
    const JsonNode *example = NULL;
    JSON_EACH (child, container) {
        if (child->index >= NEIGHBOURS_CONSULTED)
            break;
        if (child->type != type || !child->child)
            continue;
        example = child;
        if (key && child->key && str_equal(child->key, key))
            break;
    }
    return example;
}

static Spacing spacing_within(Arena *arena, const Spacing *outer, const char *key, cvsconf_type type) {
    const JsonNode *example = example_for(outer->example, key, type);
    return example ? spacing_as_written(arena, example, outer) : spacing_without_example(arena, outer, type);
}

/* The spacing for a value of `type` in the place of `node`. */
static Spacing spacing_at(Arena *arena, const JsonNode *node, cvsconf_type type) {
    const Spacing outer = node->parent ? spacing_of(arena, node->parent) : ONE_LINE;
    if (node->child && node->type == type)
        return spacing_as_written(arena, node, &outer);
    return spacing_within(arena, &outer, node->key, type);
}

Spacing spacing_of(Arena *arena, const JsonNode *container) {
    return spacing_at(arena, container, container->type);
}

static void write_span(const JsonNode *node, uint32_t start, uint32_t end, Text *out) {
    text_add_bytes(out, node->source->text.bytes + start, end - start);
}

/* Keys, strings and numbers keep their spelling. */
static void write_container(Arena *scratch, const JsonNode *container, const Spacing *spacing, Text *out) {
    write_span(container, container->start, container->start + 1, out);
    JSON_EACH (child, container) {
        text_printf(out, "%s%s", child->index ? "," : "", child->index ? spacing->after_comma : spacing->after_open);
        if (child->key) {
            write_span(child, child->key_start, child->key_end, out);
            text_add(out, spacing->colon);
        }
        if (child->child) {
            const Spacing inner = spacing_within(scratch, spacing, child->key, child->type);
            write_container(scratch, child, &inner, out);
        } else {
            write_span(child, child->start, child->end, out);
        }
    }
    text_add(out, spacing->before_close);
    write_span(container, container->end - 1, container->end, out);
}

/* NULL for a value that has no children to lay out. */
static const JsonNode *parse_container(Arena *arena, const char *json) {
    if (!is_one_of(json[strspn(json, " \t\r\n")], "[{"))
        return NULL;
    const JsonNode *value = json_parse_trusted(arena, "the new value", (Bytes){json, strlen(json)});
    return value->child ? value : NULL;
}

void spacing_write_child(Arena *scratch, const Spacing *spacing, const char *key, const char *json, Text *out) {
    if (key)
        text_printf(out, "%s%s", json_quoted(scratch, key), spacing->colon);
    const JsonNode *value = parse_container(scratch, json);
    if (!value) {
        text_add(out, json);
        return;
    }
    const Spacing inner = spacing_within(scratch, spacing, key, value->type);
    write_container(scratch, value, &inner, out);
}

void spacing_write_instead(Arena *scratch, const JsonNode *old, const char *json, Text *out) {
    const JsonNode *value = parse_container(scratch, json);
    if (!value) {
        text_add(out, json);
        return;
    }
    const Spacing spacing = spacing_at(scratch, old, value->type);
    write_container(scratch, value, &spacing, out);
}
