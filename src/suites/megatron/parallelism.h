/* Whether a Megatron job's model and sequence divide over its TP, PP, CP and EP. */
#ifndef CVSCONF_SUITES_MEGATRON_PARALLELISM_H
#define CVSCONF_SUITES_MEGATRON_PARALLELISM_H

#include "suites/megatron/jobs.h"

/* The `sizes_suit` of a Job: whether its model, sequence and stages suit its TP and PP. */
bool megatron_sizes_suit(const Job *job);

extern const Check CHECK_MEGATRON_PARALLELISM;
extern const Rule RULE_FSDP_PIPELINE;

#endif
