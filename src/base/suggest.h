/* Which known name a mistyped word was meant to be. */
#ifndef CVSCONF_BASE_SUGGEST_H
#define CVSCONF_BASE_SUGGEST_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

/* Edits between two words, where a transposition is one. Anything above `max` is given as `max` + 1. */
size_t edit_distance(const char *a, const char *b, size_t max);

/* Whether `word` differs from `name` only in letter case, or by at most 2 edits (1 for a name under 6 characters). */
bool is_near_miss(const char *word, const char *name);

/* The best of the names offered so far. Start with {.word = ...}. */
typedef struct {
    const char *word;
    const char *best; /* NULL while no name is close */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);

/* The best of `names`, which end with NULL. */
const char *suggest(const char *word, const char *const *names);

/* `; did you mean "name"?` to end a message with, or "" if `name` is NULL. */
const char *did_you_mean(Arena *arena, const char *name);

/* Whether `written` can only be a typo for `name`, so that renaming it keeps what the user meant. They are compared
 * word by word. A near miss is not enough: "min_slope" and "#max_slope" are no typos for "max_slope". */
bool is_plain_typo(const char *written, const char *name);

#endif
