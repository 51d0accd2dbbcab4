#include "results/series.h"

#include <stdlib.h>
#include <string.h>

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

static int by_step_and_arrival(const void *first, const void *second) {
    const Row *a = first, *b = second;
    return a->step != b->step ? by_step(a, b) : (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

Row *series_find(const Series *series, uint32_t step) {
    return series->count && !series->unsorted
               ? bsearch(&(Row){.step = step}, series->rows, series->count, row_size(series), by_step)
               : NULL;
}

size_t series_index(const Series *series, const Row *row) {
    return (size_t)((const char *)row - series->rows) / row_size(series);
}

void series_finish(Series *series) {
    if (!series->unsorted)
        return;
    for (size_t i = 0; i < series->count; i++)
        series_row(series, i)->arrival = (uint32_t)i;
    qsort(series->rows, series->count, row_size(series), by_step_and_arrival);
    size_t kept = 0;
    for (size_t i = 0; i < series->count; i++) {
        if (i + 1 == series->count || series_row(series, i)->step != series_row(series, i + 1)->step)
            memmove(series_row(series, kept++), series_row(series, i), row_size(series));
    }
    series->count = kept;
    series->unsorted = false;
}

/* Dropping repeats first keeps a log that prints its steps again and again from filling memory. */
static void make_room(Series *series) {
    series_finish(series);
    if (2 * series->count < series->capacity)
        return;
    const size_t capacity = series->capacity ? 2 * series->capacity : 64;
    series->rows =
        arena_grow(series->arena, series->rows, series->capacity * row_size(series), capacity * row_size(series));
    series->capacity = capacity;
}

Row *series_put(Series *series, uint32_t step) {
    if (series->count == series->capacity)
        make_room(series);
    if (series->count > 0 && step <= series_row(series, series->count - 1)->step) {
        Row *known = series_find(series, step);
        if (known)
            return known;
        series->unsorted = true;
    }
    Row *row = series_row(series, series->count++);
    row->step = step;
    return row;
}
