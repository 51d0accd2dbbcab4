/* The cells and jobs of a TorchTitan config. */
#ifndef CVSCONF_SUITES_TORCHTITAN_JOBS_H
#define CVSCONF_SUITES_TORCHTITAN_JOBS_H

#include "suites/torchtitan/fields.h"
#include "suites/torchtitan/models.h"
#include "training/jobs/batch_key.h"
#include "training/jobs/job.h"

/* What the cell named "default" has unless its body says otherwise. */
#define DEFAULT_CELL_MICRO_BATCH "1"
#define DEFAULT_CELL_GLOBAL_BATCH "16"
#define DEFAULT_CELL_PRECISION "BF16"

/* TorchTitan prints step 1 and the multiples of this, which CVS leaves at its default. */
enum { STEPS_BETWEEN_LINES = 10 };

typedef struct {
    TitanParams params; /* train_params with the body over them, and the cell's batches and precision */
    BatchKey key;       /* not set in the default cell */
} TitanCell;

/* The `detail` of a TorchTitan job. The Job itself has the model's shape, or NULL if model_name is an error. */
typedef struct {
    TitanParams params;      /* with the job's own batches, precision and iterations */
    const TitanModel *model; /* that CVS asks for; NULL if model_name cannot be read */
    int64_t dp;              /* a count or DP_REST; 0 if unknown */
} TitanJob;

static inline const TitanCell *titan_cell(const Cell *cell) {
    return cell->detail;
}

static inline const TitanJob *titan_job(const Job *job) {
    return job->detail;
}

void titan_resolve(Config *config);

/* The number that the job's sequence length must be a multiple of. */
int64_t titan_sequence_unit(const Job *job);

/* The job's hf_assets_path, by default the folder that CVS downloads the tokenizer to; NULL if it cannot be known. */
const char *titan_assets_path(Arena *arena, const TitanJob *own);

#endif
