/* What verdicts and figures are called, in every output format. */
#include <math.h>

#include "base/number.h"
#include "results/results.h"

const char *status_name(Status status) {
    static const char *const names[] = {"skipped", "recorded", "pass", "fail"};
    return names[status];
}

const char *failure_reason(const Failure *failure) {
    static const char *const reasons[] = {NULL, "no-log", "error-text", "not-finite", "ended-early"};
    return reasons[failure->kind];
}

const char *failure_text(Arena *arena, const Failure *failure) {
    if (failure->line)
        return arena_format(arena, "%s:%llu: %s", failure->file, (unsigned long long)failure->line, failure->message);
    return failure->file ? arena_format(arena, "%s: %s", failure->file, failure->message) : failure->message;
}

const char *figure_text(Arena *arena, double value, const char *unit) {
    if (isnan(value))
        return "missing";
    return arena_format(arena, magnitude(value) >= 1e5 && magnitude(value) < 1e15 ? "%.0f%s%s" : "%.6g%s%s", value,
                        unit[0] ? " " : "", unit);
}
