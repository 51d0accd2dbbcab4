/* Writers that meet: on threads, with and without locks, and in the middle of each other's work. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/save.h"
#include "support/support.h"
#include "wrap.h"

static struct {
    bool no_locks, no_pauses;
    void (*before_rename)(const char *to); /* it runs once */
    const char *failing_rename;            /* the end of the name that cannot be replaced */
} system_is;

WRAP(int, fcntl, int fd, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    errno = ENOLCK;
    return system_is.no_locks ? -1 : real_fcntl(fd, command, argument);
}

WRAP(int, nanosleep, const struct timespec *pause, struct timespec *left) {
    return system_is.no_pauses ? 0 : real_nanosleep(pause, left);
}

WRAP(int, rename, const char *from, const char *to) {
    void (*hook)(const char *) = system_is.before_rename;
    const bool fails = system_is.failing_rename && str_ends(to, system_is.failing_rename);
    if (hook && (fails || !system_is.failing_rename)) {
        system_is.before_rename = NULL;
        hook(to);
    }
    errno = EIO;
    return fails ? -1 : real_rename(from, to);
}

static size_t count_of(const char *const *paths) {
    return paths[1] ? 2 : 1;
}

static void lock_paths(Arena *arena, void *paths) {
    save_lock(arena, paths, count_of(paths), NULL);
}

TEST(calls_wait_only_for_those_that_they_overlap) {
    static const struct {
        const char *held[2], *wanted[2];
        bool waits;
    } CASES[] = {
        {{"a/x"}, {"a/y"}, true},
        {{"a/x"}, {"b/x"}, false},
        {{"a/x"}, {"a/deep/x"}, false},
        {{"a"}, {"a/deep/x"}, true},
        {{"a/deep"}, {"a"}, true},
        {{"a/x"}, {"a/"}, true},
        {{"a"}, {"ab"}, false},
        {{"a", "b"}, {"b", "a"}, true},
        {{"a/x", "a/deep"}, {"b"}, false},
        {{"."}, {"b/x"}, true},
        {{"folder-link/x"}, {"b/../a/y"}, true},
        {{"ab/file-link"}, {"a/y"}, true},
        {{"a/new/er/x"}, {"a"}, true},
    };
    write_file(arena, "a/deep/x", bytes_of(""));
    write_file(arena, "a/x", bytes_of(""));
    write_file(arena, "ab/x", bytes_of(""));
    write_file(arena, "b/x", bytes_of(""));
    assert_true(symlink("a", "folder-link") == 0 && symlink("../a/x", "ab/file-link") == 0);
    system_is.no_pauses = true;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Arena *holder = arena_child(arena), *other = arena_child(arena);
        lock_paths(holder, (void *)CASES[i].held);
        if ((arena_try(other, lock_paths, (void *)CASES[i].wanted) == CVSCONF_WRITE_FAILED) != CASES[i].waits)
            fail_test("case %zu: %s", i, arena_failure(other));
        arena_clear(other);
        arena_clear(holder);
    }
    system_is.no_pauses = false;
}

static void save_pair(Arena *arena, void *text) {
    SavedFile files[] = {{"first", bytes_of(text), .original = bytes_of("old")},
                         {"second", bytes_of(text), .original = bytes_of("old")}};
    save_commit(save_prepare(save_lock(arena, NULL, 0, NULL), files, COUNT_OF(files), true));
}

static void write_over_first(const char *to) {
    (void)to;
    Arena *arena = arena_new();
    write_file(arena, "first", bytes_of("another's"));
    arena_free(arena);
}

TEST(a_rollback_leaves_what_another_program_wrote) {
    write_file(arena, "first", bytes_of("old"));
    write_file(arena, "second", bytes_of("old"));
    system_is.failing_rename = "/second";
    system_is.before_rename = write_over_first;
    assert_int_equal(arena_try(arena, save_pair, "new"), CVSCONF_PARTLY_WRITTEN);
    system_is.failing_rename = NULL;
    assert_contains(arena_failure(arena), "first is written, and its old text is in");
    assert_string_equal(read_file(arena, "first").bytes, "another's");
    assert_string_equal(read_file(arena, "second").bytes, "old");
}

