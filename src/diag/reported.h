/* All that has been reported. Only this folder looks inside. */
#ifndef CVSCONF_DIAG_REPORTED_H
#define CVSCONF_DIAG_REPORTED_H

#include "diag/diag.h"

typedef struct Reported {
    Finding **findings;
    size_t count;
    Map by_rule_and_place;
    Map unfixable; /* by pointer */
    Finding repeat;
} Reported;

#endif
