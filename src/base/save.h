/* Writing a set of files: all of them or none, and each whole or not at all. */
#ifndef CVSCONF_BASE_SAVE_H
#define CVSCONF_BASE_SAVE_H

#include "base/file.h"

typedef struct {
    const char *path;
    Bytes content;
    Bytes original; /* if `content` was made from this file, the bytes that were read: others are never replaced */
    bool unchanged; /* set by save_prepare(): the file already held these bytes */
} SavedFile;

typedef struct {
    Arena *arena;
    struct Step *steps;
    size_t count;
} Save;

/* Changes nothing yet. A file that exists with other bytes fails the work unless `replace`; so does one
 * that is read-only or has other hard links. Two paths to one file must have the same content. */
Save save_prepare(Arena *arena, SavedFile *files, size_t count, bool replace);

/* Makes missing folders. A replaced file keeps its mode, owner, ACL, extended attributes and any symbolic link to it.
 * If it has changed since it was read, nothing is written. Files appear in order, so put last the one that refers to
 * the others. Word what the user is told beforehand: memory may run out afterwards. */
void save_commit(Save save);

#endif
