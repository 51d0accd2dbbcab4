/* Which near misses are renamed by --fix. */
#include "base/suggest.h"
#include "support/support.h"

TEST(a_short_word_needs_a_neighbouring_key) {
    assert_true(is_plain_typo("maz_size", "max_size"));
    assert_true(is_plain_typo("msx_size", "max_size"));
    assert_false(is_plain_typo("mbx_size", "max_size"));
}

TEST(a_letter_at_the_end_may_mark_a_variant) {
    assert_true(is_plain_typo("containert", "container"));
    assert_false(is_plain_typo("containerb", "container"));
    assert_false(is_plain_typo("pathsx", "paths"));
}

TEST(the_start_of_a_word_carries_its_sense) {
    assert_true(is_plain_typo("xontainer", "container"));
    assert_false(is_plain_typo("montainer", "container"));
    assert_false(is_plain_typo("xcontainer", "container"));
    assert_false(is_plain_typo("atol", "rtol"));
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(a_short_word_needs_a_neighbouring_key),
                                       BENCH_TEST(a_letter_at_the_end_may_mark_a_variant),
                                       BENCH_TEST(the_start_of_a_word_carries_its_sense)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
