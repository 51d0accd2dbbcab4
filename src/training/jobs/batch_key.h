/* Cells whose key is MBS=<count>,GBS=<count>,PRECISION=<word>, and whose body has rows for those three. */
#ifndef CVSCONF_TRAINING_JOBS_BATCH_KEY_H
#define CVSCONF_TRAINING_JOBS_BATCH_KEY_H

#include "base/str.h"
#include "training/jobs/job.h"
#include "training/jobs/sweep.h"
#include "training/training.h"

typedef enum { KEY_RIGHT, KEY_UNREADABLE, KEY_BAD_COUNT, KEY_MISSPELT, KEY_PRECISION_MISSPELT } KeyFault;

typedef struct {
    const Value *micro_batch, *global_batch, *precision;
    KeyFault fault;
    bool loads;         /* CVS's loader takes the key, whatever the trainer makes of its parts */
    const char *proper; /* a misspelt key as it should be */
} BatchKey;

/* The state for reading one sweep's keys. The caller sets every member but `taken`. */
typedef struct {
    Config *config;
    bool precision_in_any_case;
    Map taken; /* the keys that cells are being renamed to */
} BatchKeyReader;

static inline bool is_default_cell(const Cell *cell) {
    return !cell->body || str_equal(cell->body->key, DEFAULT_CELL);
}

/* The key of a cell, from its three parts. */
const char *sweep_key(Arena *arena, const char *micro_batch, const char *global_batch, const char *precision);

/* The key of the job's cell with other batches; it serves as SweepFormat.key_with_batch. */
const char *batch_key_of_job(Arena *arena, const Job *job, int64_t micro_batch, int64_t global_batch);

/* Reads the key of any cell but the default one, and sets the cell's `renamed`. */
BatchKey batch_key_read(BatchKeyReader *reader, Cell *cell);

/* Reports that there are combinations, and none is to run. */
void report_empty_runs(Config *config, const Value *runs, const char *effect, bool refused);

/* Reports a faulty key, and a body that repeats or contradicts its key. */
void batch_key_check(const Config *config, const Cell *cell, const BatchKey *key);

Finding *report_precision_spelling(const Config *config, const Value *value, const char *known);

/* Reports a number in the default cell's body, where CVS needs a string. */
void report_unquoted(const Config *config, const Value *value);

extern const Rule RULE_SWEEP_BODY;

#endif
