/* This follows megatron_lib.py, primus_lib.py and utils/ in CVS's cvs/lib/training/megatron. */
#include "suites/megatron/log_cvs.h"

#include <math.h>

#include "results/statistics.h"
#include "results/tail.h"
#include "suites/megatron/log_grammar.h"
#include "suites/megatron/metrics.h"

enum { TAIL_LINES = 15 };

/* One figure, over all the lines that have it. */
typedef struct {
    size_t count;
    double first, sum_of_rest;
    double last, last_average; /* NAN while there is none */
    double summary;            /* the same */
    uint64_t summary_offset;
} Tally;

typedef struct {
    Tally figures[FIGURES];
    uint64_t tail_offset;
    int64_t target_step; /* NO_STEP until the loss reaches the target */
    double ms_to_target;
    bool saw_end, saw_nan;
} CvsLog;

static bool on_primus(const Log *log) {
    return log->grammar == &PRIMUS_GRAMMAR;
}

void *cvs_start(Arena *arena) {
    CvsLog *cvs = arena_alloc(arena, sizeof *cvs);
    cvs->target_step = NO_STEP;
    for (Tally *tally = cvs->figures; tally < cvs->figures + FIGURES; tally++)
        tally->first = tally->last = tally->last_average = tally->summary = NAN;
    return cvs;
}

static void count_value(Tally *tally, double own, double average) {
    if (tally->count++ == 0)
        tally->first = own;
    else
        tally->sum_of_rest += own;
    if (isnan(average))
        tally->last = own;
    else
        tally->last_average = average;
}

static void approach_target(CvsLog *cvs, const StepLine *step, double target) {
    if ((cvs->target_step == NO_STEP || step->step <= cvs->target_step) && !isnan(step->own[FIGURE_TIME]))
        cvs->ms_to_target += step->own[FIGURE_TIME];
    if (cvs->target_step == NO_STEP && target > 0 && step->own[FIGURE_LOSS] <= target)
        cvs->target_step = step->step;
}

void cvs_take_step(Log *log, const Line *line, const StepLine *step) {
    CvsLog *cvs = log->whole_log;
    for (Figure figure = 0; figure < FIGURES; figure++) {
        if (!((step->present & ~step->unknown_to_cvs) >> figure & 1))
            continue;
        if (isnan(step->own[figure]))
            cvs->saw_nan |= figure == FIGURE_TFLOPS || figure == (on_primus(log) ? FIGURE_LOSS : FIGURE_MEMORY);
        else
            count_value(&cvs->figures[figure], step->own[figure], step->average[figure]);
    }
    /* This field has the same label as its summary. */
    if (!isnan(step->own[FIGURE_MEMORY]))
        cvs_take_summary(log, line, FIGURE_MEMORY, step->own[FIGURE_MEMORY]);
    approach_target(cvs, step, log->settings->target_loss);
    cvs->saw_end |= log->reached_end;
}

void cvs_take_summary(Log *log, const Line *line, Figure figure, double value) {
    CvsLog *cvs = log->whole_log;
    if (isnan(value)) {
        cvs->saw_nan |= !on_primus(log) && figure != FIGURE_TIME;
        return;
    }
    cvs->figures[figure].summary = value;
    cvs->figures[figure].summary_offset = line->offset;
}

void cvs_take_launcher_end(Log *log) {
    ((CvsLog *)log->whole_log)->saw_end |= on_primus(log);
}

void cvs_finish(Log *log, const LogFile *file) {
    ((CvsLog *)log->whole_log)->tail_offset = log_tail_offset(file, TAIL_LINES);
}

static double mean(const Tally *tally) {
    return tally->count > 1 ? tally->sum_of_rest / (double)(tally->count - 1) : tally->first;
}

static double summary_or(const CvsLog *cvs, Figure figure, double otherwise) {
    const Tally *tally = &cvs->figures[figure];
    return !isnan(tally->summary) && tally->summary_offset >= cvs->tail_offset ? tally->summary : otherwise;
}

