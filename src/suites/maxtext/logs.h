/* The logs of MaxText: their lines, and the metrics that come of them. */
#ifndef CVSCONF_SUITES_MAXTEXT_LOGS_H
#define CVSCONF_SUITES_MAXTEXT_LOGS_H

#include "runs/judge/format.h"

extern const LogFormat MAXTEXT_LOGS;

const char *maxtext_folder_in_log_dir(Arena *arena, const Job *job);

#endif
