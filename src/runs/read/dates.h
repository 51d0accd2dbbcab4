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

/* The last date in the log's last few kilobytes. `is_blank` is set if the log holds nothing but white space. */
LogDate date_at_end(LogFile *file, bool *is_blank);

/* Seconds since 1970, as if the date were in UTC. A date without a year gets the one that puts it nearest to `other`.
 */
double date_seconds(LogDate date, LogDate other);

#endif
