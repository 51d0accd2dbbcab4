/* A typed value that remembers where it was written, or where it belongs. */
#ifndef CVSCONF_DOCUMENT_SCHEMA_VALUE_H
#define CVSCONF_DOCUMENT_SCHEMA_VALUE_H

#include "document/json/writer.h"
#include "document/schema/field.h"

typedef enum { VALUE_ABSENT, VALUE_FAULTY, VALUE_DEFAULT, VALUE_GIVEN } ValueState;

typedef struct Value {
    const Field *field;
    const JsonNode *node; /* NULL unless it is written */
    const struct Value *owner;
    const char *key;
    const char *text; /* never NULL */
    int64_t integer;  /* also a bool, as 0 or 1 */
    double number;
    struct Value *first; /* items and members in file order, then the defaults */
    struct Value *next;
    void *members; /* an item that has a block: its struct, with NULL for each key that is not written */

    ValueState state;
    bool in_key; /* it is spelt in the key of `node` */
} Value;

#define VALUE_EACH(item, container) for (const Value *item = (container)->first; item; item = item->next)

/* Rules pass over a value that is not usable: its fault, if it has one, is reported already. */
static inline bool usable(const Value *value) {
    return value && value->state >= VALUE_DEFAULT;
}

static inline bool given(const Value *value) {
    return value && value->state == VALUE_GIVEN;
}

static inline bool is_on(const Value *value) {
    return usable(value) && value->integer != 0;
}

static inline bool is_off(const Value *value) {
    return usable(value) && value->integer == 0;
}

static inline bool is_zero_or_less(const Value *value) {
    return usable(value) && value->number <= 0;
}

/* These give 0 and NULL for a value that is not usable. */
static inline int64_t value_integer(const Value *value) {
    return usable(value) ? value->integer : 0;
}

static inline const char *value_string(const Value *value) {
    return usable(value) ? value->text : NULL;
}

/* False for a value that is not usable. */
bool value_is(const Value *value, const char *text);

const Value *value_member(const Value *object, const char *key);

/* Lays the members that `item` writes over `target`, a struct of the same block. */
void value_overlay(void *target, const Value *item);

/* Of values that share a fault, the one to point at: one in `body`, which may be NULL, else one that is written, else
 * the first. */
const Value *value_to_blame(const Value *body, const Value *const *values, size_t count);

Place value_place(Arena *arena, const Value *value);
const char *value_name(Arena *arena, const Value *value); /* dotted */

/* In the types that CVS loads, without comments and without the keys that CVS ignores. */
void value_write(JsonWriter *writer, const char *key, const Value *value);

/* The usable members of several objects, any of which may be NULL. Of two with one key, the later takes the earlier's
 * place. */
const Value **values_merged(Arena *arena, const Value *const *layers, size_t layer_count, size_t *count);

#endif
