#include "results/scan.h"

#include <math.h>

#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"

const char *after_spaces(const char *at) {
    while (at && (*at == ' ' || *at == '\t'))
        at++;
    return at;
}

const char *after_text(const char *at, const char *text) {
    return at && str_starts(at = after_spaces(at), text) ? at + strlen(text) : NULL;
}

const char *after_integer(const char *at, int64_t *value) {
    if (!at || !is_digit(*(at = after_spaces(at))))
        return NULL;
    for (*value = 0; is_digit(*at) && *value <= LIMIT_COUNT; at++)
        *value = *value * 10 + (*at - '0');
    return *value <= LIMIT_COUNT ? at : NULL;
}

const char *after_figure(const char *at, double *value) {
    const char *end = at ? scan_number(at = after_spaces(at), value) : NULL;
    if (at && !end) {
        const char *word = at + is_one_of(*at, "+-");
        if (!str_starts_any_case(word, "nan") && !str_starts_any_case(word, "inf"))
            return NULL;
        end = word + (str_starts_any_case(word, "infinity") ? strlen("infinity") : strlen("inf"));
        *value = NAN;
        return is_letter(*end) ? NULL : end;
    }
    if (end && !isfinite(*value))
        *value = NAN;
    return end;
}
