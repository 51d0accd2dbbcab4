/* The cells of a Megatron sweep. */
#ifndef CVSCONF_SUITES_MEGATRON_CELLS_H
#define CVSCONF_SUITES_MEGATRON_CELLS_H

#include "suites/megatron/fields.h"
#include "training/jobs/sweep.h"

/* Declares the cells, each with its TrainParams, and picks those that run. */
void megatron_read_cells(Config *config);

const TrainParams *cell_params(const Cell *cell);

/* The key of a cell with the config's own batches and precision. */
const char *megatron_usual_key(const Config *config);

extern const Check CHECK_MEGATRON_CELLS;

#endif
