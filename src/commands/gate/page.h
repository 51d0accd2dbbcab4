/* What a report says, as plain text. The writers of text, JUnit, Markdown and HTML only lay it out and escape it. */
#ifndef CVSCONF_COMMANDS_GATE_PAGE_H
#define CVSCONF_COMMANDS_GATE_PAGE_H

#include "runs/judge/results.h"

#define PAGE_TITLE "Training validation report"
#define PAGE_LEGEND                                                                                                    \
    "A cell is one training run of a config. The margin is how far a figure is inside (+) or outside (-) its limit. "  \
    "The origin says where that limit came from. A recorded figure is not held to a limit."
#define FROM_CONFIG_TITLE "From the config, not from the run"

/* A literal is a name or a path. Advice is a phrase with commands between backticks. */
typedef enum { FACT_PHRASE, FACT_LITERAL, FACT_ADVICE } FactKind;

typedef struct {
    const char *label, *value;
    FactKind kind;
} PageFact;

typedef struct {
    PageFact *items;
    size_t count;
} PageFacts;

/* What the config states, and no log shows. A member is NULL if it is not known. */
typedef struct {
    const char *model, *gpu, *trainer, *image;
} StatedSetup;

StatedSetup stated_setup(const Results *results);
PageFacts config_facts(Arena *arena, const Results *results); /* all from the config */
PageFacts cell_facts(Arena *arena, const CellResult *cell);   /* all from the config */
PageFacts run_facts(Arena *arena, const ConfigResults *entry);
PageFacts log_facts(Arena *arena, const CellResult *cell);
PageFacts checkpoint_facts(Arena *arena, const CheckpointResult *checkpoint);
PageFacts failure_facts(Arena *arena, const Failure *failure);

/* Sentences without a capital or a full stop; NULL where there is nothing to say. */
const char *period_text(Arena *arena, const Measurement *measured);
const char *calibration_text(Arena *arena, const CellResult *cell); /* what its measured limits were taken from */
const char *why_no_baseline(Arena *arena, const CellResult *cell);

/* The lines that give a config's facts and hosts in plain text. */
void write_config_lines(const Results *results, Text *out);

/* "Llama 3.1 8B on 2 MI325X nodes", as far as it is known. */
const char *config_headline(Arena *arena, const Results *results);

/* A string is "" where there is nothing to say. */
typedef struct {
    const char *name, *key, *title; /* for programs, for a terminal, and for a page */
    const char *value, *limit, *origin, *margin, *baseline, *change;
    Status status;
} MetricRow;

typedef struct {
    MetricRow items[MAX_METRICS + 2]; /* the metrics, the slope of the loss, and the regression if it has a limit */
    size_t count;
    bool has_baseline;
} MetricRows;

MetricRows metric_rows(Arena *arena, const ConfigFacts *config, const CellResult *cell);

/* A row's limit, with typographic signs in place of ASCII ones such as ">=". */
const char *typeset_limit(Arena *arena, const char *limit);

/* "the limit is >= 390 (measured), margin +5.4%", or "". */
const char *limit_clause(Arena *arena, const MetricRow *row);

/* A pass is uncalibrated if it rests on a template's limit. */
typedef struct {
    Status status;
    bool uncalibrated;
} Grade;

Grade cell_grade(const CellResult *cell);
Grade config_grade(const ConfigResults *entry);
Grade site_grade(const SiteResults *site);
const char *grade_word(Grade grade); /* "Passed" and so on */

static inline Grade grade_of(Status status) {
    return (Grade){status, false};
}

/* A cell, a config or a run in a summary. A string is "" where there is nothing to say. */
typedef struct {
    const char *name, *title; /* a key or a path, and a config's headline */
    Grade grade;
    const char *outcome, *detail;
    const char *speed, *change, *from_median;
    const char *speed_of; /* the key of the cell that has this speed, if there are several */
} SummaryRow;

typedef struct {
    const char *subject; /* of its rows: "Cell", "Config" or "Logs" */
    SummaryRow *rows;
    size_t count;
    bool has_baseline, has_median;
} Summary;

static inline bool shows_speed(const Summary *summary) {
    return summary->has_baseline || summary->has_median;
}

Summary cell_summary(Arena *arena, const Results *results);

/* A site has one summary, and a table of runs has one for each config. `first` is the first entry that it covers. */
Summary site_summary(Arena *arena, const SiteResults *site, const ConfigResults *first);

/* "411 TFLOP/s per GPU, -2.5% against the baseline"; NULL unless there is a speed, and something to compare it with. */
const char *speed_comparison(Arena *arena, const CellResult *cell);

const char *site_count(Arena *arena, const SiteResults *site); /* "2 of 3 configs passed" */
const char *site_outcome(Arena *arena, const SiteResults *site);
const char *config_outcome(Arena *arena, const ConfigResults *entry);
const char *cell_outcome(Arena *arena, const ConfigFacts *config, const CellResult *cell);
const char *regression_outcome(Arena *arena, const CellResult *cell); /* not for a skipped test */
const char *checkpoint_outcome(Arena *arena, const Results *results); /* not for a skipped test */
size_t passed_cells(const Results *results);

/* What a reader must know to weigh a pass, or "". */
const char *config_caveat(Arena *arena, const Results *results);

/* Adds a user's text to XML or HTML, with a reference for each of the `special` characters. */
void add_as_markup(Text *out, const char *words, const char *special);

/* Writes each entry of the site, with memory that is freed after it. */
typedef void EntryWriter(const SiteResults *site, const ConfigResults *entry, Text *out);
void write_entries(const SiteResults *site, EntryWriter *write, Text *out);

/* Whether a report starts with a summary of its configs or runs. */
static inline bool has_summary(const SiteResults *site) {
    return site->count > 1 || site->run_count > 0;
}

/* In a table of runs, what a config states is given only with its first run. */
static inline bool is_first_run(const SiteResults *site, const ConfigResults *entry) {
    return site->run_count == 0 || (size_t)(entry - site->configs) % site->run_count == 0;
}

/* A line of a log, after its number, and after a ">" if it is the evidence. */
typedef struct {
    const char *text;
    bool is_evidence;
} QuotedLine;

const QuotedLine *quoted_lines(Arena *arena, const Cause *cause, size_t *count);

#endif
