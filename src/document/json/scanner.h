/* The strict pass before cJSON. It holds a text to the grammar that Python's json accepts, and records where each value
 * is. A fault that it can get past is reported, and corrected in a copy of the same length, for cJSON to read. */
#ifndef CVSCONF_DOCUMENT_JSON_SCANNER_H
#define CVSCONF_DOCUMENT_JSON_SCANNER_H

#include "document/findings/findings.h"

extern const Rule RULE_ENCODING, RULE_JSON_SYNTAX, RULE_JSON_COMMENT, RULE_TRAILING_COMMA, RULE_JSON_QUOTES,
    RULE_PYTHON_LITERAL, RULE_UNSUPPORTED_JSON, RULE_LIMIT;

typedef struct {
    uint32_t key_start, key_end;
    uint32_t start, end;
    bool faulty, faulty_key;
    bool is_number;       /* a stray word counts as a faulty number */
    bool is_plain_string; /* its text is what stands between its quotes */
} JsonSpan;

typedef struct {
    const char *corrected; /* as long as the source's text; NULL after a fault that the scanner cannot get past */
    JsonSpan *spans;       /* one for each value, in document order */
    size_t count;
} JsonScan;

/* If the file is in UTF-16 or UTF-32, this also sets the source's text to the decoded one. */
JsonScan json_scan(Diag *diag, Source *source);

#endif
