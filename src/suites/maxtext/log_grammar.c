#include "suites/maxtext/log_grammar.h"

#include <math.h>

#include "base/str.h"
#include "results/scan.h"
#include "suites/maxtext/log_errors.h"
#include "suites/maxtext/log_line.h"

#define STOPPED "Training stopped:"

static const char *const KEYWORDS[] = {STEP_OPENING,
                                       HIDDEN_STEP_OPENING,
                                       EVAL_OPENING,
                                       OLDER_EVAL_OPENING,
                                       OLDEST_EVAL_OPENING,
                                       EVAL_BATCH_OPENING,
                                       CHECKPOINT_READ,
                                       STOPPED,
                                       NULL};

static const char *const START_TEXTS[] = {PLANNED_STEPS_OPENING, NULL};

static const BeforeStep NOTHING_PENDING = {.load_seconds = NAN, .eval_step = NO_STEP};

static void *start(Arena *arena) {
    MaxTextLog *detail = arena_alloc(arena, sizeof *detail);
    *detail =
        (MaxTextLog){.pending = NOTHING_PENDING, .load_seconds = NAN, .cvs_eval_loss = NAN, .cvs_target_step = NAN};
    return detail;
}

/* 0 if neither the config nor the log says. */
static int64_t planned_steps(const Log *log) {
    return log->settings->steps > 0 ? log->settings->steps : ((const MaxTextLog *)log->detail)->planned_steps;
}

static double greater(double known, double other) {
    return isnan(known) || other > known ? other : known;
}

double maxtext_load_seconds(const Log *log) {
    const MaxTextLog *detail = log->detail;
    return greater(detail->load_seconds, detail->pending.load_seconds);
}

static void put_eval(Log *log, const Line *line, int64_t step, double loss) {
    series_put(&log->evals, (uint32_t)step)->values[COLUMN_LOSS] = loss;
    ((MaxTextLog *)log->detail)->has_unsigned_nan |= isnan(loss) && !strstr(line->text, "=-nan");
    if (isnan(loss))
        log_fail_not_finite(log, line, "the eval loss", step);
}

static void take_eval(Log *log, const Line *line, EvalLine kind, int64_t step, double loss) {
    MaxTextLog *detail = log->detail;
    detail->cvs_eval_loss = isnan(loss) ? detail->cvs_eval_loss : loss;
    if (kind != EVAL_OLDEST && isnan(detail->cvs_target_step) && loss <= log->settings->target_loss)
        detail->cvs_target_step = (double)step;
    if (kind == EVAL_ONE_BATCH)
        return;
    detail->pending.eval_step = step;
    detail->pending.eval_loss = loss;
    put_eval(log, line, step, loss);
}

/* The row for a step. What was said since the step before belongs to this step's run, which may be a new one. */
static Row *open_step(Log *log, const Line *line, int64_t step) {
    const BeforeStep pending = ((MaxTextLog *)log->detail)->pending;
    const size_t runs = log->runs;
    Row *row = log_step(log, line, step);
    MaxTextLog *detail = log->detail;
    detail->pending = NOTHING_PENDING;
    detail->planned_steps = pending.planned_steps ? pending.planned_steps : detail->planned_steps;
    detail->load_seconds = greater(detail->load_seconds, pending.load_seconds);
    if (log->runs != runs && pending.eval_step == step)
        put_eval(log, line, step, pending.eval_loss);
    return row;
}

static void reach_end(Log *log, const MaxTextStep *step) {
    MaxTextLog *detail = log->detail;
    log->reached_end = true;
    /* MaxText may announce its stop before it prints the step that was the last anyway. */
    if (log->failure.kind == FAILURE_ENDED_EARLY)
        log->failure = (Failure){0};
    if (step->hidden)
        detail->cvs_would_fail = "the profiler hides the last step, so CVS would wait for it until its time is up, and "
                                 "fail this run";
}

