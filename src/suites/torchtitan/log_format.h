/* How TorchTitan's runs are judged. */
#ifndef CVSCONF_SUITES_TORCHTITAN_LOG_FORMAT_H
#define CVSCONF_SUITES_TORCHTITAN_LOG_FORMAT_H

#include "results/format.h"

extern const LogFormat TORCHTITAN_LOGS;

#endif
