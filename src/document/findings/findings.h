/* From what was reported to what is listed. Rules are silenced here, and nowhere else. */
#ifndef CVSCONF_DOCUMENT_FINDINGS_FINDINGS_H
#define CVSCONF_DOCUMENT_FINDINGS_FINDINGS_H

#include "document/findings/diag.h"

typedef struct {
    Finding **items; /* in file order */
    size_t count;
    size_t unstored; /* so many more are only counted, here and in the next line */
    size_t errors, warnings, format_errors, fixable;
    Finding **all; /* the same, the silenced ones, and the covered ones that make something unusable */
    size_t all_count;
    bool silenced_an_assumption;
} Findings;

/* What CVS's loader refuses is listed even if its rule is among `silenced`. */
Findings findings_list(Diag *diag, RuleList silenced);

#endif
