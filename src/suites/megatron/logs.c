/* Reads the logs of Megatron-LM and Primus into metrics, both as they are and as CVS would take them. */
#include "suites/megatron/logs.h"

#include <math.h>

#include "base/number.h"
#include "base/path.h"
#include "base/str.h"
#include "runs/judge/log_folders.h"
#include "runs/read/line_parts.h"
#include "suites/megatron/jobs.h"
#include "training/container/folders.h"
#include "training/container/shell.h"

/* The metrics, and what each needs to be measured. */

enum { NEEDS_NOTHING, NEEDS_MEGATRON_LM, NEEDS_PRIMUS, NEEDS_BASELINE, NEEDS_TARGET };

static const Metric METRICS[METRIC_COUNT] = {
    [THROUGHPUT_PER_GPU] = {"training.throughput_per_gpu", "TFLOP/s", NEEDS_NOTHING, .quantity = QUANTITY_TFLOPS},
    [TOKENS_PER_GPU] = {"training.tokens_per_gpu", "tokens/s", NEEDS_NOTHING, .quantity = QUANTITY_TOKENS_PER_GPU},
    [ELAPSED_TIME_PER_ITERATION] = {"training.elapsed_time_per_iteration", "ms", NEEDS_NOTHING,
                                    .quantity = QUANTITY_STEP_MS, .with_more_nodes = FIGURE_FALLS},
    [STEP_TIME_P50_MS] = {"training.step_time_p50_ms", "ms", NEEDS_NOTHING, .quantity = QUANTITY_STEP_MS,
                          .with_more_nodes = FIGURE_FALLS},
    [STEP_TIME_P95_MS] = {"training.step_time_p95_ms", "ms", NEEDS_NOTHING, .quantity = QUANTITY_STEP_MS,
                          .with_more_nodes = FIGURE_FALLS},
    [MEM_USAGE] = {"training.mem_usage", "", NEEDS_MEGATRON_LM, .quantity = QUANTITY_MEMORY_SHARE},
    [SCALING_EFFICIENCY_PCT] = {"training.scaling_efficiency_pct", "%", NEEDS_BASELINE, .quantity = QUANTITY_OTHER},
    [STEPS_TO_TARGET] = {"training.steps_to_target", "steps", NEEDS_TARGET, .quantity = QUANTITY_OTHER},
    [TIME_TO_TARGET_SECONDS] = {"training.time_to_target_seconds", "s", NEEDS_TARGET, .quantity = QUANTITY_OTHER,
                                .with_more_nodes = FIGURE_FALLS},
    [LM_LOSS] = {"training.lm_loss", "", NEEDS_PRIMUS, .quantity = QUANTITY_OTHER},
    [GRAD_NORM] = {"training.grad_norm", "", NEEDS_PRIMUS, .quantity = QUANTITY_OTHER},
    [HIP_MEM_USAGE_RATIO] = {"training.hip_mem_usage_ratio", "%", NEEDS_PRIMUS, .quantity = QUANTITY_OTHER},
    [ROCM_MEM_USAGE_RATIO] = {"training.rocm_mem_usage_ratio", "%", NEEDS_PRIMUS, .quantity = QUANTITY_OTHER},
};

static const char *why_absent(const Config *config, const Metric *metric) {
    const Backend backend = megatron_backend(config);
    if (metric->needs == NEEDS_MEGATRON_LM && backend == BACKEND_PRIMUS)
        return "is not measured on Primus";
    if (metric->needs == NEEDS_PRIMUS && backend == BACKEND_MEGATRON_LM)
        return "is measured only on Primus";
    if (metric->needs == NEEDS_BASELINE && baseline_is_off(&config->training->common->scaling_baseline))
        return "needs a scaling_baseline above 0";
    if (metric->needs == NEEDS_TARGET && is_zero_or_less(config->training->common->convergence.target_value))
        return "needs a convergence.target_value above 0";
    return NULL;
}

const MetricSet MEGATRON_METRICS = {.metrics = METRICS, .count = METRIC_COUNT, .why_absent = why_absent};

/* What is kept of a log. */

typedef enum {
    FIGURE_TFLOPS,
    FIGURE_TIME,
    FIGURE_LOSS,
    FIGURE_GRAD_NORM,
    FIGURE_HIP_RATIO,
    FIGURE_ROCM_RATIO,
    FIGURE_TOKENS,
    FIGURE_MEMORY,
    FIGURES
} Figure;

enum { NOT_STATED = -1 };

typedef struct {
    int64_t step, total;                   /* NOT_STATED in the rest of a line that was broken */
    int64_t gpus, global_batch;            /* 0 where the line has none */
    int64_t samples, skipped;              /* NOT_STATED where it has none */
    double own[FIGURES], average[FIGURES]; /* NAN where it has none */
    unsigned present;                      /* a bit for each Figure */
    unsigned unknown_to_cvs;               /* a bit for each Figure whose form CVS cannot read */
    const char *not_finite;                /* the name of a figure that is not finite, or NULL */
    bool complete;                         /* it reaches the last field that Megatron itself prints */
} StepLine;

