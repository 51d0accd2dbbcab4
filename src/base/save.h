/* Writing a set of files: all of them or none, each whole or not at all, and one writer at a time.
 *
 *     Lock *lock = save_lock(arena, operands, count, &options->notices);
 *     do {
 *         ... read, make `files`, and word the report in `told` (see text_held_for()) ...
 *     } while (!save_lock_covers(lock, files, file_count));
 *     const Save save = save_prepare(lock, files, file_count, true);
 *     save_commit(save);
 *     save_tell(save, &told, out);
 *
 * A failure tells the caller that nothing was written, so nothing that can fail may follow save_commit(). */
#ifndef CVSCONF_BASE_SAVE_H
#define CVSCONF_BASE_SAVE_H

#include "base/file.h"
#include "base/map.h"

typedef struct {
    const char *path;
    Bytes content;
    Bytes original; /* if `content` was made from this file, the bytes that were read: others are never replaced */
    bool unchanged; /* set by save_prepare(): the file already held these bytes */
} SavedFile;

/* Files that are changed in steps, and saved together. A zeroed set is empty. */
typedef struct FileSet {
    SavedFile *files;
    size_t count;
    Map indexes; /* by real path */
} FileSet;

/* Adds a copy of `file`. One that the set has already gets the new content, and keeps its place and its original. */
void file_set_put(Arena *arena, FileSet *set, SavedFile file);

/* Reads a file as it will be once `set`, which may be NULL, is saved. */
FileRead file_set_read(Arena *arena, const FileSet *set, const char *path);

typedef struct Lock Lock;

typedef struct {
    Lock *lock;
    struct PendingFile *pending;
    size_t count; /* of the files that change */
} Save;

/* Keeps other calls from writing below those of `paths` that are folders, and beside the others, until save_commit()
 * or the arena's end. A call takes one lock at most, and none to print a patch. A long wait is told to `notices`, and
 * one of a minute fails the work. */
Lock *save_lock(Arena *arena, const char *const *paths, size_t count, const cvsconf_sink *notices);

/* False if a file lies outside the lock, as behind a link. The lock then covers it too, but was given up in between,
 * so the files are to be read again. */
bool save_lock_covers(Lock *lock, const SavedFile *files, size_t count);

/* Widens the lock as needed, and changes nothing yet. A file that exists with other bytes fails the work unless
 * `replace`; so does one that is read-only or has other hard links. Two paths to one file must have the same content.
 */
Save save_prepare(Lock *lock, SavedFile *files, size_t count, bool replace);

/* Makes missing folders, and ends the lock. A replaced file keeps its mode, owner, ACL, extended attributes and any
 * symbolic link to it. If it has changed since it was read, nothing is written. Files appear in order, so put last the
 * one that refers to the others. */
void save_commit(Save save);

/* Sends `told` to `out`. If files were written, a sink that refuses it does not fail the work. */
void save_tell(Save save, Text *told, Text *out);

#endif
