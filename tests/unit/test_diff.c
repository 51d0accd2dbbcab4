/* The line diff, and the patches made from it. */
#include <spawn.h>
#include <sys/wait.h>

#include "document/splice/patch.h"
#include "support/support.h"

extern char **environ;

enum { MAX_LINES = 40 };

/* Each line is one of the first `kinds` letters. */
static Bytes random_lines(Arena *arena, Random *random, size_t count, size_t kinds) {
    Text out = text_new(arena);
    for (size_t i = 0; i < count; i++)
        text_printf(&out, "%c\n", LOWER_CASE[random_below(random, kinds)]);
    return text_bytes(&out);
}

static size_t fewest_changed_lines(Bytes old, Bytes new) {
    size_t common[MAX_LINES + 1][MAX_LINES + 1] = {{0}};
    const size_t rows = old.size / 2, columns = new.size / 2;
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            const size_t without = common[i][j + 1] > common[i + 1][j] ? common[i][j + 1] : common[i + 1][j];
            common[i + 1][j + 1] = old.bytes[2 * i] == new.bytes[2 * j] ? common[i][j] + 1 : without;
        }
    }
    return rows + columns - 2 * common[rows][columns];
}

static void add_lines(Text *out, const Lines *lines, size_t from, size_t to) {
    text_add_bytes(out, lines->starts[from], (size_t)(lines->starts[to] - lines->starts[from]));
}

/* Checks that the diff leads from `old` to `new`, and returns how many lines it names. */
static size_t checked_diff_size(Arena *arena, Bytes old, Bytes new) {
    const Diff diff = diff_lines(arena, old, new);
    Text out = text_new(arena);
    size_t done = 0, size = 0;
    for (size_t i = 0; i < diff.count; i++) {
        const Difference *each = &diff.differences[i];
        add_lines(&out, &diff.old, done, each->old_from);
        add_lines(&out, &diff.new, each->new_from, each->new_to);
        done = each->old_to;
        size += each->old_to - each->old_from + each->new_to - each->new_from;
    }
    add_lines(&out, &diff.old, done, diff.old.count);
    assert_string_equal(text_string(&out), new.bytes);
    return size;
}

TEST(a_diff_is_right_and_as_short_as_can_be) {
    Random random = {2};
    Arena *scratch = arena_child(arena);
    for (size_t i = 0; i < 10000; i++) {
        const Bytes old = random_lines(scratch, &random, random_below(&random, MAX_LINES), 1 + i % 7);
        const Bytes new = random_lines(scratch, &random, random_below(&random, MAX_LINES), 1 + i % 5);
        assert_int_equal(checked_diff_size(scratch, old, new), fewest_changed_lines(old, new));
        arena_clear(scratch);
    }
}

TEST(large_unlike_texts_still_get_a_right_diff) {
    enum { LINES = 100000 };
    Random random = {3};
    const Bytes old = random_lines(arena, &random, LINES, 2), new = random_lines(arena, &random, LINES, 2);
    assert_true(checked_diff_size(arena, old, new) < LINES / 2);
}

TEST(removing_cells_from_a_large_file_names_only_their_lines) {
    Text old = text_new(arena), new = text_new(arena);
    for (int i = 0; i < 20000; i++) {
        const char *cell = arena_format(arena, "\"%d\": {\n\"a\": 1,\n\"b\": 2\n},\n", i);
        text_add(&old, cell);
        text_add(&new, i % 20 == 7 ? "" : cell);
    }
    assert_int_equal(checked_diff_size(arena, text_bytes(&old), text_bytes(&new)), 1000 * 4);
}

static const char *patch_of(Arena *arena, const char *old, const char *new) {
    Text out = text_new(arena);
    write_patch(&(Change){"f", bytes_of(old), bytes_of(new)}, &out, NULL);
    return text_string(&out);
}

TEST(a_patch_has_three_lines_of_context_and_keeps_lines_in_place) {
    assert_string_equal(patch_of(arena, "1\n2\n3\n4\n5\n6\n7\n8\n", "1\n2\n3\n4\nnew\n5\n6\n7\n8\n"),
                        "--- a/f\n+++ b/f\n@@ -2,6 +2,7 @@\n 2\n 3\n 4\n+new\n 5\n 6\n 7\n");
    assert_string_equal(patch_of(arena, "x\na\n", "a\na\n"), "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n-x\n+a\n a\n");
    assert_string_equal(patch_of(arena, "", "a"),
                        "--- a/f\n+++ b/f\n@@ -0,0 +1,1 @@\n+a\n\\ No newline at end of file\n");
    assert_string_equal(patch_of(arena, "same\n", "same\n"), "");
}

/* Leaves out about one line in `rarity`, and at times the last line break. */
static Bytes thinned(Arena *arena, Random *random, Bytes text, size_t rarity) {
    Text out = text_new(arena);
    for (size_t at = 0; at < text.size; at += 2) {
        if (random_below(random, rarity))
            text_add_bytes(&out, text.bytes + at, 2);
    }
    out.size -= out.size > 0 && random_below(random, 4) == 0;
    return text_bytes(&out);
}

TEST(the_patch_program_applies_random_patches) {
    Random random = {4};
    Change changes[300];
    Text patch = text_new(arena);
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        const Bytes lines = random_lines(arena, &random, random_below(&random, 80), 2 + i % 20);
        changes[i].path = arena_format(arena, "%zu.json", i);
        changes[i].before = thinned(arena, &random, lines, 2 + i % 30);
        changes[i].after = thinned(arena, &random, lines, 2 + i % 30);
        write_file(arena, changes[i].path, changes[i].before);
        write_patch(&changes[i], &patch, NULL);
    }
    write_file(arena, "all.patch", text_bytes(&patch));
    char *arguments[] = {"patch", "-p1", "--silent", "--force", "--fuzz=0", "--input=all.patch", NULL};
    pid_t child;
    int status;
    assert_int_equal(posix_spawnp(&child, "patch", NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        assert_string_equal(read_file(arena, changes[i].path).bytes, changes[i].after.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(a_diff_is_right_and_as_short_as_can_be),
        BENCH_TEST(large_unlike_texts_still_get_a_right_diff),
        BENCH_TEST(removing_cells_from_a_large_file_names_only_their_lines),
        BENCH_TEST(a_patch_has_three_lines_of_context_and_keeps_lines_in_place),
        BENCH_TEST(the_patch_program_applies_random_patches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
