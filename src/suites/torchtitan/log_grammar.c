/* Every rank prints each start-up line and each step, and their lines interleave. So what begins another run is told
 * from the lines of one rank at a time. */
#include "suites/torchtitan/log_grammar.h"

#include <math.h>

#include "base/str.h"
#include "results/error_texts.h"
#include "suites/torchtitan/torchtitan.h"

/* What a rank prints once, before its first step. */
#define RANK_START_TEXTS                                                                                               \
    "Starting job:", "torchtitan version:", "device mesh with", "Trainer is initialized", "Training starts at step"
#define LAUNCH_FAILED "errors.ChildFailedError"

static const char *const RANK_STARTS[] = {RANK_START_TEXTS};
static const char *const KEYWORDS[] = {STEP_LABEL, RANK_START_TEXTS, NULL};
static const char *const LAUNCHER_STARTS[] = {"Setting OMP_NUM_THREADS environment variable", NULL};

/* Besides its figures, a step has a bit for each rank that printed it. A double holds so many bits. */
enum { COLUMN_PRINTED_BY = TITAN_FIGURES, STEP_COLUMNS, RANK_BITS = 48 };
enum { RANK_LAST_STEP, RANK_STARTS_SEEN, RANK_COLUMNS };

typedef struct {
    Series ranks;           /* a row for each */
    unsigned labels;        /* of the latest step line */
    bool launch_failed;     /* torchrun has reported its end */
    bool has_loss;          /* at any step */
    bool ends_without_loss; /* the last step was printed by an earlier pipeline stage */
} TitanLog;

static void *start(Arena *arena) {
    TitanLog *detail = arena_alloc(arena, sizeof *detail);
    detail->ranks = (Series){.arena = arena, .width = RANK_COLUMNS};
    return detail;
}

static uint64_t bits_of(const Row *row, size_t column) {
    return row && !isnan(row->values[column]) ? (uint64_t)row->values[column] : 0;
}

static void add_bits(Row *row, size_t column, uint64_t bits) {
    row->values[column] = (double)(bits_of(row, column) | bits);
}

static uint64_t rank_bit(uint32_t rank) {
    return (uint64_t)1 << rank % RANK_BITS;
}

static Series *ranks_of(const Log *log) {
    return &((TitanLog *)log->detail)->ranks;
}

static bool start_text_begins_run(const Log *log, uint32_t rank, uint64_t text_bit) {
    const Row *seen = series_find(ranks_of(log), rank);
    if (((const TitanLog *)log->detail)->launch_failed || (log->start_up.texts_seen && log->steps.count > 0))
        return true;
    /* A rank's start-up lines can come after another's first steps, but not after a whole run of them. */
    if (log->reached_end && log->steps.count > 1)
        return true;
    if (seen && !isnan(seen->values[RANK_LAST_STEP]))
        return true;
    return rank != UNNAMED_RANK && bits_of(seen, RANK_STARTS_SEEN) & text_bit;
}

static void take_start_text(Log *log, const Line *line) {
    for (size_t i = 0; i < COUNT_OF(RANK_STARTS); i++) {
        const char *text = strstr(line->text, RANK_STARTS[i]);
        if (!text)
            continue;
        const uint32_t rank = titan_rank_of(line->text, text);
        if (start_text_begins_run(log, rank, 1U << i))
            log_begin_rerun(log, line);
        add_bits(series_put(ranks_of(log), rank), RANK_STARTS_SEEN, 1U << i);
        return;
    }
}

static bool step_begins_run(const Log *log, uint32_t rank, int64_t step) {
    const Row *seen = series_find(ranks_of(log), rank);
    if (log->start_up.texts_seen)
        return true;
    if (!seen || !((double)step < seen->values[RANK_LAST_STEP]))
        return false;
    /* A run that was resumed has not shown its first step. */
    return (log->reached_end && step <= 1) ||
           bits_of(series_find(&log->steps, (uint32_t)step), COLUMN_PRINTED_BY) & rank_bit(rank);
}

/* A line without its end counts only if no figure can have been cut off it. */
static bool is_whole(const Log *log, const TitanStep *step) {
    const unsigned usual = ((const TitanLog *)log->detail)->labels;
    return !step->ends_in_figure && (step->has_last_label || (usual && (step->labels & usual) == usual));
}

