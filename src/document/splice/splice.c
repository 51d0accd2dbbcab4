#include "document/splice/splice.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/str.h"
#include "document/json/writer.h"

/* Laying out new text like the file around it */

/* How many children are tried as examples, so that the cost of a change does not grow with its container. */
enum { MAX_EXAMPLES = 64 };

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
        if (child->index >= MAX_EXAMPLES)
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

/* Writes a container in new spacing. Keys, strings and numbers keep their spelling. */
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
    const JsonNode *value = json_parse_trusted(arena, "the new value", bytes_of(json));
    return value->child ? value : NULL;
}

/* Writes `json` as a child in this spacing; `key` is NULL for an item. What is only needed meanwhile is in `scratch`.
 */
static void spacing_write_child(Arena *scratch, const Spacing *spacing, const char *key, const char *json, Text *out) {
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

/* Writes `json` to take the place of the value `old`. */
static void spacing_write_instead(Arena *scratch, const JsonNode *old, const char *json, Text *out) {
    const JsonNode *value = parse_container(scratch, json);
    if (!value) {
        text_add(out, json);
        return;
    }
    const Spacing spacing = spacing_at(scratch, old, value->type);
    write_container(scratch, value, &spacing, out);
}

/* Queueing changes, and making them */

typedef struct Splice {
    uint32_t start, end;
    const char *text;
} Splice;

typedef struct {
    const char *key, *json;
} NewChild;

typedef struct NodeRecord {
    const JsonNode *node;
    Map members;
    bool changed;
    const char *new_key, *new_value;
    bool removed, loses_children;
    NewChild *appended;
    size_t appended_count;
} NodeRecord;

/* The state of draft_text() while it turns the queued changes into splices. */
typedef struct {
    const Draft *draft;
    Arena *arena;   /* for the pass */
    Arena *scratch; /* for one change */
    Splice *splices;
    size_t count;
} SplicePass;

Draft draft_of_source(Arena *arena, const Source *source) {
    return (Draft){.arena = arena, .source = source};
}

Draft draft_new(Arena *arena, const char *name, Bytes text) {
    JsonNode *root = json_parse_trusted(arena, name, text);
    return (Draft){.arena = arena, .source = root->source, .root = root};
}

typedef struct {
    char text[sizeof "ffffffff"];
} RecordKey;

static RecordKey record_key(const JsonNode *node) {
    RecordKey key;
    (void)snprintf(key.text, sizeof key.text, "%x", node->start);
    return key;
}

static NodeRecord *find_record(const Draft *draft, const JsonNode *node) {
    const RecordKey key = record_key(node);
    return map_get(&draft->records, key.text);
}

static NodeRecord *record_of(Draft *draft, const JsonNode *node) {
    if (!node || node->source != draft->source)
        arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT, "%s has no such value to change", draft->source->path);
    NodeRecord *record = find_record(draft, node);
    if (record)
        return record;
    const RecordKey key = record_key(node);
    record = arena_alloc(draft->arena, sizeof *record);
    record->node = node;
    *map_slot(draft->arena, &draft->records, arena_string(draft->arena, key.text)) = record;
    return record;
}

static NodeRecord *change(Draft *draft, const JsonNode *node) {
    NodeRecord *record = record_of(draft, node);
    if (!record->changed)
        ARENA_PUSH(draft->arena, draft->changed, draft->changed_count, record);
    record->changed = true;
    return record;
}

const JsonNode *draft_member(Draft *draft, const JsonNode *object, const char *key) {
    if (!object || object->type != CVSCONF_OBJECT)
        return NULL;
    Map *members = &record_of(draft, object)->members;
    if (members->count == 0) {
        JSON_EACH (member, object) {
            void **slot = map_slot(draft->arena, members, member->key);
            *slot = *slot ? *slot : member;
        }
    }
    return map_get(members, key);
}

void draft_replace(Draft *draft, const JsonNode *node, const char *json) {
    change(draft, node)->new_value = json;
}

void draft_rename(Draft *draft, const JsonNode *member, const char *key) {
    change(draft, member)->new_key = key;
}

void draft_remove(Draft *draft, const JsonNode *node) {
    change(draft, node)->removed = true;
    change(draft, node->parent)->loses_children = true;
}

void draft_append(Draft *draft, const JsonNode *container, const char *key, const char *json) {
    NodeRecord *record = change(draft, container);
    ARENA_PUSH(draft->arena, record->appended, record->appended_count, ((NewChild){key, json}));
}

void draft_splice(Draft *draft, uint32_t start, uint32_t end, const char *text) {
    ARENA_PUSH(draft->arena, draft->splices, draft->splice_count, ((Splice){start, end, text}));
}

