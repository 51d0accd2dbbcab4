#include "results/node_logs.h"

#include <math.h>
#include <stdlib.h>

#include "base/str.h"
#include "results/cause_advice.h"
#include "results/cause_search.h"
#include "results/compression.h"
#include "results/missing_log.h"

enum { PROGRESS_EVERY = 16, MOST_MISSING_NAMED = 10 };

/* A sign, and where it is. */
typedef struct {
    Sign evidence;
    size_t log;
    uint64_t run_offset;
    bool is_earlier; /* it is of the launch with the error text, and another came after that */
    bool is_parted;
} Candidate;

typedef struct {
    const NodeLog *log;
    const char *fault;
} MissingLog;

/* The reading of one run's logs. */
typedef struct {
    const NodeLogs *run;
    Arena *arena;
    Arena *scratch; /* for one log at a time */
    LogFile *file;
    const Keywords *keywords; /* the grammar's */
    CauseSearch search;

    Log figures;   /* its failure becomes that of the run */
    size_t failed; /* the log that the failure is in */
    NotFinite nan; /* in that log, as its grammar read it */
    size_t nan_log;
    Candidate best;
    MissingLog *missing;
    size_t missing_count;
} Survey;

static void show_progress(Survey *survey, size_t done) {
    Text *progress = &survey->file->progress;
    const size_t count = survey->run->count;
    if (count <= PROGRESS_EVERY || !text_on_terminal(progress) || (done % PROGRESS_EVERY && done < count))
        return;
    text_add(progress, "\r\033[K");
    if (done < count)
        text_say(progress, DIM, "searching the logs: %zu of %zu nodes", done, count);
    text_flush(progress);
}

static Log read_open_log(Survey *survey, Arena *arena) {
    return log_read_file(arena, survey->file, survey->keywords, survey->run->grammar, survey->run->settings);
}

/* A compressed file under a log's name counts as one that cannot be read. */
static void open_log(Survey *survey, size_t index) {
    LogFile *file = survey->file;
    log_switch(file, survey->run->logs[index].path);
    const char *hint = file->fault ? compressed_log_hint(survey->scratch, file->path) : NULL;
    const char *unpacker = log_unpacker(file);
    if (hint)
        file->fault = str_concat(survey->arena, file->fault, "; ", hint);
    else if (unpacker)
        file->fault = str_concat(survey->arena, "it is compressed: unpack it with ", unpacker, "");
    arena_clear(survey->scratch);
}

static void blame(Survey *survey, size_t index, const Failure *failure, uint64_t offset) {
    survey->figures.failure = failure_copy(survey->arena, failure);
    survey->figures.failure_offset = offset;
    survey->failed = index;
}

/* The first node whose log does not hold a finished run fails the whole. */
static void read_whole_logs(Survey *survey) {
    const size_t with_figures = survey->run->with_figures;
    for (size_t i = 0; i < survey->run->count && (i < with_figures || !has_failed(&survey->figures.failure)); i++) {
        if (i == with_figures)
            continue;
        show_progress(survey, i);
        open_log(survey, i);
        const Log log = read_open_log(survey, survey->scratch);
        if (has_failed(&log.failure)) {
            blame(survey, i, &log.failure, log.failure_offset);
            survey->nan = log.not_finite;
            survey->nan_log = i;
            return;
        }
    }
}

static void blame_if_graver(Survey *survey, size_t index, const Log *log) {
    const Failure *failure = &survey->figures.failure;
    if (!has_failed(&log->failure) || (has_failed(failure) && failure->kind <= log->failure.kind))
        return;
    blame(survey, index, &log->failure, log->failure_offset);
    if (!survey->nan.seen) {
        survey->nan = log->not_finite;
        survey->nan_log = index;
    }
}

static bool has_loss(const Log *log) {
    for (size_t i = 0; i < log->steps.count; i++) {
        if (!isnan(series_row(&log->steps, i)->values[COLUMN_LOSS]))
            return true;
    }
    return false;
}

static void copy_losses(const Series *to, const Series *from) {
    for (size_t i = 0; i < to->count; i++) {
        Row *row = series_row(to, i);
        const Row *source = series_find(from, row->step);
        row->values[COLUMN_LOSS] = source ? source->values[COLUMN_LOSS] : NAN;
    }
}

/* Only the last stage of a pipeline knows the loss. The log that gives it must hold a good run too. */
static void take_losses_from_later_node(Survey *survey) {
    for (size_t i = survey->run->count - 1; i > survey->run->with_figures; i--) {
        open_log(survey, i);
        const Log log = read_open_log(survey, survey->scratch);
        if (!has_loss(&log) && !log.not_finite.seen)
            continue;
        copy_losses(&survey->figures.steps, &log.steps);
        /* Error text is searched for later, in order of node. */
        if (log.failure.kind > FAILURE_ERROR_TEXT)
            blame_if_graver(survey, i, &log);
        return;
    }
    Text notices = text_to_sink(survey->arena, survey->run->notices);
    if (!has_failed(&survey->figures.failure))
        text_line(&notices, "cvsconf: warning: the loss is not checked: neither %s nor a later node's log has one",
                  survey->run->logs[survey->run->with_figures].path);
    text_flush(&notices);
}

