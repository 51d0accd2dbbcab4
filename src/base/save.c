#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): for F_OFD_SETLK */
#include "base/save.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/attributes.h"
#include "base/path.h"
#include "base/str.h"
#include "base/tasks.h"

#define CHANGED_MEANWHILE "it has changed since it was read, so run the command again"

enum { WAIT_NOTICE_MILLISECONDS = 2000, MAX_WAIT_SECONDS = 60, MAX_PAUSE_MILLISECONDS = 16 };
enum { FEW_FILES = 16, DRAFT_THREADS = 32 };

/* A lock is on the name of a place. Each name stands for two bytes of the root folder, found by its hash: one says that
 * the place is locked, and the other that something below it is. So any number of folders needs one descriptor and no
 * lock file, a folder need not exist or be writable, and its own file system need not have locks. The locks are those
 * of an open file, which keep threads apart too. */
struct Lock {
    Arena *arena;
    const cvsconf_sink *notices;
    int fd;
    char *scope; /* "/a/b/" for all that is below that folder, or "/a/b/." for its own files; NULL at first */
};

/* The state of one file during a save. Everything is allocated before the first change on disk, so only a system call
 * can fail. */
typedef struct PendingFile {
    const SavedFile *file;
    const char *target; /* behind any links */
    char *folder;
    size_t first_new_folder; /* the length of the topmost folder that was made for it, or 0 */
    const char *draft;
    const char *backup;
    struct stat old;
    Attributes attributes;
    Bytes old_content; /* no bytes if it could not be read */
    bool exists, drafted, backed_up, placed, changed_meanwhile;
} PendingFile;

void file_set_put(Arena *arena, FileSet *set, SavedFile file) {
    void **slot = map_slot(arena, &set->indexes, file_real_path(arena, file.path));
    size_t *index = *slot;
    if (!index) {
        *slot = index = arena_alloc(arena, sizeof *index);
        *index = set->count;
        const SavedFile added = {arena_string(arena, file.path), .original = bytes_copy(arena, file.original)};
        ARENA_PUSH(arena, set->files, set->count, added);
    }
    set->files[*index].content = bytes_copy(arena, file.content);
}

FileRead file_set_read(Arena *arena, const FileSet *set, const char *path) {
    const size_t *index = set && set->count ? map_get(&set->indexes, file_real_path(arena, path)) : NULL;
    return index ? (FileRead){.content = set->files[*index].content} : file_read(arena, path);
}

