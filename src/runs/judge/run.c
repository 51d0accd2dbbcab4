#include "runs/judge/run.h"

#include <math.h>

#include "base/file.h"
#include "base/number.h"
#include "base/str.h"
#include "runs/judge/cause.h"
#include "runs/read/log_file.h"

/* Most of Megatron's nodes fall silent before the first step, which can take hours to come. */
enum { HOUR = 3600, QUIET_BEFORE_FIRST_STEP = 6 * HOUR, LATE_AFTER_LAST_STEP = HOUR };
enum { PROGRESS_EVERY = 16 };

/* The judging of one run. */
typedef struct {
    Arena *arena;
    Run *run;
    const Trainer *trainer;
    const NodeLog *figures;
    Measurement *measured;
    int64_t planned_last; /* the number of the last step, or NO_STEP if nothing says */
    bool lacks_log_with_loss;
    Verdict verdict;
} Judge;

/* Reading. */

static void show_progress(const Run *run, size_t done) {
    Text *progress = &run->file->progress;
    if (run->count <= PROGRESS_EVERY || !text_on_terminal(progress) || (done % PROGRESS_EVERY && done < run->count))
        return;
    text_add(progress, "\r\033[K");
    if (done < run->count)
        text_say(progress, DIM, "searching the logs: %zu of %zu nodes", done, run->count);
    text_flush(progress);
}

static Log *read_log(Arena *arena, Run *run, size_t index) {
    log_open(run->file, run->logs[index].path);
    return log_read(arena, run->reader, run->file, &run->settings);
}

/* Only the log that is likely to give the figures keeps its steps. */
void run_read(Run *run) {
    const size_t likely = run->reader->setup.trainer->steps_on_every_node ? 0 : run->count - 1;
    Arena *of_log = arena_child(run->scratch);
    for (size_t i = 0; i < run->count; i++) {
        NodeLog *node = &run->logs[i];
        if (node->record)
            continue;
        show_progress(run, i);
        Log *log = read_log(i == likely ? run->scratch : of_log, run, i);
        node->record = memcpy(arena_alloc(run->scratch, sizeof log->record), &log->record, sizeof log->record);
        node->is_absent = log->record.fault && !file_exists(node->path) && !compressed_log_hint(of_log, node->path);
        if (i == likely) {
            run->figures = log;
            run->figures_index = i;
        }
        arena_clear(of_log);
    }
    show_progress(run, run->count);
}

static bool is_readable(const NodeLog *log) {
    return !log->record->fault && !log->record->is_blank;
}

static bool has_steps(const NodeLog *log) {
    return log->record->last_step != NO_STEP;
}

double run_stated(const Run *run, JobSetting setting) {
    for (size_t i = 0; i < run->count; i++) {
        const Stated *stated = &run->logs[i].record->stated[setting];
        if (stated->value > 0)
            return stated->other_value > 0 && setting != SETTING_STEPS ? 0 : stated->value;
    }
    return 0;
}

/* Where all nodes are known, that is the first or the last. Otherwise a launcher may have numbered them differently. */
static size_t index_of_figures(const Run *run, const Trainer *trainer) {
    size_t index = trainer->steps_on_every_node ? 0 : run->count - 1;
    if (run->to_show & SHOW_EVERY_NODE || (run->logs[index].record->fault && !trainer->steps_on_every_node))
        return index;
    for (size_t i = 0; i < run->count; i++) {
        const NodeLog *log = &run->logs[i], *best = &run->logs[index];
        const bool goes_further = log->record->last_step > best->record->last_step;
        if ((goes_further && (!has_steps(best) || log->node == NO_NODE)) || (best->is_absent && !log->is_absent))
            index = i;
    }
    return index;
}

/* Only the last stage of a pipeline knows the loss. Returns whether the figures have one now. */
static bool take_losses(Run *run) {
    const Series *steps = &run->figures->steps;
    size_t index = run->count - 1;
    while (index > run->figures_index && !run->logs[index].record->has_loss)
        index--;
    if (run->figures->record.has_loss || index == run->figures_index)
        return run->figures->record.has_loss;
    const Log *source = read_log(run->scratch, run, index);
    for (size_t i = 0; i < steps->count; i++) {
        Row *row = series_row(steps, i);
        const Row *same = series_find(&source->steps, row->step);
        row->values[COLUMN_LOSS] = same ? same->values[COLUMN_LOSS] : NAN;
    }
    return true;
}

static LogTime last_written(const NodeLog *log) {
    return (LogTime){log->record->last_date, log->record->modified};
}

