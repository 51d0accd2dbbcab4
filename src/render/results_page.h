/* What a report says, as plain text. The HTML and Markdown writers only lay it out and escape it. */
#ifndef CVSCONF_RENDER_RESULTS_PAGE_H
#define CVSCONF_RENDER_RESULTS_PAGE_H

#include "runs/judge/results.h"

#define PAGE_TITLE "Training validation report"
#define PAGE_LEGEND                                                                                                    \
    "A cell is one training run of a config. The margin is how far a figure is inside (+) or outside (-) its limit. "  \
    "A recorded figure is not held to a limit, and a baseline changes no verdict. The model, image and GPU are as "    \
    "the config states them."

/* A literal is a name or a path. Advice is a phrase with commands between backticks. */
typedef enum { FACT_PHRASE, FACT_LITERAL, FACT_ADVICE } FactKind;

typedef struct {
    const char *label, *value;
    FactKind kind;
} Fact;

typedef struct {
    Fact *items;
    size_t count;
} Facts;

/* A string is "" where there is nothing to say. */
typedef struct {
    const char *key, *title;
    const char *value, *limit, *margin, *baseline, *change;
    Status status;
} MetricRow;

typedef struct {
    MetricRow items[MOST_METRICS + 1]; /* the last is the slope of the loss */
    size_t count;
    bool has_baseline;
} MetricRows;

Facts config_facts(Arena *arena, const Results *results);
Facts cell_facts(Arena *arena, const CellResult *cell);
Facts log_facts(Arena *arena, const CellResult *cell);
Facts checkpoint_facts(Arena *arena, const CheckpointResult *checkpoint);
Facts failure_facts(Arena *arena, const Config *config, const Failure *failure);

/* "Llama 3.1 8B on 2 nodes of 8 MI325X", as far as it is known. */
const char *config_headline(Arena *arena, const Results *results);

MetricRows metric_rows(Arena *arena, const Config *config, const CellResult *cell);

const char *verdict_word(Status status);
const char *site_outcome(Arena *arena, const SiteResults *site);
const char *config_outcome(Arena *arena, const ConfigResults *entry);
const char *cell_outcome(Arena *arena, const Config *config, const CellResult *cell);
const char *checkpoint_outcome(Arena *arena, const Results *results); /* unless it was skipped */

/* The outcome of the first cell that failed, or NULL. */
const char *first_failure(Arena *arena, const Results *results);

/* What a reader must know to weigh a pass, or NULL. */
const char *config_caveat(const Results *results);

/* A line of a log, after its number, and after a ">" if it is the evidence. */
typedef struct {
    const char *text;
    bool is_evidence;
} QuotedLine;

const QuotedLine *quoted_lines(Arena *arena, const Config *config, const Cause *cause, size_t *count);

static inline Status pass_if(bool passed) {
    return passed ? STATUS_PASS : STATUS_FAIL;
}

static inline Status config_status(const ConfigResults *entry) {
    return pass_if(entry->results && entry->results->passed);
}

#endif
