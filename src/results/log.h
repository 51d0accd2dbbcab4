/* What the last run in one log says, read by a trainer's grammar. */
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
struct CvsReading;

/* Start-up lines that no step has followed yet. */
typedef struct {
    uint64_t texts_seen; /* a bit for each of the grammar's start_texts; 0 if there was none */
    uint64_t offset;
    const char *error; /* the first error text since then, or NULL */
    bool error_is_message;
    uint64_t error_offset;
} StartUp;

/* A run's first figure that is NaN or infinite, kept even if it fails for a graver reason. */
typedef struct {
    bool seen;
    uint64_t offset;
    int64_t step; /* or NO_STEP */
} NotFinite;

typedef struct {
    Arena *arena; /* of the run: it is cleared when another begins */
    const LogGrammar *grammar;
    const RunSettings *settings;
    Series steps;
    Series evals; /* they have only COLUMN_LOSS */
    void *detail; /* the grammar's own */
    Failure failure;
    uint64_t failure_offset;    /* in the file; the line is counted once the log is read */
    bool reached_end;           /* for the grammar to set, at the last step that was planned */
    const char *early_end_help; /* the grammar's advice, if it can tell why the last step is missing */

    size_t runs;                /* in the log; all else here is of the last */
    uint64_t run_offset;        /* where it begins: what lies before is an earlier run's */
    uint64_t first_step_offset; /* if it has a step */
    int64_t previous_step;      /* of the latest step line */
    StartUp start_up;
    NotFinite not_finite;

    /* Of all the runs, since CVS does not tell them apart. */
    void *whole_log; /* the grammar's own */
    bool has_error_text;
} Log;

/* Error text that fixed strings cannot describe, such as a config's own patterns. */
typedef struct {
    /* Every line that can match holds one of these. */
    KeywordGroup keywords;
    /* Returns the failure's message, which must last as long as `data`; or NULL. It sees other lines too. */
    const char *(*match)(const void *data, const Line *line);
    const void *data;
} ErrorMatcher;

/* How one trainer writes its log. */
struct LogGrammar {
    /* Every line that read_line() needs holds one of these. The shortest decides how fast a log is read. */
    KeywordGroup keywords;
    /* A line that holds one of these fails the run. */
    KeywordGroup error_texts;
    ErrorMatcher error_matcher; /* optional */
    /* Error text after the line that set `reached_end` fails nothing, unless another run has begun. */
    bool ignores_errors_at_exit;
    /* Optional, 64 at most: what a launch prints once, before its first step and never after. They show a rerun that
     * has no step, and to which run the error text between two belongs. */
    KeywordGroup start_texts;
    size_t columns;
    /* Then each node's log tells its own runs apart, and the loss may be in another than the one with the figures. */
    bool steps_on_every_node;

    /* Returns the log's `detail`, as it is before a run's first line. */
    void *(*start)(Arena *arena);
    /* Optional: the same for `whole_log`. */
    void *(*start_whole_log)(Arena *arena);
    /* It may be given lines that hold none of `keywords`. */
    void (*read_line)(Log *log, const Line *line);
    /* Optional: what can be told only after the last line. */
    void (*finish)(Log *log, LogFile *file);
    /* NULL if the run reached its end. The log has a step. */
    const char *(*why_unfinished)(const Log *log);
    /* Fills in the metrics and the slope, of a run that has not failed. */
    void (*measure)(struct Measurement *measurement, const Log *log);
    /* Optional: fills in what CVS would read, of a failed run too. `reading` starts with nothing measured. */
    void (*read_as_cvs)(struct CvsReading *reading, const Log *log);
};

/* `settings` are borrowed. `notices` may be NULL. */
Log log_read(Arena *arena, const char *path, const LogGrammar *grammar, const RunSettings *settings,
             const cvsconf_sink *notices);

/* The same in two steps, so that many logs can share the keywords and one LogFile. */
const Keywords *log_keywords(Arena *arena, const LogGrammar *grammar);
Log log_read_file(Arena *arena, LogFile *file, const Keywords *keywords, const LogGrammar *grammar,
                  const RunSettings *settings);

/* For grammars: call this first for each line that shows a step, with figures or without. If the step begins another
 * run, all that was read is dropped, and `detail` is a new one. Returns the step's row, whose values are NAN at first.
 */
Row *log_step(Log *log, const Line *line, int64_t step);

bool log_step_begins_run(const Log *log, int64_t step);

/* As log_step(), where the grammar itself tells whether the step begins another run. */
Row *log_step_of_run(Log *log, const Line *line, int64_t step, bool begins_run);

/* For grammars: another run begins at a line that is no step. All that was read is dropped, as by log_step(). */
void log_begin_rerun(Log *log, const Line *line);

/* Whether a line that read_line() is given holds one of the grammar's error_texts. */
bool line_has_error_text(const Line *line);

/* For grammars: fails the run at `line`, unless it has failed already for as grave a reason. */
void log_fail(Log *log, const Line *line, FailureKind kind, const char *format, ...) PRINTF_LIKE(4, 5);

enum { NO_STEP = -1 };

/* The same, for a figure that is NaN or infinite. `step` may be NO_STEP. */
void log_fail_not_finite(Log *log, const Line *line, const char *what, int64_t step);

#endif
