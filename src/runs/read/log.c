#include "runs/read/log.h"

#include <math.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/number.h"
#include "base/str.h"
#include "runs/read/line_parts.h"

/* What a keyword is for. A line's keywords come in this order. */
enum {
    FOR_START,
    FOR_TRAINER,
    FOR_MARK,
    FOR_ERROR,
    FOR_UNLISTED_ERROR,
    FOR_FATAL_LINE,
    FOR_PATTERN,
    FOR_SIGN,
    FOR_WATCH
};

/* For a log of no known trainer. It has no keywords, so none of a Trainer's functions is called. */
static const Trainer UNKNOWN_TRAINER = {.error_texts = TORCH_ERROR_TEXTS, .columns = SHARED_COLUMNS};

/* The start of glog's fatal lines: the severity F, the month and the day. */
static const char *const FATAL_LINE_KEYWORDS[] = {"F#### ", NULL};

enum { ANY_PROCESS = 1 << 26 };

/* The state of log_read() while it goes through one log. */
typedef struct {
    const LogReader *reader;
    Log *log;
    MatchState *match_state;
    Tracebacks tracebacks;
    Series start_lines;     /* for each process and start text, the offset of the latest such line */
    uint64_t last_event;    /* where the latest step or sign of trouble is */
    uint64_t last_progress; /* where the latest step is, or torchrun's report of its end */
} LogPass;

static void add_marks(Arena *arena, KeywordList *keywords, const char *const *texts, size_t offset_in_record) {
    keywords_add(arena, keywords, texts, (Keyword){.purpose = FOR_MARK, .index = offset_in_record});
}

const LogReader *log_reader_new(Arena *arena, ReaderSetup setup) {
    LogReader *reader = arena_alloc(arena, sizeof *reader);
    const Trainer *trainer = setup.trainer = setup.trainer ? setup.trainer : &UNKNOWN_TRAINER;
    const bool any_case = trainer->errors_in_any_case;
    KeywordList list = {0};
    for (size_t i = 0; trainer->start_texts && trainer->start_texts[i].text; i++)
        keywords_add(arena, &list, STRINGS(trainer->start_texts[i].text), (Keyword){.purpose = FOR_START, .index = i});
    keywords_add(arena, &list, trainer->keywords, (Keyword){.purpose = FOR_TRAINER});
    add_marks(arena, &list, trainer->end_texts, offsetof(LogRecord, end));
    add_marks(arena, &list, trainer->stop_texts, offsetof(LogRecord, stop));
    add_marks(arena, &list, trainer->finished_texts, offsetof(LogRecord, finished));
    add_marks(arena, &list, trainer->abort_texts, offsetof(LogRecord, abort));
    add_marks(arena, &list, STRINGS("Root Cause (first observed failure)"), offsetof(LogRecord, root_cause));
    add_marks(arena, &list, STRINGS("srun: error: "), offsetof(LogRecord, failed_task));
    keywords_add(arena, &list, trainer->error_texts, (Keyword){.any_case = any_case, .purpose = FOR_ERROR});
    keywords_add(
        arena, &list, trainer->default_error_texts,
        (Keyword){.any_case = any_case, .purpose = setup.replaces_default_errors ? FOR_UNLISTED_ERROR : FOR_ERROR});
    keywords_add(arena, &list, trainer->has_fatal_lines ? FATAL_LINE_KEYWORDS : NULL,
                 (Keyword){.is_shape = true, .purpose = FOR_FATAL_LINE});
    reader->patterns = patterns_compile(arena, setup.patterns, &list, FOR_PATTERN);
    signs_add_keywords(arena, &list, FOR_SIGN);
    for (size_t i = 0; i < setup.watched_count; i++)
        keywords_add(arena, &list, setup.watched[i], (Keyword){.purpose = FOR_WATCH, .index = i});
    reader->setup = setup;
    reader->keywords = keywords_new(arena, list);
    reader->keyword_count = list.count;
    return reader;
}

/* Runs, and what they state. */

static LogRecord record_from(const Log *log, uint64_t offset) {
    return (LogRecord){.runs = log->record.runs + 1, .run_offset = offset, .last_step = NO_STEP};
}