bool is_of_earlier_run(const NodeLog *log, const NodeLog *other) {
    const LogDate first = other->record->first_step_date;
    const LogTime began = {first.month ? first : other->record->last_date, other->record->modified};
    return is_readable(log) && is_readable(other) &&
           seconds_between(last_written(log), began) > QUIET_BEFORE_FIRST_STEP;
}

const NodeLog *run_newest_log(const Run *run) {
    const NodeLog *newest = run->logs;
    for (const NodeLog *log = run->logs; log < run->logs + run->count; log++) {
        if (is_readable(log) && (!is_readable(newest) || seconds_between(last_written(newest), last_written(log)) > 0))
            newest = log;
    }
    return newest;
}

/* What must be shown. Each of these returns whether the log fails the run. */

static bool fail(Judge *judge, const NodeLog *log, FailureKind kind, uint64_t offset, const char *format, ...)
    PRINTF_LIKE(5, 6);

static bool fail(Judge *judge, const NodeLog *log, FailureKind kind, uint64_t offset, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    judge->verdict.kind = kind;
    judge->verdict.log = log;
    judge->verdict.offset = offset;
    judge->verdict.message = arena_vformat(judge->arena, format, arguments);
    va_end(arguments);
    return true;
}

static const char *log_title(const Judge *judge, const NodeLog *log) {
    return log == judge->figures || log->node == NO_NODE
               ? "the log"
               : arena_format(judge->arena, "node %lld's log", (long long)log->node);
}

static const char *why_unreadable(const Judge *judge, const NodeLog *log) {
    const char *fault = log->record->fault, *title = log_title(judge, log);
    const char *hint = fault ? compressed_log_hint(judge->arena, log->path) : NULL;
    return fault
               ? arena_format(judge->arena, "cannot read %s: %s%s%s", title, fault, hint ? "; " : "", hint ? hint : "")
               : str_concat(judge->arena, title, " is empty", "");
}

static bool lacks_figures(Judge *judge, const NodeLog *log) {
    const bool lacks = judge->run->to_show & SHOW_EVERY_NODE ? !is_readable(log) : log->record->fault != NULL;
    return log == judge->figures && lacks &&
           fail(judge, log, FAILURE_NO_LOG, NO_OFFSET, "%s", why_unreadable(judge, log));
}

static bool is_missing(Judge *judge, const NodeLog *log) {
    const Run *run = judge->run;
    const Measurement *measured = judge->measured;
    const bool may_hold_loss = judge->lacks_log_with_loss && log == &run->logs[run->count - 1];
    if (is_readable(log) || (log->is_absent && run->excuses_absent_logs && !may_hold_loss))
        return false;
    const size_t others = measured->nodes_without_log_count - 1;
    return fail(judge, log, FAILURE_MISSING_LOGS, NO_OFFSET, "%s%s", why_unreadable(judge, log),
                may_hold_loss ? "; only the pipeline's last stage prints the loss"
                : others > 0  ? arena_format(judge->arena, "; in all, there is no log of %s",
                                             node_list(judge->arena, measured->nodes_without_log, others + 1))
                              : "");
}

static const char *duration_text(Arena *arena, double seconds) {
    const bool in_days = seconds >= 48 * HOUR;
    return arena_format(arena, "%.*f %s", in_days ? 0 : 1, seconds / HOUR / (in_days ? 24 : 1),
                        in_days ? "days" : "hours");
}

static bool reached_end(const Judge *judge, const NodeLog *log) {
    const LogRecord *record = log->record;
    const bool by_its_word = record->stop.text ? !(judge->run->to_show & SHOW_THIS_JOB) : record->finished.text != NULL;
    return has_steps(log) && (record->last_step >= judge->planned_last || (by_its_word && !record->abort.text));
}

/* The nodes of a run that has died may wait for hours before they say so. And where only its start-up has a date, the
 * steps may have come hours later. */
static bool is_stale(Judge *judge, const NodeLog *log) {
    const Measurement *measured = judge->measured;
    if (!is_readable(log) || log == judge->figures)
        return false;
    const LogTime written = last_written(log), ended = last_written(judge->figures);
    const bool by_text = written.in_text.month && ended.in_text.month;
    const LogRecord *figures = judge->figures->record;
    const bool has_first_date = figures->first_step_date.month;
    const double running =
        by_text && has_first_date ? seconds_between(measured->began, ended) : ended.of_file - measured->began.of_file;
    const bool dates_start_up = by_text && figures->last_date_offset < figures->first_step_offset;
    const double after = seconds_between(ended, written) - (dates_start_up ? running : 0), before = -after - running;
    const double latest =
        reached_end(judge, judge->figures) && !dates_start_up ? LATE_AFTER_LAST_STEP : QUIET_BEFORE_FIRST_STEP;
    return (before > QUIET_BEFORE_FIRST_STEP || after > latest) &&
           fail(judge, log, FAILURE_STALE_LOGS, NO_OFFSET, "%s was last written %s %s step in node %lld's, by %s",
                log_title(judge, log), duration_text(judge->arena, after > 0 ? after : before),
                after > 0 ? "after the last" : "before the first", (long long)judge->figures->node,
                by_text ? "the dates in their text" : "the files' times");
}

