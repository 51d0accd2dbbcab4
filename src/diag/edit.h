/* Changes to a source. */
#ifndef CVSCONF_DIAG_EDIT_H
#define CVSCONF_DIAG_EDIT_H

#include "diag/source.h"

/* Bytes `start` to `end` of a source are to become `text`. */
typedef struct Edit {
    const Source *source;
    uint32_t start;
    uint32_t end;
    const char *text;
    struct Edit *next;
} Edit;

/* The text with those of `edits` that are in `source`. Of two that overlap, the first in the text is made. */
Bytes source_edited(Arena *arena, const Source *source, const Edit *const *edits, size_t count);

#endif
