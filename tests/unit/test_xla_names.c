/* The table of XLA's flags is searched by halves, so a row out of order would hide a flag. */
#include "suites/maxtext/xla.h"
#include "support/training.h"

static void every_flag_is_found(void **state) {
    (void)state;
    static const struct {
        const char *name;
        XlaType type;
    } flags[] = {
#define FLAG(name, type) {#name, XLA_##type},
#include "suites/maxtext/xla_flags.def"
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        assert_int_equal(xla_flag_type(flags[i].name), flags[i].type);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_flag_is_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
