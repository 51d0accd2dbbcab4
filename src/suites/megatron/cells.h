/* What reading the sweep keeps of each cell, for the checks of its key. */
#ifndef CVSCONF_SUITES_MEGATRON_CELLS_H
#define CVSCONF_SUITES_MEGATRON_CELLS_H

#include "suites/megatron/megatron.h"

typedef struct {
    TrainParams params;
    BatchKey key; /* unless it is the default cell */
} MegatronCell;

static inline const MegatronCell *megatron_cell(const Cell *cell) {
    return cell->detail;
}

#endif