/* Where "iteration s/T |" stands in a line. Two steps can be glued into one line. */
typedef struct {
    const char *start; /* NULL if there is none */
    const char *fields;
    int64_t step, total;
} StepHead;

/* Each backend keeps, for every step, only the figures that it averages. */
enum { COLUMN_TFLOPS = SHARED_COLUMNS, MEGATRON_LM_COLUMNS };
enum { COLUMN_GRAD_NORM = SHARED_COLUMNS, COLUMN_HIP_RATIO, COLUMN_ROCM_RATIO, PRIMUS_COLUMNS };

typedef struct {
    uint32_t step;
    double value; /* NAN while there is none */
} LatestValue;

/* The `detail` of a Log. */
typedef struct {
    LatestValue last[FIGURES], last_average[FIGURES];
    double summary[FIGURES]; /* NAN where there is none */
    int64_t total_steps;     /* the largest T of "iteration s/T" */
    StepLine previous;
    char step_prefix[96]; /* the start of what stood before the latest step */
    bool says_compute;    /* "compute per GPU", which CVS cannot read */
    bool launcher_finished;

    /* A node without steps gives NaN summaries, which matters in a file that all nodes wrote to. */
    bool has_node_without_steps;
    uint64_t nan_summary[FIGURES]; /* 1 + the offset of the first summary that is NaN; 0 if there is none */
} MegatronLog;

static int64_t first_step_after_warm_up(const Log *log) {
    return ((const MegatronLog *)log->detail)->total_steps / 10 + 1;
}

static bool on_primus(const Log *log) {
    return log->trainer->wraps_another;
}

/* Taking one line apart. A value that is not finite is given as NAN. */

/* The fields of a step line that are not measured, but show whether the run has failed. */
enum { LOSS_SCALE = FIGURES, SKIPPED, NAN_COUNT, GLOBAL_BATCH, SAMPLES };

typedef struct {
    const char *text;
    size_t length;
    int meaning;
} StepLabel;

#define LABEL(text, meaning)                                                                                           \
    { text, sizeof text - 1, meaning }

static const StepLabel LABELS[] = {
    LABEL("compute per GPU (TFLOP/s/GPU)", FIGURE_TFLOPS),
    LABEL("throughput per GPU (TFLOP/s/GPU)", FIGURE_TFLOPS),
    LABEL("elapsed time per iteration (ms)", FIGURE_TIME),
    LABEL("tokens per GPU (tokens/s/GPU)", FIGURE_TOKENS),
    LABEL("tokens/s/GPU inst/harmonic mean", FIGURE_TOKENS),
    LABEL("lm loss", FIGURE_LOSS),
    LABEL("grad norm", FIGURE_GRAD_NORM),
    LABEL("mem usages", FIGURE_MEMORY),
    LABEL("hip mem usage/free/total/usage_ratio", FIGURE_HIP_RATIO),
    LABEL("rocm mem usage/free/total/usage_ratio", FIGURE_ROCM_RATIO),
    LABEL("loss scale", LOSS_SCALE),
    LABEL("number of skipped iterations", SKIPPED),
    LABEL("number of nan iterations", NAN_COUNT),
    LABEL("global batch size", GLOBAL_BATCH),
    LABEL("consumed samples", SAMPLES),
};
static const StepLabel *const COMPUTE_LABEL = &LABELS[0];

static const char SUMMARIES[FIGURES][32] = {[FIGURE_TFLOPS] = "throughput per GPU:",
                                            [FIGURE_TIME] = "elapsed time per iteration:",
                                            [FIGURE_TOKENS] = "tokens/GPU/s:",
                                            [FIGURE_MEMORY] = "mem usages:"};

/* The fields of one step, while they are read. */
typedef struct {
    StepLine *step;
    unsigned seen; /* a bit for each meaning */
    int64_t nans;
    bool names_loss; /* even if other text has made it unreadable */
} StepFields;

static const StepLabel *label_ending_at(const char *start, const char *colon) {
    for (const StepLabel *label = LABELS; label < LABELS + COUNT_OF(LABELS); label++) {
        if (label->length <= (size_t)(colon - start) && label->text[label->length - 1] == colon[-1] &&
            memcmp(label->text, colon - label->length, label->length) == 0)
            return label;
    }
    return NULL;
}

/* Other text straight after a number may have cut it short. */
static bool ends_value(const char *at, const char *end) {
    return at && (after_spaces(at) >= end || is_one_of(*at, "%)"));
}