static void fail_on_error_text(Survey *survey, size_t index, const LogSigns *found) {
    if (survey->run->grammar->steps_on_every_node) {
        const Log log = read_open_log(survey, survey->scratch);
        blame_if_graver(survey, index, &log);
        return;
    }
    const int64_t node = survey->run->logs[index].node;
    const char *whose =
        node == NO_NODE ? "another log" : arena_format(survey->arena, "node %lld's log", (long long)node);
    const Failure failure = {
        FAILURE_ERROR_TEXT, survey->file->path, log_line_number(survey->file, found->error_offset),
        .message = arena_format(
            survey->arena, "%s says \"%s\"; it has no steps to tell runs apart by, so this may be an earlier run's",
            whose, found->error_text)};
    blame(survey, index, &failure, found->error_offset);
}

static bool is_better(const Candidate *new, const Candidate *old) {
    if (new->evidence.kind == CAUSE_UNKNOWN || old->evidence.kind == CAUSE_UNKNOWN)
        return new->evidence.kind != CAUSE_UNKNOWN;
    if (new->is_earlier != old->is_earlier)
        return old->is_earlier;
    return new->evidence.kind != old->evidence.kind ? new->evidence.kind < old->evidence.kind : new->log < old->log;
}

static bool offer(Survey *survey, const Candidate *candidate) {
    const bool better = is_better(candidate, &survey->best);
    if (better)
        survey->best = *candidate;
    return better;
}

/* Where the last run begins in the open log. */
static uint64_t run_offset_of(Survey *survey, size_t index) {
    return index == survey->run->with_figures ? survey->figures.run_offset
                                              : read_open_log(survey, survey->scratch).run_offset;
}

static void search_open_log(Survey *survey, size_t index) {
    const NodeLogs *run = survey->run;
    const Failure *failure = &survey->figures.failure;
    const bool is_blamed = index == survey->failed && failure->line;
    SearchScope scope = {.wants_error_text = !run->every_log_is_whole && index != run->with_figures &&
                                             (!has_failed(failure) || failure->kind > FAILURE_ERROR_TEXT),
                         .failure_offset = is_blamed ? survey->figures.failure_offset : NO_OFFSET};
    LogSigns found;
    cause_search_log(&survey->search, survey->file, scope, &found);
    if (found.error_text)
        fail_on_error_text(survey, index, &found);
    Candidate last = {found.last, index, .is_parted = found.is_parted};
    Candidate earlier = {found.failed, index, .is_earlier = true};
    /* Few logs have better evidence than those before them. Only these are read again, to leave out earlier runs. */
    if ((is_better(&last, &survey->best) || is_better(&earlier, &survey->best)) &&
        (scope.run_offset = run_offset_of(survey, index)) > 0) {
        if (!found.error_text || survey->run->grammar->steps_on_every_node)
            earlier.evidence.kind = CAUSE_UNKNOWN;
        else if (earlier.evidence.kind == CAUSE_UNKNOWN)
            earlier.evidence = found.last;
        scope.wants_error_text = false;
        cause_search_log(&survey->search, survey->file, scope, &found);
        last = (Candidate){found.last, index, scope.run_offset, .is_parted = true};
    }
    offer(survey, &last);
    offer(survey, &earlier);
}

/* One pass finds both the error text and the evidence, since a run may turn out to have failed at its last log. */
static void search_logs(Survey *survey) {
    const NodeLogs *run = survey->run;
    survey->search = cause_search_new(survey->arena, run->grammar->error_texts, survey->figures.steps.count > 0);
    for (size_t step = 0; step < run->count; step++) {
        /* The log with the figures comes last: it needs no search unless the run has failed. */
        const size_t index = step + 1 == run->count ? run->with_figures : step + (step >= run->with_figures);
        if (index == run->with_figures && !has_failed(&survey->figures.failure))
            break;
        show_progress(survey, step);
        open_log(survey, index);
        search_open_log(survey, index);
        const MissingLog missing = {&run->logs[index], survey->file->fault};
        if (missing.fault)
            ARENA_PUSH(survey->arena, survey->missing, survey->missing_count, missing);
    }
}

