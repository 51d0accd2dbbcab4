/* What two sequences have in common, in order. */
#ifndef CVSCONF_DOCUMENT_SPLICE_SUBSEQUENCE_H
#define CVSCONF_DOCUMENT_SPLICE_SUBSEQUENCE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef struct {
    const uint32_t *items;
    bool *common; /* one for each item; all false at first */
    size_t count;
} Sequence;

/* Marks a common subsequence in both. It is a longest one, unless the search for that would pass a limit of work. */
void mark_common_subsequence(Arena *arena, Sequence a, Sequence b);

#endif
