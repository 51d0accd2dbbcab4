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
