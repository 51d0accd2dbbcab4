/* The rule table for people. */
#ifndef CVSCONF_COMMANDS_EXPLAIN_EXPLAIN_H
#define CVSCONF_COMMANDS_EXPLAIN_EXPLAIN_H

#include "base/text.h"
#include "document/findings/rule.h"

void explain_rule(const Rule *rule, Text *out);
void explain_list(Text *out);

/* docs/rules.md */
void explain_markdown(Text *out);

#endif