static bool is_of_other_job(Judge *judge, const NodeLog *log) {
    static const char titles[SETTING_COUNT][20] = {[SETTING_GLOBAL_BATCH] = "global batch size",
                                                   [SETTING_STEPS] = "number of steps",
                                                   [SETTING_GPUS] = "number of GPUs",
                                                   [SETTING_MICRO_BATCH] = "micro batch size",
                                                   [SETTING_SEQUENCE] = "sequence length",
                                                   [SETTING_TP] = "TP",
                                                   [SETTING_PP] = "PP",
                                                   [SETTING_DCN_TP] = "TP across nodes",
                                                   [SETTING_DCN_PP] = "PP across nodes"};
    const LogRecord *record = log->record;
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        const Stated *stated = &record->stated[i];
        const double own = judge->run->settings.job[i];
        const bool earlier_differs = stated->other_value > 0 && stated->other_value != own;
        const double logged = earlier_differs ? stated->other_value : stated->value;
        if (own > 0 && logged > 0 && logged != own)
            return fail(judge, log, FAILURE_OTHER_JOB, earlier_differs ? stated->other_offset : stated->offset,
                        "%s is of another job: its %s is %.10g, and this job's is %.10g", log_title(judge, log),
                        titles[i], logged, own);
    }
    return judge->planned_last != NO_STEP && record->last_step > judge->planned_last &&
           fail(judge, log, FAILURE_OTHER_JOB, record->last_step_offset,
                "%s is of another job: it goes on to step %lld, and this job's last is %lld", log_title(judge, log),
                (long long)record->last_step, (long long)judge->planned_last);
}

static bool has_known_cause(const Judge *judge, const NodeLog *log) {
    return signs_latest(&log->record->signs, judge->measured->last_step != NO_STEP).text;
}

/* Whether the line at `offset` was printed on the way out of a run that had ended. One file of a pair has no steps. */
static bool is_on_way_out(const Judge *judge, const NodeLog *log, uint64_t offset) {
    if (!has_steps(log))
        return log->node == NO_NODE && reached_end(judge, judge->figures);
    const bool has_ended = judge->planned_last == NO_STEP ? !has_known_cause(judge, log) : reached_end(judge, log);
    return has_ended && offset > log->record->last_step_offset;
}

static bool error_counts(const Judge *judge, const NodeLog *log, Mark error) {
    return error.text && !(judge->trainer->errors_end_at_last_step && is_on_way_out(judge, log, error.offset));
}

static bool has_error(Judge *judge, const NodeLog *log) {
    const LogRecord *record = log->record;
    const char *unusable = judge->run->to_show & SHOW_EVERY_NODE ? judge->run->reader->patterns.fault : NULL;
    if (unusable) {
        judge->verdict.help = "write that pattern so that both Python and PCRE2 take it";
        return fail(judge, log, FAILURE_ERROR_TEXT, NO_OFFSET, "%s", unusable);
    }
    if (error_counts(judge, log, record->error))
        return fail(judge, log, FAILURE_ERROR_TEXT, record->error.offset, "%s",
                    record->error_is_message
                        ? record->error.text
                        : arena_format(judge->arena, "%s says \"%s\"", log_title(judge, log), record->error.text));
    return error_counts(judge, log, record->pattern_gave_up) &&
           fail(judge, log, FAILURE_ERROR_TEXT, record->pattern_gave_up.offset, "%s", record->pattern_gave_up.text);
}

static bool is_not_finite(Judge *judge, const NodeLog *log) {
    const LogRecord *record = log->record;
    const long long step = record->not_finite.step;
    return record->not_finite.figure[0] &&
           fail(judge, log, FAILURE_NOT_FINITE, record->not_finite.offset, "%s is NaN or infinite%s",
                record->not_finite.figure, step == NO_STEP ? "" : arena_format(judge->arena, " at step %lld", step));
}

/* Whether the trainer prints no line for the last step, as CVS starts it. */
static bool last_step_goes_unprinted(const Judge *judge) {
    const int64_t between = judge->trainer->steps_between_lines;
    return between && judge->planned_last > 1 && judge->planned_last % between != 0;
}