static void read_megatron_lm(double *metrics, const CvsLog *cvs) {
    const Tally *figures = cvs->figures;
    metrics[THROUGHPUT_PER_GPU] = summary_or(cvs, FIGURE_TFLOPS, mean(&figures[FIGURE_TFLOPS]));
    metrics[ELAPSED_TIME_PER_ITERATION] = summary_or(cvs, FIGURE_TIME, mean(&figures[FIGURE_TIME]));
    metrics[MEM_USAGE] = summary_or(cvs, FIGURE_MEMORY, mean(&figures[FIGURE_MEMORY]));
    metrics[TOKENS_PER_GPU] = summary_or(cvs, FIGURE_TOKENS, NAN);
}

static double last(const Tally *tally) {
    return isnan(tally->last_average) ? tally->last : tally->last_average;
}

static void read_primus(double *metrics, const Tally *figures) {
    metrics[THROUGHPUT_PER_GPU] = last(&figures[FIGURE_TFLOPS]);
    metrics[ELAPSED_TIME_PER_ITERATION] = last(&figures[FIGURE_TIME]);
    metrics[TOKENS_PER_GPU] = figures[FIGURE_TOKENS].last_average;
    metrics[LM_LOSS] = mean(&figures[FIGURE_LOSS]);
    metrics[GRAD_NORM] = mean(&figures[FIGURE_GRAD_NORM]);
    metrics[HIP_MEM_USAGE_RATIO] = mean(&figures[FIGURE_HIP_RATIO]);
    metrics[ROCM_MEM_USAGE_RATIO] = mean(&figures[FIGURE_ROCM_RATIO]);
}

/* CVS samples no milestone within the warm-up. */
static double slope_after_warm_up(const Log *log) {
    const int64_t first_step = first_step_after_warm_up(log);
    RunSettings settings = *log->settings;
    settings.milestones = NULL;
    settings.milestone_count = 0;
    for (size_t i = 0; i < log->settings->milestone_count; i++) {
        if (log->settings->milestones[i] >= first_step)
            ARENA_PUSH(log->arena, settings.milestones, settings.milestone_count, log->settings->milestones[i]);
    }
    Log resampled = *log;
    resampled.settings = &settings;
    return loss_slope(&resampled, first_step);
}

static const char *why_verdict_differs(const Log *log, const CvsLog *cvs) {
    const bool cvs_accepts = cvs->saw_end && !cvs->saw_nan && !log->has_error_text;
    if (!has_failed(&log->failure))
        return cvs_accepts || log->runs == 1 ? NULL
                                             : "CVS would fail this run for the errors of an earlier one in the log";
    if (!cvs_accepts)
        return NULL;
    switch (log->failure.kind) {
    case FAILURE_OTHER_JOB:
        return "CVS would accept this log: it does not check which job wrote it";
    case FAILURE_NOT_FINITE:
        return "CVS would accept this run: it does not notice this kind of NaN";
    case FAILURE_NOT_TRAINED:
        return "CVS would accept this run: it does not count skipped steps";
    case FAILURE_ENDED_EARLY:
        return "CVS would accept this run: it takes the end of an earlier one in the log for this one's";
    default:
        return NULL;
    }
}

void cvs_read(CvsReading *reading, const Log *log) {
    const CvsLog *cvs = log->whole_log;
    double *metrics = reading->metrics;
    reading->verdict_differs = why_verdict_differs(log, cvs);
    if (on_primus(log))
        read_primus(metrics, cvs->figures);
    else
        read_megatron_lm(metrics, cvs);
    /* CVS puts TFLOP/s where the tokens belong. */
    metrics[SCALING_EFFICIENCY_PCT] = scaling_efficiency_pct(log->settings, metrics[THROUGHPUT_PER_GPU]);

    const SortedValues times = sorted_values(&log->steps, COLUMN_TIME_MS, first_step_after_warm_up(log));
    metrics[STEP_TIME_P50_MS] = percentile(times, 0.5);
    metrics[STEP_TIME_P95_MS] = percentile(times, 0.95);
    reading->slope = slope_after_warm_up(log);
    if (cvs->target_step != NO_STEP && log->settings->target_metric != TARGET_EVAL_LOSS) {
        metrics[STEPS_TO_TARGET] = (double)cvs->target_step;
        metrics[TIME_TO_TARGET_SECONDS] = cvs->ms_to_target / 1000;
    }
}
