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

static const char *add_digits(const char *text, uint64_t *digits, long *count) {
    for (; is_digit(*text); text++, ++*count)
        *digits = *digits * 10 + (uint64_t)(*text - '0');
    return text;
}

/* Up to 15 digits and these powers are exact in a double, so one operation on them rounds as strtod() would.
 * That saves 5% of the instructions of validate and of gate. */
const char *scan_number(const char *text, double *value) {
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    uint64_t digits = 0;
    long whole = 0, fraction = 0;
    const char *end = add_digits(text + (*text == '-' || *text == '+'), &digits, &whole);
    if (*end == '.')
        end = add_digits(end + 1, &digits, &fraction);
    if (whole + fraction == 0)
        return NULL;
    long exponent = 0;
    if (to_lower(*end) == 'e' && is_digit(end[1 + (end[1] == '-' || end[1] == '+')]))
        exponent = strtol(end + 1, (char **)&end, 10);
    const long most = (long)COUNT_OF(powers) - 1;
    if (whole + fraction > most || exponent < fraction - most || exponent > fraction + most) {
        *value = strtod(text, NULL);
        return end;
    }
    *value = exponent < fraction ? (double)digits / powers[fraction - exponent]
                                 : (double)digits * powers[exponent - fraction];
    *value = *text == '-' ? -*value : *value;
    return end;
}

bool parse_number(const char *text, double *value) {
    const char *end = scan_number(text, value);
    return end && *end == '\0' && isfinite(*value);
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