static bool fail_without_last_step(Judge *judge, const NodeLog *log) {
    const long long last = log->record->last_step, planned = judge->planned_last,
                    between = judge->trainer->steps_between_lines;
    const char *title = log == judge->figures || log->node == NO_NODE ? "the run" : log_title(judge, log);
    if (planned == NO_STEP)
        return fail(judge, log, FAILURE_ENDED_EARLY, NO_OFFSET, "%s ends at step %lld", title, last);
    if (last_step_goes_unprinted(judge) && planned - last < between)
        judge->verdict.help =
            arena_format(judge->arena, "make the number of steps a multiple of %lld, and run again", between);
    return fail(judge, log, FAILURE_ENDED_EARLY, NO_OFFSET, "%s ends at step %lld, and was to reach step %lld%s", title,
                last, planned,
                last_step_goes_unprinted(judge)
                    ? arena_format(judge->arena,
                                   "; %s prints step 1 and every %lldth, so CVS would never have seen the end",
                                   judge->trainer->title, between)
                    : "");
}

/* Where every node prints steps, the others go on until they have to wait for this one. */
static const NodeLog *first_to_stop(const Judge *judge, const NodeLog *log) {
    const Run *run = judge->run;
    for (const NodeLog *other = run->logs; judge->trainer->steps_on_every_node && other < run->logs + run->count;
         other++) {
        if (other->node != NO_NODE && is_readable(other) && other->record->last_step < log->record->last_step)
            log = other;
    }
    return log;
}

static bool ends_early(Judge *judge, const NodeLog *log) {
    const LogRecord *record = log->record;
    const bool is_node = log->node != NO_NODE;
    if (record->fault ||
        !(log == judge->figures || (is_node && (judge->trainer->steps_on_every_node || has_steps(log)))))
        return false;
    const bool has_said_so = record->stop.text || record->finished.text;
    const bool is_cut_off =
        judge->planned_last == NO_STEP && !has_said_so &&
        (has_known_cause(judge, log) || record->abort.text || record->last_step < judge->measured->last_step);
    if (reached_end(judge, log) && !is_cut_off)
        return false;
    if (record->abort.text)
        return fail(judge, log, FAILURE_ENDED_EARLY, record->abort.offset, "the run ends before its last step: \"%s\"",
                    line_text_from(judge->arena, judge->run, log, record->abort));
    log = first_to_stop(judge, log);
    record = log->record;
    if (has_steps(log))
        return fail_without_last_step(judge, log);
    return fail(judge, log, FAILURE_ENDED_EARLY, NO_OFFSET, "%s%s %s", record->runs > 1 ? "the last run in " : "",
                log_title(judge, log), record->is_blank ? "is empty" : "has no training step");
}

static bool ends_fatally(Judge *judge, const NodeLog *log) {
    const Sign fatal = log->record->signs.fatal;
    return fatal.text &&
           fail(judge, log, FAILURE_ERROR_TEXT, fatal.offset, "%s says \"%s\"", log_title(judge, log), fatal.text);
}

static bool never_trained(Judge *judge, const NodeLog *log) {
    return log->record->skipped_a_step && !log->record->trained_a_step &&
           fail(judge, log, FAILURE_NOT_TRAINED, log->record->first_step_offset,
                "every step was skipped, so no weight was ever updated");
}

/* The first row that any log fails gives the reason. The rows that need nothing shown say how the run ended. */
static const struct {
    bool (*fails)(Judge *judge, const NodeLog *log);
    unsigned needs;
} ROWS[] = {{lacks_figures, 0},       {is_missing, SHOW_EVERY_NODE},
            {is_stale, SHOW_ONE_RUN}, {is_of_other_job, SHOW_THIS_JOB},
            {has_error, 0},           {is_not_finite, 0},
            {ends_early, 0},          {ends_fatally, 0},
            {never_trained, 0}};

static Verdict first_failure(Judge *judge, unsigned to_show) {
    const Run *run = judge->run;
    judge->verdict = (Verdict){.log = judge->figures, .offset = NO_OFFSET};
    for (size_t row = 0; row < COUNT_OF(ROWS); row++) {
        if (ROWS[row].needs & ~to_show)
            continue;
        bool failed = ROWS[row].fails(judge, judge->figures);
        for (size_t i = 0; !failed && i < run->count; i++)
            failed = &run->logs[i] != judge->figures && ROWS[row].fails(judge, &run->logs[i]);
        if (failed)
            break;
    }
    return judge->verdict;
}

/* What was judged, and what weakens the verdict. */