static void begin_run(Log *log, LogRecord record) {
    Arena *arena = log->arena;
    const Trainer *trainer = log->trainer;
    arena_clear(arena);
    record.watched = log->record.watched;
    log->record = record;
    log->steps = (Series){.arena = arena, .width = trainer->columns};
    log->evals = (Series){.arena = arena, .width = COLUMN_LOSS + 1};
    log->detail = trainer->start ? trainer->start(arena) : NULL;
    log->previous_step = NO_STEP;
    log->may_have_restarted = false;
}

void log_expect_restart(Log *log, const Line *line) {
    if (!log->may_have_restarted)
        log->since_restart = record_from(log, line->offset);
    log->may_have_restarted = true;
}

void log_begin_rerun(Log *log, const Line *line) {
    begin_run(log, log->may_have_restarted ? log->since_restart : record_from(log, line->offset));
}

/* Two values of one setting are both kept only within one launch. Before the first step, the earlier one may be that of
 * a launch that died without a message. */
static void record_setting(LogRecord *record, const Line *line, JobSetting setting, double value, bool of_same_launch) {
    Stated *stated = &record->stated[setting];
    if (stated->value == value)
        return;
    const bool keeps_both = of_same_launch && stated->other_value == 0;
    *stated = (Stated){value, keeps_both ? stated->value : stated->other_value, line->offset,
                       keeps_both ? stated->offset : stated->other_offset};
}

void log_state(Log *log, const Line *line, JobSetting setting, double value) {
    if (!(value > 0 && value <= LIMIT_COUNT))
        return;
    record_setting(&log->record, line, setting, value, log->steps.count > 0);
    if (log->may_have_restarted)
        record_setting(&log->since_restart, line, setting, value, false);
}

static double read_setting(const StartText *start, const Line *line) {
    const char *label = start->label ? start->label : start->text;
    const char *at = strstr(strstr(line->text, start->text), label);
    if (!at)
        return 0;
    at += strlen(label);
    double value = 0;
    return start->read ? start->read(at) : scan_number(at + strspn(at, " ."), &value) ? value : 0;
}

static double *latest_start_line(LogPass *pass, uint32_t process, size_t index) {
    return series_put(&pass->start_lines, process * MAX_START_TEXTS + (uint32_t)index)->values;
}

/* A start text that comes again begins a run only if something has happened in between, since some launchers print each
 * line twice, and several nodes may write to one file. Where ranks cannot be told apart, it takes progress. Returns
 * the offset of the line that is repeated, or NAN. */
static double repeated_start_line(LogPass *pass, const Line *line, size_t index) {
    const StartText *start = &pass->log->trainer->start_texts[index];
    const uint32_t process = process_of_prefix(line->text, strstr(line->text, start->text));
    const bool is_named = process != UNNAMED_PROCESS;
    const double own = *latest_start_line(pass, process, index);
    const double latest = isnan(own) ? *latest_start_line(pass, is_named ? UNNAMED_PROCESS : ANY_PROCESS, index) : own;
    const bool is_told_apart = !isnan(own) && (is_named || !start->by_each_rank);
    *latest_start_line(pass, process, index) = (double)line->offset;
    *latest_start_line(pass, ANY_PROCESS, index) = (double)line->offset;
    const uint64_t event = is_told_apart ? pass->last_event : pass->last_progress;
    return latest >= (double)pass->log->record.run_offset && latest < (double)event ? latest : NAN;
}

static void take_start_text(LogPass *pass, const Line *line, size_t index) {
    Log *log = pass->log;
    const StartText *start = &log->trainer->start_texts[index];
    const double repeated = start->may_recur ? NAN : repeated_start_line(pass, line, index);
    if (!isnan(repeated)) {
        log->may_have_restarted &= repeated < (double)log->since_restart.run_offset;
        log_begin_rerun(log, line);
    } else if (!start->may_recur && log->steps.count > 0) {
        log->record.starts_after_steps = true;
        log_expect_restart(log, line);
    }

    if (start->ends_set_up && log->steps.count == 0)
        signs_set_aside(&log->record.signs);
    if (start->states_setting && !line->torn)
        log_state(log, line, start->setting, read_setting(start, line));
}

/* Steps. */

