/* Checks a regular expression's syntax as Python 3.11's re does, without matching it. A fault that it finds is certain.
 */
#ifndef CVSCONF_RUNS_READ_PYTHON_REGEX_H
#define CVSCONF_RUNS_READ_PYTHON_REGEX_H

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    const char *what, *help;
} RegexFault;

typedef struct {
    const RegexFault *fault;   /* the first, or NULL */
    bool matches_empty;        /* so it matches any text */
    const RegexFault *misread; /* the first part that `gate` would read in another way, or NULL */
    bool anchors_to_text;      /* it has a ^ or $ without (?m), or a \A or \Z; to `gate`, each line is a text */
    bool is_plain;             /* it is so simple that PCRE2 is sure to compile it too */
} RegexVerdict;

/* The check stops, with no fault, at verbose mode, at a conditional group and at very deep nesting. */
RegexVerdict regex_check(Arena *arena, const char *pattern);

#endif