static void unlock(const Lock *lock) {
    (void)fcntl(lock->fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

/* Closing alone would leave the lock to a child that the host program has forked. */
static void release_lock(void *data) {
    const Lock *lock = data;
    unlock(lock);
    close(lock->fd);
}

/* A folder takes only shared locks, so a call sets its own and then looks for another's. Of two calls at once, at least
 * one sees the other. Where the system refuses locks, none is seen, and has_no_other_writer() is the guard. */
static bool try_lock(const Lock *lock) {
    const size_t length = strlen(lock->scope);
    for (size_t end = 1; end <= length; end++) {
        const bool whole = end == length;
        if (!whole && lock->scope[end - 1] != '/')
            continue;
        const off_t locked = (off_t)(hash_bytes(lock->scope, end) % (INT32_MAX / 2)) * 2, below = locked + 1;
        struct flock own = {.l_type = F_RDLCK, .l_start = whole ? locked : below, .l_len = 1};
        struct flock other = {.l_type = F_WRLCK, .l_start = locked, .l_len = whole ? 2 : 1};
        if (fcntl(lock->fd, F_OFD_SETLK, &own) == 0 && fcntl(lock->fd, F_OFD_GETLK, &other) == 0 &&
            other.l_type != F_UNLCK)
            return false;
    }
    return true;
}

/* No call holds a lock while it waits, so there is no deadlock. The pauses differ, so that two do not meet again. */
static void take_lock(const Lock *lock) {
    const char *folder = path_normal(lock->arena, lock->scope);
    unlock(lock);
    for (long waited = 0; !try_lock(lock);) {
        unlock(lock);
        if (waited >= MAX_WAIT_SECONDS * 1000)
            arena_fail(lock->arena, CVSCONF_WRITE_FAILED,
                       "another cvsconf has kept files in %s locked for %d seconds; nothing was written", folder,
                       MAX_WAIT_SECONDS);
        const long pause = 1 + (long)(hash_new_seed() / 2 % MAX_PAUSE_MILLISECONDS);
        if (waited < WAIT_NOTICE_MILLISECONDS && waited + pause >= WAIT_NOTICE_MILLISECONDS) {
            Text notice = text_for_people(lock->arena, lock->notices);
            text_line(&notice, "cvsconf: waiting for another cvsconf, which is changing files in %s", folder);
            text_flush(&notice);
        }
        (void)nanosleep(&(struct timespec){.tv_nsec = pause * 1000 * 1000}, NULL);
        waited += pause;
    }
}

/* Makes the scope the least that also has `name` in `folder`. Returns whether it grew. */
static bool add_to_scope(Lock *lock, const char *folder, const char *name) {
    const char *real = file_resolved_path(lock->arena, folder);
    char *added = str_concat(lock->arena, real, str_ends(real, "/") ? "" : "/", name), *scope = lock->scope;
    if (!scope) {
        lock->scope = added;
        return true;
    }
    size_t shared = 0;
    for (size_t i = 0; scope[i] && scope[i] == added[i]; i++)
        shared = scope[i] == '/' ? i + 1 : shared;
    const bool grows = scope[shared] && !str_equal(scope, added);
    if (grows)
        scope[shared] = '\0';
    return grows;
}

/* A link's own folder counts too, since threshold_json is relative to it. `known` is a file that has been added, or
 * NULL: a folder is not resolved again for each file in it, which takes a system call for each part of its path. */
static bool add_file_to_scope(Lock *lock, const char *path, const char *known) {
    const size_t length = (size_t)(path_name(path) - path);
    const bool is_beside = known && path_name(known) == known + length && memcmp(known, path, length) == 0;
    const bool grew = !is_beside && add_to_scope(lock, path_folder(lock->arena, path), ".");
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISLNK(status.st_mode))
        return grew;
    return add_to_scope(lock, path_folder(lock->arena, file_real_path(lock->arena, path)), ".") || grew;
}

Lock *save_lock(Arena *arena, const char *const *paths, size_t count, const cvsconf_sink *notices) {
    Lock *lock = arena_alloc(arena, sizeof *lock);
    void **held = arena_defer(arena, release_lock);
    *lock = (Lock){arena, notices, open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC), NULL};
    *held = lock->fd >= 0 ? lock : NULL;
    for (size_t i = 0; i < count; i++) {
        if (file_is_folder(paths[i]))
            add_to_scope(lock, paths[i], "");
        else
            add_file_to_scope(lock, paths[i], NULL);
    }
    if (count > 0)
        take_lock(lock);
    return lock;
}

bool save_lock_covers(Lock *lock, const SavedFile *files, size_t count) {
    bool grew = false;
    for (size_t i = 0; i < count; i++)
        grew |= add_file_to_scope(lock, files[i].path, i ? files[i - 1].path : NULL);
    if (grew)
        take_lock(lock);
    return !grew;
}

static _Noreturn void fail_to_write(Arena *arena, const char *path, const char *reason) {
    arena_fail(arena, CVSCONF_WRITE_FAILED, "cannot write %s: %s; nothing was changed", path, reason);
}

static _Noreturn void refuse_to_replace(Arena *arena, const char *path) {
    arena_fail(arena, CVSCONF_FILE_EXISTS, "%s exists, so nothing was written; pass --force to replace it", path);
}