/* A ratio is the last of "used/free/total/ratio%". */
static const char *last_part(const char *at, const char *end) {
    const char *part = at;
    for (; at < end && *at != '%'; at++)
        part = *at == '/' ? at + 1 : part;
    return part;
}

/* A value is "own", "own/average" or "own (avg average)". */
static void read_figure(StepLine *step, const StepLabel *label, const char *at, const char *end) {
    const Figure figure = (Figure)label->meaning;
    const bool is_ratio = figure == FIGURE_HIP_RATIO || figure == FIGURE_ROCM_RATIO;
    const char *start = is_ratio ? last_part(at, end) : at;
    double own, average = 0;
    const char *own_end = after_figure(start, &own);
    if (!own_end)
        return;
    const char *average_end = after_figure(*own_end == '/' ? own_end + 1 : after_text(own_end, "(avg"), &average);
    if (isnan(own) || (average_end && isnan(average)))
        step->not_finite = step->not_finite ? step->not_finite : label->text;
    else if (!ends_value(average_end ? average_end : own_end, end))
        return;
    step->own[figure] = own;
    step->average[figure] = average_end ? average : NAN;
    step->present |= 1U << figure;
    if (label == COMPUTE_LABEL || (is_ratio && memchr(at, 'i', (size_t)(start - at)))) /* GiB */
        step->unknown_to_cvs |= 1U << figure;
}

static void read_value(StepFields *fields, const StepLabel *label, const char *at, const char *end) {
    StepLine *step = fields->step;
    int64_t count;
    fields->seen |= 1U << label->meaning;
    if (label->meaning < FIGURES) {
        read_figure(step, label, at, end);
        return;
    }
    const char *count_end = after_integer(at, &count);
    if (count_end && label->meaning == NAN_COUNT && (ends_value(count_end, end) || count < 100))
        fields->nans = count;
    else if (count_end && label->meaning == SKIPPED)
        step->skipped = count;
    else if (ends_value(count_end, end) && label->meaning == GLOBAL_BATCH)
        step->global_batch = count;
    else if (ends_value(count_end, end) && label->meaning == SAMPLES)
        step->samples = count;
}

/* Another rank's text may stand before the label, which then counts unless the step has it already. */
static void read_field(StepFields *fields, const char *at, const char *end) {
    fields->names_loss |= str_starts(at, "lm");
    for (const char *colon = at; (colon = memchr(colon, ':', (size_t)(end - colon))); colon++) {
        const StepLabel *label = label_ending_at(at, colon);
        fields->names_loss |= colon - at >= 6 && memcmp(colon - 6, "m loss", 6) == 0;
        if (label && (colon - label->length == at || !(fields->seen & 1U << label->meaning))) {
            read_value(fields, label, colon + 1, end);
            return;
        }
    }
}

static void read_fields(StepLine *step, const char *at, const char *limit, bool torn) {
    StepFields fields = {step, .names_loss = step->step == NOT_STATED};
    step->samples = step->skipped = NOT_STATED;
    for (size_t i = 0; i < FIGURES; i++)
        step->own[i] = step->average[i] = NAN;
    for (const char *end; at < limit; at = end + 1) {
        end = memchr(at, '|', (size_t)(limit - at));
        if (!end && torn && limit[-1] != '%')
            break;
        end = end ? end : limit;
        read_field(&fields, after_spaces(at), end);
    }
    step->complete = fields.seen & 1U << NAN_COUNT;
    /* Megatron leaves a NaN loss out of the line. A skipped step has no loss and no gradient by design. */
    if (fields.seen & 1U << LOSS_SCALE && !fields.names_loss)
        step->not_finite = "lm loss";
    if (step->skipped > 0 || (fields.nans > 0 && !step->not_finite))
        step->not_finite = fields.nans > 0 ? "the loss" : NULL;
}

/* The W of Primus's "[rank-7/8]", or 0. */
static int64_t gpus_in_prefix(const char *at, const char *end) {
    int64_t gpus = 0, rank, count;
    for (; (at = memchr(at, '[', (size_t)(end - at))); at++) {
        if (after_text(after_integer(after_text(after_integer(after_text(at, "[rank-"), &rank), "/"), &count), "]"))
            gpus = count;
    }
    return gpus;
}

static StepHead find_step_head(const char *from) {
    StepHead head = {.start = from};
    for (; (head.start = strstr(head.start, "iteration")); head.start++) {
        const char *slash = after_text(after_integer(head.start + strlen("iteration"), &head.step), "/");
        head.fields = after_text(after_integer(slash, &head.total), "|");
        if (head.fields)
            break;
    }
    return head;
}

static StepHead read_step(const Line *line, const char *prefix, StepHead head, StepLine *step) {
    const StepHead next = find_step_head(head.fields);
    *step = (StepLine){.step = head.step, .total = head.total, .gpus = gpus_in_prefix(prefix, head.start)};
    read_fields(step, head.fields, next.start ? next.start : line->text + line->length, line->torn && !next.start);
    return next;
}

