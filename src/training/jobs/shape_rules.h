/* Rules on a model's tensors, which each trainer divides in its own way. */
#ifndef CVSCONF_TRAINING_JOBS_SHAPE_RULES_H
#define CVSCONF_TRAINING_JOBS_SHAPE_RULES_H

#include "document/findings/rule.h"

extern const Rule RULE_LAYER_SPLIT, RULE_HEAD_SPLIT, RULE_SEQUENCE_LENGTH;

#endif
