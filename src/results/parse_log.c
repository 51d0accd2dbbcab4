#include "results/parse_log.h"

#include <math.h>

#include "base/str.h"
#include "results/step_line.h"

typedef struct {
    Log log;
    Arena *arena;
    int64_t iterations;
    uint64_t failure_offset;
    StepLine previous;
    bool reached_end, launcher_finished;
} Parser;

static void fail_at(Parser *parser, const Line *line, FailureKind kind, const char *message) {
    parser->log.failure.kind = kind;
    parser->log.failure.message = message;
    parser->failure_offset = line->offset;
}

static void note_not_finite(Parser *parser, const Line *line, const char *what, int64_t step) {
    if (parser->log.failure.kind == RUN_SOUND)
        fail_at(parser, line, RUN_NOT_FINITE,
                step < 0 ? arena_format(parser->arena, "%s is NaN or infinite", what)
                         : arena_format(parser->arena, "%s is NaN or infinite at step %lld", what, (long long)step));
}

static void update_latest(Latest *latest, uint32_t step, double value) {
    if (!isnan(value) && step >= latest->step)
        *latest = (Latest){step, value};
}

/* A line without its end counts if it is a new step, and lacks nothing that could have been cut off. */
static bool survives_tear(const Parser *parser, const StepLine *step) {
    const StepLine *previous = &parser->previous;
    if (series_find(&parser->log.steps, (uint32_t)step->step))
        return false;
    return step->complete ||
           (!previous->complete && step->present && (step->present & previous->present) == previous->present);
}

static void take_step(Parser *parser, const Line *line, const StepLine *step) {
    Log *log = &parser->log;
    if (line->torn && !survives_tear(parser, step))
        return;
    if (step->not_finite)
        note_not_finite(parser, line, step->not_finite, step->step);
    Row *row = series_put(&log->steps, (uint32_t)step->step);
    memcpy(row->values, step->own + log->first_kept, log->steps.width * sizeof(double));
    for (size_t i = 0; i < FIGURES; i++) {
        update_latest(&log->last[i], (uint32_t)step->step, step->own[i]);
        update_latest(&log->last_average[i], (uint32_t)step->step, step->average[i]);
    }
    log->longest = step->total > log->longest ? step->total : log->longest;
    log->says_compute |= step->says_compute;
    parser->reached_end |= step->step == parser->iterations && step->total == parser->iterations;
    parser->previous = *step;
}

static bool take_line(void *data, const Line *line) {
    Parser *parser = data;
    const char *error = error_text(line);
    StepLine step;
    Figure figure;
    double value;
    if (error) {
        fail_at(parser, line, RUN_ERROR_TEXT, arena_format(parser->arena, "the log says \"%s\"", error));
    } else if (read_step_line(line, &step)) {
        take_step(parser, line, &step);
    } else if (read_eval_line(line, &step.step, &value)) {
        series_put(&parser->log.evals, (uint32_t)step.step)->values[0] = value;
        if (isnan(value))
            note_not_finite(parser, line, "the validation loss", step.step);
    } else if (read_summary_line(line, &figure, &value)) {
        parser->log.summary[figure] = value;
        if (isnan(value))
            note_not_finite(parser, line, "a summary", -1);
    } else {
        parser->launcher_finished |= strstr(line->text, "torchrun finished successfully") != NULL;
    }
    return !error;
}

static const char *how_it_ended(const Parser *parser, const LogFile *file) {
    const Series *steps = &parser->log.steps;
    if (steps->count == 0)
        return file->size ? "the log has no training step" : "the log is empty";
    return arena_format(parser->arena, "the run ends at step %u/%lld, and was to reach %lld/%lld",
                        series_row(steps, steps->count - 1)->step, (long long)parser->log.longest,
                        (long long)parser->iterations, (long long)parser->iterations);
}

static void settle_failure(Parser *parser, LogFile *file, bool primus) {
    Failure *failure = &parser->log.failure;
    const bool finished = parser->reached_end || (primus && parser->launcher_finished && parser->log.steps.count > 0);
    if (failure->kind != RUN_SOUND)
        failure->line = log_line_number(file, parser->failure_offset);
    else if (!finished)
        *failure = (Failure){RUN_ENDED_EARLY, .message = how_it_ended(parser, file)};
    if (file->fault)
        *failure =
            (Failure){RUN_NO_LOG, .message = str_concat(parser->arena, "cannot read the log: ", file->fault, "")};
    failure->file = file->path;
}

Log parse_log(Arena *arena, const char *path, bool primus, int64_t iterations, const cvsconf_sink *notices) {
    Parser parser = {.arena = arena, .iterations = iterations};
    Log *log = &parser.log;
    log->first_kept = primus ? TIME : TFLOPS;
    log->steps = (Series){.arena = arena, .width = primus ? ROCM_RATIO - TIME + 1 : LOSS - TFLOPS + 1};
    log->evals = (Series){.arena = arena, .width = 1};
    for (size_t i = 0; i < FIGURES; i++)
        log->summary[i] = log->last[i].value = log->last_average[i].value = NAN;
    LogFile *file = log_open(arena, path, notices);
    if (!file->fault)
        log_scan(file, take_line, &parser);
    series_finish(&log->steps);
    series_finish(&log->evals);
    settle_failure(&parser, file, primus);
    return *log;
}
