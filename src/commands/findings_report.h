/* The findings of any number of configs, in one of the output formats. */
#ifndef CVSCONF_COMMANDS_FINDINGS_REPORT_H
#define CVSCONF_COMMANDS_FINDINGS_REPORT_H

#include "training/training.h"

typedef struct Report Report;

typedef struct {
    void (*begin)(Report *report);
    void (*add)(Report *report, const Config *config);
    void (*end)(Report *report);
    bool folds_notes; /* a note that many configs share is written once */
} ReportFormat;

typedef struct {
    const char *path, *kind;
} Skipped;

struct Report {
    const ReportFormat *format;
    Text *out;
    Arena *scratch;          /* cleared after each config */
    Finding *const *printed; /* of the config that is being added */
    size_t printed_count;
    JsonWriter json;
    RuleList rules; /* that SARIF has listed */
    size_t configs, invalid, errors, warnings, omitted;
    bool incomplete;  /* those counts of findings are lower bounds */
    size_t unchecked; /* of `configs`: other files, in which nothing was found */
    Skipped *skipped;
    size_t skipped_count;
    size_t skipped_with_findings; /* these are among `configs` too */
    size_t singles;               /* whose note that they need one node is left to single_node_line() */
    size_t kept_bytes;            /* see report_keep() */
    bool singles_managed;
    bool told_managed_run;
};

extern const ReportFormat TEXT_REPORT, JSON_REPORT, GITHUB_REPORT, SARIF_REPORT;

/* A format that findings do not have fails the work. */
Report report_begin(Text *out, cvsconf_format format);
void report_add(Report *report, const Config *config);

/* A copy in `arena` of just what report_add() reads, which outlasts the load. NULL once the copies take too much
 * memory. */
const Config *report_keep(Report *report, Arena *arena, const Config *config);

/* Counts a file as not checked. `kind` is borrowed. If it has findings, report_add() follows. */
void report_skip(Report *report, const char *path, const char *kind);

/* A report of no file at all is written only if `complete`: otherwise it would read as a clean one. */
void report_end(Report *report, bool complete);

/* The line that stands for the notes of the single-node configs. */
const char *single_node_line(const Report *report);

/* The line that counts a report's configs, findings and skipped files. */
const char *report_counts(const Report *report);

/* A finding's message, note and help, each on a line. */
const char *finding_in_full(Arena *arena, const Finding *finding);

/* How many of a config's findings are printed, and how many more there are at least. */
size_t printed_findings(const Config *config);
size_t omitted_findings(const Config *config);

/* The printed findings, in their order. Past the limit, notes are left out first and errors last. */
Finding *const *findings_to_print(Arena *arena, const Config *config);

/* The line that sums a config up, without its name. */
const char *config_summary(Arena *arena, const Config *config);

/* A finding with its source line and caret, for people. */
void write_finding(const Finding *finding, Text *out);

#endif
