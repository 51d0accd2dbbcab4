/* All that has been reported. Only this folder looks inside. */
#ifndef CVSCONF_DOCUMENT_FINDINGS_REPORTED_H
#define CVSCONF_DOCUMENT_FINDINGS_REPORTED_H

#include "document/findings/overflow.h"

typedef struct Reported {
    Finding **findings;
    size_t count;
    Map by_rule_and_place;
    Map unfixable; /* by pointer */
    Map kept_keys; /* those that no fix may rename, by offset_key() */
    Finding repeat;
    size_t source_sizes[SOURCE_ROLES]; /* of the files with findings */
    Overflow *overflow;                /* NULL while every finding is stored */
} Reported;

static inline const char *offset_key(Arena *arena, const Source *source, uint32_t offset) {
    return arena_format(arena, "%d %u", source->role, offset);
}

#endif
