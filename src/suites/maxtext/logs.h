/* The logs of MaxText: their lines, and the metrics that come of them. */
#ifndef CVSCONF_SUITES_MAXTEXT_LOGS_H
#define CVSCONF_SUITES_MAXTEXT_LOGS_H

#include "runs/judge/format.h"

extern const LogFormat MAXTEXT_LOGS;

#endif
