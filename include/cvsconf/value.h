/* A read-only tree with the shape of a command's JSON output. Every function takes NULL for a missing value. */
#ifndef CVSCONF_VALUE_H
#define CVSCONF_VALUE_H

#include "context.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cvsconf_value cvsconf_value;

typedef enum cvsconf_type {
    CVSCONF_NULL,
    CVSCONF_BOOL,
    CVSCONF_NUMBER,
    CVSCONF_STRING,
    CVSCONF_ARRAY,
    CVSCONF_OBJECT
} cvsconf_type;

/* The value at an RFC 6901 pointer such as "/cells/0/precision", or NULL. */
CVSCONF_API const cvsconf_value *cvsconf_value_at(const cvsconf_value *value, const char *pointer);

/* The items of an array, or the members of an object, in order. */
CVSCONF_API size_t cvsconf_value_count(const cvsconf_value *value);
CVSCONF_API const cvsconf_value *cvsconf_value_first(const cvsconf_value *value);
CVSCONF_API const cvsconf_value *cvsconf_value_next(const cvsconf_value *value);

/* A member's key; NULL for anything else. */
CVSCONF_API const char *cvsconf_value_key(const cvsconf_value *value);

CVSCONF_API cvsconf_type cvsconf_value_type(const cvsconf_value *value);

/* A string's text, or a number or bool as JSON spells it; NULL for anything else. */
CVSCONF_API const char *cvsconf_value_text(const cvsconf_value *value);

/* A number's value, 1 for true, and 0 for anything else. */
CVSCONF_API double cvsconf_value_number(const cvsconf_value *value);

#ifdef __cplusplus
}
#endif

#endif
