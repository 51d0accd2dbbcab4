#include "runs/read/dates.h"

#include <time.h>

#include "base/number.h"
#include "base/str.h"
#include "runs/read/scan.h"

enum { LONGEST_PREFIX = 96, TAIL_BYTES = 8192, LEAP_YEAR = 2000, HALF_A_YEAR = 183 * 86400 };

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

LogEnd log_end(LogFile *file) {
    char bytes[TAIL_BYTES + 1];
    LogEnd found = {.is_blank = true};
    for (uint64_t from = file->size; from > 0 && found.is_blank;) {
        const size_t size = from < TAIL_BYTES ? (size_t)from : TAIL_BYTES;
        from -= size;
        for (size_t end = log_read_at(file, bytes, size, from), start; end > 0 && !found.date.month;
             end = start ? start - 1 : 0) {
            for (start = end; start > 0 && bytes[start - 1] != '\n';)
                start--;
            const size_t length = line_clean(bytes + start, end - start);
            found.is_blank &= length == strspn(bytes + start, " \t\r");
            found.date = start > 0 || from == 0 ? date_of_line(bytes + start) : (LogDate){0};
            found.date_offset = from + start;
        }
    }
    return found;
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
