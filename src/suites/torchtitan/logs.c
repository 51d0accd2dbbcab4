#include "suites/torchtitan/logs.h"

#include <math.h>
#include <stdio.h>

#include "base/path.h"
#include "base/str.h"
#include "runs/judge/log_folders.h"
#include "runs/read/line_parts.h"
#include "suites/torchtitan/jobs.h"
#include "training/container/folders.h"
#include "training/container/shell.h"
#include "training/training.h"

enum { NEEDS_NOTHING, NEEDS_BASELINE, NEEDS_TARGET };

static const Metric METRICS[TITAN_METRIC_COUNT] = {
    [TITAN_TOKENS_PER_SEC] = {"training.tokens_per_sec", "tokens/s", .quantity = QUANTITY_TOKENS_PER_GPU,
                              .known_as = "tokens_per_gpu"},
    [TITAN_LOSS] = {"training.loss", "", .example = "{\"kind\": \"max\", \"value\": 15}", .known_as = "lm_loss"},
    /* The model's state is sharded over all the GPUs. */
    [TITAN_MEM_USAGE_GB] = {"training.mem_usage_gb", "GiB", .quantity = QUANTITY_MEMORY_GIB,
                            .example = "{\"kind\": \"info\"}", .with_more_nodes = FIGURE_FALLS,
                            .known_as = "mem_usage"},
    [TITAN_TFLOPS] = {"training.tflops", "TFLOP/s", .quantity = QUANTITY_TFLOPS, .known_as = "throughput_per_gpu"},
    [TITAN_GRAD_NORM] = {"training.grad_norm", "", .example = "{\"kind\": \"info\"}"},
    [TITAN_STEP_TIME_P50_MS] = {"training.step_time_p50_ms", "ms", .quantity = QUANTITY_STEP_MS,
                                .with_more_nodes = FIGURE_FALLS, .known_as = "elapsed_time_per_iteration"},
    [TITAN_STEP_TIME_P95_MS] = {"training.step_time_p95_ms", "ms", .quantity = QUANTITY_STEP_MS,
                                .with_more_nodes = FIGURE_FALLS},
    [TITAN_SCALING_EFFICIENCY_PCT] = {"training.scaling_efficiency_pct", "%", .needs = NEEDS_BASELINE},
    [TITAN_STEPS_TO_TARGET] = {"training.steps_to_target", "steps", .needs = NEEDS_TARGET},
    [TITAN_TIME_TO_TARGET_SECONDS] = {"training.time_to_target_seconds", "s", .needs = NEEDS_TARGET,
                                      .with_more_nodes = FIGURE_FALLS},
};

static const char *why_absent(const Config *config, const Metric *metric) {
    if (metric->needs == NEEDS_BASELINE && baseline_is_off(&config->training->common->scaling_baseline))
        return "needs a scaling_baseline above 0";
    if (metric->needs == NEEDS_TARGET && is_zero_or_less(config->training->common->convergence.target_value))
        return "needs a convergence.target_value above 0";
    return NULL;
}

const MetricSet TORCHTITAN_METRICS = {
    .metrics = METRICS, .count = TITAN_METRIC_COUNT, .info_may_be_absent = true, .why_absent = why_absent};

#define STEP_LABEL "step:"

/* A step's figures. The time is worked out, and the others are printed. */
enum { COLUMN_TPS = SHARED_COLUMNS, COLUMN_MEMORY, COLUMN_TITAN_TFLOPS, COLUMN_TITAN_GRAD_NORM, TITAN_FIGURES };

typedef struct {
    const char *start;  /* of "step:"; NULL if there is none */
    const char *fields; /* what follows the number */
    int64_t step;
} TitanHead;

typedef struct {
    int64_t step;
    double figures[TITAN_FIGURES]; /* NAN where it has none */
    unsigned labels;               /* a bit for each column whose label is there */
    const char *not_finite;        /* the first figure that is NaN or infinite, or NULL */
    bool has_last_label;           /* "mfu:", which TorchTitan prints after all that is read */
    bool ends_in_figure;           /* the text ends where a figure could go on */
} TitanStep;