/* A line without its end counts if no loss was cut off it. If it does not, its step may still show a rerun. */
static void take_step(Log *log, const Line *line, const MaxTextStep *step) {
    const size_t losses_due = ((const MaxTextLog *)log->detail)->previous_losses;
    const bool cut = step->torn && !step->not_finite && (step->losses == 0 || step->losses < losses_due);
    double *values = open_step(log, line, step->step)->values;
    MaxTextLog *detail = log->detail;
    if (cut)
        return;
    values[COLUMN_LOSS] = step->loss;
    values[COLUMN_TIME_MS] = step->seconds * 1000;
    values[COLUMN_TFLOPS_PER_GPU] = step->tflops;
    values[COLUMN_TOKENS_PER_GPU] = step->tokens;
    values[COLUMN_LINES] = isnan(values[COLUMN_LINES]) ? 1 : values[COLUMN_LINES] + 1;
    detail->previous_losses = step->losses;
    if (step->not_finite)
        log_fail(log, line, FAILURE_NOT_FINITE, "%.*s is NaN or infinite at step %lld", step->not_finite_length,
                 step->not_finite, (long long)step->step);
    detail->has_unsigned_nan |= step->has_unsigned_nan;
    if (step->infinite_perplexity)
        detail->cvs_would_fail = "CVS would fail this run for \"perplexity: inf\", though the loss is finite";
    if (step->step + 1 == planned_steps(log))
        reach_end(log, step);
}

static void read_other_line(Log *log, const Line *line) {
    BeforeStep *pending = &((MaxTextLog *)log->detail)->pending;
    const char *stop = strstr(line->text, STOPPED);
    int64_t number;
    double loss;
    const EvalLine eval = maxtext_read_eval(line, &number, &loss);
    if (eval != EVAL_NONE)
        take_eval(log, line, eval, number, loss);
    if (stop && !log->reached_end && !has_failed(&log->failure))
        log_fail(log, line, FAILURE_ENDED_EARLY, "the run ends before its last step: \"%s\"", stop);
    if (after_integer(after_text(strstr(line->text, PLANNED_STEPS_OPENING), PLANNED_STEPS_OPENING), &number))
        pending->planned_steps = number;
    pending->load_seconds = greater(pending->load_seconds, maxtext_read_load_seconds(line));
}

static void read_line(Log *log, const Line *line) {
    MaxTextStep step;
    for (const char *at = line->text; (at = maxtext_read_step(line, at, &step));)
        take_step(log, line, &step);
    read_other_line(log, line);
}

static const char *why_unfinished(const Log *log) {
    const Row *last = series_row(&log->steps, log->steps.count - 1);
    if (log->reached_end || (log->settings->steps == 0 && planned_steps(log) == 0))
        return NULL;
    if (isnan(last->values[COLUMN_LINES]))
        return arena_format(log->arena, "the log ends in the middle of step %u", last->step);
    if (planned_steps(log) == 0)
        return "neither the config nor the log says how many steps the run was to take";
    return arena_format(log->arena, "the run ends at step %u, and has no line for step %lld, the last of %lld",
                        last->step, (long long)planned_steps(log) - 1, (long long)planned_steps(log));
}

const LogGrammar MAXTEXT_GRAMMAR = {
    .keywords = {.texts = KEYWORDS},
    .error_texts = {.texts = MAXTEXT_ERROR_TEXTS, .any_case = true},
    .error_matcher = {.keywords = {.texts = FATAL_LINE_KEYWORDS, .any_case = true}, .match = maxtext_match_error},
    .ignores_errors_at_exit = true,
    .start_texts = {.texts = START_TEXTS},
    .columns = MAXTEXT_COLUMNS,
    .start = start,
    .read_line = read_line,
    .why_unfinished = why_unfinished,
    .measure = measure_maxtext,
    .read_as_cvs = read_maxtext_as_cvs,
};
