/* The one walker over the field tables: it checks a tree, and fills structs of typed values. */
#ifndef CVSCONF_DOCUMENT_SCHEMA_READER_H
#define CVSCONF_DOCUMENT_SCHEMA_READER_H

#include "document/schema/value.h"

typedef struct {
    Diag *diag;
    const Field *root;
    cvsconf_severity severity;  /* of a faulty value */
    bool drops_nested_comments; /* CVS does, and not only those at the root */
    bool null_is_absent;        /* for an optional block or list */
} Reader;

/* Fills every member of `target`: with what is written, the default, or a value that is absent or faulty. */
void schema_read(const Reader *reader, const JsonNode *root, void *target);

/* Reads `node` as an item that `field` describes. */
Value *schema_read_item(const Reader *reader, const Field *field, const JsonNode *node);

/* A value that no member spells out, converted from `text`; faulty if it does not convert. */
Value *schema_value(Arena *arena, const Field *field, const Value *owner, const char *text);

Value *schema_default(Arena *arena, const Field *field);

/* The member of `object` that seems to misspell `key`, or NULL. */
const JsonNode *find_misspelling(const Value *object, const char *key);

/* Reports that `object` lacks the key of `field`, or else the member that misspells it. `effect` ends the message. */
Finding *report_missing(Diag *diag, cvsconf_severity severity, const Value *object, const Field *field,
                        const char *effect);

/* CVS ignores the keys of a cluster file that it does not know, so only a near miss of one of `object` is reported. */
void report_cluster_typo(Diag *diag, const Field *object, const JsonNode *member);

/* Reports a comment where CVS does not take it for one; `effect` says what CVS does with it. */
Finding *report_comment(Diag *diag, const JsonNode *comment, const char *effect);

extern const Rule RULE_NESTED_COMMENT, RULE_UNKNOWN_KEY, RULE_MISSING_KEY, RULE_WRONG_TYPE, RULE_BAD_VALUE,
    RULE_MISREAD_SWITCH, RULE_TRAILING_SPACE;

/* A scalar as it is written, cut short; or else its type. */
const char *node_in_message(Arena *arena, const JsonNode *node);

/* The length of `text` up to the spaces that it ends with. */
size_t without_trailing_spaces(const char *text);

/* Lets `finding` delete the spaces that the string `node` ends with, if it is written with any. */
void fix_trailing_space(Finding *finding, const JsonNode *node);

#endif
