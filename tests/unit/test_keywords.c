/* The search for many texts at once, against the plain search for each in turn. */
#include "runs/read/keywords.h"
#include "support/verdicts.h"

enum { MAX_KEYWORDS = 100 };

/* Few letters, so that texts overlap and nearly match. "@`" and "[{" differ by the bit that letter case does. */
static char *random_text(Arena *arena, Random *random, size_t length) {
    static const char letters[] = "aAbB @`[{\xc3";
    char *text = arena_alloc(arena, length + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = letters[random_below(random, sizeof letters - 1)];
    return text;
}

static bool holds(const char *line, const Keyword *keyword) {
    return keyword->any_case ? str_contains_any_case(line, keyword->text) : strstr(line, keyword->text) != NULL;
}

static bool holds_any(const char *line, KeywordList list) {
    size_t i = 0;
    while (i < list.count && !holds(line, &list.items[i]))
        i++;
    return i < list.count;
}

static KeywordList random_keywords(Arena *arena, Random *random, size_t shortest) {
    KeywordList list = {0};
    for (size_t count = 1 + random_below(random, MAX_KEYWORDS); list.count < count;)
        keywords_add(arena, &list, STRINGS(random_text(arena, random, shortest + random_below(random, 12))),
                     (Keyword){.any_case = list.count % 2 == 1, .index = list.count});
    if (!list.items)
        fail_test("no keyword was added");
    return list;
}

/* Noise around a keyword that may be in upper case, or lack its last letter. */
static const char *random_piece(Arena *arena, Random *random, KeywordList list) {
    char *text = arena_string(arena, list.items[random_below(random, list.count)].text);
    text[strlen(text) - random_below(random, 2)] = '\0';
    const char *before = random_text(arena, random, random_below(random, 20));
    const char *after = random_text(arena, random, random_below(random, 2) ? 0 : random_below(random, 20));
    return str_concat(arena, before, random_below(random, 2) ? text : str_upper(arena, text), after);
}

/* Returns how many keywords the line holds. */
static size_t expect_as_plain_search(Arena *arena, const Keywords *keywords, KeywordList list, const char *line) {
    const Keyword *found[MAX_KEYWORDS];
    const char *end = line + strlen(line), *place = keywords_find(keywords, line, end);
    const size_t count = keywords_find_all(keywords, line, end, found);
    size_t expected = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (holds(line, &list.items[i]) && (expected >= count || found[expected++]->index != i))
            fail_test("\"%s\" is not listed in its place for \"%s\"", list.items[i].text, line);
    }
    assert_int_equal(count, expected);
    assert_int_equal(place != NULL, count > 0);
    if (place) {
        assert_true(holds_any(place, list));
        assert_false(holds_any(arena_copy(arena, line, (size_t)(place - line)), list));
    }
    return count;
}

TEST(it_finds_what_a_plain_search_finds) {
    Random random = {5};
    size_t with_some = 0, with_several = 0;
    for (size_t round = 0; round < 100; round++) {
        const KeywordList list = random_keywords(arena, &random, 1 + round % 20);
        const Keywords *keywords = keywords_new(arena, list);
        for (size_t i = 0; i < 100; i++) {
            const char *first = random_piece(arena, &random, list);
            const char *line = str_concat(arena, first, i % 2 ? random_piece(arena, &random, list) : "", "");
            const size_t count = expect_as_plain_search(arena, keywords, list, line);
            with_some += count > 0;
            with_several += count > 1;
        }
    }
    assert_true(with_some > 3000 && with_some < 8000 && with_several > 500);
}

TEST(a_keyword_must_lie_wholly_inside_the_range) {
    const char *line = "a GPU Hang";
    KeywordList list = {0};
    keywords_add(arena, &list, NULL, (Keyword){0});
    assert_null(keywords_find(keywords_new(arena, list), line, line + 10));
    keywords_add(arena, &list, STRINGS("", "GPU Hang"), (Keyword){0});
    const Keywords *keywords = keywords_new(arena, list);
    assert_ptr_equal(keywords_find(keywords, line, line + 10), line + 2);
    assert_null(keywords_find(keywords, line, line + 9));
    assert_null(keywords_find(keywords, line + 3, line + 10));
}

TEST(a_shape_takes_any_digit) {
    static const struct {
        const char *line;
        int place;
    } rows[] = {{"F0914 10", 0}, {"at f1231 ", 3}, {"F09a4 ", -1}, {"F#### ", -1}, {"F0:14 ", -1}, {"F0914", -1}};
    KeywordList list = {0};
    keywords_add(arena, &list, STRINGS("F#### "), (Keyword){.is_shape = true});
    const Keywords *keywords = keywords_new(arena, list);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *line = rows[i].line, *found = keywords_find(keywords, line, line + strlen(line));
        assert_int_equal(found ? found - line : -1, rows[i].place);
    }
    assert_true(keywords_may_join(keywords, '9', '1', '4'));
}

TEST(each_cut_through_a_keyword_may_join) {
    Random random = {7};
    const KeywordList list = random_keywords(arena, &random, 2);
    const Keywords *keywords = keywords_new(arena, list);
    for (size_t i = 0; i < list.count; i++) {
        for (const char *at = str_concat(arena, str_upper(arena, list.items[i].text), "\n", ""); at[2]; at++)
            assert_true(keywords_may_join(keywords, at[0], at[1], at[2]));
    }
    assert_false(keywords_may_join(keywords, 'a', 'z', 'a'));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(it_finds_what_a_plain_search_finds),
        BENCH_TEST(a_shape_takes_any_digit),
        BENCH_TEST(each_cut_through_a_keyword_may_join),
        BENCH_TEST(a_keyword_must_lie_wholly_inside_the_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
