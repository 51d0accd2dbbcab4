/* Writing a set of files: all of them or none, and each whole or not at all. */
#ifndef CVSCONF_BASE_SAVE_H
#define CVSCONF_BASE_SAVE_H

#include "base/file.h"

typedef struct {
    const char *path;
    Bytes content;
    bool unchanged; /* set by save_files(): the file already held these bytes */
} SavedFile;

_Noreturn void refuse_to_replace(Arena *arena, const char *path);

/* Makes missing folders. A file that exists with other bytes fails the call unless `replace`; then it keeps its mode,
 * its owner and any symbolic link to it. Files appear in order, so put last the one that refers to the others. */
void save_files(Arena *arena, SavedFile *files, size_t count, bool replace);

#endif
