/* Takes one line of a TorchTitan log apart. */
#ifndef CVSCONF_SUITES_TORCHTITAN_LOG_LINE_H
#define CVSCONF_SUITES_TORCHTITAN_LOG_LINE_H

#include "results/log.h"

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

/* The first "step: N" from `from` on, which lies in the line that starts at `line`. */
TitanHead titan_find_head(const char *line, const char *from);

/* Reads the fields up to `end`. Returns false if they are not those of a training step. */
bool titan_read_step(const char *line, TitanHead head, const char *end, TitanStep *step);

enum { UNNAMED_RANK = 0 };

/* A number for the process that the prefix between `start` and `end` names, or UNNAMED_RANK. */
uint32_t titan_rank_of(const char *start, const char *end);

#endif
