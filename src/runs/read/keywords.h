/* Searches for many fixed texts at once. Their number hardly matters, but each below 7 bytes adds to the time. */
#ifndef CVSCONF_RUNS_READ_KEYWORDS_H
#define CVSCONF_RUNS_READ_KEYWORDS_H

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    const char *text; /* an empty one is never found */
    bool any_case;
    bool is_shape; /* it is below 7 bytes and in any case, and each # in it stands for a digit */
    int purpose;   /* this and `index` are the caller's own */
    size_t index;
    size_t length;
} Keyword;

typedef struct {
    Keyword *items;
    size_t count;
} KeywordList;

/* Adds a copy of `like` for each of `texts`, which end with NULL and may be NULL. The texts are borrowed. */
void keywords_add(Arena *arena, KeywordList *list, const char *const *texts, Keyword like);

typedef struct Keywords Keywords;

const Keywords *keywords_new(Arena *arena, KeywordList list);

/* Where a keyword starts, or NULL if there is none. No other lies wholly before that place. */
const char *keywords_find(const Keywords *keywords, const char *start, const char *end);

/* Lists the keywords that occur, each once and in the order of their list, and returns how many there are. `found` has
 * room for all of them. */
size_t keywords_find_all(const Keywords *keywords, const char *start, const char *end, const Keyword **found);

/* False if no keyword has the first two bytes side by side, either at its end or before `next`. */
bool keywords_may_join(const Keywords *keywords, char first, char second, char next);

#endif
