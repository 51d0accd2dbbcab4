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

static const char *copy_of(Arena *arena, const char *text) {
    return text ? arena_string(arena, text) : NULL;
}

static Cause cause_copy(Arena *arena, const Cause *cause) {
    Cause copy = *cause;
    copy.summary = copy_of(arena, cause->summary);
    copy.host = copy_of(arena, cause->host);
    copy.help = copy_of(arena, cause->help);
    copy.evidence.file = copy_of(arena, cause->evidence.file);
    copy.evidence.text = copy_of(arena, cause->evidence.text);
    copy.context = cause->context_count ? arena_array(arena, cause->context_count, sizeof *copy.context) : NULL;
    for (size_t i = 0; i < cause->context_count; i++) {
        const LogLine *line = &cause->context[i];
        const bool is_evidence = line->text == cause->evidence.text;
        copy.context[i] =
            (LogLine){copy.evidence.file, line->line, is_evidence ? copy.evidence.text : copy_of(arena, line->text)};
    }
    return copy;
}

Failure failure_copy(Arena *arena, const Failure *failure) {
    return (Failure){failure->kind, copy_of(arena, failure->file), failure->line, copy_of(arena, failure->message),
                     cause_copy(arena, &failure->cause)};
}
