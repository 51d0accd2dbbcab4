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

extern const Rule RULE_NESTED_COMMENT, RULE_UNKNOWN_KEY, RULE_MISSING_KEY;

extern const Rule RULE_WRONG_TYPE, RULE_BAD_VALUE, RULE_MISREAD_SWITCH, RULE_TRAILING_SPACE;

/* Fills `value` from `text`, which JSON holds as `type`. False if the field does not take it. */
bool convert_text(Arena *arena, Value *value, cvsconf_type type, const char *text);

/* The same for the value's node; a failure is reported. */
bool convert_node(const Reader *reader, Value *value);

/* Whether `field` takes `node`, as it is or once its quotes or a space at its end are fixed. */
bool suits_field(Arena *arena, const Field *field, const JsonNode *node);

/* A scalar as it is written, cut short; or else its type. */
const char *node_in_message(Arena *arena, const JsonNode *node);

void report_wrong_type(const Reader *reader, const Value *value);

/* The length of `text` up to the spaces that it ends with. */
size_t without_trailing_spaces(const char *text);

/* Lets `finding` delete the spaces that the string `node` ends with, if it is written with any. */
void fix_trailing_space(Finding *finding, const JsonNode *node);

/* Whether CVS's own loader looks at what is in this object. */
bool checked_by_cvs_inside(const Value *object);

/* Reports `member` of `object`. `written` has a bit for each row that the object spells rightly. Returns the row that
 * the member surely stands for, so that it is not also missing, or NULL. */
const Field *report_unknown_key(const Reader *reader, const Value *object, const JsonNode *member, uint64_t written);

/* Reports a comment of `object` if CVS would not take it for one. */
void check_comment(const Reader *reader, const Value *object, const JsonNode *comment);

#endif
