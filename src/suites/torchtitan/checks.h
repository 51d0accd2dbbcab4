/* The TorchTitan suite's own checks. */
#ifndef CVSCONF_SUITES_TORCHTITAN_CHECKS_H
#define CVSCONF_SUITES_TORCHTITAN_CHECKS_H

#include "suites/torchtitan/torchtitan.h"
#include "training/shared_rules.h"

extern const Check CHECK_TITAN_CELLS, CHECK_TITAN_MODEL, CHECK_TITAN_SETTINGS;

#endif