static bool read_rest_of_step(const Line *line, StepLine *step) {
    if (!strstr(line->text, "number of nan iterations:"))
        return false;
    *step = (StepLine){.step = NOT_STATED, .total = NOT_STATED};
    read_fields(step, line->text, line->text + line->length, line->torn);
    return true;
}

static bool read_torn_head(const Line *line, int64_t *step) {
    return line->torn &&
           after_text(after_integer(after_text(strstr(line->text, "iteration "), "iteration"), step), "/");
}

static bool read_eval_line(const Line *line, int64_t *step, double *loss) {
    static const char opening[] = "validation loss at iteration";
    const char *at = after_integer(after_text(strstr(line->text, opening), opening), step);
    const char *set = after_text(at, "on validation set");
    at = after_figure(after_text(after_text(set ? set : at, "|"), "lm loss value:"), loss);
    return at && (*at == ' ' || !line->torn);
}

/* Whether only a line's prefix stands before a summary's label. A plain word there, as in "best throughput per GPU:",
 * names another figure, unless the step lines have that word too. */
static bool follows_prefix(const char *text, const char *label, const char *step_prefix) {
    const char *end = label;
    while (end > text && end[-1] == ' ')
        end--;
    const char *start = end;
    while (start > text && is_letter(start[-1]))
        start--;
    if (start == end || (start > text && start[-1] != ' '))
        return true;
    for (; *step_prefix; step_prefix++) {
        if (strncmp(step_prefix, start, (size_t)(end - start)) == 0)
            return true;
    }
    return false;
}

/* A summary on a torn line may have lost digits, so it does not count. Nor does one that a bar follows, which is
 * a piece of a step line. */
static bool read_summary(const Line *line, Figure figure, const char *step_prefix, double *value) {
    const char *label = SUMMARIES[figure][0] ? strstr(line->text, SUMMARIES[figure]) : NULL;
    const char *end = after_figure(after_text(label, SUMMARIES[figure]), value);
    return end && (!line->torn || isnan(*value)) && !strchr(end, '|') && follows_prefix(line->text, label, step_prefix);
}

/* What CVS's own parser makes of a log, after megatron_lib.py, primus_lib.py and utils/ in cvs/lib/training/megatron.
 * It takes all runs for one, and counts every line. */

enum { TAIL_LINES = 15 };

/* One figure, over all the lines that have it. */
typedef struct {
    size_t count;
    double first, sum_of_rest;
    double last, last_average; /* NAN while there is none */
    double summary;            /* NAN while there is none */
    uint64_t summary_offset;
} CvsFigure;

typedef struct {
    CvsFigure figures[FIGURES];
    uint64_t tail_offset;
    int64_t target_step; /* NO_STEP until the loss reaches the target */
    double ms_to_target;
    bool saw_end, saw_nan;
} MegatronCvsLog;

static void *cvs_start(Arena *arena) {
    MegatronCvsLog *cvs = arena_alloc(arena, sizeof *cvs);
    cvs->target_step = NO_STEP;
    for (CvsFigure *counted = cvs->figures; counted < cvs->figures + FIGURES; counted++)
        counted->first = counted->last = counted->last_average = counted->summary = NAN;
    return cvs;
}

static void count_value(CvsFigure *counted, double own, double average) {
    if (counted->count++ == 0)
        counted->first = own;
    else
        counted->sum_of_rest += own;
    if (isnan(average))
        counted->last = own;
    else
        counted->last_average = average;
}

static void approach_target(MegatronCvsLog *cvs, const StepLine *step, double target) {
    if ((cvs->target_step == NO_STEP || step->step <= cvs->target_step) && !isnan(step->own[FIGURE_TIME]))
        cvs->ms_to_target += step->own[FIGURE_TIME];
    if (cvs->target_step == NO_STEP && target > 0 && step->own[FIGURE_LOSS] <= target)
        cvs->target_step = step->step;
}

static void cvs_take_summary(Log *log, const Line *line, Figure figure, double value) {
    MegatronCvsLog *cvs = log->whole_log;
    if (isnan(value)) {
        cvs->saw_nan |= !on_primus(log) && figure != FIGURE_TIME;
        return;
    }
    cvs->figures[figure].summary = value;
    cvs->figures[figure].summary_offset = line->offset;
}

