/* A tree that can be changed, laid over a draft. Each change sees those before it, and the file is parsed only once. */
#ifndef CVSCONF_COMMANDS_EDIT_VALUES_TREE_H
#define CVSCONF_COMMANDS_EDIT_VALUES_TREE_H

#include "document/schema/field.h"
#include "document/splice/splice.h"

/* A value of the config. Its children are made when first asked for. */
typedef struct Slot {
    struct Slot *parent;
    const char *key;         /* NULL for an item */
    const Field *field;      /* NULL if the suite does not know it */
    const JsonNode *written; /* in the draft; NULL if it is new */
    const JsonNode *value;   /* as it now stands, but for changes to its children */
    struct Slot **children;  /* a removed one keeps its place, so an index means the same throughout */
    size_t count, longest_name;
    Map by_name; /* members by key, and strings in a list by their text */
    int rank;    /* of the change that last set or removed it; 0 if none has */
    bool opened, removed;
} Slot;

Slot *slot_root(Arena *arena, const Draft *draft, const Field *root);

/* Makes `children`, and returns the slot. */
Slot *slot_open(Arena *arena, Slot *slot);

/* The child with this name, even if it is removed; NULL if there is none, or no `slot`. */
Slot *slot_child(Arena *arena, Slot *slot, const char *name);

/* What is at a JSON pointer of plain keys, or NULL. */
Slot *slot_at(Arena *arena, Slot *root, const char *pointer);

/* Sets the member `key`, or with NULL adds an item. `json` is one JSON value. */
Slot *slot_put(Arena *arena, Slot *container, const char *key, const char *json, int rank);
void slot_set(Arena *arena, Slot *slot, const char *json, int rank);
void slot_remove(Slot *slot, int rank);

const char *slot_json(Arena *arena, const Slot *slot);
const char *slot_dotted(Arena *arena, const Slot *slot);

/* Makes the changes in the draft. */
void slot_write(Draft *draft, const Slot *root);

/* Whether the field holds JSON of any shape; and the field of what is at `key` inside a field, or NULL. */
bool field_is_free(const Field *field);
const Field *field_inside(const Field *container, const char *key);

#endif
