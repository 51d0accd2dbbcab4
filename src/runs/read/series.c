#include "runs/read/series.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"

static size_t row_size(const Series *series) {
    return sizeof(Row) + series->width * sizeof(double);
}

Row *series_row(const Series *series, size_t index) {
    return (Row *)(series->rows + index * row_size(series));
}

static int by_step(const void *first, const void *second) {
    const Row *a = first, *b = second;
    return (a->step > b->step) - (a->step < b->step);
}

/* The slot that holds `step`, or the free one that would. There are twice as many as there is room for rows. */
static uint32_t *slot_of(const Series *series, uint32_t step) {
    const size_t mask = 2 * series->capacity - 1;
    size_t at = (size_t)(step * UINT64_C(0x9E3779B97F4A7C15) >> 32) & mask;
    while (series->slots[at] && series_row(series, series->slots[at] - 1)->step != step)
        at = (at + 1) & mask;
    return &series->slots[at];
}

static void index_rows(Series *series) {
    series->slots = arena_array(series->arena, 2 * series->capacity, sizeof *series->slots);
    for (size_t i = 0; i < series->count; i++)
        *slot_of(series, series_row(series, i)->step) = (uint32_t)i + 1;
}

Row *series_find(const Series *series, uint32_t step) {
    if (series->slots) {
        const uint32_t slot = *slot_of(series, step);
        return slot ? series_row(series, slot - 1) : NULL;
    }
    if (series->count == 0 || step > series_row(series, series->count - 1)->step)
        return NULL;
    return bsearch(&(Row){.step = step}, series->rows, series->count, row_size(series), by_step);
}

size_t series_index(const Series *series, const Row *row) {
    return (size_t)((const char *)row - series->rows) / row_size(series);
}

void series_finish(Series *series) {
    if (series->slots)
        qsort(series->rows, series->count, row_size(series), by_step);
    series->slots = NULL;
}

static void make_room(Series *series) {
    const size_t capacity = series->capacity ? 2 * series->capacity : 64;
    series->rows =
        arena_grow(series->arena, series->rows, series->capacity * row_size(series), capacity * row_size(series));
    series->capacity = capacity;
    if (series->slots)
        index_rows(series);
}

Row *series_put(Series *series, uint32_t step) {
    Row *row = series_find(series, step);
    if (row)
        return row;
    if (series->count == series->capacity)
        make_room(series);
    if (!series->slots && series->count > 0 && step < series_row(series, series->count - 1)->step)
        index_rows(series);
    row = series_row(series, series->count++);
    row->step = step;
    for (size_t i = 0; i < series->width; i++)
        row->values[i] = NAN;
    if (series->slots)
        *slot_of(series, step) = (uint32_t)series->count;
    return row;
}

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

SortedValues sorted_values(const Series *series, size_t column, int64_t first_step) {
    SortedValues sorted = {arena_array(series->arena, series->count, sizeof(double)), 0};
    for (size_t i = 0; i < series->count; i++) {
        const Row *row = series_row(series, i);
        if (row->step >= first_step && !isnan(row->values[column]))
            sorted.values[sorted.count++] = row->values[column];
    }
    qsort(sorted.values, sorted.count, sizeof *sorted.values, compare_doubles);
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

double series_last(const Series *series, size_t column) {
    for (size_t i = series->count; i-- > 0;) {
        if (!isnan(series_row(series, i)->values[column]))
            return series_row(series, i)->values[column];
    }
    return NAN;
}

double seconds_up_to(const Series *series, size_t column, double last_step) {
    double milliseconds = NAN;
    for (size_t i = 0; i < series->count && series_row(series, i)->step <= last_step; i++) {
        const Row *row = series_row(series, i);
        const uint32_t steps = i ? row->step - series_row(series, i - 1)->step : 1;
        if (!isnan(row->values[column]))
            milliseconds = (isnan(milliseconds) ? 0 : milliseconds) + row->values[column] * steps;
    }
    return milliseconds / 1000;
}
