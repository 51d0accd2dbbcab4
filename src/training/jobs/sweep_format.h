/* Where a suite's configs write their cells and batches, for the commands that change them. */
#ifndef CVSCONF_TRAINING_JOBS_SWEEP_FORMAT_H
#define CVSCONF_TRAINING_JOBS_SWEEP_FORMAT_H

#include "training/jobs/job.h"

enum { MAX_KEY_PARTS = 8 };

/* A NAME=VALUE that can be typed in a cell's key. */
typedef struct {
    const char *name;
    const char *setting; /* the member of a body that means the same */
    unsigned precisions; /* those that it may name; 0 if it is a count */
    bool required;
    bool goes_in_body; /* CVS's keys lack it. It is 1 unless something sets it. */
} KeyPart;

/* One spec of a new cell. */
typedef struct {
    const char *metric;
    const char *spec; /* as JSON; NULL to work it out from the metric's quantity and the uncalibrated TFLOP/s */
    bool distributed_only;
    bool ungated_in_pipeline; /* CVS misreads the metric with PP above 1, so there it is only recorded */
} Floor;

typedef struct SweepFormat {
    const char *cells, *runs; /* JSON pointers to the object of cells, and to the list of their keys */
    const char *mention;      /* optional: one to a string that names a cell */

    /* The key of the job's cell with these batches. `global_batch` is 0 in a suite that has none. */
    const char *(*key_with_batch)(Arena *arena, const Job *job, int64_t micro_batch, int64_t global_batch);

    /* Optional: blocks whose batch is kept in step with the nodes even while no job uses it; ending with NULL. */
    const char *const *batch_blocks;

    const char *settings;         /* a JSON pointer to the object that a body overlays */
    KeyPart parts[MAX_KEY_PARTS]; /* in the order of a key */
    const char *key_example;
    bool free_keys; /* CVS takes any spelling, and words that are only labels, such as "default" */
    bool empty_runs_mean_all;
    bool needs_cells; /* a config that declares none has no default cell */

    /* Optional, where a declared cell named "default" has its limits under another key: that key, from its body. */
    const char *(*default_limits_key)(Arena *arena, const JsonNode *body);

    const char *name_member; /* optional: the member of a body that names its cell, which no other cell inherits */
    /* Optional, where a body must have that member: its text for a new cell of the config `root`. */
    const char *(*cell_name)(Arena *arena, const JsonNode *root, const char *key);

    const Floor *floors;     /* ending with a row of zeros */
    bool coarse_token_floor; /* the floor on tokens/s has two significant digits, not four */
} SweepFormat;

#endif