bool log_has_last_planned_step(const Log *log) {
    const double stated = log->record.stated[SETTING_STEPS].value;
    const double planned = stated > 0 ? stated : log->settings->job[SETTING_STEPS];
    return planned > 0 && (double)(log->record.last_step + log->trainer->counts_from_zero) >= planned;
}

bool log_step_begins_run(const Log *log, int64_t step) {
    if (log->may_have_restarted && (step <= log->previous_step || log_has_last_planned_step(log)))
        return true;
    if (step == log->previous_step)
        return false;
    /* A run that was resumed, or prints few of its steps, has not shown the first. */
    const bool from_scratch =
        step <= 1 && log_has_last_planned_step(log) && !series_find(&log->steps, (uint32_t)step + 1);
    return from_scratch || series_find(&log->steps, (uint32_t)step);
}

Row *log_step(Log *log, const Line *line, int64_t step, bool begins_run) {
    if (begins_run && log->steps.count > 0)
        log_begin_rerun(log, line);
    if (log->steps.count == 0) {
        log->record.first_step_offset = line->offset;
        log->record.first_step_date = date_of_line(line->text);
    }
    log->may_have_restarted = log->record.starts_after_steps = false;
    log->previous_step = step;
    return series_put(&log->steps, (uint32_t)step);
}

void log_not_finite(Log *log, uint64_t offset, const char *figure, int64_t step) {
    LogRecord *record = &log->record;
    if (record->not_finite.figure[0])
        return;
    (void)snprintf(record->not_finite.figure, sizeof record->not_finite.figure, "%s", figure);
    record->not_finite.step = step;
    record->not_finite.offset = offset;
}

void log_step_done(Log *log, const Line *line, int64_t step, const char *not_finite) {
    LogRecord *record = &log->record;
    if (step > record->last_step) {
        record->last_step = step;
        record->last_step_offset = line->offset;
        record->end = record->stop = record->finished = (Mark){0};
        signs_take_step(&record->signs, !not_finite);
    }
    if (!not_finite)
        return;
    log_not_finite(log, line->offset, not_finite, step);
    signs_take_line(&record->signs, &(LineSigns){.sign = {"", line->offset, TEXT_NOT_FINITE}}, line->text);
}

/* Errors and other texts. */

/* Whether a line has the head of glog's fatal lines, as in "F0914 10:12:57.9". */
static bool has_fatal_head(const char *text) {
    static const char shape[] = "0000 00:00:00.0";
    for (const char *at = text; (at = strpbrk(at, "Ff")); at++) {
        size_t same = 0;
        while (shape[same] && (shape[same] == '0' ? is_digit(at[same + 1]) : at[same + 1] == shape[same]))
            same++;
        if (!shape[same] && (at == text || (!is_alphanumeric(at[-1]) && at[-1] != '_')))
            return true;
    }
    return false;
}

static void keep_first(Mark *mark, const char *text, const Line *line) {
    if (!mark->text)
        *mark = (Mark){text, line->offset};
}

static void record_error(LogRecord *record, const Line *line, const char *text, bool is_message) {
    record->error_is_message = record->error.text ? record->error_is_message : is_message;
    keep_first(&record->error, text, line);
}

/* Returns whether the line is an error. `pattern` is what patterns_match() said of it. */
static bool record_line(LogRecord *record, const Line *line, const LineSigns *shown, const char *pattern,
                        bool gave_up) {
    bool is_error = pattern && !gave_up;
    if (is_error)
        record_error(record, line, pattern, true);
    else if (pattern)
        keep_first(&record->pattern_gave_up, pattern, line);
    for (size_t i = 0; i < line->keyword_count; i++) {
        const Keyword *keyword = line->keywords[i];
        const int purpose = keyword->purpose;
        if (purpose == FOR_MARK) {
            keep_first((Mark *)((char *)record + keyword->index), keyword->text, line);
        } else if (purpose == FOR_WATCH) {
            record->watched |= (uint64_t)1 << keyword->index;
        } else if (purpose == FOR_UNLISTED_ERROR && !is_harmless(shown)) {
            keep_first(&record->unlisted_error, keyword->text, line);
        } else if (purpose == FOR_ERROR ? !is_harmless(shown)
                                        : purpose == FOR_FATAL_LINE && has_fatal_head(line->text)) {
            record_error(record, line, purpose == FOR_ERROR ? keyword->text : "the log has a line of fatal severity",
                         purpose != FOR_ERROR);
            is_error = true;
        }
    }
    signs_take_line(&record->signs, shown, line->text);
    return is_error;
}

