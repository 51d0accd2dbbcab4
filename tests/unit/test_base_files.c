/* Reading and saving files. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/save.h"
#include "support/support.h"

TEST(a_file_is_read_up_to_the_limit) {
    write_file(arena, "big", bytes_of("x"));
    assert_int_equal(truncate("big", LIMIT_FILE_BYTES), 0);
    assert_int_equal(file_read(arena, "big").content.size, LIMIT_FILE_BYTES);
    assert_int_equal(truncate("big", LIMIT_FILE_BYTES + 1), 0);
    assert_true(file_read(arena, "big").too_large);
    assert_non_null(file_read(arena, "absent").fault);
    assert_non_null(file_read(arena, ".").fault);
}

TEST(a_folder_is_sorted_and_links_are_not_followed) {
    write_file(arena, "b/file", bytes_of(""));
    assert_int_equal(symlink("b", "a"), 0);
    const Folder folder = folder_read(arena, "");
    assert_int_equal(folder.count, 2);
    assert_string_equal(folder.entries[0].name, "a");
    assert_true(!folder.entries[0].is_folder && folder.entries[1].is_folder);
}

TEST(replacing_keeps_the_mode_and_the_link) {
    write_file(arena, "real", bytes_of("old"));
    assert_true(chmod("real", 0640) == 0 && symlink("real", "link") == 0);
    SavedFile file = {.path = "link", .content = bytes_of("new")};
    save_commit(save_prepare(save_lock(arena, NULL, 0, NULL), &file, 1, true));
    assert_string_equal(read_file(arena, "real").bytes, "new");
    struct stat status;
    assert_true(stat("real", &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_false(file.unchanged);
    save_commit(save_prepare(save_lock(arena, NULL, 0, NULL), &file, 1, false));
    assert_true(file.unchanged);
    assert_int_equal(folder_read(arena, "").count, 2);
}

static void commit(Arena *arena, void *save) {
    (void)arena;
    save_commit(*(Save *)save);
}

static void save_two(Arena *arena, void *files) {
    save_commit(save_prepare(save_lock(arena, NULL, 0, NULL), files, 2, true));
}

/* The arena ends here, and with it the lock. */
static void assert_refused(SavedFile *files, const char *reason) {
    Arena *arena = arena_new();
    assert_int_equal(arena_try(arena, save_two, files), CVSCONF_WRITE_FAILED);
    assert_contains(arena_failure(arena), reason);
    arena_free(arena);
}

TEST(a_file_that_changed_since_it_was_read_stops_the_whole_set) {
    static const char *const edits[] = {"olD", "ol", "older", ""};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        write_file(arena, "a", bytes_of("old"));
        write_file(arena, "b", bytes_of("old"));
        SavedFile files[] = {{.path = "a", .content = bytes_of("new"), .original = bytes_of("old")},
                             {.path = "b", .content = bytes_of("new"), .original = bytes_of("old")}};
        Save save = save_prepare(save_lock(arena, NULL, 0, NULL), files, 2, true);
        write_file(arena, "b", bytes_of(edits[i]));
        assert_int_equal(arena_try(arena, commit, &save), CVSCONF_WRITE_FAILED);
        assert_contains(arena_failure(arena), "changed since it was read");
        assert_refused(files, "changed since it was read");
        assert_string_equal(read_file(arena, "a").bytes, "old");
        assert_string_equal(read_file(arena, "b").bytes, edits[i]);
        assert_int_equal(folder_read(arena, "").count, 2);
    }
}

TEST(two_paths_to_one_file_need_the_same_text) {
    assert_int_equal(symlink(".", "here"), 0);
    SavedFile files[] = {{.path = "a", .content = bytes_of("one")}, {.path = "here/a", .content = bytes_of("two")}};
    assert_refused(files, "the same file as a");
    assert_false(file_exists("a"));
    files[1].content = files[0].content;
    save_two(arena, files);
    assert_string_equal(read_file(arena, "a").bytes, "one");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(a_file_is_read_up_to_the_limit),
        BENCH_TEST(a_folder_is_sorted_and_links_are_not_followed),
        BENCH_TEST(replacing_keeps_the_mode_and_the_link),
        BENCH_TEST(a_file_that_changed_since_it_was_read_stops_the_whole_set),
        BENCH_TEST(two_paths_to_one_file_need_the_same_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
