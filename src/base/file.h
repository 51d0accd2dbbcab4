/* Reading files and folders. */
#ifndef CVSCONF_BASE_FILE_H
#define CVSCONF_BASE_FILE_H

#include <stdbool.h>

#include "base/text.h"

typedef struct {
    Bytes content;
    const char *fault; /* why the file could not be read, or NULL */
    bool too_large;    /* it is past LIMIT_FILE_BYTES; `content` is then empty */
} FileRead;

/* Opens a regular file without ever blocking. On failure it returns -1 and sets `fault`. */
int file_open(Arena *arena, const char *path, uint64_t *size, const char **fault);

FileRead file_read(Arena *arena, const char *path);
FileRead file_read_stdin(Arena *arena);

bool file_exists(const char *path);
bool file_is_folder(const char *path);
bool file_is_same(const char *a, const char *b);

/* Whether the path exists, after following links, and is no regular file. */
bool file_is_special(const char *path);

/* Whether the file may be written, and has no other hard links. */
bool file_is_replaceable(const char *path);

/* The absolute path, with links followed; `path` itself if that cannot be found. */
const char *file_real_path(Arena *arena, const char *path);

/* An absolute path that need not exist. Links are followed in the part of it that does. */
const char *file_resolved_path(Arena *arena, const char *path);

/* What errno `code` means. Lack of memory ends the work instead: it says nothing about the file. */
const char *file_error(Arena *arena, int code);

typedef struct {
    const char *name;
    bool is_folder; /* itself, not through a link */
} FolderEntry;

typedef struct {
    FolderEntry *entries; /* sorted by name, without "." and ".." */
    size_t count;
    const char *fault;
} Folder;

/* "" is the current folder. */
Folder folder_read(Arena *arena, const char *path);

#endif
