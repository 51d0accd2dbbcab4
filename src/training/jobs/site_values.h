/* What --values, --set and --unset need to know of a suite. Every list ends with NULL. */
#ifndef CVSCONF_TRAINING_JOBS_SITE_VALUES_H
#define CVSCONF_TRAINING_JOBS_SITE_VALUES_H

#include "training/jobs/job.h"

typedef struct SiteValues {
    /* How the names start of the variables that it reads and another suite does not. */
    const char *const *own_variables;

    /* Optional: the dotted keys that a single config has no use for. */
    const char *const *distributed_keys;

    /* Optional: whether an image that serves other suites lacks this one's trainer. */
    bool (*lacks_trainer)(Arena *arena, const char *image);

    /* The keys of the block at SweepFormat.settings that a cell's key decides. */
    const char *const *decided_by_key;

    /* Where the job gets what `key` of that block stands for; NULL if nothing but a body can override that key. */
    const Value *(*source_of)(const Job *job, const char *key);
} SiteValues;

#endif
