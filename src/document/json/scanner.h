/* The strict pass before cJSON. It holds a text to the grammar that Python's json accepts, and records where each value
 * is. A fault that it can get past is reported, and corrected in a copy of the same length, for cJSON to read. */
#ifndef CVSCONF_DOCUMENT_JSON_SCANNER_H
#define CVSCONF_DOCUMENT_JSON_SCANNER_H

#include "document/findings/diag.h"
#include "document/json/syntax_rules.h"

typedef struct {
    uint32_t key_start, key_end;
    uint32_t start, end;
    bool faulty, faulty_key;
    bool is_number;       /* a stray word counts as a faulty number */
    bool is_plain_string; /* its text is what stands between its quotes */
} JsonSpan;

typedef struct {
    Diag *diag;
    Source *source;
    const char *text;
    size_t size;
    size_t at;
    char *corrected; /* NULL while the text needs no correction */
    JsonSpan *spans; /* in document order */
    size_t count;
    bool stopped; /* by a fault that it cannot get past */
} Scanner;

/* encoding.c: deals with a byte order mark and UTF-16, and so sets `text`, `size` and `at`. */
void scan_encoding(Scanner *scanner);

/* scanner.c */
void scan_document(Scanner *scanner);
Place scanner_place(const Scanner *scanner, size_t start, size_t end);

/* Reports a fault that CVS refuses the file for. */
#define scanner_report(scanner, rule, start, end, ...)                                                                 \
    diag_refusal((scanner)->diag, rule, scanner_place(scanner, start, end), __VA_ARGS__)

/* In the corrected copy, bytes `start` to `end` become `text` and then spaces. */
void scanner_correct(Scanner *scanner, size_t start, size_t end, const char *text);

/* scan_string.c: whether a string starts at `at`, with single or curly quotes too. */
bool scanner_at_quote(const Scanner *scanner);

/* scan_string.c and scan_word.c read the token at `at`, and return whether it has a usable value. */

bool scan_string(Scanner *scanner);
bool scan_word(Scanner *scanner);

#endif
