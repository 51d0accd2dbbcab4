/* Holds a text to the grammar that Python's json accepts, and makes a node of each value. A fault that it can get past
 * is reported, and the text is read as it was meant. */
#ifndef CVSCONF_DOCUMENT_JSON_SCANNER_H
#define CVSCONF_DOCUMENT_JSON_SCANNER_H

#include "document/findings/findings.h"

typedef struct cvsconf_value JsonNode;

extern const Rule RULE_ENCODING, RULE_JSON_SYNTAX, RULE_JSON_COMMENT, RULE_TRAILING_COMMA, RULE_JSON_QUOTES,
    RULE_PYTHON_LITERAL, RULE_UNSUPPORTED_JSON, RULE_LIMIT;

/* Reports every fault of syntax that it can get past; NULL if it met one that it cannot. If the file is in UTF-16 or
 * UTF-32, this also sets the source's text to the decoded one. */
JsonNode *json_parse(Diag *diag, Source *source);

#endif
