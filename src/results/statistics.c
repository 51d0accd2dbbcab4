#include "results/statistics.h"

#include <math.h>

double mean_without_first(const Series *series, size_t column) {
    double first = NAN, sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < series->count; i++) {
        const double value = series_row(series, i)->values[column];
        if (isnan(first)) {
            first = value;
        } else if (!isnan(value)) {
            sum += value;
            count++;
        }
    }
    return count ? sum / (double)count : first;
}

static void sift_down(double *heap, size_t at, size_t count) {
    const double value = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= value)
            break;
        heap[at] = heap[child];
    }
    heap[at] = value;
}

/* A heap sort, since qsort() may take as much memory again. */
static void sort_in_place(double *values, size_t count) {
    for (size_t i = count / 2; i-- > 0;)
        sift_down(values, i, count);
    while (count-- > 1) {
        const double greatest = values[0];
        values[0] = values[count];
        values[count] = greatest;
        sift_down(values, 0, count);
    }
}

SortedValues sorted_values(const Series *series, size_t column, int64_t first_step) {
    SortedValues sorted = {arena_array(series->arena, series->count, sizeof(double)), 0};
    for (size_t i = 0; i < series->count; i++) {
        const Row *row = series_row(series, i);
        if (row->step >= first_step && !isnan(row->values[column]))
            sorted.values[sorted.count++] = row->values[column];
    }
    sort_in_place(sorted.values, sorted.count);
    return sorted;
}

double percentile(SortedValues sorted, double share) {
    if (sorted.count == 0)
        return NAN;
    const double place = share * (double)(sorted.count - 1);
    const size_t below = (size_t)place;
    const double *at = &sorted.values[below];
    return below + 1 < sorted.count ? at[0] + (place - (double)below) * (at[1] - at[0]) : at[0];
}
