/* Reading a log's numbers, and rounding limits taken from them. */
#include <stdlib.h>

#include "base/number.h"
#include "support/support.h"

static void add_random_digits(Text *text, Random *random, size_t count) {
    while (count-- > 0)
        text_add_char(text, DIGITS[random_below(random, 10)]);
}

TEST(scan_number_agrees_with_strtod) {
    static const char *const signs[] = {"", "-", "+"}, *const tails[] = {"", " |", "/7.5", "%", "e", "E+", "GiB"};
    Random random = {5};
    for (int round = 0; round < 20000; round++) {
        Text text = text_new(arena);
        text_add(&text, signs[random_below(&random, COUNT_OF(signs))]);
        const size_t whole = random_below(&random, 12);
        add_random_digits(&text, &random, whole);
        if (whole == 0 || random_below(&random, 4)) {
            text_add_char(&text, '.');
            add_random_digits(&text, &random, (whole == 0) + random_below(&random, 12));
        }
        if (random_below(&random, 2))
            text_printf(&text, "E%s%02zu", signs[random_below(&random, 3)],
                        random_below(&random, round % 9 ? 30 : 400));
        text_add(&text, tails[random_below(&random, COUNT_OF(tails))]);
        char *end;
        double value = 0;
        const char *number = text_string(&text);
        const double expected = strtod(number, &end);
        if (scan_number(number, &value) != end || value != expected)
            fail_test("%s is read as %.17g", number, value);
    }
}

TEST(scan_number_needs_a_digit) {
    static const char *const texts[] = {"", "-", ".", "+.", "e5", " 1", "nan", "inf"};
    double value;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_null(scan_number(texts[i], &value));
}

TEST(round_outwards_gives_the_nearest_four_digits_on_each_side) {
    static const struct {
        double value, down, up;
    } cases[] = {
        {783.6835, 783.6, 783.7},
        {20081.145, 20080, 20090},
        {0.525, 0.525, 0.525},
        {0, 0, 0},
        {9999.5, 9999, 10000},
        {999.99, 999.9, 1000},
        {1000.01, 1000, 1001},
        {1e22, 1e22, 1e22},
        {-1.2345, -1.235, -1.234},
        {0.1 + 0.2, 0.3, 0.3001},
        {1.23456e-9, 1.234e-9, 1.235e-9},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double down = round_outwards(cases[i].value, false), up = round_outwards(cases[i].value, true);
        if (down != cases[i].down || up != cases[i].up)
            fail_test("%.17g is put between %.17g and %.17g", cases[i].value, down, up);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(scan_number_agrees_with_strtod),
        BENCH_TEST(scan_number_needs_a_digit),
        BENCH_TEST(round_outwards_gives_the_nearest_four_digits_on_each_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
