#include "disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/path.h"

static unsigned long hash_of(Bytes content) {
    unsigned long hash = content.size;
    for (size_t i = 0; i < content.size; i++)
        hash = hash * 131 + (unsigned char)content.bytes[i];
    return hash;
}

/* A sum, since the order of the names is the file system's choice. */
static unsigned long hash_of_attributes(const char *path) {
    char names[1024], value[1024];
    unsigned long hash = 0;
    const ssize_t size = llistxattr(path, names, sizeof names);
    for (const char *name = names; name - names < size; name += strlen(name) + 1) {
        const ssize_t length = lgetxattr(path, name, value, sizeof value);
        hash += hash_of(bytes_of(name)) ^ hash_of((Bytes){value, length > 0 ? (size_t)length : 0});
    }
    return hash;
}

static void describe(Text *state, const char *path) {
    Arena *arena = state->arena;
    const Folder folder = folder_read(arena, path);
    for (size_t i = 0; i < folder.count; i++) {
        const char *entry = str_concat(arena, path, "/", folder.entries[i].name);
        const bool is_folder = folder.entries[i].is_folder;
        struct stat status;
        assert_int_equal(lstat(entry, &status), 0);
        text_printf(state, "%s\t%o %lx %lx\n", entry, status.st_mode, hash_of_attributes(entry),
                    is_folder ? 0 : hash_of(read_file(arena, entry)));
        if (is_folder)
            describe(state, entry);
    }
}

const char *disk_state(Arena *arena) {
    Text state = text_new(arena);
    describe(&state, ".");
    return text_string(&state);
}

Course course_of(Arena *arena, const Job *job) {
    job_reset(job);
    Course course = {job, .before = disk_state(arena)};
    course.outcome = job_rehearse(arena, job);
    course.after = disk_state(arena);
    assert_int_equal(str_equal(course.before, course.after), !job->destination);
    job_reset(job);
    return course;
}

bool files_are_whole(Arena *arena, const Course *course, const char *state) {
    for (const char *line = course->before; *line; line = strchr(line, '\n') + 1) {
        if (!strstr(state, arena_copy(arena, line, strcspn(line, "\t") + 1)))
            return false;
    }
    for (const char *line = state; *line; line = strchr(line, '\n') + 1) {
        const char *entry = arena_copy(arena, line, strcspn(line, "\n") + 1);
        if (!strstr(entry, "/.cvsconf-") && !strstr(course->before, entry) && !strstr(course->after, entry))
            return false;
    }
    return true;
}

int count_descriptors(void) {
    enum { DESCRIPTORS_IN_REACH = 24 };
    int count = 0;
    for (int fd = 0; fd < DESCRIPTORS_IN_REACH; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

size_t stride_for(size_t calls, size_t most_in_full) {
    enum { MIN_SAMPLE = 3 };
    const size_t skipped = calls * calls / most_in_full / most_in_full;
    return is_exhaustive() ? 1 : 1 + (skipped < calls / MIN_SAMPLE ? skipped : calls / MIN_SAMPLE);
}
