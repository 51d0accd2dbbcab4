/* The lines in which two texts differ, and a file's change as a patch. */
#ifndef CVSCONF_DOCUMENT_SPLICE_PATCH_H
#define CVSCONF_DOCUMENT_SPLICE_PATCH_H

#include "base/text.h"

typedef struct {
    const char **starts; /* one more than there are lines */
    size_t count;
} Lines;

/* With its line break. */
static inline size_t line_length(const Lines *lines, size_t index) {
    return (size_t)(lines->starts[index + 1] - lines->starts[index]);
}

/* The old lines from `old_from` up to `old_to` give way to these new ones. Lines count from 0. */
typedef struct {
    size_t old_from, old_to;
    size_t new_from, new_to;
} Difference;

typedef struct {
    Lines old, new;
    Difference *differences; /* in order, with at least one common line between two */
    size_t count;
} Diff;

/* Names as few lines as can be, unless the texts are so large and so unlike that finding those would take long. */
Diff diff_lines(Arena *arena, Bytes old, Bytes new);

typedef struct {
    const char *path;
    Bytes before, after; /* `before.bytes` is NULL for a new file */
} Change;

/* A unified diff that `patch -p1` applies; nothing if the bytes are the same. Its context stops short of a line with
 * a secret. If such a line changes it is masked, and `notices` is told that the patch will not apply. */
void write_patch(const Change *change, Text *out, Text *notices);

#endif
