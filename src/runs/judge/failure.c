/* Puts a failure into words. */
#include "runs/judge/failure.h"

#include "base/str.h"
#include "base/text.h"

enum { MAX_NODES_LISTED = 8 };

static const struct {
    char reason[16], summary[40];
} KINDS[] = {[FAILURE_NO_LOG] = {"no-log", "there is no log to read"},
             [FAILURE_MISSING_LOGS] = {"missing-logs", "not every node left a log"},
             [FAILURE_STALE_LOGS] = {"stale-logs", "the logs are not all of one run"},
             [FAILURE_SMOKE_FAILED] = {"smoke-failed", "the smoke test failed"},
             [FAILURE_OTHER_JOB] = {"other-job", "the log is another job's"},
             [FAILURE_ERROR_TEXT] = {"error-text", "a log holds an error"},
             [FAILURE_NOT_FINITE] = {"not-finite", "a figure is NaN or infinite"},
             [FAILURE_ENDED_EARLY] = {"ended-early", "the run ended before its last step"},
             [FAILURE_NOT_TRAINED] = {"not-trained", "the optimizer skipped every step"}};

const char *failure_reason(const Failure *failure) {
    return KINDS[failure->kind].reason;
}

const char *failure_summary(const Failure *failure) {
    return KINDS[failure->kind].summary;
}

const char *failure_text(Arena *arena, const Failure *failure) {
    if (failure->line)
        return arena_format(arena, "%s:%llu: %s", failure->file, (unsigned long long)failure->line, failure->message);
    return failure->file ? arena_format(arena, "%s: %s", failure->file, failure->message) : failure->message;
}

const char *node_list(Arena *arena, const int64_t *nodes, size_t count) {
    const size_t listed = count > MAX_NODES_LISTED ? MAX_NODES_LISTED : count;
    Text text = text_new(arena);
    text_printf(&text, "node%s ", plural(count));
    for (size_t i = 0; i < listed; i++)
        text_list_item(&text, i, listed + (count > listed), "and", arena_format(arena, "%lld", (long long)nodes[i]));
    if (count > listed)
        text_printf(&text, " and %zu more", count - listed);
    return text_string(&text);
}
