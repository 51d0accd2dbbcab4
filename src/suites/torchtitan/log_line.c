#include "suites/torchtitan/log_line.h"

#include <math.h>

#include "base/limits.h"
#include "base/str.h"
#include "results/scan.h"

/* The largest double has 309 digits, and commas between them. */
enum { LONGEST_FIGURE = 512 };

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

TitanHead titan_find_head(const char *line, const char *from) {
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
    char text[LONGEST_FIGURE];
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
    step->has_last_label |= word_ends_at(line, colon, "mfu");
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
        const size_t column = FIELDS[i].column;
        if (step->labels >> column & 1 || !word_ends_at(line, colon, FIELDS[i].label))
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

bool titan_read_step(const char *line, TitanHead head, const char *end, TitanStep *step) {
    *step = (TitanStep){.step = head.step};
    for (size_t i = 0; i < TITAN_FIGURES; i++)
        step->figures[i] = NAN;
    if (word_ends_at(line, head.start, "validate "))
        return false;
    for (const char *at = head.fields; (at = memchr(at, ':', (size_t)(end - at))); at++)
        read_field(line, at, step);
    return step->labels & (1U << COLUMN_LOSS | 1U << COLUMN_TPS);
}

/* torchrun writes "[rank3]:" or "[default3]:", by its role, and Primus "[rank-3/8]". */
static const char *after_role(const char *bracket) {
    const char *at = after_text(bracket + 1, "rank");
    return at ? at + (*at == '-') : after_text(bracket + 1, "default");
}

uint32_t titan_rank_of(const char *start, const char *end) {
    int64_t task, rank;
    /* With `srun --label`, several nodes' ranks of the same number share a file. */
    const char *label = after_text(after_integer(start, &task), ": ");
    const uint32_t of_task = label && label <= end && task < LIMIT_NODES ? (uint32_t)task + 1 : 0;
    for (const char *at = start; (at = memchr(at, '[', (size_t)(end - at))); at++) {
        if (after_integer(after_role(at), &rank) && rank < LIMIT_RANKS)
            return (of_task << 8) + (uint32_t)rank + 1;
    }
    return of_task << 8;
}
