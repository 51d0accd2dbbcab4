/* The rule table for people. */
#ifndef CVSCONF_RENDER_EXPLAIN_H
#define CVSCONF_RENDER_EXPLAIN_H

#include "base/text.h"
#include "diag/rules.h"

void explain_rule(Rule rule, Text *out);
void explain_list(Text *out);

/* docs/rules.md */
void explain_markdown(Text *out);

#endif
