/* A few numbers for each step of a run. A long run has millions of steps, so a row is no wider than it must be. */
#ifndef CVSCONF_RESULTS_SERIES_H
#define CVSCONF_RESULTS_SERIES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

typedef struct {
    uint32_t step;
    uint32_t arrival;
    double values[]; /* NAN where the step has none */
} Row;

typedef struct {
    Arena *arena;
    size_t width; /* the values in a row */
    char *rows;
    size_t count, capacity;
    bool unsorted;
} Series;

/* The row to fill for `step`. Of two for one step, the later wins. */
Row *series_put(Series *series, uint32_t step);

/* Puts the rows in order of step, one for each. */
void series_finish(Series *series);

Row *series_row(const Series *series, size_t index);
size_t series_index(const Series *series, const Row *row);

/* NULL if the rows are not in order, or have no such step. */
Row *series_find(const Series *series, uint32_t step);

#endif
