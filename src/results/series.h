/* A few numbers for each step of a run. A long run has millions of steps, so a row is no wider than it must be. */
#ifndef CVSCONF_RESULTS_SERIES_H
#define CVSCONF_RESULTS_SERIES_H

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    uint32_t step;
    double values[]; /* NAN where the step has none */
} Row;

typedef struct {
    Arena *arena;
    size_t width; /* the values in a row */
    char *rows;
    size_t count, capacity;
    uint32_t *slots; /* while the rows are out of order: a hash table of their indexes, plus 1 */
} Series;

/* The row to fill for `step`. The values of a new one are NAN. */
Row *series_put(Series *series, uint32_t step);

/* Puts the rows in order of step. */
void series_finish(Series *series);

Row *series_row(const Series *series, size_t index);
size_t series_index(const Series *series, const Row *row);

/* NULL if there is no such step. */
Row *series_find(const Series *series, uint32_t step);

#endif
