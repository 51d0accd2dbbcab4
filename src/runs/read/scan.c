#include "runs/read/scan.h"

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

const char *after_found(const char *at, const char *text) {
    return at ? after_text(strstr(at, text), text) : NULL;
}

/* torchrun writes "[rank3]:" or "[default3]:", by its role, and Primus "[rank-3/8]". */
static const char *after_role(const char *bracket) {
    const char *at = after_text(bracket + 1, "rank");
    return at ? at + (*at == '-') : after_text(bracket + 1, "default");
}

uint32_t process_of_prefix(const char *start, const char *end) {
    int64_t task, rank;
    /* With `srun --label`, several nodes' ranks of the same number share a file. */
    const char *label = after_text(after_integer(start, &task), ": ");
    const uint32_t of_task = label && label <= end && task < LIMIT_NODES ? (uint32_t)task + 1 : 0;
    for (const char *at = start; (at = memchr(at, '[', (size_t)(end - at))); at++) {
        if (after_integer(after_role(at), &rank) && rank < LIMIT_RANKS)
            return (of_task << 8) + (uint32_t)rank + 1;
    }
    return of_task << 8;
}
