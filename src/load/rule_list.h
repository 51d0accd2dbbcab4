/* All the rules: those of reading a file, and those that the checks of the suites list. */
#ifndef CVSCONF_LOAD_RULE_LIST_H
#define CVSCONF_LOAD_RULE_LIST_H

#include "config/config.h"
#include "config/suite.h"

/* Every rule, sorted by name. */
RuleList all_rules(Arena *arena);

/* One rule of all_rules(), found without an arena; NULL past the last. */
const Rule *rule_at(size_t index);

/* The rule of that name, or NULL. */
const Rule *rule_named(const char *name);

/* The rule of that name; any other name fails the work. */
const Rule *rule_require(Arena *arena, const char *name);

bool rule_serves(const Rule *rule, const Suite *suite);

/* Adds a rule to the list, unless it is there already. */
void rule_list_add(Arena *arena, RuleList *list, const Rule *rule);

/* The checks that a suite gets before its own; they end with NULL. */
const Check *const *common_checks(const Suite *suite);

/* The rules that the options and the config silence. A name that is no rule's is reported. */
RuleList silenced_rules(const Config *config, bool is_older_config);

#endif
