#include "suites/megatron/log_line.h"

#include <math.h>

#include "base/str.h"
#include "results/scan.h"

/* Fields that are no figure of the run, but say whether it has failed. */
enum { LOSS_SCALE = FIGURES, SKIPPED, NAN_COUNT, GLOBAL_BATCH, SAMPLES };

typedef struct {
    const char *text;
    size_t length;
    int meaning;
} Label;

#define LABEL(text, meaning)                                                                                           \
    { text, sizeof text - 1, meaning }

static const Label LABELS[] = {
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
static const Label *const COMPUTE_LABEL = &LABELS[0];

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
} Fields;

static const Label *label_ending_at(const char *start, const char *colon) {
    for (const Label *label = LABELS; label < LABELS + COUNT_OF(LABELS); label++) {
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
static void read_figure(StepLine *step, const Label *label, const char *at, const char *end) {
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

static void read_value(Fields *fields, const Label *label, const char *at, const char *end) {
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
static void read_field(Fields *fields, const char *at, const char *end) {
    fields->names_loss |= str_starts(at, "lm");
    for (const char *colon = at; (colon = memchr(colon, ':', (size_t)(end - colon))); colon++) {
        const Label *label = label_ending_at(at, colon);
        fields->names_loss |= colon - at >= 6 && memcmp(colon - 6, "m loss", 6) == 0;
        if (label && (colon - label->length == at || !(fields->seen & 1U << label->meaning))) {
            read_value(fields, label, colon + 1, end);
            return;
        }
    }
}

static void read_fields(StepLine *step, const char *at, const char *limit, bool torn) {
    Fields fields = {step, .names_loss = step->step == NOT_STATED};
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

StepHead find_step_head(const char *from) {
    StepHead head = {.start = from};
    for (; (head.start = strstr(head.start, "iteration")); head.start++) {
        const char *slash = after_text(after_integer(head.start + strlen("iteration"), &head.step), "/");
        head.fields = after_text(after_integer(slash, &head.total), "|");
        if (head.fields)
            break;
    }
    return head;
}

StepHead read_step(const Line *line, const char *prefix, StepHead head, StepLine *step) {
    const StepHead next = find_step_head(head.fields);
    *step = (StepLine){.step = head.step, .total = head.total, .gpus = gpus_in_prefix(prefix, head.start)};
    read_fields(step, head.fields, next.start ? next.start : line->text + line->length, line->torn && !next.start);
    return next;
}

bool read_rest_of_step(const Line *line, StepLine *step) {
    if (!strstr(line->text, "number of nan iterations:"))
        return false;
    *step = (StepLine){.step = NOT_STATED, .total = NOT_STATED};
    read_fields(step, line->text, line->text + line->length, line->torn);
    return true;
}

bool read_torn_head(const Line *line, int64_t *step) {
    return line->torn &&
           after_text(after_integer(after_text(strstr(line->text, "iteration "), "iteration"), step), "/");
}

bool read_eval_line(const Line *line, int64_t *step, double *loss) {
    static const char opening[] = "validation loss at iteration";
    const char *at = after_integer(after_text(strstr(line->text, opening), opening), step);
    const char *set = after_text(at, "on validation set");
    at = after_figure(after_text(after_text(set ? set : at, "|"), "lm loss value:"), loss);
    return at && (*at == ' ' || !line->torn);
}

/* A prefix of any form will do, but a plain word just before the label, as in "best throughput per GPU:", makes it
 * another figure, unless the steps have that word too. */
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

/* A torn number cannot be told from a smaller one, so it does not count. A bar after it shows a piece of a step line.
 */
bool read_summary(const Line *line, Figure figure, const char *step_prefix, double *value) {
    const char *label = SUMMARIES[figure][0] ? strstr(line->text, SUMMARIES[figure]) : NULL;
    const char *end = after_figure(after_text(label, SUMMARIES[figure]), value);
    return end && (!line->torn || isnan(*value)) && !strchr(end, '|') && follows_prefix(line->text, label, step_prefix);
}
