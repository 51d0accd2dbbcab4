/* Findings that are counted but not stored. A file can have a fault in every other byte, and a finding takes hundreds
 * of bytes. Only this folder looks inside. */
#ifndef CVSCONF_DOCUMENT_FINDINGS_OVERFLOW_H
#define CVSCONF_DOCUMENT_FINDINGS_OVERFLOW_H

#include "document/findings/findings.h"

typedef struct Overflow Overflow;

/* The findings of one rule and severity in one file, from when the store is full. */
typedef struct {
    const Rule *rule;
    cvsconf_severity severity;
    SourceRole role;
    bool at_launch;
    size_t stored;
    Finding *last_stored;
    struct {
        size_t count, fixable;
    } counted[2]; /* by Finding.refused */
} Tally;

Overflow *overflow_new(Arena *arena);
Tally *overflow_tally(Overflow *overflow, const Diag *diag, const Rule *rule, cvsconf_severity severity, Place place);

/* A finding that is counted in `tally`, unless it is a repeat. It lasts until the next call. */
Finding *overflow_count(Overflow *overflow, Tally *tally, Place place);

/* Takes in the last finding of overflow_count(), now that it is complete. */
void overflow_settle(Overflow *overflow);

Counter overflow_counter(const Overflow *overflow, uint32_t offset);

/* The counts then start anew, since a second load reports the same findings again. */
void overflow_add_counts(Overflow *overflow, RuleList silenced, Findings *findings);

#endif
