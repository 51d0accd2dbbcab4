/* The batches to propose for a job on its config's nodes. Nothing here loads or reports. */
#ifndef CVSCONF_COMMANDS_LAYOUTS_BATCHES_H
#define CVSCONF_COMMANDS_LAYOUTS_BATCHES_H

#include "training/jobs/job.h"

typedef struct {
    int64_t *micro_batches; /* that divide `global_batch` and fit in memory, the best first */
    size_t count;
    int64_t *too_large; /* that divide it and do not fit, the smallest first */
    size_t too_large_count;
    int64_t global_batch; /* the job's own, or the nearest that divides; 0 in a suite that has none */
} Batches;

/* Why memory cannot choose the job's micro batch, as a phrase; NULL if it can. */
const char *why_batch_is_kept(const Config *config, const Job *job);

/* A micro batch fits if it gets no memory finding, not even the note. */
Batches batches_to_try(Arena *arena, const Config *config, const Job *job);

#endif
