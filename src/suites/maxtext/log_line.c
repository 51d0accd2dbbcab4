#include "suites/maxtext/log_line.h"

#include <math.h>

#include "base/str.h"
#include "results/scan.h"

/* MaxText prints every figure with so many decimals. */
enum { DECIMALS = 3, LONGEST_LABEL = 64 };

static const char *after_found(const char *at, const char *text) {
    return at ? after_text(strstr(at, text), text) : NULL;
}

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
    if (isnan(value) && !step->not_finite) {
        step->not_finite = label;
        step->not_finite_length = length < LONGEST_LABEL ? (int)length : LONGEST_LABEL;
    }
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

const char *maxtext_read_step(const Line *line, const char *at, MaxTextStep *step) {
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

EvalLine maxtext_read_eval(const Line *line, int64_t *step, double *loss) {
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

double maxtext_read_load_seconds(const Line *line) {
    double seconds;
    const char *at = after_found(after_found(line->text, CHECKPOINT_READ), "time elapsed:");
    return after_text(after_figure(at, &seconds), "s") ? seconds : NAN;
}
