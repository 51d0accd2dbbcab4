/* The search for many texts at once, against the plain search for each in turn. */
#include "runs/read/keywords.h"
#include "support/verdicts.h"

enum { GROUPS = 4, MOST_TEXTS = 25 };

/* Few letters, so that texts overlap and nearly match. "@`" and "[{" differ by the bit that letter case does. */
static char *random_text(Arena *arena, Random *random, size_t length) {
    static const char letters[] = "aAbB @`[{\xc3";
    char *text = arena_alloc(arena, length + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = letters[random_below(random, sizeof letters - 1)];
    return text;
}

static const char *first_listed_plainly(const KeywordGroup *groups, const char *line, size_t *group) {
    for (*group = 0; *group < GROUPS; ++*group) {
        for (const char *const *text = groups[*group].texts; *text; text++) {
            if (groups[*group].any_case ? str_contains_any_case(line, *text) : strstr(line, *text) != NULL)
                return *text;
        }
    }
    return NULL;
}

static void fill_groups(Arena *arena, Random *random, KeywordGroup *groups, size_t shortest) {
    for (size_t group = 0; group < GROUPS; group++) {
        const size_t count = 1 + random_below(random, MOST_TEXTS);
        const char **texts = arena_array(arena, count + 1, sizeof *texts);
        for (size_t i = 0; i < count; i++)
            texts[i] = random_text(arena, random, shortest + random_below(random, 12));
        groups[group] = (KeywordGroup){texts, group % 2 == 1};
    }
}

/* Noise around a keyword that may be in upper case, or lack its last letter. */
static const char *random_line(Arena *arena, Random *random, const KeywordGroup *groups) {
    char *text = arena_string(arena, groups[random_below(random, GROUPS)].texts[0]);
    text[strlen(text) - random_below(random, 2)] = '\0';
    const char *before = random_text(arena, random, random_below(random, 20));
    const char *after = random_text(arena, random, random_below(random, 2) ? 0 : random_below(random, 20));
    return str_concat(arena, before, random_below(random, 2) ? text : str_upper(arena, text), after);
}

static bool expect_as_plain_search(Arena *arena, const Keywords *keywords, const KeywordGroup *groups,
                                   const char *line) {
    size_t group;
    const char *expected = first_listed_plainly(groups, line, &group), *end = line + strlen(line);
    const Keyword *keyword = keywords_first_listed(keywords, line, end);
    const char *place = keywords_find(keywords, line, end);
    assert_ptr_equal(keyword ? keyword->text : NULL, expected);
    assert_int_equal(place != NULL, expected != NULL);
    if (!keyword || !place)
        return false;
    assert_int_equal(keyword->group, group);
    assert_non_null(first_listed_plainly(groups, place, &group));
    assert_null(first_listed_plainly(groups, arena_copy(arena, line, (size_t)(place - line)), &group));
    return true;
}

TEST(it_finds_what_a_plain_search_finds) {
    Random random = {5};
    size_t found = 0;
    for (size_t round = 0; round < 100; round++) {
        KeywordGroup groups[GROUPS];
        fill_groups(arena, &random, groups, 1 + round % 20);
        const Keywords *keywords = keywords_new(arena, groups, GROUPS);
        for (size_t i = 0; i < 100; i++)
            found += expect_as_plain_search(arena, keywords, groups, random_line(arena, &random, groups));
    }
    assert_in_range(found, 3000, 8000);
}

TEST(a_keyword_must_lie_wholly_inside_the_range) {
    const char *line = "a GPU Hang";
    const Keywords *keywords = keywords_new(arena, &(KeywordGroup){(const char *[]){"", "GPU Hang", NULL}, false}, 1);
    assert_ptr_equal(keywords_find(keywords, line, line + 10), line + 2);
    assert_null(keywords_find(keywords, line, line + 9));
    assert_null(keywords_find(keywords, line + 3, line + 10));
    assert_null(keywords_find(keywords_new(arena, &(KeywordGroup){0}, 1), line, line + 10));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(it_finds_what_a_plain_search_finds),
        BENCH_TEST(a_keyword_must_lie_wholly_inside_the_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
