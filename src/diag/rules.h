/* The rule table. Its rows are in rules.def. */
#ifndef CVSCONF_DIAG_RULES_H
#define CVSCONF_DIAG_RULES_H

#include "base/arena.h"
#include "cvsconf/config.h"

/* The root comment that lists the rules which a config silences. */
#define IGNORE_KEY "_cvsconf_ignore"

typedef enum {
#define RULE(id, ...) RULE_##id,
#include "diag/rules.def"
#undef RULE
    RULE_COUNT
} Rule;

typedef struct {
    const char *name;
    cvsconf_severity severity; /* the usual one: a finding has its own */
    const char *summary;
    const char *why;
    const char *wrong;
    const char *right;
} RuleInfo;

const RuleInfo *rule_info(Rule rule);

/* RULE_COUNT if there is none of that name. */
Rule rule_named(const char *name);
const char *rule_nearest(const char *name);

/* The rule of that name; any other name fails the work. */
Rule rule_require(Arena *arena, const char *name);

const char *severity_name(cvsconf_severity severity);

#endif