/* Parsing a step line. */

/* The largest double has 309 digits, and commas between them. */
enum { MAX_FIGURE_LENGTH = 512 };

static const struct {
    char label[10], title[18];
    size_t column;
} FIELDS[] = {{"loss", "the loss", COLUMN_LOSS},
              {"grad_norm", "the gradient norm", COLUMN_TITAN_GRAD_NORM},
              {"memory", "the memory", COLUMN_MEMORY},
              {"tps", "tps", COLUMN_TPS},
              {"tflops", "tflops", COLUMN_TITAN_TFLOPS}};

static bool is_in_name(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

/* Whether `word`, and not a longer name, ends at `end`. */
static bool word_ends_at(const char *line, const char *end, const char *word) {
    const size_t length = strlen(word), room = (size_t)(end - line);
    return room >= length && memcmp(end - length, word, length) == 0 &&
           (room == length || !is_in_name(*(end - length - 1)));
}

static TitanHead find_head(const char *line, const char *from) {
    for (const char *at = from; (at = strchr(at, ':')); at++) {
        TitanHead head = {0};
        if (word_ends_at(line, at + 1, STEP_LABEL) && (head.fields = after_integer(at + 1, &head.step))) {
            head.start = at + 1 - strlen(STEP_LABEL);
            return head;
        }
    }
    return (TitanHead){0};
}

/* Commas are dropped, and the unit of memory follows without a space. Returns the figure's end, or NULL. */
static const char *read_figure(const char *at, double *value) {
    char text[MAX_FIGURE_LENGTH];
    size_t length = 0;
    for (at = after_spaces(at); *at && !is_space(*at) && *at != ':' && *at != 'G' && length + 1 < sizeof text; at++) {
        if (*at != ',' || !is_digit(at[1]))
            text[length++] = *at;
    }
    text[length] = '\0';
    const char *end = after_figure(text, value);
    if (end == text + sizeof text - 1)
        *value = NAN;
    return end ? at : NULL;
}

static void read_field(const char *line, const char *colon, TitanStep *step) {
    /* Finding the name once, and not for each label, saves a fifth of the instructions for a step. */
    char name[sizeof FIELDS[0].label] = "";
    const char *start = colon;
    while (start > line && is_in_name(start[-1]))
        start--;
    if ((size_t)(colon - start) >= sizeof name)
        return;
    memcpy(name, start, (size_t)(colon - start));
    step->has_last_label |= str_equal(name, "mfu");
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
        const size_t column = FIELDS[i].column;
        if (step->labels >> column & 1 || memcmp(name, FIELDS[i].label, sizeof name) != 0)
            continue;
        double value;
        const char *end = read_figure(colon + 1, &value);
        step->labels |= 1U << column;
        step->ends_in_figure = end ? !*end : !strchr(after_spaces(colon + 1), ' ');
        if (end && isnan(value) && !step->not_finite)
            step->not_finite = FIELDS[i].title;
        step->figures[column] = end ? value : NAN;
    }
}

/* Reads the fields up to `end`. Returns false if they are not those of a training step. */
static bool read_step(const char *line, TitanHead head, const char *end, TitanStep *step) {
    *step = (TitanStep){.step = head.step};
    for (size_t i = 0; i < TITAN_FIGURES; i++)
        step->figures[i] = NAN;
    if (word_ends_at(line, head.start, "validate "))
        return false;
    for (const char *at = head.fields; (at = memchr(at, ':', (size_t)(end - at))); at++)
        read_field(line, at, step);
    return step->labels & (1U << COLUMN_LOSS | 1U << COLUMN_TPS);
}

/* The metrics. docs/trainers.md gives their definitions. */

_Static_assert((int)TITAN_METRIC_COUNT <= (int)MAX_METRICS, "a Measurement must hold every metric");

/* Sets each step's time, which is its tokens over its rate. A rate is tokens over time, so the function for rates does
 * this division too. */
