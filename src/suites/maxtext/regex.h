/* Regular expressions as Python 3.11's re reads them. Nothing is matched, and a fault that is found is certain. */
#ifndef CVSCONF_SUITES_MAXTEXT_REGEX_H
#define CVSCONF_SUITES_MAXTEXT_REGEX_H

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    const char *what, *help;
} RegexFault;

typedef struct {
    const RegexFault *fault; /* the first, or NULL */
    bool matches_empty;      /* wherever it is tried */
} RegexVerdict;

/* It stops, with no fault, at verbose mode, at a conditional group and at very deep nesting. */
RegexVerdict regex_check(Arena *arena, const char *pattern);

#endif
