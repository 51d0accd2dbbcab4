/* A file's text, and positions in it. */
#ifndef CVSCONF_DOCUMENT_FINDINGS_SOURCE_H
#define CVSCONF_DOCUMENT_FINDINGS_SOURCE_H

#include <stdint.h>

#include "base/file.h"

/* In the order that their findings are listed. */
typedef enum { SOURCE_CONFIG, SOURCE_THRESHOLDS, SOURCE_CLUSTER, SOURCE_ROLES } SourceRole;

typedef struct {
    uint32_t line;
    uint32_t column; /* in code points; both start at 1 */
} Position;

typedef struct {
    const char *path;
    SourceRole role;
    Bytes stored;     /* as on disk */
    Bytes text;       /* what offsets count in: `stored`, with UTF-16 decoded */
    bool too_large;   /* and so not read */
    Position *marks;  /* see source_index() */
    Bytes shown;      /* `text` with its secrets masked; set once a finding in it is listed */
    bool never_fixed; /* its findings get no edits */
} Source;

Source *source_new(Arena *arena, const char *path, SourceRole role, FileRead file);

/* Prepares for source_position(). It marks positions at even distances, not lines: a file may be one long line. */
void source_index(Arena *arena, Source *source);
Position source_position(const Source *source, size_t offset);

#endif