static void take_texts(LogPass *pass, const Line *line) {
    Log *log = pass->log;
    const unsigned fatal_flags = FATAL | (log->trainer->runs_without_torch ? 0 : FATAL_WITH_TORCH);
    const LineSigns shown = signs_of_line(&pass->tracebacks, line, FOR_SIGN, fatal_flags);
    bool gave_up = false;
    /* A pattern that has run into its limit fails the run already, and would be as slow on later lines. */
    const bool is_settled = log->record.pattern_gave_up.text && !log->may_have_restarted;
    const char *pattern =
        is_settled ? NULL : patterns_match(&pass->reader->patterns, pass->match_state, line, FOR_PATTERN, &gave_up);
    const bool is_error = record_line(&log->record, line, &shown, pattern, gave_up);
    if (log->may_have_restarted)
        record_line(&log->since_restart, line, &shown, pattern, gave_up);
    if (is_error)
        log->last_error = (Mark){"", line->offset};
    if (is_error || gave_up || shown.traceback == LINE_OPENS_TRACEBACK || (shown.sign.text && !is_harmless(&shown)))
        pass->last_event = line->offset;
    if (shown.sign.text && shown.sign.kind == TEXT_LAUNCHER_FAILED)
        pass->last_progress = line->offset;
}

static void record_date(LogRecord *record, LogDate date, uint64_t offset) {
    record->last_date = date.month ? date : record->last_date;
    record->last_date_offset = date.month ? offset : record->last_date_offset;
}

/* A step is taken before the other texts of its line, so that an error on a rerun's first line is the rerun's. */
static bool take_line(void *data, const Line *line) {
    LogPass *pass = data;
    Log *log = pass->log;
    size_t at = 0;
    for (; at < line->keyword_count && line->keywords[at]->purpose == FOR_START; at++)
        take_start_text(pass, line, line->keywords[at]->index);
    if (at < line->keyword_count && line->keywords[at]->purpose == FOR_TRAINER)
        log->trainer->read_line(log, line);
    const bool is_new_step = log->record.last_step != NO_STEP && log->record.last_step_offset == line->offset;
    if (is_new_step)
        pass->last_event = pass->last_progress = line->offset;
    if (is_new_step || at > 0)
        record_date(&log->record, date_of_line(line->text), line->offset);
    take_texts(pass, line);
    return pass->tracebacks.open > 0 || pass->reader->patterns.needs_every_line;
}

Log *log_read(Arena *arena, const LogReader *reader, LogFile *file, const RunSettings *settings) {
    const Trainer *trainer = reader->setup.trainer;
    Log *log = arena_alloc(arena, sizeof *log);
    *log = (Log){.arena = arena_child(arena), .trainer = trainer, .settings = settings};
    log->whole_log = trainer->start_whole_log ? trainer->start_whole_log(arena) : NULL;
    begin_run(log, record_from(log, 0));
    LogPass pass = {reader, log, .start_lines = {.arena = arena, .width = 1}};
    LogRecord *record = &log->record;
    if (!file->fault) {
        const Keyword **found = arena_array(arena, reader->keyword_count, sizeof(const Keyword *));
        pass.match_state = reader->patterns.count ? match_state_new(arena) : NULL;
        log_scan(file, &(LineScan){reader->keywords, found, take_line, &pass, reader->patterns.needs_every_line,
                                   reader->setup.max_bytes});
        const LogEnd end = log_end(file);
        record_date(record, end.date, end.date_offset);
        record->is_blank = end.is_blank;
    }
    series_finish(&log->steps);
    series_finish(&log->evals);
    if (trainer->finish && !file->fault)
        trainer->finish(log, file);
    record->has_loss = !isnan(series_last(&log->steps, COLUMN_LOSS));
    record->modified = file->modified;
    record->fault = file->fault;
    return log;
}
