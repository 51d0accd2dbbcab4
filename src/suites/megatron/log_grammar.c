#include "suites/megatron/log_grammar.h"

#include <math.h>
#include <string.h>

#include "results/error_texts.h"
#include "suites/megatron/log_cvs.h"

#define LAUNCHER_FINISHED "torchrun finished successfully"
#define LAUNCHER_FAILED "torchrun exited with code"
#define LAUNCHER_CRASHED "torchrun crashed due to signal"
#define MEAN_OF_NO_STEPS "Mean of empty slice"

static const char *const KEYWORDS[] = {
    "iteration",     "throughput per GPU:", "tokens/GPU/s:",  "mem usages:", LAUNCHER_FINISHED,
    LAUNCHER_FAILED, LAUNCHER_CRASHED,      MEAN_OF_NO_STEPS, NULL};

/* torchrun and Primus's older launcher print the first two on every node. The others are from rank 0. */
static const char *const START_TEXTS[] = {"Setting OMP_NUM_THREADS environment variable",
                                          ")]: begin, time=",
                                          "[direct] PRIMUS_ARGS",
                                          "using world size:",
                                          "-- arguments --",
                                          "> initializing torch distributed",
                                          "time to initialize megatron",
                                          "[before the start of training step]",
                                          NULL};

static void *start(Arena *arena) {
    MegatronLog *detail = arena_alloc(arena, sizeof *detail);
    for (size_t i = 0; i < FIGURES; i++)
        detail->summary[i] = detail->last[i].value = detail->last_average[i].value = NAN;
    return detail;
}

static void take_summaries(Log *log, const Line *line) {
    MegatronLog *detail = log->detail;
    for (Figure figure = 0; figure < FIGURES; figure++) {
        double value;
        if (!read_summary(line, figure, detail->step_prefix, &value))
            continue;
        cvs_take_summary(log, line, figure, value);
        if (!isnan(value))
            detail->summary[figure] = value;
        else if (!detail->nan_summary[figure])
            detail->nan_summary[figure] = line->offset + 1;
    }
}

static void take_other_line(Log *log, const Line *line) {
    MegatronLog *detail = log->detail;
    take_summaries(log, line);
    detail->has_node_without_steps |= strstr(line->text, MEAN_OF_NO_STEPS) != NULL;
    if (strstr(line->text, LAUNCHER_FINISHED)) {
        detail->launcher_finished = true;
        cvs_take_launcher_end(log);
    } else if (detail->launcher_finished &&
               (strstr(line->text, LAUNCHER_FAILED) || strstr(line->text, LAUNCHER_CRASHED))) {
        log_fail(log, line, FAILURE_ENDED_EARLY, "the job was launched again, and failed before its first step");
    }
}

static void read_line(Log *log, const Line *line) {
    const StepHead head = find_step_head(line->text);
    StepLine step;
    double loss;
    if (head.start) {
        take_steps(log, line, head);
    } else if (read_eval_line(line, &step.step, &loss)) {
        series_put(&log->evals, (uint32_t)step.step)->values[COLUMN_LOSS] = loss;
        if (isnan(loss))
            log_fail_not_finite(log, line, "the validation loss", step.step);
    } else if (read_torn_head(line, &step.step)) {
        take_torn_step(log, line, step.step);
    } else if (read_rest_of_step(line, &step)) {
        take_rest_of_step(log, line, &step);
    } else {
        take_other_line(log, line);
    }
}

/* CVS gives each node a log of its own, so only a log from elsewhere can be of several nodes. */
static void fail_on_nan_summary(Log *log) {
    const MegatronLog *detail = log->detail;
    const bool of_several_nodes = detail->has_node_without_steps && !log->settings->steps;
    uint64_t first = UINT64_MAX;
    for (size_t i = 0; i < FIGURES; i++) {
        if (detail->nan_summary[i] && detail->nan_summary[i] < first &&
            !(of_several_nodes && !isnan(detail->summary[i])))
            first = detail->nan_summary[i];
    }
    if (first != UINT64_MAX)
        log_fail_not_finite(log, &(Line){.offset = first - 1}, "a summary", NO_STEP);
}

static void finish(Log *log, LogFile *file) {
    const MegatronLog *detail = log->detail;
    fail_on_nan_summary(log);
    if (detail->skipped_a_step && !detail->trained_a_step)
        log_fail(log, &(Line){.offset = log->first_step_offset}, FAILURE_NOT_TRAINED,
                 "every step was skipped, so no weight was ever updated");
    cvs_finish(log, file);
}

static const char *why_unfinished(const Log *log) {
    const MegatronLog *detail = log->detail;
    const long long planned = log->settings->steps ? log->settings->steps : detail->total_steps;
    if (log->reached_end)
        return NULL;
    if (detail->total_steps == 0)
        return "the log ends in the middle of the run's first step line";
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
    .start_texts = {.texts = START_TEXTS},
    .start = start,
    .start_whole_log = cvs_start,
    .read_line = read_line,
    .finish = finish,
    .why_unfinished = why_unfinished,
    .measure = measure_megatron_lm,
    .read_as_cvs = cvs_read,
};

const LogGrammar PRIMUS_GRAMMAR = {
    .keywords = {.texts = KEYWORDS},
    .error_texts = {.texts = TORCH_ERROR_TEXTS},
    .columns = PRIMUS_COLUMNS,
    .start_texts = {.texts = START_TEXTS},
    .start = start,
    .start_whole_log = cvs_start,
    .read_line = read_line,
    .finish = finish,
    .why_unfinished = why_unfinished_on_primus,
    .measure = measure_primus,
    .read_as_cvs = cvs_read,
};
