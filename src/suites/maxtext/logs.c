#include "suites/maxtext/logs.h"

#include <math.h>
#include <stdio.h>

#include "base/limits.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "runs/judge/log_folders.h"
#include "runs/read/line_parts.h"
#include "runs/read/patterns.h"
#include "suites/maxtext/jobs.h"
#include "training/container/shell.h"
#include "training/jobs/shared_rules.h"
#include "training/limits/thresholds.h"

/* The metrics. The first four need a spec in every cell. */
enum {
    METRIC_TFLOPS,
    METRIC_TOKENS_PER_GPU,
    METRIC_FINAL_LOSS,
    METRIC_LOSS_DECREASED,
    METRIC_TOKENS_TOTAL,
    METRIC_SCALING,
    METRIC_STEP_SECONDS,
    METRIC_STEP_MEAN_MS,
    METRIC_STEP_P50_MS,
    METRIC_STEP_P95_MS,
    METRIC_EVAL_LOSS,
    METRIC_STEPS_TO_TARGET,
    METRIC_TIME_TO_TARGET,
    MAXTEXT_METRIC_COUNT
};

static const Metric METRICS[MAXTEXT_METRIC_COUNT] = {
    [METRIC_TFLOPS] = {"training.tflops_per_sec_per_gpu", .unit = "TFLOP/s", .quantity = QUANTITY_TFLOPS},
    [METRIC_TOKENS_PER_GPU] = {"training.tokens_per_sec_per_gpu", .unit = "tokens/s",
                               .quantity = QUANTITY_TOKENS_PER_GPU},
    [METRIC_FINAL_LOSS] = {"training.final_loss", .unit = "", .example = "{\"kind\": \"max\", \"value\": 15}"},
    [METRIC_LOSS_DECREASED] = {"training.loss_decreased", .unit = "", .example = "{\"kind\": \"min\", \"value\": 1}"},
    [METRIC_TOKENS_TOTAL] = {"training.tokens_per_sec_total", .unit = "tokens/s", .with_more_nodes = FIGURE_RISES},
    [METRIC_SCALING] = {"training.scaling_efficiency_pct", .unit = "%"},
    [METRIC_STEP_SECONDS] = {"training.step_time_seconds", .unit = "s"},
    [METRIC_STEP_MEAN_MS] = {"training.step_time_mean_ms", .unit = "ms"},
    [METRIC_STEP_P50_MS] = {"training.step_time_p50_ms", .unit = "ms"},
    [METRIC_STEP_P95_MS] = {"training.step_time_p95_ms", .unit = "ms"},
    [METRIC_EVAL_LOSS] = {"training.eval_loss", .unit = ""},
    [METRIC_STEPS_TO_TARGET] = {"training.steps_to_target", .unit = "steps", .with_more_nodes = FIGURE_FALLS},
    [METRIC_TIME_TO_TARGET] = {"training.time_to_target_seconds", .unit = "s", .with_more_nodes = FIGURE_FALLS},
};

const MetricSet MAXTEXT_METRICS = {METRICS, COUNT_OF(METRICS), .required = 4, .every_declared = true,
                                   .skips_missing = true};

#define STEP_OPENING "completed step:"
#define HIDDEN_STEP_OPENING "completed profiler activation/deactivation step:"
#define EVAL_OPENING "Completed eval after train step"
#define OLDER_EVAL_OPENING "eval metrics after step:"
#define OLDEST_EVAL_OPENING "average loss after step="
#define EVAL_BATCH_OPENING "Completed eval step:"
#define CHECKPOINT_READ "/jax/orbax/read"

typedef struct {
    int64_t step;
    bool hidden;                          /* the profiler hides it: it ran, and has no figures */
    double seconds, tflops, tokens, loss; /* NAN where the line has none */
    size_t losses;                        /* the whole fields whose label ends in "loss" */
    char not_finite[48];                  /* the label of the first figure that is NaN or infinite, or "" */
    bool infinite_perplexity;             /* CVS fails a run on that */
    bool has_unsigned_nan;                /* some figure is not finite, and is not "-nan", which CVS misses */
    bool torn;
} MaxTextStep;

typedef enum {
    EVAL_NONE,
    EVAL_WHOLE,
    EVAL_OLDEST,   /* a whole eval in the oldest form, in which CVS finds no step */
    EVAL_ONE_BATCH /* no eval, but CVS takes it for one, and the batch's number for the step */
} EvalLine;

