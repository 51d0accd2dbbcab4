#include "base/number.h"
#include "commands/gate/chart.h"

enum { MAX_INTERVALS = 5 };

/* The smallest of 1, 2 and 5 times a power of ten that is no less than `least`, which is above 0. */
static double round_tick(double least) {
    double power = 1;
    while (power > least)
        power /= 10;
    while (power * 10 <= least)
        power *= 10;
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static int64_t whole_below(double value) {
    const int64_t whole = (int64_t)value;
    return whole - ((double)whole > value);
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

Axis axis_spanning(double low, double high, double smallest_tick) {
    /* Finer ticks than this could not be told apart by their labels. */
    const double finest = larger(magnitude(low), magnitude(high)) / 1e5;
    const double tick = round_tick(larger((high - low) / MAX_INTERVALS, larger(smallest_tick, finest)));
    int64_t first = whole_below(low / tick), last = -whole_below(-high / tick);
    if (first == last) {
        first -= first != 0;
        last++;
    }
    return (Axis){(double)first * tick, (double)last * tick, tick, (int)(last - first)};
}

double axis_share(const Axis *axis, double value) {
    return (value - axis->low) / (axis->high - axis->low);
}

const char *axis_label(Arena *arena, const Axis *axis, int tick) {
    const double value = axis->low + tick * axis->tick;
    return magnitude(value) < axis->tick / 2 ? "0" : arena_format(arena, "%.6g", value);
}
