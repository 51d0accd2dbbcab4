/* How cells are written, and the limits that a new one gets. */
#ifndef CVSCONF_SUITES_MAXTEXT_SWEEP_FORMAT_H
#define CVSCONF_SUITES_MAXTEXT_SWEEP_FORMAT_H

#include "training/jobs/sweep_format.h"

extern const SweepFormat MAXTEXT_SWEEP_FORMAT;

#endif
