#include "suites/megatron/log_grammar.h"

#include <math.h>
#include <string.h>

#include "results/error_texts.h"

#define LAUNCHER_FINISHED "torchrun finished successfully"

static const char *const KEYWORDS[] = {
    "iteration", "throughput per GPU:", "tokens/GPU/s:", "mem usages:", LAUNCHER_FINISHED, NULL};

static void *start(Arena *arena) {
    MegatronLog *detail = arena_alloc(arena, sizeof *detail);
    for (size_t i = 0; i < FIGURES; i++)
        detail->summary[i] = detail->last[i].value = detail->last_average[i].value = NAN;
    return detail;
}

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

static void fill_row(Row *row, const StepLine *step, bool primus) {
    row->values[COLUMN_LOSS] = step->own[FIGURE_LOSS];
    row->values[COLUMN_TIME_MS] = step->own[FIGURE_TIME];
    if (primus) {
        row->values[COLUMN_GRAD_NORM] = step->own[FIGURE_GRAD_NORM];
        row->values[COLUMN_HIP_RATIO] = step->own[FIGURE_HIP_RATIO];
        row->values[COLUMN_ROCM_RATIO] = step->own[FIGURE_ROCM_RATIO];
    } else {
        row->values[COLUMN_TFLOPS] = step->own[FIGURE_TFLOPS];
    }
}

static void take_step(Log *log, const Line *line, const StepLine *step) {
    if (line->torn && !counts_though_torn(log, step))
        return;
    Row *row = log_step(log, line, step->step);
    MegatronLog *detail = log->detail;
    if (step->not_finite)
        log_fail_not_finite(log, line, step->not_finite, step->step);
    fill_row(row, step, log->grammar == &PRIMUS_GRAMMAR);
    for (size_t i = 0; i < FIGURES; i++) {
        update_latest(&detail->last[i], (uint32_t)step->step, step->own[i]);
        update_latest(&detail->last_average[i], (uint32_t)step->step, step->average[i]);
    }
    const int64_t planned = log->settings->steps ? log->settings->steps : step->total;
    detail->total_steps = step->total > detail->total_steps ? step->total : detail->total_steps;
    detail->says_compute |= step->says_compute;
    detail->reached_end |= step->step == planned && step->total == planned;
    detail->previous = *step;
}

static void read_line(Log *log, const Line *line) {
    MegatronLog *detail = log->detail;
    StepLine step;
    Figure figure;
    double value;
    if (read_step_line(line, &step)) {
        take_step(log, line, &step);
    } else if (read_eval_line(line, &step.step, &value)) {
        series_put(&log->evals, (uint32_t)step.step)->values[COLUMN_LOSS] = value;
        if (isnan(value))
            log_fail_not_finite(log, line, "the validation loss", step.step);
    } else if (read_summary_line(line, &figure, &value)) {
        detail->summary[figure] = value;
        if (isnan(value))
            log_fail_not_finite(log, line, "a summary", NO_STEP);
    } else {
        detail->launcher_finished |= strstr(line->text, LAUNCHER_FINISHED) != NULL;
    }
}

static const char *why_unfinished(const Log *log) {
    const MegatronLog *detail = log->detail;
    const long long planned = log->settings->steps ? log->settings->steps : detail->total_steps;
    if (detail->reached_end)
        return NULL;
    return arena_format(log->arena, "the run ends at step %u/%lld, and was to reach %lld/%lld",
                        series_row(&log->steps, log->steps.count - 1)->step, (long long)detail->total_steps, planned,
                        planned);
}

static const char *why_unfinished_on_primus(const Log *log) {
    return ((const MegatronLog *)log->detail)->launcher_finished ? NULL : why_unfinished(log);
}

const LogGrammar MEGATRON_LM_GRAMMAR = {
    .keywords = {.texts = KEYWORDS},
    .error_texts = {.texts = TORCH_ERROR_TEXTS},
    .columns = MEGATRON_LM_COLUMNS,
    .start = start,
    .read_line = read_line,
    .why_unfinished = why_unfinished,
    .measure = measure_megatron_lm,
};

const LogGrammar PRIMUS_GRAMMAR = {
    .keywords = {.texts = KEYWORDS},
    .error_texts = {.texts = TORCH_ERROR_TEXTS},
    .columns = PRIMUS_COLUMNS,
    .start = start,
    .read_line = read_line,
    .why_unfinished = why_unfinished_on_primus,
    .measure = measure_primus,
};
