/* The constant tables that describe a file: every key's type, default and meaning. */
#ifndef CVSCONF_DOCUMENT_SCHEMA_FIELD_H
#define CVSCONF_DOCUMENT_SCHEMA_FIELD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "document/json/json.h"

typedef enum {
    FIELD_STRING,
    FIELD_BOOL,        /* in every spelling that CVS takes */
    FIELD_JSON_BOOL,   /* true or false alone */
    FIELD_BOOL_STRING, /* "True" or "False" */
    FIELD_WORD_SWITCH, /* a string, which is on if it holds "true" in any letter case */
    FIELD_FLAG, /* true or false, or one of FLAG_ON_WORDS and FLAG_OFF_WORDS; other text is off, or FIELD_TRUTHY */
    FIELD_INT,  /* from 1, unless FIELD_SIGNED */
    FIELD_NUMBER,
    FIELD_COUNT,        /* digits, quoted or not */
    FIELD_COUNT_STRING, /* digits, quoted */
    FIELD_SWITCH,       /* 0 or 1, quoted or not */
    FIELD_SCALAR,
    FIELD_STRING_OR_NUMBER, /* either is taken as text */
    FIELD_STRING_OR_OBJECT,
    FIELD_ANY,
    FIELD_LIST,
    FIELD_OBJECT
} FieldType;

enum {
    FIELD_REQUIRED = 1 << 0,
    FIELD_NOT_EMPTY = 1 << 1,
    FIELD_MAY_BE_EMPTY = 1 << 2, /* "" stands for a count that is not given */
    FIELD_SIGNED = 1 << 3,
    FIELD_NOT_NEGATIVE = 1 << 4, /* of a number; a count may then be 0 */
    FIELD_ANY_CASE = 1 << 5,     /* trimmed and upper-cased before it is compared */
    FIELD_TRUTHY = 1 << 6,       /* CVS takes any string but "" for true */
    FIELD_UNCHECKED = 1 << 7,    /* CVS's loader lets a wrong value through; of an object, one inside it */
    FIELD_LITERAL = 1 << 8,      /* placeholders are not resolved */
    FIELD_FREE_BRACES = 1 << 9,  /* an unknown {token} is text */
    /* What CVS does with a key of an object that it does not know. Without either, it ignores the key. */
    FIELD_CLOSED = 1 << 10,
    FIELD_DROPS_UNKNOWN = 1 << 11,
    /* A comment inside is no comment to CVS: in a suite that does not drop nested ones, or in any suite. */
    FIELD_NO_COMMENTS = 1 << 12,
    FIELD_PASSES_COMMENTS = 1 << 13,
    FIELD_LOWERED = 1 << 15,     /* lower-cased before it is compared */
    FIELD_NUMERIC = 1 << 16,     /* text that the suite reads as a number, so a space at its end does no harm */
    FIELD_CHECKED = 1 << 17,     /* on a row and on its FIELD_UNCHECKED object: the loader does check this one */
    FIELD_FALSY_LOADS = 1 << 18, /* the loader takes false, 0, "" and the like for an empty object or list */
    FIELD_EMPTY_IS_DEFAULT = 1 << 20,
    FIELD_NEVER_NULL = 1 << 21,         /* even where null stands for another block that is absent */
    FIELD_SUITE_REPORTS_TYPE = 1 << 22, /* a value of another type is faulty, and a check of the suite reports it */
    FIELD_NULLABLE = 1 << 19,           /* null is as good as leaving the key out */
    /* On the root of a bring-up config. CVS checks nothing at load but that no text holds <changeme>, and the format
     * gains keys every month, so an unknown key is a note unless it is a near miss or in the wrong block. */
    FIELD_BRING_UP = 1 << 23,
    FIELD_DROPS_COMMENTS = 1 << 24, /* in a bring-up config: CVS 0.3 drops them before it looks for <changeme> */
    FIELD_ALIAS = 1 << 25,          /* another name of a block, so it has no defaults unless it is written */
    FIELD_ROOT = 1 << 14            /* of a config */
};

