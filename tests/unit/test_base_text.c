/* Strings, numbers, paths, suggestions and text for people. */
#include <stdlib.h>

#include "base/number.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/suggest.h"
#include "base/table.h"
#include "base/utf8.h"
#include "support/support.h"

TEST(strings) {
    assert_true(str_ends("a.json", ".json") && !str_ends("n", ".json"));
    assert_true(str_contains_any_case("a/PriMus", "primus") && !str_contains_any_case("primu", "primus"));
    assert_true(str_equal_any_case("Ab", "aB") && !str_equal_any_case("[", "{"));
    assert_true(str_consists_of("12", DIGITS) && !str_consists_of("", DIGITS));
    assert_string_equal(str_trimmed(arena, " \ta b\n"), "a b");
    assert_string_equal(str_upper(arena, "mi3é"), "MI3é");
    char *rest = arena_string(arena, "a,");
    assert_string_equal(str_split(&rest, ','), "a");
    assert_string_equal(str_split(&rest, ','), "");
    assert_null(str_split(&rest, ','));
}

TEST(counts_and_numbers) {
    int64_t count;
    double number;
    assert_true(parse_count("2147483647", &count) && count == 2147483647);
    assert_true(parse_digits("99999999999999999999999", &count) && count == INT64_MAX);
    assert_true(parse_number("-2.5e1", &number) && number == -25);
    const char *const no_counts[] = {"", "0", "2147483648", "-1", "+1", " 1", "1.0", "1e3"};
    for (size_t i = 0; i < COUNT_OF(no_counts); i++)
        assert_false(parse_count(no_counts[i], &count));
    const char *const no_numbers[] = {"", ".", "nan", "inf", "1e999", "0x10", "1,5", "1e"};
    for (size_t i = 0; i < COUNT_OF(no_numbers); i++)
        assert_false(parse_number(no_numbers[i], &number));
}

TEST(numbers_read_back_and_round_outwards) {
    Random random = {2};
    for (int i = 0; i < 2000; i++) {
        const double value = (double)(1 + random_below(&random, 10000000)) / (double)(1 + random_below(&random, 9999));
        const double down = round_outwards(value, false), up = round_outwards(value, true);
        assert_true(strtod(number_text(arena, value), NULL) == value);
        assert_true(down <= value && value <= up && up - down <= value * 0.00101);
    }
    assert_string_equal(number_text(arena, round_outwards(999.99, false)), "999.9");
    assert_string_equal(number_text(arena, round_outwards(-0.12345, true)), "-0.1234");
}

TEST(paths) {
    const char *const normal[][2] = {{"//a/./b/../c/", "/a/c"}, {"/..", "/"}, {"/a/..b", "/a/..b"}, {"/a/..", "/"}};
    for (size_t i = 0; i < COUNT_OF(normal); i++)
        assert_string_equal(path_normal(arena, normal[i][0]), normal[i][1]);
    assert_true(path_within("/a/b", "/a") && path_within("/a", "/a") && path_within("/a", "/"));
    assert_false(path_within("/ab", "/a"));
    assert_string_equal(path_name("a/b.json"), "b.json");
    assert_string_equal(path_folder(arena, "b.json"), "");
    assert_string_equal(path_join(arena, path_folder(arena, "/b.json"), "c"), "/c");
    assert_string_equal(path_join(arena, "a", "/c"), "/c");
}

TEST(suggestions) {
    assert_int_equal(edit_distance("smoke", "smkoe", 2), 1);
    assert_int_equal(edit_distance("kitten", "sitting", 3), 3);
    assert_int_equal(edit_distance("a", "abcdefgh", 2), 3);
    static const char *const words[] = {"",      "a",      "ba",     "abab",   "baba",
                                        "bbaab", "cabbac", "xxabab", "ababyy", "bacbacba"};
    for (size_t i = 0; i < COUNT_OF(words) * COUNT_OF(words); i++) {
        const char *a = words[i / COUNT_OF(words)], *b = words[i % COUNT_OF(words)];
        const size_t whole = edit_distance(a, b, 100);
        for (size_t max = 0; max < 6; max++)
            assert_int_equal(edit_distance(a, b, max), whole > max ? max + 1 : whole);
    }
    assert_true(is_near_miss("SMOKE", "smoke") && is_near_miss("smok", "smoke") && is_near_miss("devi", "device"));
    assert_false(is_near_miss("smo", "smoke") || is_near_miss("dev", "device"));
    const char *const names[] = {"save_iters", "save_iter", NULL};
    assert_string_equal(suggest("save_ite", names), "save_iter");
    assert_null(suggest("owner", names));
}

TEST(utf8_round_trips_and_refuses_what_is_malformed) {
    uint32_t decoded;
    for (uint32_t point = 1; point <= 0x10FFFF; point += point < 0x10100 ? 1 : 255) {
        char bytes[5] = {0};
        const size_t length = utf8_encode(point, bytes);
        assert_int_equal(utf8_decode(bytes, &decoded), is_surrogate(point) ? 0 : length);
        assert_true(is_surrogate(point) || decoded == point);
    }
    const char *const malformed[] = {"\x80", "\xC0\xAF", "\xE0\x80\xAF", "\xE2\x82", "\xF4\x90\x80\x80", "\xFF"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_int_equal(utf8_decode(malformed[i], &decoded), 0);
}

TEST(quoting) {
    assert_string_equal(quoted(arena, "é"), "\"é\"");
    assert_null(strpbrk(quoted(arena, "\x1b[0m\n\xFF"), "\x1b\n\xFF"));
    assert_true(str_ends(quoted(arena, arena_format(arena, "%999d", 1)), " ...\""));
    assert_string_equal(shell_word(arena, "a/b:c"), "a/b:c");
    assert_string_equal(shell_word(arena, ""), "''");
    assert_string_equal(shell_word(arena, "it's $x"), "'it'\\''s $x'");
    assert_string_equal(shell_word(arena, "a\n"), "$'a\\012'");
}

TEST(lists_and_tables) {
    assert_string_equal(word_list(arena, (const char *const[]){"a", "b", "c", NULL}, "or"), "a, b or c");
    Table table = table_new(arena, "k|value");
    table_add(&table, "éée");
    table_add(&table, "%d", 1);
    Text out = text_new(arena);
    table_write(&table, 1, &out);
    assert_string_equal(text_string(&out), " k    value\n éée  1\n");
}

TEST(a_sink_gets_every_byte_in_order) {
    Capture *capture = capture_new(arena);
    Text streamed = text_to_sink(arena, &capture->sink), kept = text_new(arena);
    for (int i = 0; i < 30000; i++) {
        text_say(&streamed, RED, "%d,", i);
        text_printf(&kept, "%d,", i);
    }
    text_flush(&streamed);
    assert_string_equal(captured(capture), text_string(&kept));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(strings), BENCH_TEST(counts_and_numbers), BENCH_TEST(numbers_read_back_and_round_outwards),
        BENCH_TEST(paths),   BENCH_TEST(suggestions),        BENCH_TEST(utf8_round_trips_and_refuses_what_is_malformed),
        BENCH_TEST(quoting), BENCH_TEST(lists_and_tables),   BENCH_TEST(a_sink_gets_every_byte_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
