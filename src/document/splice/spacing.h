/* The white space that a file uses, for new text to use too. */
#ifndef CVSCONF_DOCUMENT_SPLICE_SPACING_H
#define CVSCONF_DOCUMENT_SPLICE_SPACING_H

#include "base/text.h"
#include "document/json/json.h"

/* How the children of one object or list are set out. */
typedef struct {
    const char *after_open, *after_comma, *before_close;
    const char *colon;       /* with the spaces around it */
    const JsonNode *example; /* the container that this was read from, if any: its children are examples in turn */
} Spacing;

/* Where a child is written from: its key if it has one. */
static inline uint32_t child_start(const JsonNode *node) {
    return node->key ? node->key_start : node->start;
}

/* An empty container is laid out like its neighbours. */
Spacing spacing_of(Arena *arena, const JsonNode *container);

/* Writes `json` as a child in this spacing; `key` is NULL for an item. What is only needed meanwhile is in `scratch`.
 */
void spacing_write_child(Arena *scratch, const Spacing *spacing, const char *key, const char *json, Text *out);

/* Writes `json` to take the place of the value `old`. */
void spacing_write_instead(Arena *scratch, const JsonNode *old, const char *json, Text *out);

#endif