typedef struct Field Field;
struct Value;

/* The known keys of an object, and the struct of `Value *` that they fill. Its first member is the object itself. */
typedef struct {
    const Field *fields; /* at most 64 */
    size_t count;
    size_t size;
} Block;

/* The reader keeps a bit for each row, so a longer table is made not to compile. */
#define BLOCK(type, fields)                                                                                            \
    { fields, COUNT_OF(fields) * sizeof(char[COUNT_OF(fields) <= 64 ? 1 : -1]), sizeof(type) }

/* Starts a row whose key is the name of the member that it fills. */
#define FIELD(type, member) .key = #member, .offset = offsetof(type, member)

/* Starts a row that fills no member. value_member() finds its value. */
#define FIELD_KEY(name) .key = (name), .offset = 0

struct Field {
    const char *key;
    size_t offset;
    FieldType type;
    unsigned flags;
    const char *fallback;       /* the default as text; a list's items have commas between them */
    const char *about;          /* what belongs here, as a phrase */
    const char *example;        /* as JSON */
    const char *const *choices; /* ending with NULL */
    int64_t most; /* of an integer, of a string's bytes, or of a list's or object's items; 0 is no limit of its own */
    uint8_t least_entry_bytes; /* no valid entry is shorter, so a flood of such entries is not read */
    const Block *block;
    const Field *item; /* a list's items, or the members of an object that are not in `block` */
    /* Where an object takes any key: the known one that `key` seems to misspell, or NULL. */
    const char *(*misspelling_of)(const char *key);
    /* Reports an unknown key of the object `value` in its own words, and returns whether it has. */
    bool (*report_unknown)(Diag *diag, const struct Value *value, const JsonNode *member);
    const char *otherwise;            /* the choice that CVS takes any other word for, which is then only a warning */
    const char *const *later_choices; /* that are taken too, but never offered; a check of the suite warns of them */
    const char *since; /* the release of CVS from which the loader checks it, where an earlier one may not */
    /* The key of a switch beside this field. While that is off, a value that the loader takes does no harm. */
    const char *used_if;
    const char *if_no_list; /* in a bring-up config: what CVS does with another type, where it looks at the type */
    /* For JSON Schema alone: the known keys that have no row, until NULL; and what every key must match. */
    const char *(*other_key)(size_t index);
    const char *key_pattern;
    const char *pattern; /* what a string must match, where a suite reads it more strictly than its type */
};

extern const Field STRING_ITEM;

/* The keys that a config's root may have without a row: "$schema", and those that stand in for the cluster file's. */
extern const char *const OTHER_ROOT_KEYS[];

/* How CVS lets a bool be spelt, in any letter case. They end with NULL. */
extern const char *const TRUE_WORDS[], *const FALSE_WORDS[], *const FLAG_ON_WORDS[], *const FLAG_OFF_WORDS[];

/* Whether null stands for the absent key. With `null_is_absent` it does for any optional block or list. */
static inline bool field_takes_null(const Field *field, bool null_is_absent) {
    return (field->flags & FIELD_NULLABLE) || (null_is_absent && field->type >= FIELD_LIST &&
                                               !(field->flags & (FIELD_REQUIRED | FIELD_ROOT | FIELD_NEVER_NULL)));
}

/* The row of `object` for `key`, or NULL. */
const Field *field_named(const Field *object, const char *key);

/* The row that describes `node` in a document that `root` describes, or NULL. */
const Field *field_of(const Field *root, const JsonNode *node);

/* The known key of `object` that is closest to `key`, or NULL. */
const char *field_nearest(const Field *object, const char *key);

/* The member `key`, or else one that is a near miss of it: what is in a misspelt block still counts. */
JsonNode *member_meant(const JsonNode *object, const char *key);

/* Whether `member` is a plain typo for `key`, no other is a near miss of it, and `key` itself is not there. */
bool is_sole_misspelling(const JsonNode *member, const Field *object, const char *key);

/* What to type for a field, as help. */
const char *field_advice(Arena *arena, const Field *field);

#endif
