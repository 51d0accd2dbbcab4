/* What each step line adds to a Megatron-LM or Primus run. */
#include <math.h>
#include <string.h>

#include "suites/megatron/log_cvs.h"
#include "suites/megatron/log_grammar.h"

static void update_latest(Latest *latest, uint32_t step, double value) {
    if (!isnan(value) && step >= latest->step)
        *latest = (Latest){step, value};
}

/* A line without its end counts if it is a new step, and lacks nothing that could have been cut off. */
static bool counts_though_torn(const Log *log, const StepLine *step) {
    const StepLine *previous = &((const MegatronLog *)log->detail)->previous;
    if (series_find(&log->steps, (uint32_t)step->step))
        return false;
    return step->complete ||
           (!previous->complete && step->present && (step->present & previous->present) == previous->present);
}

static void set_value(Row *row, size_t column, double value) {
    if (!isnan(value))
        row->values[column] = value;
}

static void keep_figures(Log *log, Row *row, const StepLine *step) {
    MegatronLog *detail = log->detail;
    set_value(row, COLUMN_LOSS, step->own[FIGURE_LOSS]);
    set_value(row, COLUMN_TIME_MS, step->own[FIGURE_TIME]);
    if (log->grammar == &PRIMUS_GRAMMAR) {
        set_value(row, COLUMN_GRAD_NORM, step->own[FIGURE_GRAD_NORM]);
        set_value(row, COLUMN_HIP_RATIO, step->own[FIGURE_HIP_RATIO]);
        set_value(row, COLUMN_ROCM_RATIO, step->own[FIGURE_ROCM_RATIO]);
    } else {
        set_value(row, COLUMN_TFLOPS, step->own[FIGURE_TFLOPS]);
    }
    for (size_t i = 0; i < FIGURES; i++) {
        update_latest(&detail->last[i], row->step, step->own[i]);
        update_latest(&detail->last_average[i], row->step, step->average[i]);
    }
    detail->says_compute |= step->unknown_to_cvs >> FIGURE_TFLOPS & 1;
}

static void expect_setting(Log *log, const Line *line, const char *what, int64_t logged, int64_t expected) {
    if (logged > 0 && expected > 0 && logged != expected)
        log_fail(log, line, FAILURE_OTHER_JOB, "the log is of another job: its %s is %lld, and this job's is %lld",
                 what, (long long)logged, (long long)expected);
}

/* A line counts the skipped steps since the line before it. */
static void count_skipped(MegatronLog *detail, const StepLine *step, int64_t step_before) {
    const int64_t covered = step_before != NO_STEP && step->step > step_before ? step->step - step_before : 1;
    detail->skipped_a_step |= step->skipped > 0;
    detail->trained_a_step |= step->skipped == NOT_STATED ? !isnan(step->own[FIGURE_LOSS]) : step->skipped < covered;
}

static void note_end(Log *log, const StepLine *step) {
    MegatronLog *detail = log->detail;
    const int64_t planned = log->settings->steps ? log->settings->steps : step->total;
    if (step->total > detail->total_steps) {
        detail->total_steps = step->total;
        log->reached_end = false;
    }
    log->reached_end |= step->step == planned && step->total == planned;
    detail->launcher_finished = false;
}

/* However little is left of a rerun's first step, the run before it must not be judged in its place. */
void take_torn_step(Log *log, const Line *line, int64_t step) {
    if (log_step_begins_run(log, step))
        log_step(log, line, step);
}

static void take_step(Log *log, const Line *line, const StepLine *step) {
    const int64_t step_before = log->previous_step;
    Row *row = log_step(log, line, step->step);
    MegatronLog *detail = log->detail;
    expect_setting(log, line, "global batch size", step->global_batch, log->settings->global_batch);
    expect_setting(log, line, "number of steps", step->total, log->settings->steps);
    expect_setting(log, line, "number of GPUs", step->gpus, log->settings->gpus);
    if (step->not_finite)
        log_fail_not_finite(log, line, step->not_finite, step->step);
    keep_figures(log, row, step);
    count_skipped(detail, step, log->steps.count > 1 ? step_before : NO_STEP);
    note_end(log, step);
    detail->previous = *step;
    cvs_take_step(log, line, step);
}

void take_steps(Log *log, const Line *line, StepHead head) {
    const size_t prefix_length = (size_t)(head.start - line->text);
    for (const char *prefix = line->text; head.start;) {
        StepLine step;
        const StepHead next = read_step(line, prefix, head, &step);
        if (line->torn && !next.start && !counts_though_torn(log, &step))
            take_torn_step(log, line, step.step);
        else
            take_step(log, line, &step);
        prefix = head.fields;
        head = next;
    }
    MegatronLog *detail = log->detail;
    const size_t kept = prefix_length < sizeof detail->step_prefix ? prefix_length : sizeof detail->step_prefix - 1;
    memcpy(detail->step_prefix, line->text, kept);
    detail->step_prefix[kept] = '\0';
}

/* If other text broke the step's number itself, the count of samples still tells which step it is. */
void take_rest_of_step(Log *log, const Line *line, StepLine *rest) {
    const StepLine *previous = &((const MegatronLog *)log->detail)->previous;
    if (previous->step > 0 && previous->samples > 0 && !line->torn &&
        rest->samples == previous->samples + previous->samples / previous->step) {
        rest->step = previous->step + 1;
        rest->total = previous->total;
        take_step(log, line, rest);
    } else if (rest->not_finite) {
        log_fail_not_finite(log, line, rest->not_finite, NO_STEP);
    }
}