static void inspect_existing(Arena *arena, PendingFile *pending, bool replace) {
    const char *path = pending->file->path;
    char target[PATH_MAX];
    if (!realpath(path, target) || stat(target, &pending->old) != 0)
        fail_to_write(arena, path, errno == ENOENT ? "it is a link to nothing" : file_error(arena, errno));
    if (!S_ISREG(pending->old.st_mode))
        fail_to_write(arena, path, "it is not a regular file");
    if (!replace)
        refuse_to_replace(arena, path);
    if (access(target, W_OK) != 0)
        fail_to_write(arena, path, file_error(arena, errno));
    if (!(pending->old.st_mode & 0222)) /* which does not stop root */
        fail_to_write(arena, path, "it is read-only");
    if (pending->old.st_nlink > 1)
        fail_to_write(arena, path,
                      "it has other hard links, which would keep the old text; make them copies or symbolic links");
    if (!attributes_read(arena, target, &pending->attributes))
        fail_to_write(arena, path,
                      arena_format(arena, "its extended attributes cannot be read: %s", file_error(arena, errno)));
    pending->target = arena_string(arena, target);
}

static PendingFile plan_file(Arena *arena, const SavedFile *file, size_t index, bool replace) {
    PendingFile pending = {.file = file, .target = file->path};
    pending.exists = lstat(file->path, &pending.old) == 0;
    if (pending.exists)
        inspect_existing(arena, &pending, replace);
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    const char *name = arena_format(arena, ".cvsconf-%ld-%ld-%zu", (long)getpid(), now.tv_nsec, index);
    pending.folder = arena_string(arena, path_folder(arena, pending.target));
    pending.draft = path_join(arena, pending.folder, str_concat(arena, name, ".new", ""));
    pending.backup = path_join(arena, pending.folder, str_concat(arena, name, ".old", ""));
    return pending;
}

/* A folder that cannot be made shows when the draft is opened, unless its cause is clearer here. */
static bool make_folders(PendingFile *pending) {
    char *folder = pending->folder;
    const size_t length = strlen(folder);
    for (size_t end = 1; end <= length; end++) {
        const char after = folder[end];
        if (after != '/' && after != '\0')
            continue;
        folder[end] = '\0';
        const bool missing = !file_exists(folder);
        const bool made = missing && mkdir(folder, 0777) == 0;
        folder[end] = after;
        if (missing && !made && errno != EEXIST)
            return false;
        if (made && !pending->first_new_folder)
            pending->first_new_folder = end;
    }
    return true;
}

static void remove_new_folders(PendingFile *pending) {
    for (size_t end = strlen(pending->folder); pending->first_new_folder && end >= pending->first_new_folder; end--) {
        if (pending->folder[end] == '/' || pending->folder[end] == '\0') {
            pending->folder[end] = '\0';
            rmdir(pending->folder);
        }
    }
}

