#include "results/failure.h"

const char *failure_reason(const Failure *failure) {
    static const char *const reasons[] = {[FAILURE_NO_LOG] = "no-log",           [FAILURE_ERROR_TEXT] = "error-text",
                                          [FAILURE_NOT_FINITE] = "not-finite",   [FAILURE_OTHER_JOB] = "other-job",
                                          [FAILURE_ENDED_EARLY] = "ended-early", [FAILURE_NOT_TRAINED] = "not-trained"};
    return reasons[failure->kind];
}

const char *failure_text(Arena *arena, const Failure *failure) {
    if (failure->line)
        return arena_format(arena, "%s:%llu: %s", failure->file, (unsigned long long)failure->line, failure->message);
    return failure->file ? arena_format(arena, "%s: %s", failure->file, failure->message) : failure->message;
}

Failure failure_copy(Arena *arena, const Failure *failure) {
    return (Failure){failure->kind, failure->file ? arena_string(arena, failure->file) : NULL, failure->line,
                     failure->message ? arena_string(arena, failure->message) : NULL, failure->cause};
}
