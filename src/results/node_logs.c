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
} PlacedSign;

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
    PlacedSign best;
    MissingLog *missing;
    size_t missing_count;
} RunReader;

static void show_progress(RunReader *reader, size_t done) {
    Text *progress = &reader->file->progress;
    const size_t count = reader->run->count;
    if (count <= PROGRESS_EVERY || !text_on_terminal(progress) || (done % PROGRESS_EVERY && done < count))
        return;
    text_add(progress, "\r\033[K");
    if (done < count)
        text_say(progress, DIM, "searching the logs: %zu of %zu nodes", done, count);
    text_flush(progress);
}

static Log read_open_log(RunReader *reader, Arena *arena) {
    return log_read_file(arena, reader->file, reader->keywords, reader->run->grammar, reader->run->settings);
}

/* A compressed file under a log's name counts as one that cannot be read. */
static void open_log(RunReader *reader, size_t index) {
    LogFile *file = reader->file;
    log_switch(file, reader->run->logs[index].path);
    const char *hint = file->fault ? compressed_log_hint(reader->scratch, file->path) : NULL;
    const char *unpacker = log_unpacker(file);
    if (hint)
        file->fault = str_concat(reader->arena, file->fault, "; ", hint);
    else if (unpacker)
        file->fault = str_concat(reader->arena, "it is compressed: unpack it with ", unpacker, "");
    arena_clear(reader->scratch);
}

static void blame(RunReader *reader, size_t index, const Failure *failure, uint64_t offset) {
    reader->figures.failure = failure_copy(reader->arena, failure);
    reader->figures.failure_offset = offset;
    reader->failed = index;
}

/* The first node whose log does not hold a finished run fails the whole. */
static void read_whole_logs(RunReader *reader) {
    const size_t with_figures = reader->run->with_figures;
    for (size_t i = 0; i < reader->run->count && (i < with_figures || !has_failed(&reader->figures.failure)); i++) {
        if (i == with_figures)
            continue;
        show_progress(reader, i);
        open_log(reader, i);
        const Log log = read_open_log(reader, reader->scratch);
        if (has_failed(&log.failure)) {
            blame(reader, i, &log.failure, log.failure_offset);
            reader->nan = log.not_finite;
            reader->nan_log = i;
            return;
        }
    }
}

