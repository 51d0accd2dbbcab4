/* From a JSON scalar to a field's type. */
#ifndef CVSCONF_DOCUMENT_SCHEMA_CONVERT_H
#define CVSCONF_DOCUMENT_SCHEMA_CONVERT_H

#include "document/schema/reader.h"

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

#endif
