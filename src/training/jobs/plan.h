/* The parts of `show` that are the same for every suite. */
#ifndef CVSCONF_TRAINING_JOBS_PLAN_H
#define CVSCONF_TRAINING_JOBS_PLAN_H

#include "base/table.h"
#include "training/jobs/sweep.h"
#include "training/limits/thresholds.h"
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

#endif
