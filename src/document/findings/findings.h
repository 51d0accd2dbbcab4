/* Reporting findings, and choosing those that are listed. Rules are silenced here, and nowhere else. A check cannot
 * read what has been reported, so none can depend on another. */
#ifndef CVSCONF_DOCUMENT_FINDINGS_FINDINGS_H
#define CVSCONF_DOCUMENT_FINDINGS_FINDINGS_H

#include "base/map.h"
#include "document/findings/rule.h"
#include "document/findings/source.h"

/* Bytes `start` to `end` of a source are to become `text`. */
typedef struct cvsconf_fix_edit {
    const Source *source;
    uint32_t start;
    uint32_t end;
    const char *text;
    struct cvsconf_fix_edit *next;
} Edit;

typedef struct {
    Source *source;
    uint32_t start;
    uint32_t end;
    const char *pointer;
} Place;

typedef struct cvsconf_finding {
    const Rule *rule;
    cvsconf_severity severity;
    Place place;
    Position from, to; /* set by findings_list() */
    const char *message;
    const char *note;
    const char *help;
    Edit *edits;           /* the one right answer, if there is one */
    bool refused;          /* by the loader of every CVS that reads this format, so it cannot be silenced */
    bool at_launch;        /* the file loads, and the trouble comes later */
    bool makes_unusable;   /* a value or a spec could not be read, so a run cannot be judged by it */
    bool assumed;          /* see finding_assumed() */
    bool exclusive;        /* see finding_about() */
    bool unstored;         /* see diag_report(); it is never listed, so it takes no texts and is worth no advice */
    const struct Job *job; /* that was being checked, or NULL */
    const void *subject;
    const void **causes;
    size_t cause_count;
    const char *aside; /* becomes the note of the exclusive error that is listed in its place */
    size_t order;
    Arena *arena;
} Finding;

/* Start with {.arena = ...}. */
typedef struct {
    Arena *arena;
    bool at_launch;            /* of what is reported from now on */
    const struct Job *job;     /* that is being checked, or NULL */
    bool assume_nothing;       /* see finding_assumed() */
    size_t dropped;            /* the reports for which the store had no room */
    struct Reported *reported; /* NULL until there is a finding */
} Diag;

/* A rule reports once for each place, at its highest severity, so jobs that share a value can each report its fault.
 * The result is `unstored` for such a repeat, and for a finding that is dropped because the file is dense with faults.
 * The first LIMIT_PRINTED_FINDINGS of a rule and severity are never dropped. */
Finding *diag_report(Diag *diag, const Rule *rule, cvsconf_severity severity, Place place, const char *format, ...)
    PRINTF_LIKE(5, 6) __attribute__((returns_nonnull, cold));

#define diag_error(diag, rule, ...) diag_report(diag, rule, CVSCONF_ERROR, __VA_ARGS__)
#define diag_warning(diag, rule, ...) diag_report(diag, rule, CVSCONF_WARNING, __VA_ARGS__)
#define diag_refusal(...) finding_refused(diag_error(__VA_ARGS__), true)

static inline cvsconf_severity error_if(bool certain) {
    return certain ? CVSCONF_ERROR : CVSCONF_WARNING;
}

/* Each of these returns its finding. */
Finding *finding_help(Finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);
Finding *finding_note(Finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);
Finding *finding_refused(Finding *finding, bool refused);
Finding *finding_makes_unusable(Finding *finding);
Finding *finding_edit(Finding *finding, Place place, const char *text);

/* Sets the help to "did you mean NAME?", or to `otherwise` if `name` is NULL. */
Finding *finding_suggest(Finding *finding, const char *name, const char *otherwise);

/* Names the value that the finding is about. Of the exclusive findings about one value, only the first of the highest
 * severity is listed. */
Finding *finding_about(Finding *finding, const void *subject, bool exclusive);

/* The finding is not listed while an error about `cause` is; a note gives way to a warning too. */
Finding *finding_explained_by(Finding *finding, const void *cause);

/* The load has gone on as if this fault were fixed, as when it reads a misspelt key for the right one. If the finding
 * is silenced, the config is loaded once more with `assume_nothing`, to show what CVS really does with it. */
Finding *finding_assumed(Finding *finding);

/* No finding at `pointer` is to be fixed, since that would do harm. */
void diag_forbid_fixes(Diag *diag, const char *pointer);

/* No fix is to rename the key at `place`, since that would choose between it and another. */
void diag_forbid_rename(Diag *diag, Place place);

/* False once more findings are held than are ever printed: costly advice is then no longer worked out. */
bool diag_wants_advice(const Diag *diag);

typedef struct {
    Finding **items; /* in file order */
    size_t count;
    bool incomplete; /* more were dropped, so all the counts here are lower bounds */
    size_t errors, warnings, format_errors, fixable;
    Finding **all; /* the listed ones, the silenced ones, and the covered ones that make something unusable */
    size_t all_count;
    bool silenced_an_assumption;
} Findings;

/* What CVS's loader refuses is listed even if its rule is among `silenced`. */
Findings findings_list(Diag *diag, RuleList silenced);

#endif
