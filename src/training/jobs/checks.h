/* The checks that any trainer needs. */
#ifndef CVSCONF_TRAINING_JOBS_CHECKS_H
#define CVSCONF_TRAINING_JOBS_CHECKS_H

#include "training/jobs/job.h"

/* Every training suite gets these before its own. They end with NULL. */
extern const Check CHECK_SINGLE_ON_CLUSTER;
extern const Check *const TRAINING_CHECKS[];

extern const Check CHECK_GATES, CHECK_MEMORY;

/* For a suite whose runs have no eval loss, and whose single mode has no scaling. */
extern const Check CHECK_JUDGING;

/* For a suite whose jobs have TP, PP and a global batch, and which calls find_node_counts(). */
extern const Check CHECK_SPLITS;

extern const Rule RULE_NO_NODE_COUNT;

extern const Rule RULE_GATE_CANNOT_PASS;

extern const Rule RULE_SINGLE_ON_CLUSTER;

#endif
