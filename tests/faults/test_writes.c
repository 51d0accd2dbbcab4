/* Makes each system call of a job's writing go wrong in turn. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "disk.h"
#include "wrap.h"

typedef enum { FAILS_ONCE, FAILS_FROM_THEN_ON, IS_CUT_SHORT, IS_TERMINATED, IS_KILLED, MISHAPS } Mishap;

static const char *const MISHAP_NAMES[] = {"fails once", "fails from then on", "is cut short", "meets SIGTERM",
                                           "meets SIGKILL"};

typedef struct {
    size_t at; /* counts from 1; with 0 all goes well */
    Mishap mishap;
    bool no_links; /* as on FAT, and on many network and FUSE file systems */
    size_t calls;
    int draft; /* the descriptor that is open for writing */
    const char *struck;
} Trouble;

static Trouble trouble;

static bool is_struck(const char *call) {
    if (!trouble.at || ++trouble.calls < trouble.at)
        return false;
    if (trouble.calls == trouble.at)
        trouble.struck = call;
    return trouble.calls == trouble.at || trouble.mishap == FAILS_FROM_THEN_ON;
}

static bool fails(const char *call) {
    if (!is_struck(call) || trouble.mishap == IS_CUT_SHORT)
        return false;
    if (trouble.mishap >= IS_TERMINATED)
        return raise(trouble.mishap == IS_KILLED ? SIGKILL : SIGTERM) != 0;
    errno = ENOSPC;
    return true;
}

WRAP(int, open, const char *path, int flags, ...) {
    if (!(flags & O_CREAT))
        return real_open(path, flags);
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    return trouble.draft = fails("open") ? -1 : real_open(path, flags, mode);
}

/* No write takes more than a part, so that a mishap also meets a file that is half written. */
WRAP(ssize_t, write, int fd, const void *bytes, size_t size) {
    enum { LARGEST_WHOLE_WRITE = 600 };
    if (fails("write"))
        return -1;
    if (trouble.at && trouble.mishap == IS_CUT_SHORT && trouble.calls == trouble.at) {
        errno = EINTR;
        return -1;
    }
    return real_write(fd, bytes, trouble.at && size > LARGEST_WHOLE_WRITE ? size / 2 : size);
}

/* The machine does not crash here, so there is no need to wait for the disk. */
WRAP(int, fsync, int fd) {
    (void)fd;
    return fails("fsync") ? -1 : 0;
}

/* The caller then does the threads' tasks itself, so the calls come in the same order every time. */
WRAP(int, pthread_create, pthread_t *id, const pthread_attr_t *attributes, void *(*start)(void *), void *data) {
    (void)id, (void)attributes, (void)start, (void)data;
    return EAGAIN;
}

/* Linux frees the descriptor even when close() fails. */
WRAP(int, close, int fd) {
    const int result = real_close(fd);
    if (fd != trouble.draft)
        return result;
    trouble.draft = -1;
    return fails("close") ? -1 : result;
}

WRAP(int, link, const char *from, const char *to) {
    if (!trouble.no_links)
        return fails("link") ? -1 : real_link(from, to);
    errno = EPERM;
    return -1;
}

WRAP(int, rename, const char *from, const char *to) {
    return fails("rename") ? -1 : real_rename(from, to);
}

WRAP(int, mkdir, const char *path, mode_t mode) {
    return fails("mkdir") ? -1 : real_mkdir(path, mode);
}

WRAP(int, fchmod, int fd, mode_t mode) {
    return fails("fchmod") ? -1 : real_fchmod(fd, mode);
}

WRAP(int, fcntl, int fd, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return fails("fcntl") ? -1 : real_fcntl(fd, command, argument);
}

WRAP(ssize_t, listxattr, const char *path, char *names, size_t size) {
    return fails("listxattr") ? -1 : real_listxattr(path, names, size);
}

WRAP(ssize_t, getxattr, const char *path, const char *name, void *value, size_t size) {
    return fails("getxattr") ? -1 : real_getxattr(path, name, value, size);
}

WRAP(ssize_t, fgetxattr, int fd, const char *name, void *value, size_t size) {
    return fails("fgetxattr") ? -1 : real_fgetxattr(fd, name, value, size);
}

WRAP(int, fsetxattr, int fd, const char *name, const void *value, size_t size, int flags) {
    return fails("fsetxattr") ? -1 : real_fsetxattr(fd, name, value, size, flags);
}

