/* Regular expressions as Python 3.11's re reads them. Nothing is matched, and a fault that is found is certain. */
#ifndef CVSCONF_SUITES_MAXTEXT_REGEX_H
#define CVSCONF_SUITES_MAXTEXT_REGEX_H

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    const char *what, *help;
} RegexFault;

typedef struct {
    const RegexFault *fault;   /* the first, or NULL */
    bool matches_empty;        /* wherever it is tried */
    const RegexFault *misread; /* the first part that `gate` would read in another way, or NULL */
    bool anchors_to_text;      /* it has a ^ or $ without (?m), or a \A or \Z; to `gate`, each line is a text */
    bool is_plain;             /* so PCRE2 is sure to compile it too */
} RegexVerdict;

/* It stops, with no fault, at verbose mode, at a conditional group and at very deep nesting. */
RegexVerdict regex_check(Arena *arena, const char *pattern);

#endif
