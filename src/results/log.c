#include "results/log.h"

#include "base/str.h"

enum { GROUP_ERROR_TEXTS, GROUP_GRAMMAR, GROUPS };

void log_fail(Log *log, const Line *line, FailureKind kind, const char *format, ...) {
    if (has_failed(&log->failure) && log->failure.kind <= kind)
        return;
    va_list arguments;
    va_start(arguments, format);
    log->failure = (Failure){kind, .message = arena_vformat(log->arena, format, arguments)};
    va_end(arguments);
    log->failure_offset = line->offset;
}

void log_fail_not_finite(Log *log, const Line *line, const char *what, int64_t step) {
    if (step == NO_STEP)
        log_fail(log, line, FAILURE_NOT_FINITE, "%s is NaN or infinite", what);
    else
        log_fail(log, line, FAILURE_NOT_FINITE, "%s is NaN or infinite at step %lld", what, (long long)step);
}

static bool take_line(void *data, const Line *line) {
    Log *log = data;
    if (line->keyword->group == GROUP_ERROR_TEXTS) {
        log_fail(log, line, FAILURE_ERROR_TEXT, "the log says \"%s\"", line->keyword->text);
        return false;
    }
    log->grammar->read_line(log, line);
    return true;
}

static const char *why_unfinished(const Log *log, const LogFile *file) {
    if (log->steps.count == 0)
        return file->size ? "the log has no training step" : "the log is empty";
    return log->grammar->why_unfinished(log);
}

static void settle_failure(Log *log, LogFile *file) {
    Failure *failure = &log->failure;
    if (has_failed(failure)) {
        failure->line = log_line_number(file, log->failure_offset);
    } else {
        failure->message = why_unfinished(log, file);
        failure->kind = failure->message ? FAILURE_ENDED_EARLY : FAILURE_NONE;
    }
    if (file->fault)
        *failure =
            (Failure){FAILURE_NO_LOG, .message = str_concat(log->arena, "cannot read the log: ", file->fault, "")};
    failure->file = file->path;
}

Log log_read(Arena *arena, const char *path, const LogGrammar *grammar, const RunSettings *settings,
             const cvsconf_sink *notices) {
    const KeywordGroup groups[GROUPS] = {
        [GROUP_ERROR_TEXTS] = grammar->error_texts, [GROUP_GRAMMAR] = grammar->keywords};
    Log log = {.arena = arena,
               .grammar = grammar,
               .settings = settings,
               .steps = {.arena = arena, .width = grammar->columns},
               .evals = {.arena = arena, .width = COLUMN_LOSS + 1},
               .detail = grammar->start(arena)};
    LogFile *file = log_open(arena, path, notices);
    if (!file->fault)
        log_scan(file, keywords_new(arena, groups, GROUPS), take_line, &log);
    series_finish(&log.steps);
    series_finish(&log.evals);
    settle_failure(&log, file);
    return log;
}
