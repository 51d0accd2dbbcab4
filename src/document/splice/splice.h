/* Changing a document by splicing its bytes, so that everything else stays as it was written.
 *
 * Changes are queued against one tree, which goes on showing the text as it was, and are then made in one pass. Of two
 * changes of one kind to one node the later counts. A change inside a value that is replaced or removed is dropped.
 * Texts are borrowed until the changes are made. */
#ifndef CVSCONF_DOCUMENT_SPLICE_SPLICE_H
#define CVSCONF_DOCUMENT_SPLICE_SPLICE_H

#include "base/map.h"
#include "base/text.h"
#include "document/json/json.h"

typedef struct {
    Arena *arena;
    const Source *source;
    JsonNode *root; /* NULL in a draft_of_source() */
    Map records;    /* what is known of a node, by its offset */
    struct NodeRecord **changed;
    size_t changed_count;
    struct Splice *splices;
    size_t splice_count;
} Draft;

Draft draft_new(Arena *arena, const char *name, Bytes text);

/* A draft without a tree, of a text that need not be JSON. It takes only draft_splice(). */
Draft draft_of_source(Arena *arena, const Source *source);

/* Like json_get(), but in constant time once an object has been asked. */
const JsonNode *draft_member(Draft *draft, const JsonNode *object, const char *key);

/* `json` is one JSON value. An object or list is laid out like the one that it replaces, or like its neighbours. */
void draft_replace(Draft *draft, const JsonNode *node, const char *json);
void draft_rename(Draft *draft, const JsonNode *member, const char *key);

/* Of a member or an item. */
void draft_remove(Draft *draft, const JsonNode *node);

/* Adds a last member, or with `key` NULL a last item, laid out like its neighbours. */
void draft_append(Draft *draft, const JsonNode *container, const char *key, const char *json);

/* Bytes `start` to `end` become `text`, as it is. Of two changes that overlap, the first in the file is made. */
void draft_splice(Draft *draft, uint32_t start, uint32_t end, const char *text);

bool draft_has_changes(const Draft *draft);

/* The text with the queued changes. Each call is a pass over the file. */
Bytes draft_text(const Draft *draft);

/* Makes the queued changes and parses the result, for changes that build on them. Older nodes can still be read, but
 * not changed. Each call takes the memory of a tree, so call it between batches, not between changes. */
void draft_apply(Draft *draft);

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

#endif