static void settle_cause(Survey *survey) {
    Failure *failure = &survey->figures.failure;
    Cause *cause = &failure->cause;
    Candidate *best = &survey->best;
    const Candidate nan = {{CAUSE_NOT_FINITE, .offset = survey->nan.offset}, survey->nan_log, .is_parted = true};
    const bool is_nan_figure = survey->nan.seen && offer(survey, &nan);
    const CauseKind kind = best->evidence.kind;
    const NodeLog *log = &survey->run->logs[kind == CAUSE_UNKNOWN ? survey->failed : best->log];
    open_log(survey, (size_t)(log - survey->run->logs));
    const uint64_t offset = kind == CAUSE_UNKNOWN     ? last_line_offset(survey->file)
                            : kind == CAUSE_EXCEPTION ? exception_offset(survey->file, best->evidence.offset)
                                                      : best->evidence.offset;
    *cause = (Cause){.node = log->node, .host = log->host};
    const bool has_figures = log == &survey->run->logs[survey->run->with_figures];
    cause_set_lines(cause, survey->file, offset, &best->evidence.quote,
                    has_figures ? survey->figures.run_offset : best->run_offset);
    cause_describe(survey->arena, failure, kind, survey->run);
    if (kind == CAUSE_UNKNOWN && failure->kind == FAILURE_ENDED_EARLY && survey->figures.early_end_help)
        cause->help = survey->figures.early_end_help;
    if (is_nan_figure && survey->nan.step != NO_STEP)
        cause->help =
            arena_format(survey->arena, "it began at step %lld; %s", (long long)survey->nan.step, cause->help);
    if (kind != CAUSE_UNKNOWN && best->log != survey->run->with_figures && !survey->run->every_log_is_whole &&
        (best->is_earlier || (survey->figures.runs > 1 && !best->is_parted)))
        cause->help = str_concat(survey->arena, cause->help, "; the quoted line may be an earlier run's", "");
}

/* The log that fails the run is named by the failure, and where there is no log at all, one name is enough. */
static void name_missing_logs(const Survey *survey) {
    Text notices = text_to_sink(survey->arena, survey->run->notices);
    size_t count = 0;
    for (size_t i = 0; i < survey->missing_count && survey->missing_count < survey->run->count; i++) {
        const MissingLog *missing = &survey->missing[i];
        if (missing->log != &survey->run->logs[survey->failed] && count++ < MOST_MISSING_NAMED)
            text_line(&notices, "cvsconf: warning: %s was not searched: %s", missing->log->path, missing->fault);
    }
    if (count > MOST_MISSING_NAMED)
        text_line(&notices, "cvsconf: warning: nor were the logs of %zu more node%s", count - MOST_MISSING_NAMED,
                  plural(count - MOST_MISSING_NAMED));
    text_flush(&notices);
}

static Survey survey_logs(Arena *arena, const NodeLogs *run) {
    Survey survey = {.run = run,
                     .arena = arena,
                     .scratch = arena_child(arena),
                     .file = log_open(arena, run->logs[run->with_figures].path, run->notices),
                     .keywords = log_keywords(arena, run->grammar),
                     .failed = run->with_figures,
                     .nan_log = run->with_figures,
                     .best.evidence.kind = CAUSE_UNKNOWN};
    open_log(&survey, run->with_figures);
    survey.figures = read_open_log(&survey, arena);
    survey.nan = survey.figures.not_finite;
    if (run->every_log_is_whole)
        read_whole_logs(&survey);
    if (run->grammar->steps_on_every_node && survey.figures.steps.count > 0 && !has_loss(&survey.figures))
        take_losses_from_later_node(&survey);
    if (has_failed(&survey.figures.failure) || (run->count > 1 && !run->every_log_is_whole))
        search_logs(&survey);
    show_progress(&survey, run->count);
    if (has_failed(&survey.figures.failure))
        settle_cause(&survey);
    name_missing_logs(&survey);
    return survey;
}

Log read_node_logs(Arena *arena, const NodeLogs *run) {
    return survey_logs(arena, run).figures;
}

static int by_number(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

Measurement measure_node_logs(Arena *arena, const NodeLogs *run) {
    Arena *scratch = run->scratch ? run->scratch : arena_child(arena);
    const Survey survey = survey_logs(scratch, run);
    Measurement measured = measure_log(arena, &survey.figures);
    measured.folder = run->folder ? arena_string(arena, run->folder) : NULL;
    measured.logs_searched = run->count - survey.missing_count;
    measured.nodes_without_log = arena_array(arena, survey.missing_count, sizeof *measured.nodes_without_log);
    measured.nodes_without_log_count = survey.missing_count;
    for (size_t i = 0; i < survey.missing_count; i++)
        measured.nodes_without_log[i] = survey.missing[i].log->node;
    qsort(measured.nodes_without_log, survey.missing_count, sizeof *measured.nodes_without_log, by_number);
    arena_clear(scratch);
    return measured;
}