static Arena *rival_arena;
static Save rival;

static void commit_rival(Arena *arena, void *data) {
    (void)arena, (void)data;
    save_commit(rival);
}

static void let_rival_fail(const char *to) {
    (void)to;
    assert_int_equal(arena_try(rival_arena, commit_rival, NULL), CVSCONF_WRITE_FAILED);
}

TEST(without_locks_the_second_writer_gives_way) {
    write_file(arena, "first", bytes_of("old"));
    write_file(arena, "second", bytes_of("old"));
    system_is.no_locks = true;
    SavedFile files[] = {{"first", .content = bytes_of("rival")}, {"second", .content = bytes_of("rival")}};
    rival_arena = arena_child(arena);
    rival = save_prepare(save_lock(rival_arena, NULL, 0, NULL), files, COUNT_OF(files), true);
    system_is.before_rename = let_rival_fail;
    save_pair(arena, "new");
    system_is.no_locks = false;
    assert_string_equal(read_file(arena, "first").bytes, "new");
    assert_string_equal(read_file(arena, "second").bytes, "new");
    assert_int_equal(folder_read(arena, "").count, 2);
}

enum { THREADS = 6, ROUNDS = 10 };

typedef struct {
    pthread_t thread;
    const char *paths[2];
    const char *key;
    cvsconf_status status;
} Editor;

static void *add_cell(void *data) {
    Editor *editor = data;
    cvsconf_context *context = cvsconf_context_new();
    editor->status = cvsconf_set_option(context, CVSCONF_OPTION_USER, "tester");
    if (editor->status == CVSCONF_OK)
        editor->status = cvsconf_set_option(context, CVSCONF_OPTION_ADD_CELL, editor->key);
    if (editor->status == CVSCONF_OK)
        editor->status = cvsconf_edit(context, editor->paths, count_of(editor->paths), NULL);
    cvsconf_context_free(context);
    return NULL;
}

/* All reach the config in "a": by its name, by its folder, beside another folder in both orders, and through a link. */
TEST(edits_on_threads_all_take_effect) {
    static const char *const OPERANDS[][2] = {{"a/llama_single.json"}, {"a"}, {"a", "b"}, {"b", "a"}, {"c"}, {"."}};
    for (size_t round = 0; round < ROUNDS; round++) {
        for (const char *const *folder = STRINGS("a/", "b/"); *folder; folder++) {
            Fixture fixture = fixture_read(arena, "megatron-single");
            fixture.config.name = str_concat(arena, *folder, fixture.config.name, "");
            fixture.thresholds.name = str_concat(arena, *folder, fixture.thresholds.name, "");
            fixture_write(arena, &fixture);
        }
        assert_true(round > 0 || (mkdir("c", 0777) == 0 && symlink("../a", "c/link") == 0));
        Editor editors[THREADS];
        for (size_t i = 0; i < THREADS; i++) {
            editors[i] = (Editor){.paths = {OPERANDS[i][0], OPERANDS[i][1]},
                                  .key = arena_format(arena, "MBS=1,GBS=%zu,PRECISION=BF16", 8 * (i + 1))};
            assert_int_equal(pthread_create(&editors[i].thread, NULL, add_cell, &editors[i]), 0);
        }
        for (size_t i = 0; i < THREADS; i++)
            assert_int_equal(pthread_join(editors[i].thread, NULL), 0);
        for (size_t i = 0; i < THREADS; i++) {
            assert_int_equal(editors[i].status, CVSCONF_OK);
            assert_contains(read_file(arena, "a/llama_single.json").bytes, editors[i].key);
            assert_contains(read_file(arena, "a/mi325x_threshold.json").bytes, editors[i].key);
        }
        assert_int_equal(folder_read(arena, "a").count, 2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(calls_wait_only_for_those_that_they_overlap),
        BENCH_TEST(a_rollback_leaves_what_another_program_wrote),
        BENCH_TEST(without_locks_the_second_writer_gives_way),
        BENCH_TEST(edits_on_threads_all_take_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
