/* All the rules: those of reading a file, and those that the checks of the suites list. */
#ifndef CVSCONF_LOAD_RULE_LIST_H
#define CVSCONF_LOAD_RULE_LIST_H

#include "config/config.h"
#include "config/suite.h"

/* By name. */
RuleList all_rules(Arena *arena);

/* The same, one at a time and without memory; NULL past the last. */
const Rule *rule_at(size_t index);

/* NULL if there is none of that name. */
const Rule *rule_named(const char *name);
const char *rule_nearest(const char *name);

/* The rule of that name; any other name fails the work. */
const Rule *rule_require(Arena *arena, const char *name);

bool rule_serves(const Rule *rule, const Suite *suite);

/* Unless it is there already. */
void rule_list_add(Arena *arena, RuleList *list, const Rule *rule);

/* The checks that a suite gets before its own; they end with NULL. */
const Check *const *common_checks(const Suite *suite);

/* Those of the options and those of the config. It reports a name that is no rule's. */
RuleList silenced_rules(const Config *config, bool is_older_config);

#endif
