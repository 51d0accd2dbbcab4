#include "edit/splice.h"

#include "base/str.h"
#include "json/writer.h"

Draft draft_new(Arena *arena, const char *name, Bytes text) {
    return (Draft){arena, json_parse_trusted(arena, name, text)};
}

Bytes draft_text(const Draft *draft) {
    return draft->root->source->text;
}

static void splice(Draft *draft, uint32_t start, uint32_t end, const char *text) {
    const Source *source = draft->root->source;
    const Edit *edit = &(Edit){source, start, end, text, NULL};
    *draft = draft_new(draft->arena, source->path, source_edited(draft->arena, source, &edit, 1));
}

static uint32_t start_of(const JsonNode *node) {
    return node->key ? node->key_start : node->start;
}

/* The child of `container` before `node`; with NULL, the last. */
static const JsonNode *child_before(const JsonNode *container, const JsonNode *node) {
    JSON_EACH (child, container) {
        if (child->next == node)
            return child;
    }
    return NULL;
}

void draft_replace(Draft *draft, const JsonNode *node, const char *json) {
    splice(draft, node->start, node->end, json);
}

void draft_rename(Draft *draft, const JsonNode *member, const char *key) {
    splice(draft, member->key_start, member->key_end, json_quoted(draft->arena, key));
}

void draft_remove(Draft *draft, const JsonNode *node) {
    const JsonNode *before = child_before(node->parent, node);
    if (node->next)
        splice(draft, start_of(node), start_of(node->next), "");
    else if (before)
        splice(draft, before->end, node->end, "");
    else
        splice(draft, node->parent->start + 1, node->parent->end - 1, "");
}

void draft_append(Draft *draft, const JsonNode *container, const char *key, const char *json) {
    Arena *arena = draft->arena;
    const char *item = key ? str_concat(arena, json_quoted(arena, key), ": ", json) : json;
    const JsonNode *last = child_before(container, NULL);
    if (!last) {
        splice(draft, container->start + 1, container->end - 1, item);
        return;
    }
    const char *text = draft_text(draft).bytes;
    uint32_t gap = start_of(last);
    while (is_space(text[gap - 1]))
        gap--;
    const char *layout = gap < start_of(last) ? arena_copy(arena, text + gap, start_of(last) - gap) : " ";
    splice(draft, last->end, last->end, str_concat(arena, ",", layout, item));
}
