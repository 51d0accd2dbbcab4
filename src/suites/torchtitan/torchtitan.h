/* CVS's TorchTitan suites. Their configs are recognised, but not checked. */
#ifndef CVSCONF_SUITES_TORCHTITAN_TORCHTITAN_H
#define CVSCONF_SUITES_TORCHTITAN_TORCHTITAN_H

#include "config/suite.h"

extern const Suite TORCHTITAN_SUITE;
extern const struct Recognition TORCHTITAN_RECOGNITION;

#endif
