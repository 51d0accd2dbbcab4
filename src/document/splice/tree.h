/* A JSON tree that can be changed. `edit` lays one over a draft, so that each change sees those before it though the
 * file is parsed only once. `migrate` builds its new files in one. */
#ifndef CVSCONF_DOCUMENT_SPLICE_TREE_H
#define CVSCONF_DOCUMENT_SPLICE_TREE_H

#include "document/splice/splice.h"

/* A place in the tree. It is left out of the text until it gets a value. */
typedef struct NewValue {
    Arena *arena;
    struct NewValue *parent, *child, *next;
    const char *key; /* NULL for an item */
    size_t index;
    struct NewValue **children; /* by index; a removed one keeps its place, so an index stays valid */
    size_t count;
    Map members; /* by key; also the parsed strings of a list, by their text */
    size_t longest_name;

    char bracket;         /* of an object or list, else 0 */
    const char *json;     /* of any other value, unless it was parsed */
    const JsonNode *node; /* a parsed value, without the changes to its children */
    bool opened;          /* the children of `node` have been made */

    /* In a tree over a draft. */
    const JsonNode *written; /* what the draft has in this place; NULL if the place is new */
    int rank;                /* of the change that last set or removed it; 0 if none has */
    bool removed;

    /* In a migration's file. */
    struct Migration *migration;
    const JsonNode **origins; /* the old values that went into it */
    size_t origin_count;
    const char *needed; /* what to put for its <changeme>, if known */
} NewValue;

/* A tree over a draft's root, or with NULL an empty object. */
NewValue *new_root(Arena *arena, const JsonNode *written);

/* Makes the children of a parsed value, which are left until they are needed. Returns `value`. */
NewValue *new_open(NewValue *value);

/* The child with this name, even if it is removed; NULL if there is none, or no `container`. */
NewValue *new_child(NewValue *container, const char *name);

/* The value at `pointer`, which is such as "/paths/log_dir", without escapes; NULL if it is missing or removed. */
NewValue *new_find(NewValue *object, const char *pointer);

/* These find or make a place. A container of another type is emptied first. The pointer "" is `object` itself. */
NewValue *new_at(NewValue *object, const char *pointer);
NewValue *new_member(NewValue *object, const char *key);
NewValue *new_item(NewValue *list);

bool new_is_set(const NewValue *value);

/* Replaces the value with `json`, which is not parsed. "{}" and "[]" can then be added to. */
void new_set_text(NewValue *value, const char *json);

/* Replaces the value with `json`, which is parsed, so that its parts can be read and changed. */
void new_set_parsed(NewValue *value, const char *json, int rank);

void new_remove(NewValue *value, int rank);

/* The value as JSON, on one line but for the parts that are unchanged. */
const char *new_text(const NewValue *value);

/* The tree as an indented file, with the root's comments at the top. */
Bytes new_file_text(const NewValue *root);

/* The value's name, in the form of json_dotted(). */
const char *new_dotted(const NewValue *value);

/* Makes the tree's changes in the draft that it was laid over. */
void new_apply(const NewValue *root, Draft *draft);

#endif
