#include "suites/megatron/log_line.h"

#include <math.h>

#include "base/str.h"
#include "results/scan.h"

/* Fields that are no figure of the run, but say whether it has failed. */
enum { LOSS_SCALE = FIGURES, SKIPPED, NAN_COUNT };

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
};
static const Label *const COMPUTE_LABEL = &LABELS[0];

static const Label SUMMARIES[] = {LABEL("throughput per GPU:", FIGURE_TFLOPS),
                                  LABEL("elapsed time per iteration:", FIGURE_TIME),
                                  LABEL("tokens/GPU/s:", FIGURE_TOKENS), LABEL("mem usages:", FIGURE_MEMORY)};

static const Label *find_label(const char *text, size_t length) {
    for (const Label *label = LABELS; label < LABELS + COUNT_OF(LABELS); label++) {
        if (label->length == length && memcmp(label->text, text, length) == 0)
            return label;
    }
    return NULL;
}

/* A value is "own", "own/average" or "own (avg average)"; of a ratio's parts, the last counts. */
static void read_figure(StepLine *step, const Label *label, const char *at, const char *end) {
    const Figure figure = (Figure)label->meaning;
    for (const char *c = at; (figure == FIGURE_HIP_RATIO || figure == FIGURE_ROCM_RATIO) && c < end; c++)
        at = *c == '/' ? c + 1 : at;
    double own, average;
    at = after_figure(at, &own);
    if (!at)
        return;
    const bool has_average = after_figure(*at == '/' ? at + 1 : after_text(at, "(avg"), &average);
    step->own[figure] = own;
    step->average[figure] = has_average ? average : NAN;
    step->present |= 1U << figure;
    step->says_compute |= label == COMPUTE_LABEL;
    if (!step->not_finite && (isnan(own) || (has_average && isnan(average))))
        step->not_finite = label->text;
}

static void read_fields(StepLine *step, const Line *line, const char *at) {
    const char *const line_end = line->text + line->length;
    bool scaled = false;
    int64_t skipped = 0, nans = 0;
    for (const char *end; at < line_end; at = end + 1) {
        end = memchr(at, '|', (size_t)(line_end - at));
        if (!end && line->torn && line_end[-1] != '%')
            break;
        end = end ? end : line_end;
        at = after_spaces(at);
        const char *colon = memchr(at, ':', (size_t)(end - at));
        const Label *label = colon ? find_label(at, (size_t)(colon - at)) : NULL;
        if (label && label->meaning < FIGURES)
            read_figure(step, label, colon + 1, end);
        else if (label && label->meaning != LOSS_SCALE)
            after_integer(colon + 1, label->meaning == SKIPPED ? &skipped : &nans);
        scaled |= label && label->meaning == LOSS_SCALE;
        step->complete |= label && label->meaning == NAN_COUNT;
    }
    /* Megatron leaves a NaN loss out of the line. A skipped step has no loss and no gradient by design. */
    if (scaled && !(step->present & 1U << FIGURE_LOSS))
        step->not_finite = "lm loss";
    if (skipped > 0 || (nans > 0 && !step->not_finite))
        step->not_finite = nans > 0 ? "the loss" : NULL;
}

bool read_step_line(const Line *line, StepLine *step) {
    *step = (StepLine){0};
    for (size_t i = 0; i < FIGURES; i++)
        step->own[i] = step->average[i] = NAN;
    for (const char *at = line->text; (at = strstr(at, "iteration")); at++) {
        const char *slash = after_text(after_integer(at + strlen("iteration"), &step->step), "/");
        const char *fields = after_text(after_integer(slash, &step->total), "|");
        if (fields) {
            read_fields(step, line, fields);
            return true;
        }
    }
    return false;
}

bool read_eval_line(const Line *line, int64_t *step, double *loss) {
    static const char opening[] = "validation loss at iteration";
    const char *at = after_integer(after_text(strstr(line->text, opening), opening), step);
    const char *set = after_text(at, "on validation set");
    at = after_figure(after_text(after_text(set ? set : at, "|"), "lm loss value:"), loss);
    return at && (*at == ' ' || !line->torn);
}

/* A torn summary cannot be told from a whole one with a smaller number, so it does not count. */
bool read_summary_line(const Line *line, Figure *figure, double *value) {
    const char *at = after_prefixes(line->text);
    for (size_t i = 0; i < COUNT_OF(SUMMARIES) && !line->torn; i++) {
        *figure = (Figure)SUMMARIES[i].meaning;
        if (after_figure(after_text(at, SUMMARIES[i].text), value))
            return true;
    }
    return false;
}
