#include "diag/edit.h"

#include <stdlib.h>
#include <string.h>

static int by_start(const void *first, const void *second) {
    const Edit *a = *(const Edit *const *)first;
    const Edit *b = *(const Edit *const *)second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->end != b->end ? (a->end < b->end ? -1 : 1) : strcmp(a->text, b->text);
}

Bytes source_edited(Arena *arena, const Source *source, const Edit *const *edits, size_t count) {
    const Edit **sorted = arena_array(arena, count, sizeof(const Edit *));
    size_t own = 0;
    for (size_t i = 0; i < count; i++) {
        if (edits[i]->source == source)
            sorted[own++] = edits[i];
    }
    qsort(sorted, own, sizeof(const Edit *), by_start);
    Text out = text_new(arena);
    size_t done = 0;
    for (size_t i = 0; i < own; i++) {
        if (sorted[i]->start < done)
            continue;
        text_add_bytes(&out, source->text.bytes + done, sorted[i]->start - done);
        text_add(&out, sorted[i]->text);
        done = sorted[i]->end;
    }
    text_add_bytes(&out, source->text.bytes + done, source->text.size - done);
    return text_bytes(&out);
}