/* A step that the profiler hides has a row without figures. COLUMN_LINES says how often a step was printed. */
enum { COLUMN_TFLOPS_PER_GPU = SHARED_COLUMNS, COLUMN_TOKENS_PER_GPU, COLUMN_LINES, MAXTEXT_COLUMNS };

/* What stands before a step's line, and so may be the start of another run. */
typedef struct {
    double load_seconds; /* of a checkpoint; NAN if there is none */
    int64_t eval_step;   /* or NO_STEP */
    double eval_loss;
} BeforeStep;

/* The `detail` of a Log. */
typedef struct {
    BeforeStep pending;
    double load_seconds;
    size_t previous_losses; /* the `losses` of the latest step line */

    /* The evals as CVS reads them, which is from more kinds of line. NAN while there is none. */
    double cvs_eval_loss, cvs_target_step;
    bool has_unsigned_nan;      /* some figure is not finite, and is not "-nan" */
    const char *cvs_would_fail; /* a sentence on why, or NULL */
} MaxTextLog;

/* Parsing a line. */

/* The decimals with which MaxText prints every figure. */
enum { DECIMALS = 3 };

/* The steps of a job that sets none. */
enum { DEFAULT_STEPS = 30 };

/* Reads a figure that was not cut short, by the end of the file or by other text. */
static bool read_whole_figure(const Line *line, const char *at, double *value) {
    if (!at)
        return false;
    at = after_spaces(at);
    const char *word = at + is_one_of(*at, "+-");
    *value = NAN;
    if (str_starts_any_case(word, "nan") || str_starts_any_case(word, "inf"))
        return true;
    const char *end = after_figure(at, value);
    if (!end)
        return false;
    const bool has_decimals = end - at > DECIMALS && end[-DECIMALS - 1] == '.';
    return has_decimals || (*end ? !is_letter(*end) && (*end != '.' || !line->torn) : !line->torn);
}

static bool is_label(const char *at, size_t length, const char *label) {
    return length == strlen(label) && memcmp(at, label, length) == 0;
}

static double *figure_for(MaxTextStep *step, const char *label, size_t length) {
    return is_label(label, length, "seconds")           ? &step->seconds
           : is_label(label, length, "TFLOP/s/device")  ? &step->tflops
           : is_label(label, length, "Tokens/s/device") ? &step->tokens
           : is_label(label, length, "loss")            ? &step->loss
                                                        : NULL;
}

static void read_field(const Line *line, const char *label, const char *colon, MaxTextStep *step) {
    const size_t length = (size_t)(colon - label);
    const bool is_loss = length >= 4 && is_label(colon - 4, 4, "loss");
    double *figure = figure_for(step, label, length), value;
    if (is_label(label, length, "perplexity"))
        step->infinite_perplexity = after_text(colon + 1, "inf") != NULL;
    if ((!figure && !is_loss) || !read_whole_figure(line, colon + 1, &value))
        return;
    step->losses += is_loss;
    step->has_unsigned_nan |= isnan(value) && !after_text(colon + 1, "-nan");
    if (figure && !step->hidden && isnan(*figure))
        *figure = value;
    if (isnan(value) && !step->not_finite[0])
        (void)snprintf(step->not_finite, sizeof step->not_finite, "%.*s", (int)length, label);
}

static void read_fields(const Line *line, const char *at, const char *end, MaxTextStep *step) {
    for (const char *comma; at < end; at = comma + 1) {
        comma = memchr(at, ',', (size_t)(end - at));
        comma = comma ? comma : end;
        const char *colon = memchr(at, ':', (size_t)(comma - at));
        if (colon)
            read_field(line, after_spaces(at), colon, step);
    }
}

/* Where the next step's opening starts, or NULL. */
static const char *find_step(const char *at, int64_t *number, const char **fields) {
    for (; (at = strstr(at, "completed ")); at++) {
        const char *opened = after_text(at, STEP_OPENING);
        *fields = after_text(after_integer(opened ? opened : after_text(at, HIDDEN_STEP_OPENING), number), ",");
        if (*fields)
            return at;
    }
    return NULL;
}

