/* The findings of any number of configs, in one of the output formats. */
#ifndef CVSCONF_COMMANDS_FINDINGS_REPORT_H
#define CVSCONF_COMMANDS_FINDINGS_REPORT_H

#include "training/training.h"

typedef struct {
    const char *path, *kind;
} Skipped;

typedef struct {
    const struct ReportFormat *format;
    Text *out;
    Arena *scratch;          /* cleared after each config */
    Finding *const *printed; /* of the config that is being added */
    size_t printed_count;
    JsonWriter json;
    RuleList rules; /* in the order in which SARIF lists them */
    size_t configs, invalid, errors, warnings, omitted;
    bool incomplete;  /* the counts of findings are lower bounds */
    size_t unchecked; /* of `configs`: other files, in which nothing was found */
    Skipped *skipped;
    size_t skipped_count;
    size_t skipped_with_findings; /* these are among `configs` too */
    size_t singles;               /* single-node configs, whose notes are folded into one line */
    bool singles_managed;
    bool told_managed_run;
} Report;

/* Fails the work unless `format` is text, JSON, GitHub or SARIF. */
Report report_begin(Text *out, cvsconf_format format);
void report_add(Report *report, const Config *config);

/* What one thread has kept so far. Start with a zeroed one. */
typedef struct {
    size_t bytes;
    NodeCounts longest_fits;
} KeptTotals;

/* A copy in `arena` of just what report_add() reads, which outlasts the load. NULL once the copies take too much
 * memory. */
const Config *report_keep(KeptTotals *totals, Arena *arena, const Config *config);

/* Counts a file as not checked. `kind` is borrowed. If it has findings, report_add() follows. */
void report_skip(Report *report, const char *path, const char *kind);

/* A report of no file at all is written only if `complete`: otherwise it would read as a clean one. */
void report_end(Report *report, bool complete);

/* How many of a config's findings are printed. */
size_t printed_findings(const Config *config);

/* The printed findings, in their order. Past the limit, notes are left out first and errors last. */
Finding *const *findings_to_print(Arena *arena, const Config *config);

/* The line that sums a config up, without its name. */
const char *config_summary(Arena *arena, const Config *config);

/* A finding with its source line and caret, for people. */
void write_finding(const Finding *finding, Text *out);

#endif