static void describe_logs(const Judge *judge) {
    const Run *run = judge->run;
    Measurement *measured = judge->measured;
    const double running = seconds_up_to(&run->figures->steps, COLUMN_TIME_MS, INFINITY);
    measured->nodes = run->settings.nodes;
    measured->runs_in_log = judge->figures->record->runs;
    memcpy(measured->settings, run->settings.job, sizeof measured->settings);
    measured->ended = last_written(run_newest_log(run));
    measured->began = (LogTime){judge->figures->record->first_step_date,
                                judge->figures->record->modified - (running > 0 ? running : 0)};
    for (const NodeLog *log = run->logs; log < run->logs + run->count; log++) {
        measured->last_step =
            log->record->last_step > measured->last_step ? log->record->last_step : measured->last_step;
        measured->logs_searched += is_readable(log);
        const LogDate date = log->record->last_date;
        if (date.month && (!measured->last_date.month || seconds_between_dates(measured->last_date, date) > 0))
            measured->last_date = date;
        if (!is_readable(log) && log->node != NO_NODE)
            ARENA_PUSH(judge->arena, measured->nodes_without_log, measured->nodes_without_log_count, log->node);
    }
}

static void add_notes(const Judge *judge) {
    Arena *arena = judge->arena;
    const Run *run = judge->run;
    Measurement *measured = judge->measured;
    const LogRecord *figures = judge->figures->record;
    const size_t unseen = measured->nodes_without_log_count;
    if (unseen > 0 && run->excuses_absent_logs && judge->verdict.kind != FAILURE_NO_LOG)
        measurement_note(arena, measured, "%zu of %zu nodes %s not seen, so an error there would not show: %s", unseen,
                         run->count, unseen == 1 ? "was" : "were",
                         node_list(arena, measured->nodes_without_log, unseen));
    if (figures->runs > 1)
        measurement_note(arena, measured, "the log holds %zu runs, and only the last one counted", figures->runs);
    if (judge->verdict.kind != FAILURE_NONE)
        return;
    if (figures->starts_after_steps)
        measurement_note(
            arena, measured,
            "a start-up line follows the last step; if the job was launched again, that launch was not judged");
    measured->end_unknown = judge->planned_last == NO_STEP && !figures->stop.text;
    if (figures->last_step < judge->planned_last)
        measurement_note(
            arena, measured, "the log has no line for step %lld, the last that was planned, but it says \"%s\"",
            (long long)judge->planned_last,
            line_text_from(arena, judge->run, judge->figures, figures->stop.text ? figures->stop : figures->finished));
    for (const NodeLog *log = run->logs; log < run->logs + run->count; log++) {
        if (error_counts(judge, log, log->record->unlisted_error)) {
            measurement_note(arena, measured,
                             "%s says \"%s\", which would fail the run but for the config's own error_patterns",
                             log_title(judge, log), log->record->unlisted_error.text);
            break;
        }
    }
}

Measurement run_judge(Arena *arena, Run *run) {
    const Trainer *trainer = run->reader->setup.trainer;
    run_read(run);
    for (JobSetting setting = 0; setting < SETTING_COUNT; setting++) {
        if (run->settings.job[setting] == 0 && (setting == SETTING_STEPS || !(run->to_show & SHOW_THIS_JOB)))
            run->settings.job[setting] = run_stated(run, setting);
    }
    const size_t index = index_of_figures(run, trainer);
    if (!run->figures || run->figures_index != index)
        run->figures = read_log(run->scratch, run, index);
    run->figures_index = index;
    if (trainer->time_steps)
        trainer->time_steps(run->figures);

    Measurement measured = measurement_new();
    const int64_t steps = (int64_t)run->settings.job[SETTING_STEPS];
    Judge judge = {arena,     run,
                   trainer,   &run->logs[index],
                   &measured, .planned_last = steps ? steps - trainer->counts_from_zero : NO_STEP};
    judge.lacks_log_with_loss = trainer->steps_on_every_node && has_steps(judge.figures) && !take_losses(run);
    describe_logs(&judge);

    const Verdict ending = first_failure(&judge, 0), verdict = first_failure(&judge, run->to_show);
    measured.failure.file = arena_string(arena, judge.figures->path);
    if (verdict.kind != FAILURE_NONE) {
        const Explanation explanation = {run, verdict, ending, .has_steps = measured.last_step != NO_STEP,
                                         .came_to_its_end =
                                             reached_end(&judge, ending.log) && judge.planned_last != NO_STEP};
        measured.failure = explain_failure(arena, &explanation);
    }
    add_notes(&judge);
    measure_log(arena, &measured, run->figures);
    return measured;
}
