#include "runs/read/line_parts.h"

#include <math.h>
#include <time.h>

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

enum { LONGEST_PREFIX = 96, LEAP_YEAR = 2000, HALF_A_YEAR = 183 * 86400 };

/* Letters stand for the digits of the year, month and day, and "?" for glog's severity. The time follows. */
static const char FORMS[][12] = {"yyyy-mm-dd ", "yyyy-mm-ddT", "yyyy/mm/dd ", "yyyymmdd ", "?mmdd ", "?mdd "};

static LogDate date_in_form(const char *at, const char *form) {
    int year = 0, month = 0, day = 0;
    for (; *form; form++, at++) {
        int *part = *form == 'y' ? &year : *form == 'm' ? &month : *form == 'd' ? &day : NULL;
        if (part ? !is_digit(*at) : *form == '?' ? !is_one_of(*at, "IWEF") : *at != *form)
            return (LogDate){0};
        if (part)
            *part = *part * 10 + *at - '0';
    }
    int64_t hour, minute, second;
    at = after_integer(after_text(after_integer(after_text(after_integer(at, &hour), ":"), &minute), ":"), &second);
    if (!at || month < 1 || month > 12 || day < 1 || day > 31 || hour > 23 || minute > 59 || second > 60)
        return (LogDate){0};
    return (LogDate){(int16_t)year, (int8_t)month, (int8_t)day, (int32_t)(hour * 3600 + minute * 60 + second)};
}

static LogDate date_at(const char *at) {
    LogDate date = {0};
    for (size_t i = 0; i < COUNT_OF(FORMS) && !date.month; i++)
        date = date_in_form(at, FORMS[i]);
    return date;
}

/* A date after plain words, as in "built on 2025-01-07 10:00:00", is not the time of its line. */
LogDate date_of_line(const char *line) {
    bool in_plain_word = false;
    for (const char *at = line; *at && at < line + LONGEST_PREFIX; at++) {
        if (*at == ' ' && in_plain_word)
            break;
        const bool starts_word = at == line || !is_alphanumeric(at[-1]);
        const LogDate date = starts_word && is_alphanumeric(*at) && is_digit(at[1]) ? date_at(at) : (LogDate){0};
        if (date.month)
            return date;
        in_plain_word = is_letter(*at) && (in_plain_word || at == line || at[-1] == ' ');
    }
    const char *labelled = after_found(line, "] datetime: ");
    return labelled ? date_at(labelled) : (LogDate){0};
}

static double seconds_in_year(LogDate date, int year) {
    return (double)timegm(&(struct tm){.tm_year = year - 1900, .tm_mon = date.month - 1, .tm_mday = date.day}) +
           date.seconds;
}

static bool is_leap_day(LogDate date) {
    return date.month == 2 && date.day == 29;
}

double seconds_between_dates(LogDate earlier, LogDate later) {
    if (earlier.year && later.year)
        return seconds_in_year(later, later.year) - seconds_in_year(earlier, earlier.year);
    const int stated = earlier.year + later.year;
    const int year = stated ? stated : is_leap_day(earlier) || is_leap_day(later) ? LEAP_YEAR : LEAP_YEAR + 1;
    const double from = seconds_in_year(earlier, year), ahead = seconds_in_year(later, year) - from;
    return magnitude(ahead) <= HALF_A_YEAR ? ahead : seconds_in_year(later, ahead > 0 ? year - 1 : year + 1) - from;
}
