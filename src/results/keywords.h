/* Searches for many fixed texts at once. The time depends on the shortest of them, and hardly on their number. */
#ifndef CVSCONF_RESULTS_KEYWORDS_H
#define CVSCONF_RESULTS_KEYWORDS_H

#include <stdbool.h>

#include "base/arena.h"

/* Texts that mean the same to the caller. An empty one is never found. */
typedef struct {
    const char *const *texts; /* they end with NULL; NULL if there are none */
    bool any_case;
} KeywordGroup;

typedef struct {
    const char *text;
    size_t length;
    bool any_case;
    size_t group; /* its index among the groups */
} Keyword;

typedef struct Keywords Keywords;

/* The texts are borrowed. */
const Keywords *keywords_new(Arena *arena, const KeywordGroup *groups, size_t count);

/* Where a keyword starts, or NULL if there is none. No other lies wholly before that place. */
const char *keywords_find(const Keywords *keywords, const char *start, const char *end);

/* Of the keywords that occur, the one that the groups list first; or NULL. */
const Keyword *keywords_first_listed(const Keywords *keywords, const char *start, const char *end);

/* False if no keyword goes on after this byte, and if none has these two bytes side by side. */
bool keywords_may_continue(const Keywords *keywords, char before);
bool keywords_may_join(const Keywords *keywords, char before, char after);

#endif
