/* Rules that several suites report from checks of their own. */
#ifndef CVSCONF_TRAINING_JOBS_SHARED_RULES_H
#define CVSCONF_TRAINING_JOBS_SHARED_RULES_H

#include "document/findings/rule.h"

extern const Rule RULE_NO_EFFECT, RULE_NOT_CHECKED, RULE_UNKNOWN_MODEL, RULE_PRECISION, RULE_UNSUPPORTED_PRECISION,
    RULE_CHECKPOINT_STEPS, RULE_SHARED_LOG;

#endif
