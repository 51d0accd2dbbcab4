#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"

const char *file_error(Arena *arena, int code) {
    if (code == ENOMEM)
        arena_exhausted(arena);
    char *reason = arena_string(arena, strerror(code));
    reason[0] = to_lower(reason[0]);
    return reason;
}

/* A lack of descriptors says nothing about the file, so it must not pass for a fault of that. */
static const char *why_not_opened(Arena *arena, const char *path, int code) {
    if (code == EMFILE || code == ENFILE)
        arena_fail(arena, CVSCONF_READ_FAILED, "cannot read %s: %s", path, file_error(arena, code));
    return file_error(arena, code);
}

static const char *irregular(mode_t mode) {
    if (S_ISDIR(mode))
        return "it is a folder, not a regular file";
    return S_ISFIFO(mode) ? "it is a pipe (FIFO), not a regular file" : "it is a device, not a regular file";
}

int file_open(Arena *arena, const char *path, uint64_t *size, const char **fault) {
    struct stat status = {0};
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const int code = fd >= 0 && fstat(fd, &status) == 0 ? 0 : errno;
    if (code == 0 && S_ISREG(status.st_mode)) {
        *size = (uint64_t)status.st_size;
        return fd;
    }
    if (fd >= 0)
        close(fd);
    *fault = code ? why_not_opened(arena, path, code) : irregular(status.st_mode);
    return -1;
}

/* `expected` is a regular file's size, or 0 where only the end of input can tell. */
static FileRead read_all(Arena *arena, int fd, size_t expected) {
    size_t capacity = (expected ? expected : 4096) + 1;
    char *bytes = arena_grow(arena, NULL, 0, capacity + 1);
    size_t size = 0;
    for (ssize_t got = 1; got != 0 && (size == 0 || size != expected);) {
        if (size == capacity) {
            bytes = arena_grow(arena, bytes, capacity + 1, 2 * capacity + 1);
            capacity *= 2;
        }
        got = read(fd, bytes + size, capacity - size);
        if (got < 0 && errno != EINTR)
            return (FileRead){.fault = file_error(arena, errno)};
        size += got > 0 ? (size_t)got : 0;
        if (size > LIMIT_FILE_BYTES)
            return (FileRead){.content = {"", 0}, .too_large = true};
    }
    bytes[size] = '\0';
    secrets_learn(arena, (Bytes){bytes, size});
    return (FileRead){.content = {bytes, size}};
}

static void close_descriptor(void *fd) {
    close(*(int *)fd);
}

FileRead file_read(Arena *arena, const char *path) {
    FileRead file = {.content = {"", 0}};
    uint64_t size = 0;
    int *fd = arena_alloc(arena, sizeof *fd);
    void **open_file = arena_defer(arena, close_descriptor);
    *fd = file_open(arena, path, &size, &file.fault);
    if (*fd < 0)
        return file;
    *open_file = fd;
    file.too_large = size > LIMIT_FILE_BYTES;
    if (!file.too_large)
        file = read_all(arena, *fd, (size_t)size);
    *open_file = NULL;
    close(*fd);
    return file;
}

FileRead file_read_stdin(Arena *arena) {
    return read_all(arena, STDIN_FILENO, 0);
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool file_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool file_is_replaceable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & 0222) && status.st_nlink == 1 && access(path, W_OK) == 0;
}

bool file_is_same(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

const char *file_real_path(Arena *arena, const char *path) {
    char real[PATH_MAX];
    return arena_string(arena, realpath(path, real) ? real : path);
}

const char *file_resolved_path(Arena *arena, const char *path) {
    if (!path[0] || file_exists(path))
        return file_real_path(arena, path[0] ? path : ".");
    const char *folder = path_folder(arena, path);
    if (strlen(folder) >= strlen(path))
        return path;
    return path_normal(arena, path_join(arena, file_resolved_path(arena, folder), path_name(path)));
}

static void close_folder(void *folder) {
    closedir(folder);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const FolderEntry *)a)->name, ((const FolderEntry *)b)->name);
}

static bool entry_is_folder(DIR *stream, const struct dirent *entry) {
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

Folder folder_read(Arena *arena, const char *path) {
    Folder folder = {0};
    void **open_folder = arena_defer(arena, close_folder);
    DIR *stream = *open_folder = opendir(path[0] ? path : ".");
    if (!stream)
        return (Folder){.fault = why_not_opened(arena, path, errno)};
    for (const struct dirent *found; errno = 0, (found = readdir(stream));) {
        const FolderEntry entry = {arena_string(arena, found->d_name), entry_is_folder(stream, found)};
        if (!str_equal(entry.name, ".") && !str_equal(entry.name, ".."))
            ARENA_PUSH(arena, folder.entries, folder.count, entry);
    }
    if (errno)
        folder.fault = file_error(arena, errno);
    *open_folder = NULL;
    closedir(stream);
    if (folder.count > 0)
        qsort(folder.entries, folder.count, sizeof *folder.entries, by_name);
    return folder;
}
