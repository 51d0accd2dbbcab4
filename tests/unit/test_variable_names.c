/* The table of variables is searched by halves, so a name out of order would be taken for a typo. */
#include "support/invariants.h"
#include "training/variable_names.h"

static const char *const NAMES[] = {
#include "training/variable_names.def"
};

TEST(the_names_are_sorted_and_none_is_taken_for_a_typo) {
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        assert_true(i == 0 || strcmp(NAMES[i - 1], NAMES[i]) < 0);
        assert_null(variable_meant(NAMES[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {BENCH_TEST(the_names_are_sorted_and_none_is_taken_for_a_typo)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
