/* Rules on the number of steps that several suites report. */
#ifndef CVSCONF_TRAINING_JOBS_STEP_RULES_H
#define CVSCONF_TRAINING_JOBS_STEP_RULES_H

#include "document/findings/rule.h"

extern const Rule RULE_TOO_FEW_STEPS, RULE_LAST_STEP_MISSING;

#endif
