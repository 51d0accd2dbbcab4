/* The findings that must be fixed before a config's runs can be judged. */
#ifndef CVSCONF_RUNS_JUDGE_BLOCKING_H
#define CVSCONF_RUNS_JUDGE_BLOCKING_H

#include "training/training.h"

typedef struct {
    const Finding **items; /* in file order */
    size_t count;
} BlockingFindings;

/* The format errors, and whatever left a value or a spec unusable, even if it is silenced. */
BlockingFindings blocking_findings(Arena *arena, const Config *config, bool calibrating);

#endif