WRAP(int, fremovexattr, int fd, const char *name) {
    return fails("fremovexattr") ? -1 : real_fremovexattr(fd, name);
}

static bool says(const Outcome *outcome, const char *words) {
    return strstr(outcome->error, words) || strstr(outcome->output, words);
}

static const char *fault_of_failure(Arena *arena, const Course *course, const Outcome *outcome, Mishap mishap) {
    const char *state = disk_state(arena);
    if (outcome->status == CVSCONF_OK)
        return outcomes_equal(outcome, course->outcome) && str_equal(state, course->after) ? NULL : "a false success";
    const bool untouched = str_equal(state, course->before);
    if (mishap == IS_CUT_SHORT || outcome->status != (untouched ? CVSCONF_WRITE_FAILED : CVSCONF_PARTLY_WRITTEN) ||
        !says(outcome, "no space left"))
        return "a wrong status or reason";
    if (untouched)
        return NULL;
    if (!files_are_whole(arena, course, state))
        return "a file is lost or torn";
    if (mishap == FAILS_ONCE)
        return "half of the set is left";
    /* The way back was blocked too. */
    return says(outcome, "nothing was changed") ? "files changed, and it says that none did" : NULL;
}

static const char *try_failure(Arena *arena, const Course *course, Trouble *plan) {
    static Outcome outcome;
    const int descriptors = count_descriptors();
    trouble = *plan;
    job_run(course->job, &outcome);
    *plan = trouble;
    trouble = (Trouble){0};
    if (count_descriptors() != descriptors)
        return "an open descriptor";
    return fault_of_failure(arena, course, &outcome, plan->mishap);
}

static const char *try_signal(Arena *arena, const Course *course, Trouble *plan) {
    static Outcome outcome;
    const pid_t child = fork();
    if (child == 0) {
        trouble = *plan;
        job_run(course->job, &outcome);
        _exit(trouble.struck || outcome.status != CVSCONF_OK);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    plan->struck = status ? "any" : NULL;
    if (status && !(WIFSIGNALED(status) && WTERMSIG(status) == (plan->mishap == IS_KILLED ? SIGKILL : SIGTERM)))
        return "the signal did not end it";
    const char *state = disk_state(arena);
    if (plan->mishap == IS_KILLED)
        return files_are_whole(arena, course, state) ? NULL : "a file is lost or torn";
    return str_equal(state, course->before) || str_equal(state, course->after) ? NULL : "half of the set is left";
}

static size_t count_calls(Arena *arena, const Course *course, bool no_links) {
    Trouble never = {SIZE_MAX, .no_links = no_links, .draft = -1};
    assert_null(try_failure(arena, course, &never));
    job_reset(course->job);
    assert_true(never.calls > 5);
    return never.calls;
}

static bool is_mishandled(Arena *arena, const Course *course, Trouble plan) {
    const char *fault = (plan.mishap >= IS_TERMINATED ? try_signal : try_failure)(arena, course, &plan);
    if (!plan.struck)
        fault = "the call was not reached";
    if (fault)
        print_error("call %zu (%s) %s%s: %s\n", plan.at, plan.struck ? plan.struck : "none", MISHAP_NAMES[plan.mishap],
                    plan.no_links ? ", without hard links" : "", fault);
    job_reset(course->job);
    return fault != NULL;
}

/* In a sample each round starts at another call, so that the rounds together meet as many calls as they can. */
static size_t count_faults(Arena *arena, const Course *course, bool no_links) {
    enum { ROUNDS = 2 * MISHAPS };
    const size_t calls = count_calls(arena, course, no_links), stride = stride_for(calls, 10);
    size_t faults = 0;
    for (Mishap mishap = FAILS_ONCE; mishap < MISHAPS; mishap++) {
        const size_t round = no_links ? MISHAPS + mishap : mishap;
        for (size_t at = 1 + round * ((stride + ROUNDS - 1) / ROUNDS) % stride; at <= calls; at += stride)
            faults += is_mishandled(arena, course, (Trouble){at, mishap, no_links, .draft = -1});
    }
    return faults;
}

TEST(each_write_goes_wrong) {
    const Course course = course_of(arena, bench->data);
    assert_int_equal(count_faults(arena, &course, false) + count_faults(arena, &course, true), 0);
}

int main(int count, char **arguments) {
    return test_named_job(count, arguments, each_write_goes_wrong);
}
