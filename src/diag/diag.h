/* The findings of one load. */
#ifndef CVSCONF_DIAG_DIAG_H
#define CVSCONF_DIAG_DIAG_H

#include "base/map.h"
#include "diag/edit.h"
#include "diag/rules.h"

typedef struct {
    Source *source;
    uint32_t start;
    uint32_t end;
    const char *pointer;
} Place;

typedef struct cvsconf_finding {
    Rule rule;
    cvsconf_severity severity;
    Place place;
    Position from, to; /* set by diag_finish() */
    const char *message;
    const char *note;
    const char *help;
    Edit *edits;    /* the one right answer, if there is one */
    bool refused;   /* CVS's loader would refuse the file */
    bool at_launch; /* the file loads, and the trouble comes later */
    bool superseded;
    size_t order;
    Arena *arena;
} Finding;

typedef struct {
    Arena *arena;
    Finding **findings;
    size_t count;
    Map reported;
    Finding repeat;
    bool ignored[RULE_COUNT];
    bool at_launch;                                  /* what is reported from now on */
    size_t errors, warnings, format_errors, fixable; /* set by diag_finish() */
} Diag;

/* A rule reports once for each place, at its highest severity, so jobs that share a value can each report its fault.
 * For a repeat the result is a finding that is never listed. */
Finding *diag_report(Diag *diag, Rule rule, cvsconf_severity severity, Place place, const char *format, ...)
    PRINTF_LIKE(5, 6) __attribute__((returns_nonnull));

/* For rules that exclude each other: `*first` keeps the first finding of the highest severity, and only that is listed.
 */
Finding *diag_report_first(Diag *diag, Finding **first, Rule rule, cvsconf_severity severity, Place place,
                           const char *format, ...) PRINTF_LIKE(6, 7) __attribute__((returns_nonnull));

#define diag_error(diag, rule, ...) diag_report(diag, rule, CVSCONF_ERROR, __VA_ARGS__)
#define diag_warning(diag, rule, ...) diag_report(diag, rule, CVSCONF_WARNING, __VA_ARGS__)
#define diag_refusal(...) finding_refused(diag_error(__VA_ARGS__), true)

static inline cvsconf_severity error_if(bool certain) {
    return certain ? CVSCONF_ERROR : CVSCONF_WARNING;
}

/* Each returns its finding. */
Finding *finding_help(Finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);
Finding *finding_note(Finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);
Finding *finding_refused(Finding *finding, bool refused);
Finding *finding_edit(Finding *finding, Place place, const char *text);

/* Helps with "did you mean", or with `otherwise` if `name` is NULL. */
Finding *finding_suggest(Finding *finding, const char *name, const char *otherwise);

/* Whether an ignored rule takes it off the list. A check that leans on a finding must not lean on a hidden one. */
static inline bool diag_hides(const Diag *diag, const Finding *finding) {
    return diag->ignored[finding->rule] && !finding->refused;
}

/* Such a finding is never listed, so advice for it is not worth working out. */
static inline bool diag_is_repeat(const Diag *diag, const Finding *finding) {
    return finding == &diag->repeat;
}

/* Takes back the edits of the findings at `pointer`, where mending them would do harm. */
void diag_withhold_edits(Diag *diag, const char *pointer);

/* False once more findings are held than are ever printed: costly advice is then no longer worked out. */
bool diag_wants_advice(const Diag *diag);

/* Drops what is ignored, puts the rest in file order, and counts it. */
void diag_finish(Diag *diag);

#endif
