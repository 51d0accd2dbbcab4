/* Figures over one column of a series. Steps that lack the value are passed over, and no value at all gives NAN. */
#ifndef CVSCONF_RESULTS_STATISTICS_H
#define CVSCONF_RESULTS_STATISTICS_H

#include "results/series.h"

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
