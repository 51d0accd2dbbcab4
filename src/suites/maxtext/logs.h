/* The logs of MaxText: their lines, the metrics that come of them, and the checks that they can be told apart and read.
 */
#ifndef CVSCONF_SUITES_MAXTEXT_LOGS_H
#define CVSCONF_SUITES_MAXTEXT_LOGS_H

#include "runs/judge/format.h"
#include "training/limits/thresholds.h"

extern const MetricSet MAXTEXT_METRICS;
extern const LogFormat MAXTEXT_LOGS;

extern const Check CHECK_MAXTEXT_LOG_FOLDERS, CHECK_ERROR_PATTERNS;

#endif
