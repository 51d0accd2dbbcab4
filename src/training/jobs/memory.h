/* The findings on a job that does not fit in memory, and their advice. fit.h works out the figures. */
#ifndef CVSCONF_TRAINING_JOBS_MEMORY_H
#define CVSCONF_TRAINING_JOBS_MEMORY_H

#include "training/jobs/fit.h"

/* The ways to make a job fit that have been found so far. */
typedef struct MemoryAdvice {
    const Config *config;
    int64_t nodes;
    MemoryVerdict worst; /* that still counts as fitting */
    const char *ways[8];
    size_t count;
} MemoryAdvice;

/* Whether a finding is of the rule memory-bound or memory-estimate. */
bool is_memory_finding(const Finding *finding);

/* Advice on what would make the job fit on so many nodes. */
const char *memory_advice(const Config *config, const Job *job, int64_t nodes);

/* For try_settings(): the first tells whether a changed copy of the job fits, and the second adds that change's text.
 */
bool advice_fits(const MemoryAdvice *advice, const Job *changed);
void advice_add(MemoryAdvice *advice, const char *way);

/* The largest micro batch below the job's own that fits; 0 if there is none. */
int64_t advice_micro_batch(const MemoryAdvice *advice, Job job);

extern const Check CHECK_MEMORY;

#endif
