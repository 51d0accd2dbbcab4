/* A few numbers for each step of a run. A long run has millions of steps, so a row is no wider than it must be. */
#ifndef CVSCONF_RUNS_READ_SERIES_H
#define CVSCONF_RUNS_READ_SERIES_H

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

/* The functions below work on one column. They pass over steps that lack the value, and give NAN if all do. */

double series_last(const Series *series, size_t column);

/* Sums a column of milliseconds per step. A row stands for all the steps since the row before it. */
double seconds_up_to(const Series *series, size_t column, double last_step);

/* The first step pays for compiling, so it counts only if it is alone. */
double mean_without_first(const Series *series, size_t column);

typedef struct {
    double *values;
    size_t count;
} SortedValues;

/* Of the steps from `first_step` on. */
SortedValues sorted_values(const Series *series, size_t column, int64_t first_step);

/* `share` is from 0 to 1. Between two values it interpolates linearly. */
double percentile(SortedValues sorted, double share);

#endif
