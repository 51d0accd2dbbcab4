/* What verdicts and figures are called, in every output format. */
#include <math.h>

#include "base/number.h"
#include "results/results.h"

const char *status_name(Status status) {
    static const char *const names[] = {"skipped", "recorded", "pass", "fail"};
    return names[status];
}

const char *figure_text(Arena *arena, double value, const char *unit) {
    if (isnan(value))
        return "missing";
    return arena_format(arena, magnitude(value) >= 1e5 && magnitude(value) < 1e15 ? "%.0f%s%s" : "%.6g%s%s", value,
                        unit[0] ? " " : "", unit);
}

const char *metric_text(Arena *arena, const CellResult *cell, size_t metric) {
    const char *why_missing = cell->measured.why_missing[metric];
    return why_missing ? why_missing
                       : figure_text(arena, cell->measured.metrics[metric], cell->metric_set->metrics[metric].unit);
}
