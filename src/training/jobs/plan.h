/* What `show` says of a training config's jobs. */
#ifndef CVSCONF_TRAINING_JOBS_PLAN_H
#define CVSCONF_TRAINING_JOBS_PLAN_H

#include "base/table.h"
#include "training/jobs/job.h"
#include "training/jobs/sweep.h"
#include "training/limits/thresholds.h"
#include "training/model/memory.h"
#include "training/model/mesh.h"
#include "training/training.h"

/* The members "nodes" and "fits_nodes". */
void plan_put_node_counts(JsonWriter *writer, const Config *config);

/* An array of each domain's ranks. */
void plan_put_domains(JsonWriter *writer, const char *key, const Domains *domains);

/* The member "thresholds" of a cell. */
void plan_put_thresholds(JsonWriter *writer, const Cell *cell);

/* Rows for a cell's own table, which has two columns. */
void plan_add_gates(Table *table, const Config *config, const Cell *cell);
void plan_add_overrides(Table *table, const Cell *cell);

/* A table of labels and values, under a title. */
Table plan_section(Text *out, const char *title);
void plan_add(Table *table, const char *label, const char *value);
void plan_write_section(const Table *table, Text *out);

/* A value on one line. */
const char *plan_value_text(Arena *arena, const Value *value);

/* What a suite adds to `show`. Each function may be NULL. */
typedef struct {
    const char *(*name)(const Job *job);                      /* a label for the job, or NULL */
    void (*put_settings)(JsonWriter *writer, const Job *job); /* of a cell */
    const char *(*log_path)(Arena *arena, const Config *config, const Job *job, int64_t node);
    void (*put_launch)(JsonWriter *writer, Arena *arena, const Job *job); /* of any job */
    int64_t (*parameters)(const Job *job); /* of a job with a model, where the trainer's count is not its shape's */
    bool always_cp;                        /* `parallel` has it even where it is 1 */
    bool steps_on_each_node;               /* and not only in the last one's log */
} PlanParts;

/* Writes `train_params` from the struct of that block. */
void plan_put_params(JsonWriter *writer, const void *params);

void jobs_write_json(const Config *config, const PlanParts *parts, JsonWriter *writer);
void jobs_write_text(const Config *config, const PlanParts *parts, Text *out);

/* A bar of memory use, and a space. It is solid up to the bound, and shaded up to the estimate. */
const char *memory_bar(Arena *arena, Memory memory, double capacity);

/* A job's member "memory" in the JSON, and its row in the text. */
void plan_put_memory(JsonWriter *writer, const Config *config, const Job *job);
void plan_add_memory(Table *table, const Config *config, const Job *job, bool with_bar);

#endif
