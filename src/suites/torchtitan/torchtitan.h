/* The TorchTitan suite. */
#ifndef CVSCONF_SUITES_TORCHTITAN_TORCHTITAN_H
#define CVSCONF_SUITES_TORCHTITAN_TORCHTITAN_H

#include "suites/torchtitan/fields.h"
#include "suites/torchtitan/models.h"
#include "training/jobs/batch_key.h"
#include "training/jobs/job.h"

extern const Suite TORCHTITAN_SUITE;
extern const struct Recognition TORCHTITAN_RECOGNITION;
extern const struct SweepFormat TORCHTITAN_SWEEP_FORMAT;
extern const struct SiteValues TORCHTITAN_SITE_VALUES;

/* What the cell named "default" has unless its body says otherwise. */
#define DEFAULT_CELL_MICRO_BATCH "1"
#define DEFAULT_CELL_GLOBAL_BATCH "16"
#define DEFAULT_CELL_PRECISION "BF16"

/* TorchTitan prints step 1 and the multiples of this, which CVS leaves at its default. */
enum { STEPS_BETWEEN_LINES = 10 };

typedef struct {
    TitanParams params; /* train_params with the body over them, and the cell's batches and precision */
    BatchKey key;       /* unless it is the default cell */
} TitanCell;

/* The value of DP that takes the GPUs which the other degrees leave. */
enum { DP_REST = -1 };

/* What a TorchTitan job has beyond any other. Its Job has the shape, which is NULL if the model's name is an error. */
typedef struct {
    TitanParams params;      /* with the job's own batches, precision and iterations */
    const TitanModel *model; /* that CVS asks for; NULL if model_name cannot be read */
    int64_t dp;              /* a count or DP_REST; 0 if unknown */
} TitanJob;

static inline const TitanFields *titan_fields(const Config *config) {
    return (const TitanFields *)config->training->common;
}

static inline const TitanCell *titan_cell(const Cell *cell) {
    return cell->detail;
}

static inline const TitanJob *titan_job(const Job *job) {
    return job->detail;
}

/* usual_key.c */
const char *titan_usual_key(const Config *config);

/* memory.c */
extern const struct MemoryModel TITAN_MEMORY;

/* degrees.c: whether the job's TP and PP suit its model, sequence and micro batch. */
bool titan_sizes_suit(const Job *job);

/* values.c: these read what CVS pastes into the TOML file, and mark a value that it would not take as faulty. */
void titan_read_params(const Config *config, const TitanParams *params);
void titan_read_count(const Config *config, const Value *value);

/* foreign_keys.c: Megatron's keys, in train_params or in a body. */
bool titan_report_foreign_key(Diag *diag, const Value *object, const JsonNode *member);
void titan_forget_foreign_settings(const Config *config, const Value *object, TitanParams *params);

/* cells.c: declares the cells, and picks those that run. */
void titan_read_cells(Config *config);

/* plan.c */
void titan_write_json(const Config *config, JsonWriter *writer);
void titan_write_text(const Config *config, Text *out);

/* jobs.c */
void titan_resolve(Config *config);

#endif