static void time_rows(const Series *steps, const RunSettings *settings) {
    for (size_t i = 0; i < steps->count; i++) {
        double *values = series_row(steps, i)->values;
        values[COLUMN_TIME_MS] = derived_tokens_per_gpu(settings, values[COLUMN_TPS]);
    }
}

static void time_steps(Log *log) {
    time_rows(&log->steps, log->settings);
}

/* The first printed step pays for compiling, so it counts only if it is alone. */
static double median_after_first(const Series *steps, size_t column) {
    const int64_t second = steps->count > 1 ? series_row(steps, 1)->step : 0;
    const SortedValues later = sorted_values(steps, column, second);
    return later.count ? percentile(later, 0.5) : series_last(steps, column);
}

/* Sets all metrics but the steps and the time to the target. `rate` reduces a column of speeds to one figure. */
static void measure_steps(double *metrics, const Log *log, double (*rate)(const Series *steps, size_t column)) {
    const Series *steps = &log->steps;
    metrics[TITAN_TOKENS_PER_SEC] = rate(steps, COLUMN_TPS);
    metrics[TITAN_TFLOPS] = rate(steps, COLUMN_TITAN_TFLOPS);
    metrics[TITAN_LOSS] = series_last(steps, COLUMN_LOSS);
    metrics[TITAN_MEM_USAGE_GB] = series_last(steps, COLUMN_MEMORY);
    metrics[TITAN_GRAD_NORM] = series_last(steps, COLUMN_TITAN_GRAD_NORM);
    metrics[TITAN_SCALING_EFFICIENCY_PCT] = scaling_efficiency_pct(log->settings, metrics[TITAN_TOKENS_PER_SEC]);

    const int64_t warm_up = steps->count ? series_row(steps, steps->count - 1)->step / 10 : 0;
    const SortedValues times = sorted_values(steps, COLUMN_TIME_MS, warm_up + 1);
    metrics[TITAN_STEP_TIME_P50_MS] = percentile(times, 0.5);
    metrics[TITAN_STEP_TIME_P95_MS] = percentile(times, 0.95);
}

static void measure(Arena *arena, Measurement *measurement, const Log *log) {
    (void)arena;
    double *metrics = measurement->metrics;
    const Row *first = series_row(&log->steps, 0);
    measure_steps(metrics, log, median_after_first);
    measurement->slope = loss_slope(log, 0);
    metrics[TITAN_STEPS_TO_TARGET] = target_reached(log).step;
    /* The steps before the first printed one are taken to have its time. */
    metrics[TITAN_TIME_TO_TARGET_SECONDS] = seconds_up_to(&log->steps, COLUMN_TIME_MS, metrics[TITAN_STEPS_TO_TARGET]) +
                                            first->values[COLUMN_TIME_MS] * ((double)first->step - 1) / 1000;
    if (isnan(metrics[TITAN_LOSS]))
        measurement->why_missing[TITAN_LOSS] = "in no node's log";
}

/* What CVS's own parser makes of a log, after torchtitan_lib.py and utils/ in cvs/lib/training/torchtitan. It tells
 * neither runs nor ranks apart: for each step it takes whichever line came last. */

enum { LINES_SEARCHED_FOR_ERRORS = 1000 };
static const double SECONDS_PER_LINE = 0.1;

typedef struct {
    Series steps;
    int64_t target_step; /* NO_STEP until the loss reaches the target */
    size_t lines_to_target;
    bool sees_error, sees_end;
} TitanCvsLog;

static void *cvs_start(Arena *arena) {
    TitanCvsLog *cvs = arena_alloc(arena, sizeof *cvs);
    *cvs = (TitanCvsLog){.steps = {.arena = arena, .width = TITAN_FIGURES}, .target_step = NO_STEP};
    return cvs;
}

