/* Takes a line of a log apart: its numbers, the process that wrote it, and its date. */
#ifndef CVSCONF_RUNS_READ_LINE_PARTS_H
#define CVSCONF_RUNS_READ_LINE_PARTS_H

#include <stdint.h>

/* Each after_ function skips spaces first, and returns the end of what it read, or NULL. Given NULL it returns NULL, so
 * calls can be chained. */
const char *after_spaces(const char *at);
const char *after_text(const char *at, const char *text);
const char *after_integer(const char *at, int64_t *value);

/* A number, or "nan" or "inf" with any sign and in any letter case. One that is not finite is given as NAN. */
const char *after_figure(const char *at, double *value);

/* What follows the first `text` from `at` on. */
const char *after_found(const char *at, const char *text);

enum { UNNAMED_PROCESS = 0 };

/* A number below 2^26 for the process that the prefix between `start` and `end` names, or UNNAMED_PROCESS. */
uint32_t process_of_prefix(const char *start, const char *end);

/* The date before a line, in the time zone of the program that wrote it. */
typedef struct {
    int16_t year;      /* 0 in glog's form, which has none */
    int8_t month, day; /* 0 if there is no date */
    int32_t seconds;   /* since midnight */
} LogDate;

LogDate date_of_line(const char *line);

/* A date without a year gets the one that puts it nearest to the other. */
double seconds_between_dates(LogDate earlier, LogDate later);

#endif
