/* The checks of a config's jobs against its nodes. */
#ifndef CVSCONF_TRAINING_JOBS_CHECKS_H
#define CVSCONF_TRAINING_JOBS_CHECKS_H

#include "training/jobs/job.h"

/* Every training suite gets these checks before its own. The list ends with NULL. */
extern const Check *const TRAINING_CHECKS[];

/* For a suite whose jobs have TP, PP and a global batch, and which calls find_node_counts(). */
extern const Check CHECK_SPLITS;

extern const Rule RULE_NO_NODE_COUNT, RULE_SINGLE_ON_CLUSTER;

#endif
