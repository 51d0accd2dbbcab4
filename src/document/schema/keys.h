/* Keys that a table does not know. */
#ifndef CVSCONF_DOCUMENT_SCHEMA_KEYS_H
#define CVSCONF_DOCUMENT_SCHEMA_KEYS_H

#include "document/schema/reader.h"

/* Reports `member` of `object`. `written` has a bit for each row that the object spells rightly. Returns the row that
 * the member surely stands for, so that it is not also missing, or NULL. */
const Field *report_unknown_key(const Reader *reader, const Value *object, const JsonNode *member, uint64_t written);

/* Reports a comment of `object` if CVS would not take it for one. */
void check_comment(const Reader *reader, const Value *object, const JsonNode *comment);

#endif
