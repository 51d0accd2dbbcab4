/* A JSON document as a tree whose nodes remember where they were written. */
#ifndef CVSCONF_DOCUMENT_JSON_JSON_H
#define CVSCONF_DOCUMENT_JSON_JSON_H

#include "document/findings/findings.h"
#include "document/json/scanner.h"

struct cvsconf_value {
    Source *source;
    JsonNode *parent;
    JsonNode *child;
    JsonNode *next;
    const char *key;  /* NULL unless it is a member */
    const char *text; /* a string's text; a number, bool or null as JSON spells it; "" for the rest */
    double number;    /* for the public accessor, which runs under the caller's locale; 1 for true */
    uint32_t key_start, key_end;
    uint32_t start, end;
    uint32_t index; /* among its parent's children, as written */
    uint32_t count;
    cvsconf_type type;
    bool faulty; /* its fault has been reported, so rules pass over it */
    bool faulty_key;
};

#define JSON_EACH(item, container) for (JsonNode *item = json_first(container); item; item = item->next)

/* The tree of a text that the library itself holds or wrote. */
JsonNode *json_parse_trusted(Arena *arena, const char *name, Bytes text);

static inline JsonNode *json_first(const JsonNode *container) {
    return container ? container->child : NULL;
}

static inline bool json_is(const JsonNode *node, cvsconf_type type) {
    return node && node->type == type && !node->faulty;
}

static inline bool json_is_comment(const JsonNode *node) {
    return node->key && node->key[0] == '_';
}

/* Whether Python takes it for true. `node` may be NULL. */
static inline bool json_is_truthy(const JsonNode *node) {
    return node && (node->type == CVSCONF_STRING ? node->text[0] != '\0' : node->number != 0 || node->count > 0);
}

/* These give NULL for NULL, and for what is not there. */
JsonNode *json_get(const JsonNode *object, const char *key);
JsonNode *json_at(const JsonNode *node, const char *pointer);
const char *json_string(const JsonNode *node);

/* Whether a key could not be read, so that it may be any key that seems to be missing. */
bool json_has_faulty_key(const JsonNode *object);

/* The keys of an object, which may be NULL. They end with NULL. */
const char **json_keys(Arena *arena, const JsonNode *object);

/* A copy that borrows nothing from `node`. It has no source, and so no place. */
JsonNode *json_copy(Arena *arena, const JsonNode *node);

/* Takes the children that `unwanted` picks out of the tree. */
void json_remove_if(JsonNode *container, bool (*unwanted)(const JsonNode *));

/* Equal for equal values, whatever their spelling and the order of their keys. */
uint64_t json_fingerprint(const JsonNode *node);

/* "a string", "a list" and so on. */
const char *json_type_name(const JsonNode *node);

enum { MAX_DOTTED_KEY_BYTES = 120 };

/* The keys down to the node, with dots between them and [n] for an item. A long key is cut. */
const char *json_dotted(Arena *arena, const JsonNode *node);

/* A value's place is its key or opening bracket if it is an array or object, which may run over many lines. */
Place json_place(Arena *arena, const JsonNode *node);
Place json_key_place(Arena *arena, const JsonNode *node);

/* `place`, but pointing at its member `key`, which is not written. */
Place json_place_below(Arena *arena, Place place, const char *key);

#endif
