/* The regular expressions that need no engine: alternatives split by "|", made of literal characters, "." for any one
 * character, and a backslash before punctuation. They match in any letter case. */
#ifndef CVSCONF_RESULTS_PLAIN_PATTERN_H
#define CVSCONF_RESULTS_PLAIN_PATTERN_H

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    const char *text; /* in lower case, with a NUL for each "." */
    size_t length;
    const char *keyword; /* its longest literal part, which every match holds; it may be empty */
} Alternative;

typedef struct {
    Alternative *alternatives;
    size_t count; /* 0 if the expression is not plain */
} PlainPattern;

PlainPattern plain_pattern_read(Arena *arena, const char *expression);

bool plain_pattern_matches(const PlainPattern *pattern, const char *line);

#endif
