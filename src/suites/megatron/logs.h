/* The logs of Megatron-LM and Primus: their lines, and the metrics that come of them. */
#ifndef CVSCONF_SUITES_MEGATRON_LOGS_H
#define CVSCONF_SUITES_MEGATRON_LOGS_H

#include "runs/judge/format.h"

extern const LogFormat MEGATRON_LOGS;

#endif