static void keep_figures(Log *log, Row *row, const TitanStep *step) {
    TitanLog *detail = log->detail;
    const double loss = step->figures[COLUMN_LOSS];
    for (size_t i = 0; i < TITAN_FIGURES; i++) {
        /* In place of the loss, all but the last stage of a pipeline print a negative constant. */
        if (!isnan(step->figures[i]) && !(i == COLUMN_LOSS && loss < 0))
            row->values[i] = step->figures[i];
    }
    row->values[COLUMN_TIME_MS] = titan_step_ms(log->settings, row->values[COLUMN_TPS]);
    detail->labels = step->labels;
    detail->has_loss |= loss >= 0;
    if (step->step == log->settings->steps) {
        log->reached_end = true;
        detail->ends_without_loss = (detail->ends_without_loss || loss < 0) && isnan(row->values[COLUMN_LOSS]);
    }
}

static void take_step(Log *log, const Line *line, uint32_t rank, const TitanStep *step) {
    Row *row = log_step_of_run(log, line, step->step, step_begins_run(log, rank, step->step));
    add_bits(row, COLUMN_PRINTED_BY, rank_bit(rank));
    series_put(ranks_of(log), rank)->values[RANK_LAST_STEP] = (double)step->step;
    keep_figures(log, row, step);
    titan_cvs_take_step(log, step);
}

/* Where ranks write to one file at once, a line can hold several steps. */
static void take_steps(Log *log, const Line *line, TitanHead head) {
    for (const char *prefix = line->text; head.start;) {
        const TitanHead next = titan_find_head(line->text, head.fields);
        const uint32_t rank = titan_rank_of(prefix, head.start);
        TitanStep step;
        const bool is_step = titan_read_step(line->text, head, next.start ? next.start : strchr(head.fields, 0), &step);
        const bool is_cut = line->torn && !next.start && !is_whole(log, &step);
        if (is_step && !is_cut)
            take_step(log, line, rank, &step);
        else if (is_cut && log->steps.count > 0 && step_begins_run(log, rank, step.step))
            log_begin_rerun(log, line); /* or the run before it would be judged in its place */
        if (is_step && step.not_finite)
            log_fail_not_finite(log, line, step.not_finite, step.step);
        prefix = head.fields;
        head = next;
    }
}

static void read_line(Log *log, const Line *line) {
    const TitanHead head = titan_find_head(line->text, line->text);
    if (head.start)
        take_steps(log, line, head);
    take_start_text(log, line);
    ((TitanLog *)log->detail)->launch_failed |= strstr(line->text, LAUNCH_FAILED) != NULL;
    titan_cvs_take_line(log, line);
}

static void finish(Log *log, LogFile *file) {
    const int64_t planned = log->settings->steps;
    const int64_t last_printed =
        planned > 0 && planned < STEPS_BETWEEN_LINES ? 1 : planned - planned % STEPS_BETWEEN_LINES;
    if (!log->reached_end && log->steps.count > 0 &&
        series_row(&log->steps, log->steps.count - 1)->step == last_printed)
        log->early_end_help = "make the number of steps (training_iterations) a multiple of 10, and run again";
    titan_cvs_finish(log, file);
}

static const char *why_unfinished(const Log *log) {
    const TitanLog *detail = log->detail;
    const long long planned = log->settings->steps;
    const unsigned last = series_row(&log->steps, log->steps.count - 1)->step;
    if (log->reached_end)
        return detail->has_loss && detail->ends_without_loss
                   ? arena_format(log->arena, "the last stage of the pipeline never printed step %lld", planned)
                   : NULL;
    if (!planned)
        return arena_format(log->arena, "the run ends at step %u, and nothing says that this was its last", last);
    const char *gap = last > planned ? arena_format(log->arena,
                                                    "the run goes on to step %u, without a line for step "
                                                    "%lld, which was to be its last",
                                                    last, planned)
                                     : arena_format(log->arena,
                                                    "the last step in the log is %u, and the run was to "
                                                    "reach %lld",
                                                    last, planned);
    if (planned == 1 || planned % STEPS_BETWEEN_LINES == 0)
        return gap;
    return str_concat(log->arena, gap, "; ",
                      "TorchTitan prints step 1 and every tenth, so CVS would never have seen the end");
}

const LogGrammar TORCHTITAN_GRAMMAR = {
    .keywords = {.texts = KEYWORDS},
    .error_texts = {.texts = TORCH_ERROR_TEXTS, .any_case = true},
    .start_texts = {.texts = LAUNCHER_STARTS},
    .columns = STEP_COLUMNS,
    .steps_on_every_node = true,
    .start = start,
    .start_whole_log = titan_cvs_start,
    .read_line = read_line,
    .finish = finish,
    .why_unfinished = why_unfinished,
    .measure = titan_measure,
    .read_as_cvs = titan_cvs_read,
};
