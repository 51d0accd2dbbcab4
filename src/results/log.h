/* What one log says, read by a trainer's grammar. */
#ifndef CVSCONF_RESULTS_LOG_H
#define CVSCONF_RESULTS_LOG_H

#include "results/failure.h"
#include "results/lines.h"
#include "results/run_settings.h"
#include "results/series.h"

/* Every grammar's rows start with these columns. Its own follow. */
enum { COLUMN_LOSS, COLUMN_TIME_MS, SHARED_COLUMNS };

typedef struct LogGrammar LogGrammar;
struct Measurement;

typedef struct {
    Arena *arena;
    const LogGrammar *grammar;
    const RunSettings *settings;
    Series steps;
    Series evals; /* they have only COLUMN_LOSS */
    void *detail; /* the grammar's own */
    Failure failure;
    uint64_t failure_offset; /* in the file; the line is counted once the log is read */
} Log;

/* How one trainer writes its log. */
struct LogGrammar {
    /* Every line that read_line() needs holds one of these. The shortest decides how fast a log is read. */
    KeywordGroup keywords;
    /* A line that holds one of these fails the run. */
    KeywordGroup error_texts;
    size_t columns;

    /* Returns the log's `detail`, as it is before the first line. */
    void *(*start)(Arena *arena);
    void (*read_line)(Log *log, const Line *line);
    /* NULL if the run reached its end. The log has a step. */
    const char *(*why_unfinished)(const Log *log);
    /* Fills in the metrics and the slope, of a run that has not failed. */
    void (*measure)(struct Measurement *measurement, const Log *log);
};

/* `settings` are borrowed. `notices` may be NULL. */
Log log_read(Arena *arena, const char *path, const LogGrammar *grammar, const RunSettings *settings,
             const cvsconf_sink *notices);

/* For grammars: fails the run at `line`, unless it has failed already for as grave a reason. */
void log_fail(Log *log, const Line *line, FailureKind kind, const char *format, ...) PRINTF_LIKE(4, 5);

enum { NO_STEP = -1 };

/* The same, for a figure that is NaN or infinite. `step` may be NO_STEP. */
void log_fail_not_finite(Log *log, const Line *line, const char *what, int64_t step);

#endif
