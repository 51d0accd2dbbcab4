/* The dates that trainers, launchers and libraries put before their lines. */
#ifndef CVSCONF_RUNS_READ_DATES_H
#define CVSCONF_RUNS_READ_DATES_H

#include <stdint.h>

#include "runs/read/lines.h"

/* In the time zone of whoever wrote it. */
typedef struct {
    int16_t year;      /* 0 in glog's form, which has none */
    int8_t month, day; /* 0 if there is no date */
    int32_t seconds;   /* since midnight */
} LogDate;

LogDate date_of_line(const char *line);

typedef struct {
    LogDate date; /* the last in the log's last few kilobytes of text */
    uint64_t date_offset;
    bool is_blank; /* the whole log is white space and NULs */
} LogEnd;

LogEnd log_end(LogFile *file);

/* A date without a year gets the one that puts it nearest to the other. */
double seconds_between_dates(LogDate earlier, LogDate later);

#endif