static void cvs_take_step(Log *log, const TitanStep *step) {
    TitanCvsLog *cvs = log->whole_log;
    const double target = log->settings->target_loss;
    Row *row = series_put(&cvs->steps, (uint32_t)step->step);
    for (size_t i = 0; i < TITAN_FIGURES; i++)
        row->values[i] = step->figures[i];
    cvs->lines_to_target += cvs->target_step == NO_STEP || step->step <= cvs->target_step;
    if (cvs->target_step == NO_STEP && target > 0 && step->figures[COLUMN_LOSS] <= target)
        cvs->target_step = step->step;
    cvs->sees_end |= (double)step->step == log->settings->job[SETTING_STEPS];
}

static const char *why_verdict_differs(FailureKind failure, const Log *log, const TitanCvsLog *cvs) {
    if (failure == FAILURE_NONE)
        return cvs->sees_error ? "CVS would fail this run for the errors of an earlier one in the log" : NULL;
    if (cvs->sees_error || !cvs->sees_end)
        return NULL;
    switch (failure) {
    case FAILURE_ERROR_TEXT:
        return log->last_error.text ? "CVS would miss the error text in this log: it searches only the last 1,000 lines"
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

static void cvs_read(CvsReading *reading, const Measurement *ours, const Log *log) {
    const TitanCvsLog *cvs = log->whole_log;
    Log as_cvs = *log;
    as_cvs.steps = cvs->steps;
    reading->verdict_differs = why_verdict_differs(ours->failure.kind, log, cvs);
    time_rows(&as_cvs.steps, log->settings);
    measure_steps(reading->metrics, &as_cvs, series_last);
    reading->slope = loss_slope(&as_cvs, 0);
    if (cvs->target_step != NO_STEP && log->settings->target_metric != TARGET_EVAL_LOSS) {
        reading->metrics[TITAN_STEPS_TO_TARGET] = (double)cvs->target_step;
        reading->metrics[TITAN_TIME_TO_TARGET_SECONDS] = (double)cvs->lines_to_target * SECONDS_PER_LINE;
    }
}

/* What each line adds to a run. Every rank prints each step, and their lines interleave. So a step that begins another
 * run is told from the lines of one rank at a time. */

/* Besides its figures, a step has a bit for each rank that printed it. The bits are kept in a double, which holds
 * RANK_BITS of them exactly. */
enum { COLUMN_PRINTED_BY = TITAN_FIGURES, STEP_COLUMNS, RANK_BITS = 48 };

typedef struct {
    Series last_steps;         /* a row for each rank */
    unsigned labels;           /* of the latest step line */
    int64_t last_without_loss; /* the highest step that an earlier stage of a pipeline printed */
} TitanLog;

static void *start(Arena *arena) {
    TitanLog *detail = arena_alloc(arena, sizeof *detail);
    detail->last_steps = (Series){.arena = arena, .width = 1};
    return detail;
}

static uint64_t printed_by(const Row *row) {
    return row && !isnan(row->values[COLUMN_PRINTED_BY]) ? (uint64_t)row->values[COLUMN_PRINTED_BY] : 0;
}

static uint64_t rank_bit(uint32_t rank) {
    return (uint64_t)1 << rank % RANK_BITS;
}

static bool step_begins_run(const Log *log, uint32_t rank, int64_t step) {
    const Row *last = series_find(&((const TitanLog *)log->detail)->last_steps, rank);
    if (!last || (double)step >= last->values[0])
        return false;
    /* A run that was resumed has not shown its first step. */
    return log->may_have_restarted || (log_has_last_planned_step(log) && step <= 1) ||
           printed_by(series_find(&log->steps, (uint32_t)step)) & rank_bit(rank);
}

/* A line without its end counts only if no figure can have been cut off it. */
static bool is_whole(const Log *log, const TitanStep *step) {
    const unsigned usual = ((const TitanLog *)log->detail)->labels;
    return !step->ends_in_figure && (step->has_last_label || (usual && (step->labels & usual) == usual));
}

static void take_step(Log *log, const Line *line, uint32_t rank, const TitanStep *step) {
    Row *row = log_step(log, line, step->step, step_begins_run(log, rank, step->step));
    TitanLog *detail = log->detail;
    /* In place of the loss, all but the last stage of a pipeline print a negative constant. */
    const bool lacks_loss = step->figures[COLUMN_LOSS] < 0;
    for (size_t i = 0; i < TITAN_FIGURES; i++) {
        if (!isnan(step->figures[i]) && !(i == COLUMN_LOSS && lacks_loss))
            row->values[i] = step->figures[i];
    }
    row->values[COLUMN_PRINTED_BY] = (double)(printed_by(row) | rank_bit(rank));
    series_put(&detail->last_steps, rank)->values[0] = (double)step->step;
    detail->labels = step->labels;
    if (lacks_loss && step->step > detail->last_without_loss)
        detail->last_without_loss = step->step;
    log_step_done(log, line, step->step, step->not_finite);
    cvs_take_step(log, step);
}

/* Where ranks write to one file at once, a line can hold several steps. */
static void read_line(Log *log, const Line *line) {
    const char *prefix = line->text;
    for (TitanHead head = find_head(line->text, line->text), next; head.start; prefix = head.fields, head = next) {
        next = find_head(line->text, head.fields);
        const uint32_t rank = process_of_prefix(prefix, head.start);
        TitanStep step;
        const bool is_step = read_step(line->text, head, next.start ? next.start : line->text + line->length, &step);
        const bool is_cut = line->torn && !next.start && !is_whole(log, &step);
        if (is_step && !is_cut)
            take_step(log, line, rank, &step);
        else if (is_cut && log->steps.count > 0 && step_begins_run(log, rank, step.step))
            log_begin_rerun(log, line); /* or the run before it would be judged in its place */
        if (is_step && is_cut && step.not_finite)
            log_not_finite(log, line->offset, step.not_finite, step.step);
    }
}

/* On a node with several stages of a pipeline, a step is whole only once the last stage has printed it. */
static void finish(Log *log, LogFile *file) {
    TitanCvsLog *cvs = log->whole_log;
    series_finish(&cvs->steps);
    cvs->sees_error =
        log->last_error.text && log->last_error.offset >= log_tail_offset(file, LINES_SEARCHED_FOR_ERRORS);
    if (((const TitanLog *)log->detail)->last_without_loss < log->record.last_step)
        return;
    for (size_t i = log->steps.count; i-- > 0;) {
        if (!isnan(series_row(&log->steps, i)->values[COLUMN_LOSS])) {
            log->record.last_step = series_row(&log->steps, i)->step;
            return;
        }
    }
}

/* The trainer, and where CVS has it write. */

/* The size of an axis, from "parallelism: pp=1, dp_shard=8, ..." or the older "['dp_shard', 'tp'], [4, 2]", which
 * leaves out sizes of 1. */
static double mesh_size(const char *text, const char *axis) {
    char label[24];
    int64_t size = 0;
    const bool is_older = !after_text(text, "parallelism:");
    (void)snprintf(label, sizeof label, is_older ? "'%s'" : " %s=", axis);
    const char *name = strstr(text, label), *sizes = after_found(text, "], [");
    if (!is_older)
        return name && after_integer(name + strlen(label), &size) ? (double)size : 0;
    if (!sizes || !name)
        return sizes ? 1 : 0;
    for (const char *comma = text; (comma = strchr(comma, ',')) && comma < name; comma++)
        sizes = after_found(sizes, ",");
    return after_integer(sizes, &size) ? (double)size : 0;
}

static double tp_of_mesh(const char *text) {
    return mesh_size(text, "tp");
}

static double pp_of_mesh(const char *text) {
    return mesh_size(text, "pp");
}

/* Experts share the GPUs of the other axes, and the older form splits the shards for them. */
static double gpus_of_mesh(const char *text) {
    if (after_text(text, "parallelism:"))
        return pp_of_mesh(text) * mesh_size(text, "dp_replicate") * mesh_size(text, "dp_shard") *
               mesh_size(text, "cp") * tp_of_mesh(text);
    const char *at = after_found(text, "], [");
    double gpus = 1;
    int64_t size;
    for (const char *end; (end = after_integer(at, &size)); at = end + (*end == ','))
        gpus *= (double)size;
    return after_text(at, "]") ? gpus : 0;
}

#define MESH "device mesh with", .by_each_rank = true
#define INITIALIZED "Trainer is initialized", .by_each_rank = true

static const StartText START_TEXTS[] = {{.text = "Setting OMP_NUM_THREADS environment variable"},
                                        {"Starting job:", .by_each_rank = true},
                                        {"torchtitan version:", .by_each_rank = true},
                                        {MESH, STATES(SETTING_GPUS), .read = gpus_of_mesh},
                                        {MESH, STATES(SETTING_TP), .read = tp_of_mesh},
                                        {MESH, STATES(SETTING_PP), .read = pp_of_mesh},
                                        {INITIALIZED, STATES(SETTING_MICRO_BATCH), " local batch size"},
                                        {INITIALIZED, STATES(SETTING_GLOBAL_BATCH), " global batch size"},
                                        {INITIALIZED, STATES(SETTING_SEQUENCE), " sequence length"},
                                        {INITIALIZED, STATES(SETTING_STEPS), " total steps"},
                                        {"Training starts at step", .by_each_rank = true},
                                        {0}};

static const Trainer TRAINER = {
    .name = "torchtitan",
    .title = "TorchTitan",
    .folder = "torchtitan-logs/",
    .step_texts = STRINGS("  tps: ", "%) tps: ", "%)  wps: "),
    .own_texts = STRINGS("[titan] ", "torchtitan.train", "torchtitan/train", "Trainer is initialized with local batch"),
    .steps_on_every_node = true,
    .steps_between_lines = STEPS_BETWEEN_LINES,
    .start_texts = START_TEXTS,
    .stop_texts = STRINGS("Training completed"),
    .error_texts = TORCH_ERROR_TEXTS,
    .errors_in_any_case = true,
    .keywords = STRINGS(STEP_LABEL),
    .columns = STEP_COLUMNS,
    .start = start,
    .start_whole_log = cvs_start,
    .read_line = read_line,
    .finish = finish,
    .time_steps = time_steps,
    .measure = measure,
    .read_as_cvs = cvs_read,
};

static const char *configured_log_dir(Arena *arena, const Config *config) {
    return shell_sees(arena, path_in_effect(config, titan_fields(config)->paths.log_dir)->text);
}

static const char *job_folder(Arena *arena, const Job *job, const char *log_dir) {
    return path_join(arena, log_dir, str_concat(arena, TRAINER.folder, job_id(arena, job), ""));
}

/* No run could fail a limit of all the GPU's memory. */
static void drop_limit_of_all_memory(CalibratedSpec *spec, const Config *config, const Measurement *measured) {
    (void)measured;
    if (config->training->gpu && spec->limit >= config->training->gpu->memory_gib)
        spec->kind = KIND_INFO;
}

/* The loss is not calibrated, as runs have no fixed seed. Only some versions of CVS have the optional figures. */
static const CalibrationRow CALIBRATION[] = {
    {TITAN_TOKENS_PER_SEC, .kind = KIND_MIN, .covers_cvs_reading = true},
    {TITAN_MEM_USAGE_GB, .kind = KIND_MAX, .adjust = drop_limit_of_all_memory},
    {TITAN_TFLOPS, .kind = KIND_MIN, .optional = true, .covers_cvs_reading = true},
    {TITAN_STEP_TIME_P50_MS, .kind = KIND_MAX, .optional = true},
    {TITAN_SCALING_EFFICIENCY_PCT, .kind = KIND_INFO, .optional = true},
};

const LogFormat TORCHTITAN_LOGS = {
    .metrics = &TORCHTITAN_METRICS,
    .step_times = 1U << TITAN_STEP_TIME_P50_MS,
    .log_dir = configured_log_dir,
    .job_folder = job_folder,
    .node_log = training_log_of_node,
    .trainers = &TRAINER,
    .trainer_count = 1,
    .calibration = CALIBRATION,
    .calibration_count = COUNT_OF(CALIBRATION),
};
