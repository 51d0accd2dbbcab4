/* Rules on a model's tensors, which each trainer divides in its own way. */
#ifndef CVSCONF_TRAINING_SHAPE_RULES_H
#define CVSCONF_TRAINING_SHAPE_RULES_H

#include "diag/rule.h"

extern const Rule RULE_LAYER_SPLIT, RULE_HEAD_SPLIT, RULE_SEQUENCE_LENGTH;

#endif
