/* Numbers from text and back. The public functions run under the C locale, so the point is always a dot. */
#ifndef CVSCONF_BASE_NUMBER_H
#define CVSCONF_BASE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

/* Decimal digits alone. A value past INT64_MAX is read as INT64_MAX. */
bool parse_digits(const char *text, int64_t *value);

/* Digits from 1 to LIMIT_COUNT. */
bool parse_count(const char *text, int64_t *value);

/* Reads a decimal number, with an optional sign, fraction and exponent, and returns its end; NULL if there is none. */
const char *scan_number(const char *text, double *value);

/* A finite decimal number, with nothing after it. */
bool parse_number(const char *text, double *value);

/* The text of 15 to 17 significant digits, less trailing zeros, that reads back as `value`. */
const char *number_text(Arena *arena, double value);

/* `value` to four significant digits, rounded up or down: never past `value` on the other side. */
double round_outwards(double value, bool upwards);

/* The product of two numbers that are not negative; INT64_MAX where it would overflow. */
static inline int64_t saturating_product(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline double magnitude(double value) {
    return value < 0 ? -value : value;
}

/* For qsort(). */
static inline int compare_doubles(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static inline int64_t greatest_common_divisor(int64_t a, int64_t b) {
    return b ? greatest_common_divisor(b, a % b) : a;
}

#endif
