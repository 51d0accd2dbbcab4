/* What reading the sweep keeps of each cell, for the checks of its key. */
#ifndef CVSCONF_SUITES_MEGATRON_CELLS_H
#define CVSCONF_SUITES_MEGATRON_CELLS_H

#include "base/str.h"
#include "suites/megatron/megatron.h"

typedef enum { KEY_RIGHT, KEY_UNREADABLE, KEY_BAD_COUNT, KEY_MISSPELT, KEY_PRECISION_MISSPELT } KeyFault;

typedef struct {
    TrainParams params;
    KeyFault fault;
    bool exact;         /* the key has CVS's order, case and spacing */
    const char *proper; /* a misspelt key as it should be */
} MegatronCell;

static inline const MegatronCell *megatron_cell(const Cell *cell) {
    return cell->detail;
}

static inline bool is_default_cell(const Cell *cell) {
    return !cell->body || str_equal(cell->key, DEFAULT_CELL);
}

#endif
