#include "results/log.h"

#include "base/str.h"

enum { GROUP_ERROR_TEXTS, GROUP_START_TEXTS, GROUP_GRAMMAR, GROUP_MATCHER, GROUPS };

void log_fail(Log *log, const Line *line, FailureKind kind, const char *format, ...) {
    if (kind == FAILURE_NOT_FINITE && !log->not_finite.seen)
        log->not_finite = (NotFinite){true, line->offset, log->previous_step};
    if (has_failed(&log->failure) && log->failure.kind <= kind)
        return;
    va_list arguments;
    va_start(arguments, format);
    log->failure = (Failure){kind, .message = arena_vformat(log->arena, format, arguments)};
    va_end(arguments);
    log->failure_offset = line->offset;
}

void log_fail_not_finite(Log *log, const Line *line, const char *what, int64_t step) {
    if (!log->not_finite.seen)
        log->not_finite = (NotFinite){true, line->offset, step};
    if (step == NO_STEP)
        log_fail(log, line, FAILURE_NOT_FINITE, "%s is NaN or infinite", what);
    else
        log_fail(log, line, FAILURE_NOT_FINITE, "%s is NaN or infinite at step %lld", what, (long long)step);
}

static void begin_run(Log *log, uint64_t offset) {
    Arena *arena = log->arena;
    arena_clear(arena);
    *log = (Log){.arena = arena,
                 .grammar = log->grammar,
                 .settings = log->settings,
                 .steps = {.arena = arena, .width = log->grammar->columns},
                 .evals = {.arena = arena, .width = COLUMN_LOSS + 1},
                 .detail = log->grammar->start(arena),
                 .runs = log->runs + 1,
                 .run_offset = offset,
                 .previous_step = NO_STEP,
                 .whole_log = log->whole_log,
                 .has_error_text = log->has_error_text};
}

static void fail_on_error(Log *log, const char *error, uint64_t offset, bool is_message) {
    log_fail(log, &(Line){.offset = offset}, FAILURE_ERROR_TEXT, is_message ? "%s" : "the log says \"%s\"", error);
}

/* The run begins with its start-up lines if it has any, and the error text since then is its own. */
static void begin_rerun(Log *log, uint64_t step_offset) {
    const StartUp start_up = log->start_up;
    begin_run(log, start_up.texts_seen ? start_up.offset : step_offset);
    if (start_up.error)
        fail_on_error(log, start_up.error, start_up.error_offset, start_up.error_is_message);
}

void log_begin_rerun(Log *log, const Line *line) {
    begin_rerun(log, line->offset);
}

bool line_has_error_text(const Line *line) {
    return line->keyword->group == GROUP_ERROR_TEXTS;
}

Row *log_step_of_run(Log *log, const Line *line, int64_t step, bool begins_run) {
    if (begins_run && log->steps.count > 0)
        begin_rerun(log, line->offset);
    if (log->steps.count == 0)
        log->first_step_offset = line->offset;
    log->start_up = (StartUp){0};
    log->previous_step = step;
    return series_put(&log->steps, (uint32_t)step);
}

bool log_step_begins_run(const Log *log, int64_t step) {
    if (log->start_up.texts_seen && (step <= log->previous_step || log->reached_end))
        return true;
    if (step == log->previous_step)
        return false;
    /* A run that was resumed, or prints few of its steps, has not shown the first. */
    const bool from_scratch = log->reached_end && step <= 1 && !series_find(&log->steps, (uint32_t)step + 1);
    return from_scratch || series_find(&log->steps, (uint32_t)step);
}

Row *log_step(Log *log, const Line *line, int64_t step) {
    return log_step_of_run(log, line, step, log_step_begins_run(log, step));
}