static bool write_all(int fd, Bytes content) {
    for (size_t done = 0; done < content.size;) {
        const ssize_t written = write(fd, content.bytes + done, content.size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

/* Only root may give a file away, so for others the group alone is kept, where they belong to it. */
static bool keep_attributes(int fd, const PendingFile *pending) {
    const struct stat *old = &pending->old;
    const bool owned = fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0;
    (void)owned;
    return attributes_write(fd, &pending->attributes) && fchmod(fd, old->st_mode & 07777) == 0;
}

/* Makes a file that no one else has, with the attributes of the file that it replaces. */
static bool write_new(const PendingFile *pending, const char *path, Bytes content, bool *made) {
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, pending->exists ? 0600 : 0666);
    *made = fd >= 0;
    if (fd < 0)
        return false;
    const bool written = write_all(fd, content) && (!pending->exists || keep_attributes(fd, pending)) && fsync(fd) == 0;
    const int code = errno;
    const bool closed = close(fd) == 0;
    if (!written)
        errno = code;
    return written && closed;
}

static bool write_draft(PendingFile *pending) {
    return pending->drafted || write_new(pending, pending->draft, pending->file->content, &pending->drafted);
}

/* A draft may fail only because other threads hold descriptors. So it is removed, and the caller writes it anew. */
static void try_draft(Worker *worker, void *data, size_t index) {
    (void)worker;
    PendingFile *pending = (PendingFile *)data + index;
    if (!write_draft(pending) && pending->drafted) {
        unlink(pending->draft);
        pending->drafted = false;
    }
}

/* A file system serves the syncs that wait at one time with one write to its journal. */
static void draft_on_threads(Arena *arena, void *data) {
    const Save *save = data;
    tasks_run(arena, save->count, DRAFT_THREADS, try_draft, save->pending);
}

/* Gives the old file a second name, or copies it where the file system has no links. */
static bool back_up(PendingFile *pending) {
    pending->backed_up = pending->exists && link(pending->target, pending->backup) == 0;
    return !pending->exists || pending->backed_up ||
           (pending->old_content.bytes &&
            write_new(pending, pending->backup, pending->old_content, &pending->backed_up));
}

/* The bytes are compared, since a time stamp can be too coarse to show a change. `differs` stays false if the file
 * cannot be read. */
static bool holds(const char *path, Bytes content, bool *differs) {
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    *differs = fd < 0 && errno == ENOENT;
    if (fd < 0)
        return false;
    char block[4096];
    ssize_t got = 1;
    for (Bytes rest = content; !*differs && (got > 0 || (got < 0 && errno == EINTR));) {
        got = read(fd, block, sizeof block);
        if (got < 0)
            continue;
        const size_t size = (size_t)got;
        *differs = size ? size > rest.size || memcmp(block, rest.bytes, size) != 0 : rest.size > 0;
        if (!*differs)
            rest = (Bytes){rest.bytes + size, rest.size - size};
    }
    const int code = errno;
    close(fd);
    errno = code;
    return got == 0 && !*differs;
}

static bool is_as_read(PendingFile *pending) {
    return !pending->old_content.bytes || holds(pending->target, pending->old_content, &pending->changed_meanwhile);
}

/* The lock does not reach another machine or container. But a call there has linked a backup to the file too, or else
 * will see this one's, so no two go on to replace it. */
static bool has_no_other_writer(PendingFile *pending) {
    struct stat now;
    pending->changed_meanwhile = pending->exists && stat(pending->target, &now) == 0 && now.st_nlink > 2;
    return !pending->changed_meanwhile && is_as_read(pending);
}

/* link() refuses a file that appeared since the plan was made; rename() is for file systems that have no links. */
static bool place(PendingFile *pending) {
    if (!is_as_read(pending))
        return false;
    pending->placed = !pending->exists && link(pending->draft, pending->target) == 0;
    if (!pending->placed && (pending->exists || errno != EEXIST))
        pending->placed = rename(pending->draft, pending->target) == 0;
    return pending->placed;
}

/* A file that another program has written since is left as it is. */
static bool take_back(const PendingFile *pending) {
    bool differs;
    return holds(pending->target, pending->file->content, &differs) &&
           (pending->exists ? rename(pending->backup, pending->target) : unlink(pending->target)) == 0;
}

/* Returns false if the write was to be undone, and could not be. */
static bool tidy(PendingFile *pending, bool undo) {
    if (pending->drafted)
        unlink(pending->draft);
    if (undo && pending->placed && !take_back(pending))
        return false;
    if (pending->backed_up)
        unlink(pending->backup);
    if (undo)
        remove_new_folders(pending);
    return true;
}

static const PendingFile *first_to_fail(PendingFile *pending, size_t count, bool (*action)(PendingFile *)) {
    for (size_t i = 0; i < count; i++) {
        if (!action(&pending[i]))
            return &pending[i];
    }
    return NULL;
}

static const char *cause_of(Arena *arena, const PendingFile *failed, int code) {
    return failed->changed_meanwhile ? CHANGED_MEANWHILE : file_error(arena, code);
}

static _Noreturn void fail_half_way(const Save *save, const PendingFile *failed, int code) {
    Arena *arena = save->lock->arena;
    Text left = text_new(arena);
    for (const PendingFile *pending = save->pending; pending < save->pending + save->count; pending++) {
        if (pending->placed)
            text_printf(&left, "; %s is written%s%s", pending->file->path,
                        pending->exists ? ", and its old text is in " : "", pending->exists ? pending->backup : "");
    }
    arena_fail(arena, CVSCONF_PARTLY_WRITTEN, "cannot write %s: %s, and cannot undo the rest%s", failed->file->path,
               cause_of(arena, failed, code), text_string(&left));
}

/* Signals wait until the files are all in place or all gone, so that Ctrl-C leaves no half of a set. */
void save_commit(Save save) {
    static bool (*const phases[])(PendingFile *) = {write_draft, back_up, has_no_other_writer, place};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const PendingFile *failed = first_to_fail(save.pending, save.count, make_folders);
    if (!failed && save.count > FEW_FILES)
        (void)arena_try(save.lock->arena, draft_on_threads, &save); /* write_draft() does whatever this leaves */
    for (size_t i = 0; i < COUNT_OF(phases) && !failed; i++)
        failed = first_to_fail(save.pending, save.count, phases[i]);
    const int code = errno;
    bool undone = true;
    for (PendingFile *pending = save.pending + save.count; pending > save.pending;) {
        pending--;
        pending->placed = !tidy(pending, failed);
        undone &= !pending->placed;
    }
    unlock(save.lock);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failed && !undone)
        fail_half_way(&save, failed, code);
    if (failed)
        fail_to_write(save.lock->arena, failed->file->path, cause_of(save.lock->arena, failed, code));
}

static void release_text(Arena *arena, void *data) {
    (void)arena;
    Text **texts = (Text **)data;
    text_release(texts[0], texts[1]);
}

void save_tell(Save save, Text *told, Text *out) {
    if (save.count > 0)
        (void)arena_try(told->arena, release_text, (Text *[]){told, out});
    else
        text_release(told, out);
}

/* The first of the set that is the same file as `file`, which may be itself. */
static const SavedFile *first_with_target(Arena *arena, Map *targets, SavedFile *file) {
    void **slot = map_slot(arena, targets, file_resolved_path(arena, file->path));
    if (!*slot)
        *slot = file;
    const SavedFile *first = *slot;
    if (first != file && !same_bytes(first->content, file->content))
        fail_to_write(arena, file->path,
                      str_equal(first->path, file->path)
                          ? "two different texts are meant for it"
                          : arena_format(arena, "it is the same file as %s, which is to hold other text", first->path));
    return first;
}

Save save_prepare(Lock *lock, SavedFile *files, size_t count, bool replace) {
    Arena *arena = lock->arena;
    (void)save_lock_covers(lock, files, count);
    Save save = {lock, arena_array(arena, count, sizeof(PendingFile)), 0};
    Map targets = {0};
    Arena *scratch = arena_child(arena);
    for (size_t i = 0; i < count; i++) {
        SavedFile *file = &files[i];
        arena_clear(scratch);
        const FileRead found = file_read(scratch, file->path);
        const Bytes old = found.fault || found.too_large ? (Bytes){0} : found.content;
        file->unchanged = same_bytes(old, file->content);
        if (first_with_target(arena, &targets, file) != file || file->unchanged)
            continue;
        if (file->original.bytes && !same_bytes(old, file->original))
            fail_to_write(arena, file->path, found.fault ? found.fault : CHANGED_MEANWHILE);
        save.pending[save.count] = plan_file(arena, file, i, replace);
        save.pending[save.count++].old_content = file->original.bytes ? file->original : bytes_copy(arena, old);
    }
    arena_drop(scratch);
    return save;
}
