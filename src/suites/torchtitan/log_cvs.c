/* This follows torchtitan_lib.py and utils/ in CVS's cvs/lib/training/torchtitan. It tells neither runs nor ranks
 * apart: for each step it takes whichever line came last. */
#include <math.h>

#include "results/tail.h"
#include "suites/torchtitan/log_grammar.h"
#include "suites/torchtitan/metrics.h"

enum { LINES_SEARCHED_FOR_ERRORS = 1000 };
static const double SECONDS_PER_LINE = 0.1;

typedef struct {
    Series steps;
    int64_t target_step; /* NO_STEP until the loss reaches the target */
    size_t lines_to_target;
    uint64_t last_error_offset;
    bool sees_error, sees_end;
} CvsLog;

void *titan_cvs_start(Arena *arena) {
    CvsLog *cvs = arena_alloc(arena, sizeof *cvs);
    *cvs = (CvsLog){.steps = {.arena = arena, .width = TITAN_FIGURES}, .target_step = NO_STEP};
    return cvs;
}

void titan_cvs_take_line(Log *log, const Line *line) {
    if (line_has_error_text(line))
        ((CvsLog *)log->whole_log)->last_error_offset = line->offset;
}

void titan_cvs_take_step(Log *log, const TitanStep *step) {
    CvsLog *cvs = log->whole_log;
    const double target = log->settings->target_loss;
    Row *row = series_put(&cvs->steps, (uint32_t)step->step);
    for (size_t i = 0; i < TITAN_FIGURES; i++)
        row->values[i] = step->figures[i];
    row->values[COLUMN_TIME_MS] = titan_step_ms(log->settings, step->figures[COLUMN_TPS]);
    cvs->lines_to_target += cvs->target_step == NO_STEP || step->step <= cvs->target_step;
    if (cvs->target_step == NO_STEP && target > 0 && step->figures[COLUMN_LOSS] <= target)
        cvs->target_step = step->step;
    cvs->sees_end |= step->step == log->settings->steps;
}

void titan_cvs_finish(Log *log, LogFile *file) {
    CvsLog *cvs = log->whole_log;
    series_finish(&cvs->steps);
    cvs->sees_error = log->has_error_text && cvs->last_error_offset >= log_tail_offset(file, LINES_SEARCHED_FOR_ERRORS);
}

static const char *why_verdict_differs(const Log *log, const CvsLog *cvs) {
    if (!has_failed(&log->failure))
        return cvs->sees_error ? "CVS would fail this run for the errors of an earlier one in the log" : NULL;
    if (cvs->sees_error || !cvs->sees_end)
        return NULL;
    switch (log->failure.kind) {
    case FAILURE_ERROR_TEXT:
        return log->has_error_text ? "CVS would miss the error text in this log: it searches only the last 1,000 lines"
                                   : NULL;
    case FAILURE_NOT_FINITE:
        return "CVS may accept this run: once the last step is in the log it overlooks a NaN, and gates on the last "
               "finite loss";
    case FAILURE_ENDED_EARLY:
        return "CVS would accept this run: any line of the last step in the first node's log is the end for it";
    default:
        return NULL;
    }
}

void titan_cvs_read(CvsReading *reading, const Log *log) {
    const CvsLog *cvs = log->whole_log;
    Log as_cvs = *log;
    as_cvs.steps = cvs->steps;
    reading->verdict_differs = why_verdict_differs(log, cvs);
    titan_measure_steps(reading->metrics, &as_cvs);
    reading->slope = loss_slope(&as_cvs, 0);
    if (cvs->target_step != NO_STEP && log->settings->target_metric != TARGET_EVAL_LOSS) {
        reading->metrics[TITAN_STEPS_TO_TARGET] = (double)cvs->target_step;
        reading->metrics[TITAN_TIME_TO_TARGET_SECONDS] = (double)cvs->lines_to_target * SECONDS_PER_LINE;
    }
}