/* Reads the first step at or after `at`, since two may be glued on one line. Returns where to go on, or NULL. */
static const char *read_step(const Line *line, const char *at, MaxTextStep *step) {
    const char *fields, *next_fields;
    int64_t next_number;
    *step = (MaxTextStep){.seconds = NAN, .tflops = NAN, .tokens = NAN, .loss = NAN};
    at = find_step(at, &step->step, &fields);
    if (!at)
        return NULL;
    const char *next = find_step(fields, &next_number, &next_fields);
    const char *end = next ? next : line->text + line->length;
    step->hidden = !str_starts(at, STEP_OPENING);
    step->torn = line->torn && !next;
    read_fields(line, fields, end, step);
    return end;
}

static EvalLine read_eval(const Line *line, int64_t *step, double *loss) {
    static const struct {
        char opening[40], label[16];
        EvalLine kind;
    } forms[] = {{EVAL_OPENING, ", loss=", EVAL_WHOLE},
                 {OLDER_EVAL_OPENING, ", loss=", EVAL_WHOLE},
                 {OLDEST_EVAL_OPENING, "eval_loss=", EVAL_OLDEST},
                 {EVAL_BATCH_OPENING, "running loss=", EVAL_ONE_BATCH}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const char *rest = after_integer(after_found(line->text, forms[i].opening), step);
        if (read_whole_figure(line, after_found(rest, forms[i].label), loss) && !strstr(line->text, "Config param"))
            return forms[i].kind;
    }
    return EVAL_NONE;
}

static double read_load_seconds(const Line *line) {
    double seconds;
    const char *at = after_found(after_found(line->text, CHECKPOINT_READ), "time elapsed:");
    return after_text(after_figure(at, &seconds), "s") ? seconds : NAN;
}

/* What each line adds to a run. */

static const BeforeStep NOTHING_PENDING = {.load_seconds = NAN, .eval_step = NO_STEP};

static void *start(Arena *arena) {
    MaxTextLog *detail = arena_alloc(arena, sizeof *detail);
    *detail =
        (MaxTextLog){.pending = NOTHING_PENDING, .load_seconds = NAN, .cvs_eval_loss = NAN, .cvs_target_step = NAN};
    return detail;
}

static double greater(double known, double other) {
    return isnan(known) || other > known ? other : known;
}

static double load_seconds(const Log *log) {
    const MaxTextLog *detail = log->detail;
    return greater(detail->load_seconds, detail->pending.load_seconds);
}

