/* Checks of a config's limits against its jobs. */
#ifndef CVSCONF_TRAINING_LIMITS_CHECKS_H
#define CVSCONF_TRAINING_LIMITS_CHECKS_H

#include "training/limits/thresholds.h"
#include "training/training.h"

/* Whether a good run needs another limit on another number of nodes. */
bool limit_depends_on_nodes(const Spec *spec);

extern const Check CHECK_GATES, CHECK_LIMIT_ORIGINS;

/* For a suite whose runs have no eval loss, and whose single mode has no scaling. */
extern const Check CHECK_JUDGING;

extern const Rule RULE_GATE_CANNOT_FAIL, RULE_GATE_CANNOT_PASS;

#endif