/* A start-up text that comes again after an error shows that a launch died before its first step. */
static void take_start_text(Log *log, const Line *line) {
    size_t index = 0;
    while (log->grammar->start_texts.texts[index] &&
           strcmp(log->grammar->start_texts.texts[index], line->keyword->text) != 0)
        index++;
    const uint64_t bit = (uint64_t)1 << index % 64;
    if (log->start_up.error && log->start_up.texts_seen & bit) {
        log->runs += log->steps.count > 0;
        begin_run(log, line->offset);
    }
    if (!log->start_up.texts_seen)
        log->start_up.offset = line->offset;
    log->start_up.texts_seen |= bit;
}

static void take_error(Log *log, const Line *line, const char *error, bool is_message, bool after_end) {
    StartUp *start_up = &log->start_up;
    log->has_error_text = true;
    if (start_up->texts_seen && !start_up->error)
        *start_up = (StartUp){.texts_seen = start_up->texts_seen,
                              .offset = start_up->offset,
                              .error = error,
                              .error_is_message = is_message,
                              .error_offset = line->offset};
    if (!after_end || !log->grammar->ignores_errors_at_exit)
        fail_on_error(log, error, line->offset, is_message);
}

/* The step comes first, so that error text on a rerun's first line is the rerun's. */
static bool take_line(void *data, const Line *line) {
    Log *log = data;
    const ErrorMatcher *matcher = &log->grammar->error_matcher;
    const size_t runs = log->runs;
    const bool had_ended = log->reached_end;
    if (line->keyword->group == GROUP_START_TEXTS)
        take_start_text(log, line);
    log->grammar->read_line(log, line);
    const bool after_end = had_ended && log->runs == runs;
    const char *message = matcher->match ? matcher->match(matcher->data, line) : NULL;
    if (message || line_has_error_text(line))
        take_error(log, line, message ? message : line->keyword->text, message != NULL, after_end);
    return true;
}

static const char *why_unfinished(const Log *log, const LogFile *file) {
    if (log->steps.count > 0)
        return log->grammar->why_unfinished(log);
    if (log->runs > 1)
        return "the last run in the log has no training step";
    return file->size ? "the log has no training step" : "the log is empty";
}

static void settle_failure(Log *log, LogFile *file) {
    Failure *failure = &log->failure;
    const bool graver = has_failed(failure) && failure->kind <= FAILURE_ENDED_EARLY;
    const char *unfinished = graver ? NULL : why_unfinished(log, file);
    if (unfinished)
        *failure = (Failure){FAILURE_ENDED_EARLY, .message = unfinished};
    else if (has_failed(failure))
        failure->line = log_line_number(file, log->failure_offset);
    if (file->fault)
        *failure =
            (Failure){FAILURE_NO_LOG, .message = str_concat(log->arena, "cannot read the log: ", file->fault, "")};
    failure->file = file->path;
}

const Keywords *log_keywords(Arena *arena, const LogGrammar *grammar) {
    const KeywordGroup groups[GROUPS] = {[GROUP_ERROR_TEXTS] = grammar->error_texts,
                                         [GROUP_START_TEXTS] = grammar->start_texts,
                                         [GROUP_GRAMMAR] = grammar->keywords,
                                         [GROUP_MATCHER] = grammar->error_matcher.keywords};
    return keywords_new(arena, groups, GROUPS);
}

Log log_read_file(Arena *arena, LogFile *file, const Keywords *keywords, const LogGrammar *grammar,
                  const RunSettings *settings) {
    Log log = {.arena = arena_child(arena), .grammar = grammar, .settings = settings};
    log.whole_log = grammar->start_whole_log ? grammar->start_whole_log(arena) : NULL;
    begin_run(&log, 0);
    if (!file->fault)
        log_scan(file, keywords, take_line, &log);
    if (log.start_up.texts_seen && log.steps.count > 0)
        begin_rerun(&log, 0);
    series_finish(&log.steps);
    series_finish(&log.evals);
    if (grammar->finish && !file->fault)
        grammar->finish(&log, file);
    settle_failure(&log, file);
    return log;
}

Log log_read(Arena *arena, const char *path, const LogGrammar *grammar, const RunSettings *settings,
             const cvsconf_sink *notices) {
    return log_read_file(arena, log_open(arena, path, notices), log_keywords(arena, grammar), grammar, settings);
}
