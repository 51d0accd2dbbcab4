#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/str.h"

bool parse_digits(const char *text, int64_t *value) {
    const char *c = text;
    int64_t sum = 0;
    for (; is_digit(*c); c++)
        sum = sum > (INT64_MAX - 9) / 10 ? INT64_MAX : sum * 10 + (*c - '0');
    *value = sum;
    return c > text && *c == '\0';
}

bool parse_count(const char *text, int64_t *value) {
    return parse_digits(text, value) && *value >= 1 && *value <= LIMIT_COUNT;
}

bool parse_number(const char *text, double *value) {
    int64_t whole;
    if (parse_digits(text, &whole) && whole < INT64_MAX) {
        *value = (double)whole;
        return true;
    }
    char *end;
    *value = strtod(text, &end);
    return *end == '\0' && isfinite(*value) && str_consists_of(text, DIGITS "+-.eE");
}

const char *number_text(Arena *arena, double value) {
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    return arena_string(arena, text);
}

static double scaled(long digits, long exponent) {
    char text[48];
    (void)snprintf(text, sizeof text, "%lde%ld", digits, exponent);
    return strtod(text, NULL);
}

/* Works in decimal text, since scaling by a power of ten in binary could cross the value. */
double round_outwards(double value, bool upwards) {
    if (value < 0)
        return -round_outwards(-value, !upwards);
    char text[32];
    (void)snprintf(text, sizeof text, "%.3e", value);
    const double nearest = strtod(text, NULL);
    if (upwards ? nearest >= value : nearest <= value)
        return nearest;
    const long digits = (text[0] - '0') * 1000L + strtol(text + 2, NULL, 10);
    const long exponent = strtol(text + 6, NULL, 10) - 3;
    if (upwards)
        return scaled(digits + 1, exponent);
    return digits == 1000 ? scaled(9999, exponent - 1) : scaled(digits - 1, exponent);
}
