/* The checks that any trainer needs, and the loop that runs all checks. */
#ifndef CVSCONF_TRAINING_CHECKS_H
#define CVSCONF_TRAINING_CHECKS_H

#include "training/job.h"

/* Every suite gets these before its own. They end with NULL. */
extern const Check *const COMMON_CHECKS[];

extern const Check CHECK_GATES;

/* For a suite whose jobs have TP, PP and a global batch, and which calls find_node_counts(). */
extern const Check CHECK_SPLITS, CHECK_MEMORY;

void run_check(const Config *config, const Check *check);
void run_checks(const Config *config);

/* memory.c: what would make the job fit on so many nodes. With `estimate`, only the estimate is too high. */
const char *memory_advice(const Config *config, const Job *job, int64_t nodes, bool estimate);

extern const Rule RULE_NO_NODE_COUNT;

extern const Rule RULE_GATE_CANNOT_PASS;

#endif
