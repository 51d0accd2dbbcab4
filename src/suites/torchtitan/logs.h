/* The logs of TorchTitan: their lines, and the metrics that come of them. */
#ifndef CVSCONF_SUITES_TORCHTITAN_LOGS_H
#define CVSCONF_SUITES_TORCHTITAN_LOGS_H

#include "runs/judge/format.h"

extern const LogFormat TORCHTITAN_LOGS;

#endif
