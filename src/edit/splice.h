/* Changing a document by splicing its bytes, so that everything else stays as it was written. */
#ifndef CVSCONF_EDIT_SPLICE_H
#define CVSCONF_EDIT_SPLICE_H

#include "json/json.h"

/* Each change parses the text anew: nodes from before it are stale. */
typedef struct {
    Arena *arena;
    JsonNode *root;
} Draft;

Draft draft_new(Arena *arena, const char *name, Bytes text);
Bytes draft_text(const Draft *draft);

void draft_replace(Draft *draft, const JsonNode *node, const char *json);
void draft_rename(Draft *draft, const JsonNode *member, const char *key);
void draft_remove(Draft *draft, const JsonNode *node);

/* Adds a last member, or with `key` NULL a last item, laid out like the one before it. */
void draft_append(Draft *draft, const JsonNode *container, const char *key, const char *json);

#endif
