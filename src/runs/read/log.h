/* Turns one log into a record of what its last run shows. It judges nothing. */
#ifndef CVSCONF_RUNS_READ_LOG_H
#define CVSCONF_RUNS_READ_LOG_H

#include "runs/read/line_parts.h"
#include "runs/read/patterns.h"
#include "runs/read/series.h"
#include "runs/read/signs.h"
#include "runs/read/trainer.h"

enum { NO_STEP = -1 };

/* Every trainer's rows start with these columns. Its own follow. */
enum { COLUMN_LOSS, COLUMN_TIME_MS, SHARED_COLUMNS };

/* A line that holds one of the trainer's texts. */
typedef struct {
    const char *text; /* NULL if there is no such line */
    uint64_t offset;
} Mark;

/* The last value that a log states for a setting, and an earlier one that differs. 0 means that there is none. */
typedef struct {
    double value, other_value;
    uint64_t offset, other_offset;
} Stated;

/* What a log shows of its last run. A Mark is the first line of its kind. Texts are borrowed only from the trainer, the
 * reader and the LogFile. */
typedef struct {
    const char *fault; /* why the log could not be read, or NULL */
    bool is_blank;
    double modified; /* the file's time */
    LogDate first_step_date, last_date;
    uint64_t last_date_offset;

    size_t runs;         /* in the log; all that follows is of the last */
    uint64_t run_offset; /* where that begins */
    Stated stated[SETTING_COUNT];

    int64_t last_step; /* the highest that is whole, or NO_STEP */
    uint64_t first_step_offset, last_step_offset;
    bool has_loss, skipped_a_step, trained_a_step;
    Mark end, stop, finished, abort; /* see Trainer; the first three count only if no step follows */

    bool starts_after_steps; /* a start text that is no repeat follows the last step */

    Mark error; /* an error text, or the message of a pattern */
    bool error_is_message;
    Mark unlisted_error; /* a default error text, which the config's patterns replace */
    Mark pattern_gave_up;
    struct {
        char figure[48]; /* "" if all are finite */
        int64_t step;    /* or NO_STEP */
        uint64_t offset;
    } not_finite;
    Signs signs;
    Mark root_cause, failed_task; /* torchrun's and srun's reports of where a failure began */

    uint64_t watched; /* a bit for each of the reader's `watched` lists that has a text in the whole log */
} LogRecord;

/* A record with the figures of each step. */
typedef struct Log {
    Arena *arena; /* of the run: it is cleared when another begins */
    const Trainer *trainer;
    const RunSettings *settings;
    LogRecord record;
    Series steps;
    Series evals;          /* they have only COLUMN_LOSS */
    void *detail;          /* the trainer's own */
    int64_t previous_step; /* of the latest step line */

    /* Since the latest step, a line has shown that another launch may have begun. */
    bool may_have_restarted;
    LogRecord since_restart;

    /* These two cover all the runs in the log, since CVS does not tell them apart. */
    void *whole_log; /* the trainer's own */
    Mark last_error;
} Log;

typedef struct {
    const Trainer *trainer; /* NULL if it is not known */
    PatternList patterns;
    bool replaces_default_errors;
    const char *const *const *watched; /* up to 64 lists of texts, each of which may be NULL */
    size_t watched_count;
    uint64_t max_bytes; /* of each log; 0 for all */
} ReaderSetup;

/* The keywords and patterns for one trainer's logs. Threads may share it. */
typedef struct {
    ReaderSetup setup;
    const Keywords *keywords;
    size_t keyword_count;
    PatternMatcher patterns;
} LogReader;

const LogReader *log_reader_new(Arena *arena, ReaderSetup setup);

/* Reads the open file. `settings` are borrowed, and only help to tell runs apart and to read as CVS would. */
Log *log_read(Arena *arena, const LogReader *reader, LogFile *file, const RunSettings *settings);

/* All that follows is for a trainer's read_line(). */

/* Call this first for each line that shows a step. If the step `begins_run`, all that was read is dropped, and `detail`
 * is a new one. Returns the step's row, whose values are NAN at first. */
Row *log_step(Log *log, const Line *line, int64_t step, bool begins_run);

/* Whether a step begins another run, in a log where one process prints the steps. */
bool log_step_begins_run(const Log *log, int64_t step);

/* Call this last, once the step's line has turned out to be whole. `not_finite` names a figure that is NaN or
 * infinite, or is NULL. */
void log_step_done(Log *log, const Line *line, int64_t step, const char *not_finite);

/* A figure outside a whole step line is NaN or infinite. `step` may be NO_STEP. */
void log_not_finite(Log *log, uint64_t offset, const char *figure, int64_t step);

/* Records that the line states a setting of the job. */
void log_state(Log *log, const Line *line, JobSetting setting, double value);

/* What follows this line may be another launch's. */
void log_expect_restart(Log *log, const Line *line);

/* Another run has begun: where a restart was expected, else at this line. */
void log_begin_rerun(Log *log, const Line *line);

bool log_has_last_planned_step(const Log *log);

#endif