bool draft_has_changes(const Draft *draft) {
    return draft->changed_count > 0 || draft->splice_count > 0;
}

static void add_splice(SplicePass *pass, uint32_t start, uint32_t end, const char *text) {
    ARENA_PUSH(pass->arena, pass->splices, pass->count, ((Splice){start, end, text}));
}

/* A removed child goes with what follows it, up to the next child that stays. Returns the last that stays, or NULL. */
static const JsonNode *remove_before_kept(SplicePass *pass, const JsonNode *container, const JsonNode **last) {
    const JsonNode *kept = NULL;
    JSON_EACH (child, container) {
        const NodeRecord *record = find_record(pass->draft, child);
        *last = child;
        if (record && record->removed)
            continue;
        const JsonNode *first_removed = kept ? kept->next : container->child;
        if (first_removed != child)
            add_splice(pass, child_start(first_removed), child_start(child), "");
        kept = child;
    }
    return kept;
}

static const char *appended_text(SplicePass *pass, const NodeRecord *record, bool after_kept) {
    if (record->appended_count == 0)
        return "";
    const Spacing spacing = spacing_of(pass->arena, record->node);
    Text out = text_new(pass->arena);
    for (size_t i = 0; i < record->appended_count; i++) {
        const bool first = i == 0 && !after_kept;
        text_printf(&out, "%s%s", first ? "" : ",", first ? spacing.after_open : spacing.after_comma);
        spacing_write_child(pass->scratch, &spacing, record->appended[i].key, record->appended[i].json, &out);
        arena_clear(pass->scratch);
    }
    text_add(&out, after_kept ? "" : spacing.before_close);
    return text_string(&out);
}

/* The appended children take the place of the removed ones at the end. */
static void change_children(SplicePass *pass, const NodeRecord *record) {
    const JsonNode *container = record->node, *last = NULL;
    const JsonNode *kept = remove_before_kept(pass, container, &last);
    const char *text = appended_text(pass, record, kept != NULL);
    if (kept)
        add_splice(pass, kept->end, last->end, text);
    else
        add_splice(pass, container->start + 1, container->end - 1, text);
}

static bool is_dropped(const Draft *draft, const NodeRecord *record) {
    for (const JsonNode *outer = record->node->parent; outer; outer = outer->parent) {
        const NodeRecord *found = find_record(draft, outer);
        if (found && (found->removed || found->new_value))
            return true;
    }
    return record->removed;
}

static void change_node(SplicePass *pass, const NodeRecord *record) {
    const JsonNode *node = record->node;
    if (record->new_key)
        add_splice(pass, node->key_start, node->key_end, json_quoted(pass->arena, record->new_key));
    if (record->new_value) {
        Text out = text_new(pass->arena);
        spacing_write_instead(pass->scratch, node, record->new_value, &out);
        arena_clear(pass->scratch);
        add_splice(pass, node->start, node->end, text_string(&out));
    } else if (record->loses_children || record->appended_count > 0) {
        change_children(pass, record);
    }
}

static int by_place(const void *first, const void *second) {
    const Splice *a = first, *b = second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return strcmp(a->text, b->text);
}

static Bytes spliced(Arena *arena, Bytes text, Splice *splices, size_t count) {
    if (count > 1)
        qsort(splices, count, sizeof *splices, by_place);
    Text out = text_new(arena);
    size_t done = 0;
    for (size_t i = 0; i < count; i++) {
        if (splices[i].start < done)
            continue;
        text_add_bytes(&out, text.bytes + done, splices[i].start - done);
        text_add(&out, splices[i].text);
        done = splices[i].end;
    }
    text_add_bytes(&out, text.bytes + done, text.size - done);
    return text_bytes(&out);
}

Bytes draft_text(const Draft *draft) {
    if (!draft_has_changes(draft))
        return draft->source->text;
    SplicePass pass = {draft, arena_child(draft->arena), arena_child(draft->arena), NULL, 0};
    for (size_t i = 0; i < draft->splice_count; i++)
        ARENA_PUSH(pass.arena, pass.splices, pass.count, draft->splices[i]);
    for (size_t i = 0; i < draft->changed_count; i++) {
        if (!is_dropped(draft, draft->changed[i]))
            change_node(&pass, draft->changed[i]);
    }
    const Bytes text = spliced(draft->arena, draft->source->text, pass.splices, pass.count);
    arena_drop(pass.scratch);
    arena_drop(pass.arena);
    return text;
}

void draft_apply(Draft *draft) {
    if (draft_has_changes(draft))
        *draft = draft_new(draft->arena, draft->source->path, draft_text(draft));
}
