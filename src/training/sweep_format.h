/* Where a suite's configs write their cells and batches, for the commands that change them. */
#ifndef CVSCONF_TRAINING_SWEEP_FORMAT_H
#define CVSCONF_TRAINING_SWEEP_FORMAT_H

#include "training/job.h"

typedef struct SweepFormat {
    const char *cells, *runs; /* JSON pointers to the object of cells, and to the list of their keys */
    const char *mention;      /* optional: one to a string that names a cell */

    /* The key of the job's cell with these batches. `global_batch` is 0 in a suite that has none. */
    const char *(*key_with_batch)(Arena *arena, const Job *job, int64_t micro_batch, int64_t global_batch);

    /* Optional: blocks whose batch is kept in step with the nodes even while no job uses it; ending with NULL. */
    const char *const *batch_blocks;
} SweepFormat;

#endif