static void blame_if_graver(RunReader *reader, size_t index, const Log *log) {
    const Failure *failure = &reader->figures.failure;
    if (!has_failed(&log->failure) || (has_failed(failure) && failure->kind <= log->failure.kind))
        return;
    blame(reader, index, &log->failure, log->failure_offset);
    if (!reader->nan.seen) {
        reader->nan = log->not_finite;
        reader->nan_log = index;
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
static void take_losses_from_later_node(RunReader *reader) {
    for (size_t i = reader->run->count - 1; i > reader->run->with_figures; i--) {
        open_log(reader, i);
        const Log log = read_open_log(reader, reader->scratch);
        if (!has_loss(&log) && !log.not_finite.seen)
            continue;
        copy_losses(&reader->figures.steps, &log.steps);
        /* Error text is searched for later, in order of node. */
        if (log.failure.kind > FAILURE_ERROR_TEXT)
            blame_if_graver(reader, i, &log);
        return;
    }
    Text notices = text_for_people(reader->arena, reader->run->notices);
    if (!has_failed(&reader->figures.failure))
        text_line(&notices, "cvsconf: warning: the loss is not checked: neither %s nor a later node's log has one",
                  reader->run->logs[reader->run->with_figures].path);
    text_flush(&notices);
}

static void fail_on_error_text(RunReader *reader, size_t index, const LogSigns *found) {
    if (reader->run->grammar->steps_on_every_node) {
        const Log log = read_open_log(reader, reader->scratch);
        blame_if_graver(reader, index, &log);
        return;
    }
    const int64_t node = reader->run->logs[index].node;
    const char *whose =
        node == NO_NODE ? "another log" : arena_format(reader->arena, "node %lld's log", (long long)node);
    const Failure failure = {
        FAILURE_ERROR_TEXT, reader->file->path, log_line_number(reader->file, found->error_offset),
        .message = arena_format(
            reader->arena, "%s says \"%s\"; it has no steps to tell runs apart by, so this may be an earlier run's",
            whose, found->error_text)};
    blame(reader, index, &failure, found->error_offset);
}

static bool is_better(const PlacedSign *new, const PlacedSign *old) {
    if (new->evidence.kind == CAUSE_UNKNOWN || old->evidence.kind == CAUSE_UNKNOWN)
        return new->evidence.kind != CAUSE_UNKNOWN;
    if (new->is_earlier != old->is_earlier)
        return old->is_earlier;
    return new->evidence.kind != old->evidence.kind ? new->evidence.kind < old->evidence.kind : new->log < old->log;
}

static bool offer(RunReader *reader, const PlacedSign *sign) {
    const bool better = is_better(sign, &reader->best);
    if (better)
        reader->best = *sign;
    return better;
}

/* Where the last run begins in the open log. */
static uint64_t run_offset_of(RunReader *reader, size_t index) {
    return index == reader->run->with_figures ? reader->figures.run_offset
                                              : read_open_log(reader, reader->scratch).run_offset;
}

static void search_open_log(RunReader *reader, size_t index) {
    const NodeLogs *run = reader->run;
    const Failure *failure = &reader->figures.failure;
    const bool is_blamed = index == reader->failed && failure->line;
    SearchScope scope = {.wants_error_text = !run->every_log_is_whole && index != run->with_figures &&
                                             (!has_failed(failure) || failure->kind > FAILURE_ERROR_TEXT),
                         .failure_offset = is_blamed ? reader->figures.failure_offset : NO_OFFSET};
    LogSigns found;
    cause_search_log(&reader->search, reader->file, scope, &found);
    if (found.error_text)
        fail_on_error_text(reader, index, &found);
    PlacedSign last = {found.last, index, .is_parted = found.is_parted};
    PlacedSign earlier = {found.failed, index, .is_earlier = true};
    /* Few logs have better evidence than those before them. Only these are read again, to leave out earlier runs. */
    if ((is_better(&last, &reader->best) || is_better(&earlier, &reader->best)) &&
        (scope.run_offset = run_offset_of(reader, index)) > 0) {
        if (!found.error_text || reader->run->grammar->steps_on_every_node)
            earlier.evidence.kind = CAUSE_UNKNOWN;
        else if (earlier.evidence.kind == CAUSE_UNKNOWN)
            earlier.evidence = found.last;
        scope.wants_error_text = false;
        cause_search_log(&reader->search, reader->file, scope, &found);
        last = (PlacedSign){found.last, index, scope.run_offset, .is_parted = true};
    }
    offer(reader, &last);
    offer(reader, &earlier);
}

/* One pass finds both the error text and the evidence, since a run may turn out to have failed at its last log. */
static void search_logs(RunReader *reader) {
    const NodeLogs *run = reader->run;
    reader->search = cause_search_new(reader->arena, run->grammar->error_texts, reader->figures.steps.count > 0);
    for (size_t step = 0; step < run->count; step++) {
        /* The log with the figures comes last: it needs no search unless the run has failed. */
        const size_t index = step + 1 == run->count ? run->with_figures : step + (step >= run->with_figures);
        if (index == run->with_figures && !has_failed(&reader->figures.failure))
            break;
        show_progress(reader, step);
        open_log(reader, index);
        search_open_log(reader, index);
        const MissingLog missing = {&run->logs[index], reader->file->fault};
        if (missing.fault)
            ARENA_PUSH(reader->arena, reader->missing, reader->missing_count, missing);
    }
}

static void settle_cause(RunReader *reader) {
    Failure *failure = &reader->figures.failure;
    Cause *cause = &failure->cause;
    PlacedSign *best = &reader->best;
    const PlacedSign nan = {{CAUSE_NOT_FINITE, .offset = reader->nan.offset}, reader->nan_log, .is_parted = true};
    const bool is_nan_figure = reader->nan.seen && offer(reader, &nan);
    const CauseKind kind = best->evidence.kind;
    const NodeLog *log = &reader->run->logs[kind == CAUSE_UNKNOWN ? reader->failed : best->log];
    open_log(reader, (size_t)(log - reader->run->logs));
    const uint64_t offset = kind == CAUSE_UNKNOWN     ? last_line_offset(reader->file)
                            : kind == CAUSE_EXCEPTION ? exception_offset(reader->file, best->evidence.offset)
                                                      : best->evidence.offset;
    *cause = (Cause){.node = log->node, .host = log->host};
    const bool has_figures = log == &reader->run->logs[reader->run->with_figures];
    cause_set_lines(cause, reader->file, offset, &best->evidence.quote,
                    has_figures ? reader->figures.run_offset : best->run_offset);
    cause_describe(reader->arena, failure, kind, reader->run);
    if (kind == CAUSE_UNKNOWN && failure->kind == FAILURE_ENDED_EARLY && reader->figures.early_end_help)
        cause->help = reader->figures.early_end_help;
    if (is_nan_figure && reader->nan.step != NO_STEP)
        cause->help =
            arena_format(reader->arena, "it began at step %lld; %s", (long long)reader->nan.step, cause->help);
    if (kind != CAUSE_UNKNOWN && best->log != reader->run->with_figures && !reader->run->every_log_is_whole &&
        (best->is_earlier || (reader->figures.runs > 1 && !best->is_parted)))
        cause->help = str_concat(reader->arena, cause->help, "; the quoted line may be an earlier run's", "");
}

/* The log that fails the run is named by the failure, and where there is no log at all, one name is enough. */
static void name_missing_logs(const RunReader *reader) {
    Text notices = text_for_people(reader->arena, reader->run->notices);
    size_t count = 0;
    for (size_t i = 0; i < reader->missing_count && reader->missing_count < reader->run->count; i++) {
        const MissingLog *missing = &reader->missing[i];
        if (missing->log != &reader->run->logs[reader->failed] && count++ < MOST_MISSING_NAMED)
            text_line(&notices, "cvsconf: warning: %s was not searched: %s", missing->log->path, missing->fault);
    }
    if (count > MOST_MISSING_NAMED)
        text_line(&notices, "cvsconf: warning: nor were the logs of %zu more node%s", count - MOST_MISSING_NAMED,
                  plural(count - MOST_MISSING_NAMED));
    text_flush(&notices);
}

static RunReader read_all_logs(Arena *arena, const NodeLogs *run) {
    RunReader reader = {.run = run,
                        .arena = arena,
                        .scratch = arena_child(arena),
                        .file = log_open(arena, run->logs[run->with_figures].path, run->notices),
                        .keywords = log_keywords(arena, run->grammar),
                        .failed = run->with_figures,
                        .nan_log = run->with_figures,
                        .best.evidence.kind = CAUSE_UNKNOWN};
    open_log(&reader, run->with_figures);
    reader.figures = read_open_log(&reader, arena);
    reader.nan = reader.figures.not_finite;
    if (run->every_log_is_whole)
        read_whole_logs(&reader);
    if (run->grammar->steps_on_every_node && reader.figures.steps.count > 0 && !has_loss(&reader.figures))
        take_losses_from_later_node(&reader);
    if (has_failed(&reader.figures.failure) || (run->count > 1 && !run->every_log_is_whole))
        search_logs(&reader);
    show_progress(&reader, run->count);
    if (has_failed(&reader.figures.failure))
        settle_cause(&reader);
    name_missing_logs(&reader);
    return reader;
}

Log read_node_logs(Arena *arena, const NodeLogs *run) {
    return read_all_logs(arena, run).figures;
}

static int by_number(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

Measurement measure_node_logs(Arena *arena, const NodeLogs *run) {
    Arena *scratch = run->scratch ? run->scratch : arena_child(arena);
    const RunReader reader = read_all_logs(scratch, run);
    Measurement measured = measure_log(arena, &reader.figures);
    measured.folder = run->folder ? arena_string(arena, run->folder) : NULL;
    measured.logs_searched = run->count - reader.missing_count;
    measured.nodes_without_log = arena_array(arena, reader.missing_count, sizeof *measured.nodes_without_log);
    measured.nodes_without_log_count = reader.missing_count;
    for (size_t i = 0; i < reader.missing_count; i++)
        measured.nodes_without_log[i] = reader.missing[i].log->node;
    qsort(measured.nodes_without_log, reader.missing_count, sizeof *measured.nodes_without_log, by_number);
    arena_clear(scratch);
    return measured;
}