static void cvs_take_step(Log *log, const Line *line, const StepLine *step) {
    MegatronCvsLog *cvs = log->whole_log;
    for (Figure figure = 0; figure < FIGURES; figure++) {
        if (!((step->present & ~step->unknown_to_cvs) >> figure & 1))
            continue;
        if (isnan(step->own[figure]))
            cvs->saw_nan |= figure == FIGURE_TFLOPS || figure == (on_primus(log) ? FIGURE_LOSS : FIGURE_MEMORY);
        else
            count_value(&cvs->figures[figure], step->own[figure], step->average[figure]);
    }
    /* A step's "mem usages:" has the label of the summary, so CVS takes it for one. */
    if (!isnan(step->own[FIGURE_MEMORY]))
        cvs_take_summary(log, line, FIGURE_MEMORY, step->own[FIGURE_MEMORY]);
    approach_target(cvs, step, log->settings->target_loss);
    cvs->saw_end |= log_has_last_planned_step(log);
}

static double mean(const CvsFigure *counted) {
    return counted->count > 1 ? counted->sum_of_rest / (double)(counted->count - 1) : counted->first;
}

static double summary_or(const MegatronCvsLog *cvs, Figure figure, double otherwise) {
    const CvsFigure *counted = &cvs->figures[figure];
    return !isnan(counted->summary) && counted->summary_offset >= cvs->tail_offset ? counted->summary : otherwise;
}

static void read_megatron_lm(double *metrics, const MegatronCvsLog *cvs) {
    const CvsFigure *figures = cvs->figures;
    metrics[THROUGHPUT_PER_GPU] = summary_or(cvs, FIGURE_TFLOPS, mean(&figures[FIGURE_TFLOPS]));
    metrics[ELAPSED_TIME_PER_ITERATION] = summary_or(cvs, FIGURE_TIME, mean(&figures[FIGURE_TIME]));
    metrics[MEM_USAGE] = summary_or(cvs, FIGURE_MEMORY, mean(&figures[FIGURE_MEMORY]));
    metrics[TOKENS_PER_GPU] = summary_or(cvs, FIGURE_TOKENS, NAN);
}

static double last_counted(const CvsFigure *counted) {
    return isnan(counted->last_average) ? counted->last : counted->last_average;
}

