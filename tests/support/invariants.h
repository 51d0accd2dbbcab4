/* What must hold for the findings of any config, however faulty. */
#ifndef CVSCONF_TESTS_INVARIANTS_H
#define CVSCONF_TESTS_INVARIANTS_H

#include "load/load.h"
#include "support/support.h"

/* Each finding has a severity and a suite that its rule states. */
void check_rule_statements(const Config *config, Text *faults);

/* The same, and: silencing a rule hides no other rule's finding and no refusal by CVS, and the order of the
 * checks does not change the verdict. Adds a line to `faults` for each breach. */
void check_invariants(Options options, Load load, Text *faults);

#endif
