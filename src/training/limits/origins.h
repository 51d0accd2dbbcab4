/* The record in a threshold file of where each limit came from and which job it is for, and a template's floors.
 * docs/training.md gives the record's form. */
#ifndef CVSCONF_TRAINING_LIMITS_ORIGINS_H
#define CVSCONF_TRAINING_LIMITS_ORIGINS_H

#include "document/splice/splice.h"
#include "training/jobs/job.h"
#include "training/limits/thresholds.h"

enum { FLOOR_TFLOPS = 100 };

/* The tokens/s of one GPU at FLOOR_TFLOPS, rounded as the suite's templates have it. `flops_per_token` is above 0. */
double token_floor(const Suite *suite, double flops_per_token);

typedef enum { ORIGIN_HAND, ORIGIN_TEMPLATE, ORIGIN_MEASURED, ORIGIN_RESCALED } Origin;

/* "hand", "template", "measured" or "rescaled" */
const char *origin_name(Origin origin);

typedef enum { FACT_GPU, FACT_MODEL, FACT_LAYERS, FACT_TRAINER, FACT_SEQUENCE, FACT_TP, FACT_PP, FACT_COUNT } Fact;

/* The job that a limit was set for. NULL and 0 are unknown. */
typedef struct {
    const char *of[FACT_COUNT];
    int64_t nodes;
} JobFacts;

/* The facts of a cell's job on so many nodes. */
JobFacts job_facts(const Config *config, const Cell *cell, int64_t nodes);

/* The facts of the cell with that key, without a node count. All are unknown if the sweep lacks the cell. */
JobFacts job_facts_by_key(const Config *config, const char *key);

/* The known facts in which two jobs differ, nodes aside, with `a`'s values: "sequence 8192, TP 8". NULL if none. */
const char *job_difference(Arena *arena, const JobFacts *a, const JobFacts *b);

/* Whether two jobs differ in the work that a token takes: the model or the sequence. */
bool work_differs(const JobFacts *a, const JobFacts *b);

typedef struct {
    Origin origin;
    bool has_job;  /* it is for the record's job */
    int64_t nodes; /* that it is for; 0 if unknown */
    int64_t batch; /* the global batch that it is for, if the cell's has moved since; else 0 */
    bool outdated; /* it is left from an earlier job of the cell than the record's */
} LimitOrigin;

/* One limit as cvsconf wrote it. */
typedef struct {
    const char *checksum; /* of its metric and its spec */
    LimitOrigin origin;
} LimitMark;

/* What a threshold file knows of one cell. All is zero where it knows nothing. */
typedef struct {
    bool exists;
    const JsonNode *node; /* where the file says so */
    JobFacts job;
    int64_t runs;     /* that were measured; 0 if there were none, and then there is no date and no margin */
    const char *date; /* as 2026-01-31; NULL if unknown */
    double margin_pct;
    int64_t unseen_nodes; /* the most that one of those runs had without a log */
    bool has_hand;        /* some limit that was marked is by hand */
    LimitMark *marks;
    size_t mark_count;
} CellRecord;

/* The record of a cell of the config's sweep, and the origin of one of its limits. `spec` is a Spec.node. */
CellRecord cell_record(const Config *config, const Cell *cell);
LimitOrigin limit_origin(Arena *arena, const CellRecord *record, const JsonNode *spec);

/* Marks the limit `spec`, as it now stands, in a record that is being made. */
void record_mark(Arena *arena, CellRecord *record, const JsonNode *spec, LimitOrigin origin);

/* The limits of a cell that has left the file. */
typedef struct {
    const char *key;
    const char *limits; /* as JSON */
    CellRecord record;
    JobFacts last_job; /* that the cell had by then, which need not be the record's */
} RemovedCell;

/* A whole file's record, while it is being changed. */
typedef struct {
    Arena *arena;
    Map by_key; /* of CellRecord */
    RemovedCell *removed;
    size_t removed_count;
} Origins;

/* Reads the record of the config's threshold file; empty if it has none. */
Origins origins_read(const Config *config);

/* The record of the cell `key`, to read or change; an empty one at first. */
CellRecord *origins_cell(Origins *origins, const char *key);

/* Keeps the cell `limits` among the removed ones as `key`, and forgets its record. Returns false, and does not keep it,
 * if it has only a template's floors. */
bool origins_keep_removed(Origins *origins, const JsonNode *limits, const char *key, JobFacts last_job);

/* Takes the limits that were last removed under this key for this job back, with their record; NULL if there are none.
 */
const char *origins_restore(Origins *origins, const char *key, const JobFacts *job);

/* Whether the cell `limits` has none but a template's floors. */
bool has_only_floors(Arena *arena, const CellRecord *record, const JsonNode *limits);

/* Queues the record of the cells that `file` has, in place of the one that it had, unless they are the same. */
void origins_write(const Origins *origins, Draft *file);

/* A cell whose limits have just been worked out. */
typedef struct {
    const char *key;
    Origin origin;
    CellRecord record;       /* the job, and for measured limits the runs, date and margin */
    const char *const *kept; /* optional: the metrics whose specs were carried over instead, ending with NULL */
} NewLimits;

/* `text` is a threshold file that is to replace the config's. Returns it with a record: of `cells` as they say, of its
 * other cells as before, and with the limits of each cell that it lacks among the removed ones. */
Bytes with_origins(const Config *config, Bytes text, const NewLimits *cells, size_t count);

#endif