static void put_eval(Log *log, const Line *line, int64_t step, double loss) {
    series_put(&log->evals, (uint32_t)step)->values[COLUMN_LOSS] = loss;
    ((MaxTextLog *)log->detail)->has_unsigned_nan |= isnan(loss) && !strstr(line->text, "=-nan");
    if (isnan(loss))
        log_not_finite(log, line->offset, "the eval loss", step);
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

/* Returns the row for a step. The lines since the previous step belong to this step's run, which may be a new one. */
static Row *open_step(Log *log, const Line *line, int64_t step) {
    const BeforeStep pending = ((MaxTextLog *)log->detail)->pending;
    const size_t runs = log->record.runs;
    Row *row = log_step(log, line, step, log_step_begins_run(log, step));
    MaxTextLog *detail = log->detail;
    detail->pending = NOTHING_PENDING;
    detail->load_seconds = greater(detail->load_seconds, pending.load_seconds);
    if (log->record.runs != runs && pending.eval_step == step)
        put_eval(log, line, step, pending.eval_loss);
    return row;
}

/* A line without its end counts if no loss was cut off it. If it does not, its step may still show a rerun. */
static void take_step(Log *log, const Line *line, const MaxTextStep *step) {
    const size_t losses_due = ((const MaxTextLog *)log->detail)->previous_losses;
    const bool cut = step->torn && !step->not_finite[0] && (step->losses == 0 || step->losses < losses_due);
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
    detail->has_unsigned_nan |= step->has_unsigned_nan;
    log_step_done(log, line, step->step, step->not_finite[0] ? step->not_finite : NULL);

    if (step->infinite_perplexity)
        detail->cvs_would_fail = "CVS would fail this run for \"perplexity: inf\", though the loss is finite";
    if (step->hidden && step->step == log->record.last_step && log_has_last_planned_step(log))
        detail->cvs_would_fail = "the profiler hides the last step, so CVS would wait for it until its time is up, and "
                                 "fail this run";
}

static void read_line(Log *log, const Line *line) {
    MaxTextStep step;
    for (const char *at = line->text; (at = read_step(line, at, &step));)
        take_step(log, line, &step);

    double loss;
    const EvalLine eval = read_eval(line, &step.step, &loss);
    if (eval != EVAL_NONE)
        take_eval(log, line, eval, step.step, loss);
    BeforeStep *pending = &((MaxTextLog *)log->detail)->pending;
    pending->load_seconds = greater(pending->load_seconds, read_load_seconds(line));
}

/* The metrics, and what CVS makes of the log. docs/trainers.md gives the definitions. */

_Static_assert((int)MAXTEXT_METRIC_COUNT <= (int)MAX_METRICS, "a Measurement must hold every metric");

enum { WARM_UP_STEPS = 3, WINDOW_STEPS = 10 };

/* Which of the steps that have a rate count towards a metric. */
typedef struct {
    size_t first_row;
    double shortest_ms;
    bool counts_repeats; /* a step counts as often as it was printed */
} Selection;

static const Selection CVS_SELECTION = {.shortest_ms = -INFINITY, .counts_repeats = true};

typedef struct {
    const Row *rows[WINDOW_STEPS]; /* the last comes first */
    size_t count;
} Window;

static bool is_rated(const Row *row) {
    return !isnan(row->values[COLUMN_TFLOPS_PER_GPU]) || !isnan(row->values[COLUMN_TOKENS_PER_GPU]);
}

static size_t times_counted(const Selection *selection, const Row *row) {
    if (!is_rated(row) || row->values[COLUMN_TIME_MS] < selection->shortest_ms)
        return 0;
    return selection->counts_repeats ? (size_t)row->values[COLUMN_LINES] : 1;
}

static SortedValues sorted_times(const Series *steps, const Selection *selection) {
    Series times = {.arena = steps->arena, .width = 1};
    for (size_t i = selection->first_row; i < steps->count; i++) {
        const Row *row = series_row(steps, i);
        for (size_t left = times_counted(selection, row); left > 0; left--)
            series_put(&times, (uint32_t)times.count)->values[0] = row->values[COLUMN_TIME_MS];
    }
    return sorted_values(&times, 0, 0);
}

/* MaxText does not wait for the GPU, so its first steps hold the compilation, and a step after a pause is instant. */
static Selection steady_steps(const Series *steps) {
    Selection selection = {.shortest_ms = -INFINITY};
    for (size_t i = 0, rated = 0; i < steps->count && rated <= WARM_UP_STEPS; i++) {
        if (is_rated(series_row(steps, i))) {
            selection.first_row = i;
            rated++;
        }
    }
    selection.shortest_ms = percentile(sorted_times(steps, &selection), 0.5) / 4;
    return selection;
}

static Window last_steps(const Series *steps, const Selection *selection) {
    Window window = {0};
    for (size_t i = steps->count; i-- > selection->first_row && window.count < WINDOW_STEPS;) {
        const Row *row = series_row(steps, i);
        for (size_t left = times_counted(selection, row); left > 0 && window.count < WINDOW_STEPS; left--)
            window.rows[window.count++] = row;
    }
    return window;
}

static double window_mean(const Window *window, size_t column) {
    double sum = 0, count = 0;
    for (size_t i = window->count; i-- > 0;) {
        const double value = window->rows[i]->values[column];
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    return count > 0 ? sum / count : NAN;
}

static bool same_window(const Window *a, const Window *b) {
    size_t same = 0;
    while (same < a->count && a->rows[same] == b->rows[same])
        same++;
    return same == a->count && same == b->count;
}

static void measure_speed(double *metrics, const Log *log, const Selection *selection) {
    const Window window = last_steps(&log->steps, selection);
    const double tokens = window_mean(&window, COLUMN_TOKENS_PER_GPU);
    metrics[METRIC_TFLOPS] = window_mean(&window, COLUMN_TFLOPS_PER_GPU);
    metrics[METRIC_TOKENS_PER_GPU] = tokens;
    metrics[METRIC_TOKENS_TOTAL] =
        log->settings->job[SETTING_GPUS] > 0 ? tokens * log->settings->job[SETTING_GPUS] : NAN;
    metrics[METRIC_SCALING] = scaling_efficiency_pct(log->settings, tokens);
    metrics[METRIC_STEP_SECONDS] = window_mean(&window, COLUMN_TIME_MS) / 1000;

    const SortedValues times = sorted_times(&log->steps, selection);
    double sum = 0;
    for (size_t i = 0; i < times.count; i++)
        sum += times.values[i];
    metrics[METRIC_STEP_MEAN_MS] = times.count ? sum / (double)times.count : NAN;
    metrics[METRIC_STEP_P50_MS] = percentile(times, 0.5);
    metrics[METRIC_STEP_P95_MS] = percentile(times, 0.95);
}

static void measure_loss(double *metrics, const Series *steps) {
    double first = NAN, last = NAN;
    for (size_t i = 0; i < steps->count; i++) {
        const double loss = series_row(steps, i)->values[COLUMN_LOSS];
        first = isnan(first) ? loss : first;
        last = isnan(loss) ? last : loss;
    }
    metrics[METRIC_FINAL_LOSS] = last;
    metrics[METRIC_LOSS_DECREASED] = isnan(last) ? NAN : last < first ? 1.0 : 0.0;
}

static double cvs_seconds_up_to(const Series *steps, double step) {
    double milliseconds = 0;
    size_t i = 0;
    for (; i < steps->count && series_row(steps, i)->step <= step; i++) {
        const double *values = series_row(steps, i)->values;
        milliseconds += isnan(values[COLUMN_TIME_MS]) ? 0 : values[COLUMN_TIME_MS] * values[COLUMN_LINES];
    }
    return i > 0 ? milliseconds / 1000 : NAN;
}

static void measure(Arena *arena, Measurement *measurement, const Log *log) {
    (void)arena;
    double *metrics = measurement->metrics;
    const Selection steady = steady_steps(&log->steps);
    measure_speed(metrics, log, &steady);
    measure_loss(metrics, &log->steps);
    if (log->evals.count)
        metrics[METRIC_EVAL_LOSS] = series_row(&log->evals, log->evals.count - 1)->values[COLUMN_LOSS];
    measurement->slope = loss_slope(log, 0);

    const TargetReached target = target_reached(log);
    metrics[METRIC_STEPS_TO_TARGET] = target.step;
    metrics[METRIC_TIME_TO_TARGET] = target.seconds;
    if (log->settings->target_loss > 0 && isnan(target.step))
        measurement->why_missing[METRIC_STEPS_TO_TARGET] = measurement->why_missing[METRIC_TIME_TO_TARGET] =
            "target not reached";
}

static void read_as_cvs(CvsReading *cvs, const Measurement *measured, const Log *log) {
    const MaxTextLog *detail = log->detail;
    const RunSettings *settings = log->settings;
    if (measured->failure.kind == FAILURE_NOT_FINITE && log->record.not_finite.figure[0] &&
        log_has_last_planned_step(log) && !detail->has_unsigned_nan)
        cvs->verdict_differs = "CVS does not look for \"-nan\", so it would not fail this run for that";
    if (has_failed(&measured->failure))
        return;
    cvs->verdict_differs = detail->cvs_would_fail;
    cvs->slope = loss_slope(log, 0);

    double *metrics = cvs->metrics;
    const Selection steady = steady_steps(&log->steps);
    const Window ours = last_steps(&log->steps, &steady), theirs = last_steps(&log->steps, &CVS_SELECTION);
    cvs->averages_other_steps = !same_window(&ours, &theirs);
    measure_speed(metrics, log, &CVS_SELECTION);
    measure_loss(metrics, &log->steps);
    metrics[METRIC_EVAL_LOSS] = detail->cvs_eval_loss;

    const bool by_evals = settings->target_metric == TARGET_EVAL_LOSS ||
                          (settings->target_metric == TARGET_AUTO && !isnan(detail->cvs_eval_loss));
    metrics[METRIC_STEPS_TO_TARGET] =
        by_evals && settings->target_loss > 0 ? detail->cvs_target_step : target_reached(log).step;
    metrics[METRIC_TIME_TO_TARGET] = cvs_seconds_up_to(&log->steps, metrics[METRIC_STEPS_TO_TARGET]);
}

/* The trainer, and where CVS has it write. */

static const char *const DEFAULT_ERROR_TEXTS[] = {"NCCL ERROR",
                                                  "NCCL timeout",
                                                  "local work queue catastrophic error",
                                                  "HW Exception by GPU",
                                                  "GPU Hang",
                                                  "Uncorrectable error",
                                                  "GPU Reset",
                                                  "AssertionError",
                                                  "ValueError:",
                                                  "JaxStackTrace",
                                                  "During handling of the above exception",
                                                  "triggered the following exception",
                                                  "FAILED_PRECONDITION: No visible GPU devices",
                                                  "failed call to hipInit: HIP_ERROR_NoDevice",
                                                  "librocm reported version is: NOT_FOUND",
                                                  "CoordinationServiceError",
                                                  "tensorflow.BarrierError",
                                                  "RESOURCE_EXHAUSTED: Out of memory",
                                                  "failed: RESOURCE_EXHAUSTED",
                                                  "Segmentation fault",
                                                  "SIGSEGV",
                                                  "signal 11",
                                                  "core dumped",
                                                  NULL};

static const StartText START_TEXTS[] = {{"Config param dcn_pipeline_parallelism:", STATES(SETTING_DCN_PP)},
                                        {"Config param dcn_tensor_parallelism:", STATES(SETTING_DCN_TP)},
                                        {"Config param global_batch_size_to_train_on:", STATES(SETTING_GLOBAL_BATCH)},
                                        {"Config param ici_pipeline_parallelism:", STATES(SETTING_PP)},
                                        {"Config param ici_tensor_parallelism:", STATES(SETTING_TP)},
                                        {"Config param max_target_length:", STATES(SETTING_SEQUENCE)},
                                        {"Config param per_device_batch_size:", STATES(SETTING_MICRO_BATCH)},
                                        {"Config param steps:", STATES(SETTING_STEPS)},
                                        {"Num_devices:", STATES(SETTING_GPUS), .may_recur = true},
                                        {0}};

static const Trainer TRAINER = {
    .name = "maxtext",
    .title = "MaxText",
    .folder = "jaxmaxtext/",
    .step_texts = STRINGS(STEP_OPENING, HIDDEN_STEP_OPENING),
    .own_texts = STRINGS("Config param ", "pyconfig.py", "MaxText/train.py", "maxtext/trainers/",
                         "Num_devices:", "jaxlib.", "JAX distributed service"),
    .steps_on_every_node = true,
    .counts_from_zero = true,
    .pool_advice = "lower XLA_PYTHON_CLIENT_MEM_FRACTION: RCCL allocates outside JAX's pool",
    .hang_advice = "look for a node whose log ends first; NCCL_DEBUG=INFO makes the logs say more",
    .start_texts = START_TEXTS,
    .abort_texts = STRINGS("Training stopped:"),
    .error_texts =
        STRINGS("Traceback (most recent call last):", "ImportError:", "ModuleNotFoundError:", "Fatal Python error:",
                "Terminating process because the JAX distributed service detected fatal errors"),
    .default_error_texts = DEFAULT_ERROR_TEXTS,
    .errors_in_any_case = true,
    .errors_end_at_last_step = true,
    .has_fatal_lines = true,
    .runs_without_torch = true,
    .keywords = STRINGS(STEP_OPENING, HIDDEN_STEP_OPENING, EVAL_OPENING, OLDER_EVAL_OPENING, OLDEST_EVAL_OPENING,
                        EVAL_BATCH_OPENING, CHECKPOINT_READ),
    .columns = MAXTEXT_COLUMNS,
    .start = start,
    .read_line = read_line,
    .measure = measure,
    .read_as_cvs = read_as_cvs,
};

static const JsonNode *error_patterns(const Config *config) {
    const JsonNode *node = maxtext_fields(config)->error_patterns->node;
    return json_is(node, CVSCONF_OBJECT) && node->child ? node : NULL;
}

/* A size of -1 takes the GPUs that are left, and the log states it so. */
static void correct_settings(const Job *job, double settings[SETTING_COUNT]) {
    settings[SETTING_STEPS] = settings[SETTING_STEPS] > 0 ? settings[SETTING_STEPS] : DEFAULT_STEPS;
    settings[SETTING_MICRO_BATCH] = job_setting_number(job, "per_device_batch_size", (double)job->micro_batch);
    const double batch = settings[SETTING_MICRO_BATCH] * settings[SETTING_GPUS];
    if (batch > 0 && batch <= LIMIT_COUNT)
        settings[SETTING_GLOBAL_BATCH] =
            (double)(int64_t)batch * job_setting_number(job, "gradient_accumulation_steps", 1);
    settings[SETTING_TP] = job_setting_number(job, "ici_tensor_parallelism", 1);
    settings[SETTING_PP] = job_setting_number(job, "ici_pipeline_parallelism", 1);
    settings[SETTING_DCN_TP] = job_setting_number(job, "dcn_tensor_parallelism", 1);
    settings[SETTING_DCN_PP] = job_setting_number(job, "dcn_pipeline_parallelism", 1);
}

static const char *configured_log_dir(Arena *arena, const Config *config) {
    return shell_sees(arena, maxtext_fields(config)->paths.log_dir->text);
}

static const char *model_label(const Job *job) {
    const MaxTextParams *params = ((const MaxTextJob *)job->detail)->params;
    const char *const labels[] = {value_string(settings_of(job)->model_name),
                                  value_string(params->maxtext_config.model_name), value_string(params->model_id)};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (labels[i] && labels[i][0])
            return labels[i];
    }
    return "model";
}

static const char *job_tag(Arena *arena, const Job *job) {
    if (job->kind != JOB_CELL)
        return job->kind == JOB_SMOKE ? "SMOKE" : "CKPT";
    Text tag = text_new(arena);
    for (const char *key = job->cell->key, *at = key; *at; at++) {
        if (is_alphanumeric(*at) && tag.size && !is_alphanumeric(at[-1]))
            text_add_char(&tag, '_');
        if (is_alphanumeric(*at))
            text_add_char(&tag, *at);
    }
    return tag.size ? text_string(&tag) : "default";
}

static const char *folder_in_log_dir(Arena *arena, const Job *job) {
    return arena_format(arena, "jaxmaxtext/%s/%s", model_label(job), job_tag(arena, job));
}

static const char *job_folder(Arena *arena, const Job *job, const char *log_dir) {
    return path_join(arena, log_dir, folder_in_log_dir(arena, job));
}

static const char *node_log(Arena *arena, const char *folder, int64_t node) {
    return arena_format(arena, "%s/" NODE_FOLDER "%lld/training_node%lld.log", folder, (long long)node,
                        (long long)node);
}

/* Where CVS averages other steps than `gate`, the step time gets no limit: the two averages are too far apart for one
 * limit to suit both. */
static void only_record_disputed_time(CalibratedSpec *spec, const Config *config, const Measurement *measured) {
    if (!measured->cvs || !measured->cvs->averages_other_steps)
        return;
    const int shown = isnan(measured->metrics[METRIC_TFLOPS]) ? METRIC_TOKENS_PER_GPU : METRIC_TFLOPS;
    const char *unit = MAXTEXT_METRICS.metrics[shown].unit;
    spec->kind = KIND_INFO;
    spec->warning = arena_format(config->arena,
                                 "gives %s in its steady steps, but CVS would average the last 10 steps and get %s, so "
                                 "step_time_seconds is only recorded; run 13 steps or more, with no eval among the "
                                 "last 12",
                                 figure_text(config->arena, measured->metrics[shown], unit),
                                 figure_text(config->arena, measured->cvs->metrics[shown], unit));
}

static const CalibrationRow CALIBRATION[] = {
    {METRIC_TFLOPS, .kind = KIND_MIN, .covers_cvs_reading = true},
    {METRIC_TOKENS_PER_GPU, .kind = KIND_MIN, .covers_cvs_reading = true},
    {METRIC_FINAL_LOSS, .kind = KIND_MAX},
    {METRIC_LOSS_DECREASED, .kind = KIND_MIN, .without_margin = true},
    {METRIC_STEP_SECONDS, .kind = KIND_MAX, .adjust = only_record_disputed_time},
    {METRIC_SCALING, .kind = KIND_INFO},
};

/* Only the resumed run can be judged, as it deletes the log of the run that saved. */
static CheckpointTest checkpoint_test(Arena *arena, const Config *config, const char *log_dir) {
    const MaxTextResume *settings = &maxtext_fields(config)->checkpoint_resume;
    const Job *job = &config->training->jobs[config->training->job_count - 1];
    if (job->kind != JOB_CHECKPOINT)
        return (CheckpointTest){.load_seconds = load_seconds};
    const int64_t saved = value_integer(settings->steps_before_ckpt);
    return (CheckpointTest){.job = job,
                            .resume_folder = job_folder(arena, job, log_dir),
                            .resume_steps = saved + value_integer(settings->steps_after_resume),
                            .saved_step = saved,
                            .max_load_seconds = settings->max_load_seconds->number,
                            .load_seconds = load_seconds};
}

const LogFormat MAXTEXT_LOGS = {
    .metrics = &MAXTEXT_METRICS,
    .step_times = 1U << METRIC_STEP_SECONDS | 1U << METRIC_STEP_MEAN_MS | 1U << METRIC_STEP_P50_MS,
    .trainers = &TRAINER,
    .trainer_count = 1,
    .error_patterns = error_patterns,
    .correct_settings = correct_settings,
    .slope_must_be_below = true,
    .log_dir = configured_log_dir,
    .job_folder = job_folder,
    .node_log = node_log,
    .calibration = CALIBRATION,
    .calibration_count = COUNT_OF(CALIBRATION),
    .info_has_value = true,
    .checkpoint_test = checkpoint_test,
};

/* Whether each job gets a log folder of its own. */

/* The cells come before the tests, so `first` is a cell. */
static void report_shared_folder(const Config *config, const Job *first, const Job *later, const char *folder) {
    Arena *arena = config->arena;
    const Cell *cell = later->cell ? later->cell : first->cell;
    Finding *finding =
        diag_warning(config->diag, &RULE_SHARED_LOG, json_key_place(arena, cell->body->node),
                     "this cell and the %s get the same log folder; one would overwrite the other's logs%s",
                     later->cell ? str_concat(arena, "cell ", quoted(arena, first->cell->key), "") : job_title(later),
                     later->cell ? ", and gate would fail both" : "");
    finding_note(finding, "both write to %s", folder);
    finding_help(finding_explained_by(finding, cell->body),
                 "change a letter or a digit of this key: here, in runs and in the threshold file");
}

static void check_log_folders(const Config *config) {
    Map writers = {0};
    for (Job *job = config->training->jobs; job < config->training->jobs + config->training->job_count; job++) {
        if (settings_of(job)->model_name->state == VALUE_FAULTY)
            continue;
        const char *folder = folder_in_log_dir(config->arena, job);
        void **first = map_slot(config->arena, &writers, folder);
        if (*first)
            report_shared_folder(config, *first, job, folder);
        else
            *first = job;
    }
}

const Check CHECK_MAXTEXT_LOG_FOLDERS = {.of_config = check_log_folders, .rules = {&RULE_SHARED_LOG}};

/* Error patterns that would fail a good run, or that CVS and `gate` would not read alike. */

/* Reports a pattern that Python compiles, but that `gate` cannot compile or would read in another way. */
static void check_for_gate(const Config *config, const Value *value, const RegexVerdict *pattern) {
    if (pattern->misread)
        finding_help(config_warning(config, &RULE_ERROR_PATTERN, value, "%s", pattern->misread->what), "%s",
                     pattern->misread->help);
    else if (pattern->pcre2_fault)
        finding_help(finding_note(config_warning(config, &RULE_ERROR_PATTERN, value,
                                                 "gate cannot compile this pattern, and would fail every cell"),
                                  "PCRE2 says: %s", pattern->pcre2_fault),
                     "write it in a form that both Python's re and PCRE2 take");
    else if (pattern->anchors_to_text)
        finding_help(
            config_note(config, &RULE_ERROR_PATTERN, value,
                        "gate anchors this pattern to each line, but CVS only to the ends of all that it reads "
                        "at once, so CVS may miss the error"),
            "start the pattern with (?m), and use ^ and $");
}

static void check_pattern(const Config *config, const Value *value) {
    const RegexVerdict pattern = regex_check(config->arena, value->text);
    const RegexFault *fault = pattern.fault;
    if (fault)
        finding_help(config_error(config, &RULE_ERROR_PATTERN, value,
                                  "in this regular expression %s; CVS would fail every run", fault->what),
                     "%s", fault->help);
    else if (pattern.matches_empty)
        finding_help(config_error(config, &RULE_ERROR_PATTERN, value,
                                  "this pattern matches empty text, and so any log; CVS would fail every run"),
                     "delete a stray |, and give each alternative some text that must be there");
    else if (strchr(value->text, '\b'))
        finding_help(config_warning(config, &RULE_ERROR_PATTERN, value,
                                    "to JSON, \\b is a backspace, so the pattern would miss the error"),
                     "for a word's edge, write \\\\b");
    else
        check_for_gate(config, value, &pattern);
}

static void check_error_patterns(const Config *config) {
    /* CVS passes over an empty pattern. */
    VALUE_EACH (value, maxtext_fields(config)->error_patterns) {
        if (usable(value) && value->text[0])
            check_pattern(config, value);
    }
}

const Check CHECK_ERROR_PATTERNS = {.of_config = check_error_patterns, .rules = {&RULE_ERROR_PATTERN}};