static void read_primus(double *metrics, const CvsFigure *figures) {
    metrics[THROUGHPUT_PER_GPU] = last_counted(&figures[FIGURE_TFLOPS]);
    metrics[ELAPSED_TIME_PER_ITERATION] = last_counted(&figures[FIGURE_TIME]);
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

static const char *why_verdict_differs(FailureKind failure, const Log *log, const MegatronCvsLog *cvs) {
    const bool cvs_accepts = cvs->saw_end && !cvs->saw_nan && !log->last_error.text;
    if (failure == FAILURE_NONE)
        return cvs_accepts || log->record.runs == 1
                   ? NULL
                   : "CVS would fail this run for the errors of an earlier one in the log";
    if (!cvs_accepts)
        return NULL;
    switch (failure) {
    case FAILURE_OTHER_JOB:
        return "CVS would accept this log: it does not check which job wrote it";
    case FAILURE_NOT_FINITE:
        return "CVS would accept this run: it does not notice this kind of NaN";
    case FAILURE_NOT_TRAINED:
        return "CVS would accept this run: it does not count skipped steps";
    case FAILURE_ENDED_EARLY:
        return log->record.runs > 1
                   ? "CVS would accept this run: it takes the end of an earlier one in the log for this one's"
                   : NULL;
    default:
        return NULL;
    }
}

static void cvs_read(CvsReading *reading, const Measurement *ours, const Log *log) {
    const MegatronCvsLog *cvs = log->whole_log;
    double *metrics = reading->metrics;
    reading->verdict_differs = why_verdict_differs(ours->failure.kind, log, cvs);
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

/* What each line adds to a run. */

static void update_latest(LatestValue *latest, uint32_t step, double value) {
    if (!isnan(value) && step >= latest->step)
        *latest = (LatestValue){step, value};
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
    if (on_primus(log)) {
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

/* A line counts the skipped steps since the line before it. */
static void count_skipped(LogRecord *record, const StepLine *step, int64_t step_before) {
    const int64_t covered = step_before != NO_STEP && step->step > step_before ? step->step - step_before : 1;
    record->skipped_a_step |= step->skipped > 0;
    record->trained_a_step |= step->skipped == NOT_STATED ? !isnan(step->own[FIGURE_LOSS]) : step->skipped < covered;
}

/* Notes a rerun even if its first step's line is cut short, so that the earlier run is not judged in its place. */
static void take_torn_step(Log *log, const Line *line, int64_t step) {
    if (log_step_begins_run(log, step))
        log_step(log, line, step, true);
}

static void take_step(Log *log, const Line *line, const StepLine *step) {
    const int64_t step_before = log->previous_step;
    Row *row = log_step(log, line, step->step, log_step_begins_run(log, step->step));
    MegatronLog *detail = log->detail;
    log_state(log, line, SETTING_GLOBAL_BATCH, (double)step->global_batch);
    log_state(log, line, SETTING_STEPS, (double)step->total);
    log_state(log, line, SETTING_GPUS, (double)step->gpus);
    keep_figures(log, row, step);
    count_skipped(&log->record, step, log->steps.count > 1 ? step_before : NO_STEP);
    log_step_done(log, line, step->step, step->not_finite);
    detail->total_steps = step->total > detail->total_steps ? step->total : detail->total_steps;
    detail->previous = *step;
    cvs_take_step(log, line, step);
}

static void take_steps(Log *log, const Line *line, StepHead head) {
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
static void take_rest_of_step(Log *log, const Line *line, StepLine *rest) {
    const StepLine *previous = &((const MegatronLog *)log->detail)->previous;
    if (previous->step > 0 && previous->samples > 0 && !line->torn &&
        rest->samples == previous->samples + previous->samples / previous->step) {
        rest->step = previous->step + 1;
        rest->total = previous->total;
        take_step(log, line, rest);
    } else if (rest->not_finite) {
        log_not_finite(log, line->offset, rest->not_finite, NO_STEP);
    }
}

#define LAUNCHER_FINISHED "torchrun finished successfully"
#define LAUNCHER_FAILED "torchrun exited with code"
#define LAUNCHER_CRASHED "torchrun crashed due to signal"
#define MEAN_OF_NO_STEPS "Mean of empty slice"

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
        ((MegatronCvsLog *)log->whole_log)->saw_end |= on_primus(log);
        log_expect_restart(log, line);
        detail->launcher_finished = true;
    } else if (detail->launcher_finished && log->may_have_restarted &&
               (strstr(line->text, LAUNCHER_FAILED) || strstr(line->text, LAUNCHER_CRASHED))) {
        log_begin_rerun(log, line);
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
            log_not_finite(log, line->offset, "the validation loss", step.step);
    } else if (read_torn_head(line, &step.step)) {
        take_torn_step(log, line, step.step);
    } else if (read_rest_of_step(line, &step)) {
        take_rest_of_step(log, line, &step);
    } else {
        take_other_line(log, line);
    }
}

/* CVS gives each node a log of its own, so only a log from elsewhere can be of several nodes. */
static void note_nan_summary(Log *log) {
    const MegatronLog *detail = log->detail;
    const bool of_several_nodes = detail->has_node_without_steps && log->settings->job[SETTING_GLOBAL_BATCH] == 0;
    uint64_t first = UINT64_MAX;
    for (size_t i = 0; i < FIGURES; i++) {
        if (detail->nan_summary[i] && detail->nan_summary[i] < first &&
            !(of_several_nodes && !isnan(detail->summary[i])))
            first = detail->nan_summary[i];
    }
    if (first != UINT64_MAX)
        log_not_finite(log, first - 1, "a summary", NO_STEP);
}

static void finish(Log *log, LogFile *file) {
    if (log->steps.count > 0)
        note_nan_summary(log);
    ((MegatronCvsLog *)log->whole_log)->tail_offset = log_tail_offset(file, TAIL_LINES);
}

/* Measuring a run. docs/trainers.md defines the metrics. */

_Static_assert((int)METRIC_COUNT <= (int)MAX_METRICS, "a Measurement must hold every metric");

static double first_of(double preferred, double otherwise) {
    return isnan(preferred) ? otherwise : preferred;
}

static double last(const MegatronLog *detail, Figure figure) {
    return first_of(detail->last_average[figure].value, detail->last[figure].value);
}

/* The step times after the warm-up and after the run's first two steps: newer Megatron prints the mean of both as the
 * second's time. */
static SortedValues steady_times(const Log *log) {
    const int64_t after_warm_up = first_step_after_warm_up(log);
    const int64_t third = log->steps.count > 2 ? series_row(&log->steps, 2)->step : 0;
    const SortedValues times =
        sorted_values(&log->steps, COLUMN_TIME_MS, third > after_warm_up ? third : after_warm_up);
    return times.count ? times : sorted_values(&log->steps, COLUMN_TIME_MS, after_warm_up);
}

/* Sets the metrics that both backends work out alike. */
static void measure_shared_metrics(Arena *arena, Measurement *measurement, const Log *log) {
    const MegatronLog *detail = log->detail;
    double *metrics = measurement->metrics;
    if (isnan(metrics[TOKENS_PER_GPU])) {
        metrics[TOKENS_PER_GPU] = derived_tokens_per_gpu(log->settings, metrics[ELAPSED_TIME_PER_ITERATION]);
        measurement->derived[TOKENS_PER_GPU] = true;
    }
    metrics[SCALING_EFFICIENCY_PCT] = scaling_efficiency_pct(log->settings, metrics[TOKENS_PER_GPU]);

    const SortedValues times = steady_times(log);
    metrics[STEP_TIME_P50_MS] = percentile(times, 0.5);
    metrics[STEP_TIME_P95_MS] = percentile(times, 0.95);
    const double above_median_pct = 100 * (metrics[ELAPSED_TIME_PER_ITERATION] / metrics[STEP_TIME_P50_MS] - 1);
    if (log->steps.count > 2 && isfinite(above_median_pct) && magnitude(above_median_pct) > 10)
        measurement_note(
            arena, measurement,
            "the step time is %.0f%% %s its median of %s: warm-up or a few unusual steps weigh on it, and on the rates",
            magnitude(above_median_pct), above_median_pct > 0 ? "above" : "below",
            figure_text(log->arena, metrics[STEP_TIME_P50_MS], "ms"));
    measurement->slope = loss_slope(log, first_step_after_warm_up(log));

    const TargetReached target = target_reached(log);
    metrics[STEPS_TO_TARGET] = target.step;
    metrics[TIME_TO_TARGET_SECONDS] = target.seconds;
    if (detail->says_compute)
        measurement->cvs_misreading = "says \"compute per GPU\", which CVS cannot read; CVS would gate "
                                      "throughput_per_gpu on a warm-up step";
}

static void measure_megatron_lm(Arena *arena, Measurement *measurement, const Log *log) {
    const MegatronLog *detail = log->detail;
    const double *summary = detail->summary;
    double *metrics = measurement->metrics;
    metrics[THROUGHPUT_PER_GPU] = first_of(summary[FIGURE_TFLOPS], mean_without_first(&log->steps, COLUMN_TFLOPS));
    metrics[ELAPSED_TIME_PER_ITERATION] =
        first_of(summary[FIGURE_TIME], mean_without_first(&log->steps, COLUMN_TIME_MS));
    metrics[TOKENS_PER_GPU] = summary[FIGURE_TOKENS];
    metrics[MEM_USAGE] = first_of(summary[FIGURE_MEMORY], last(detail, FIGURE_MEMORY));
    measure_shared_metrics(arena, measurement, log);
}

static void measure_primus(Arena *arena, Measurement *measurement, const Log *log) {
    double *metrics = measurement->metrics;
    metrics[THROUGHPUT_PER_GPU] = last(log->detail, FIGURE_TFLOPS);
    metrics[ELAPSED_TIME_PER_ITERATION] = last(log->detail, FIGURE_TIME);
    metrics[TOKENS_PER_GPU] = last(log->detail, FIGURE_TOKENS);
    metrics[LM_LOSS] = mean_without_first(&log->steps, COLUMN_LOSS);
    metrics[GRAD_NORM] = mean_without_first(&log->steps, COLUMN_GRAD_NORM);
    metrics[HIP_MEM_USAGE_RATIO] = mean_without_first(&log->steps, COLUMN_HIP_RATIO);
    metrics[ROCM_MEM_USAGE_RATIO] = mean_without_first(&log->steps, COLUMN_ROCM_RATIO);
    measure_shared_metrics(arena, measurement, log);
}

/* The trainers, and where CVS has them write. */

static const char *const KEYWORDS[] = {
    "iteration",     "throughput per GPU:", "tokens/GPU/s:",  "mem usages:", LAUNCHER_FINISHED,
    LAUNCHER_FAILED, LAUNCHER_CRASHED,      MEAN_OF_NO_STEPS, NULL};
static const char *const STEP_TEXTS[] = {"elapsed time per iteration (ms)", "| consumed samples:", "| lm loss:", NULL};
static const char *const END_TEXTS[] = {"[after training is done]", LAUNCHER_FINISHED, NULL};
static const char *const STOP_TEXTS[] = {"[exiting program at iteration", "[exiting program after ", NULL};

static const char *const ABORT_TEXTS[] = {"[exiting program after receiving", NULL};

/* torchrun and Primus's launchers print the first three texts on every node. The others are from rank 0. */
static const StartText START_TEXTS[] = {{.text = "Setting OMP_NUM_THREADS environment variable"},
                                        {.text = ")]: begin, time="},
                                        {.text = "[direct] PRIMUS_ARGS"},
                                        {"using world size:", STATES(SETTING_GPUS)},
                                        {"using world size:", STATES(SETTING_TP), "tensor-model-parallel size:"},
                                        {"using world size:", STATES(SETTING_PP), "pipeline-model-parallel size:"},
                                        {.text = "-- arguments --"},
                                        {" global_batch_size ..", STATES(SETTING_GLOBAL_BATCH)},
                                        {" micro_batch_size ..", STATES(SETTING_MICRO_BATCH)},
                                        {" pipeline_model_parallel_size ..", STATES(SETTING_PP)},
                                        {" seq_length ..", STATES(SETTING_SEQUENCE)},
                                        {" tensor_model_parallel_size ..", STATES(SETTING_TP)},
                                        {" train_iters ..", STATES(SETTING_STEPS)},
                                        {" world_size ..", STATES(SETTING_GPUS)},
                                        {.text = "> initializing torch distributed"},
                                        {.text = "time to initialize megatron"},
                                        {"[before the start of training step]", .ends_set_up = true},
                                        {0}};

#define SHARED_BY_BOTH                                                                                                 \
    .step_texts = STEP_TEXTS, .start_texts = START_TEXTS, .end_texts = END_TEXTS, .stop_texts = STOP_TEXTS,            \
    .abort_texts = ABORT_TEXTS, .error_texts = TORCH_ERROR_TEXTS, .keywords = KEYWORDS, .start = start,                \
    .start_whole_log = cvs_start, .read_line = read_line, .finish = finish, .read_as_cvs = cvs_read

static const Trainer TRAINERS[] = {
    {.name = "megatron-lm",
     .title = "Megatron-LM",
     .folder = "megatron-logs/",
     .own_texts = STRINGS("using world size:", "pretrain_gpt.py", "megatron/training/", "megatron/core/",
                          "initialize megatron", "[after training is done]", "mem usages:", "tokens/GPU/s:"),
     .columns = MEGATRON_LM_COLUMNS,
     .measure = measure_megatron_lm,
     SHARED_BY_BOTH},
    {.name = "primus",
     .title = "Primus",
     .folder = "primus-logs/",
     .own_texts = STRINGS("][rank-", "primus launcher", "primus/cli/", "primus/modules/", "primus/backends/",
                          LAUNCHER_FINISHED, "(tokens/s/GPU)", "tokens/s/GPU inst", "hip mem usage", "rocm mem usage"),
     .wraps_another = true,
     .finished_texts = STRINGS(LAUNCHER_FINISHED),
     .columns = PRIMUS_COLUMNS,
     .measure = measure_primus,
     SHARED_BY_BOTH},
};

static const Trainer *trainer_of(const Job *job) {
    return &TRAINERS[runs_on_primus(job)];
}

static const char *configured_log_dir(Arena *arena, const Config *config) {
    return shell_sees(arena, path_in_effect(config, megatron_fields(config)->paths.log_dir)->text);
}

static const char *megatron_log_folder(Arena *arena, const Job *job, const char *log_dir, const char *id) {
    return path_join(arena, log_dir, str_concat(arena, trainer_of(job)->folder, id, ""));
}

static const char *job_folder(Arena *arena, const Job *job, const char *log_dir) {
    return megatron_log_folder(arena, job, log_dir, job_id(arena, job));
}

/* mem_usage is a share of the GPU's memory, so a limit of 1 or more could never fail. */
static void drop_limit_of_all_memory(CalibratedSpec *spec, const Config *config, const Measurement *measured) {
    (void)config;
    (void)measured;
    if (spec->limit >= 1)
        spec->kind = KIND_INFO;
}

static const CalibrationRow CALIBRATION[] = {
    {THROUGHPUT_PER_GPU, .kind = KIND_MIN},
    {TOKENS_PER_GPU, .kind = KIND_MIN},
    {ELAPSED_TIME_PER_ITERATION, .kind = KIND_MAX},
    {MEM_USAGE, .kind = KIND_MAX, .optional = true, .adjust = drop_limit_of_all_memory},
    {SCALING_EFFICIENCY_PCT, .kind = KIND_INFO, .optional = true},
};

static CheckpointTest checkpoint_test(Arena *arena, const Config *config, const char *log_dir) {
    const Checkpoint *settings = &megatron_fields(config)->checkpoint;
    if (!checkpoint_test_runs(config))
        return (CheckpointTest){0};
    const Job *job = &config->training->jobs[config->training->job_count - 1];
    return (CheckpointTest){.job = job,
                            .save_folder = job_folder(arena, job, log_dir),
                            .resume_folder = megatron_log_folder(arena, job, log_dir, "ckpt_resume"),
                            .save_steps = settings->save_iters->integer,
                            .resume_steps = settings->resume_iters->integer,
                            .saved_step = last_checkpoint(settings),
                            .loss_rtol = settings->loss_rtol->number};
}

const LogFormat MEGATRON_LOGS = {
    .metrics = &MEGATRON_METRICS,
    .step_times = 1U << ELAPSED_TIME_PER_ITERATION | 1U << STEP_TIME_P50_MS,
    .trainers = TRAINERS,
    .trainer_count = COUNT_OF(TRAINERS),
    .trainer_of = trainer_of,
    .log_dir = configured_log_dir,
    .job_folder = job_folder,
    .node_log = training_log_of_node,
    .calibration = CALIBRATION,
    .calibration_count = COUNT_OF(CALIBRATION),
    .checkpoint_test = checkpoint_test,
};
