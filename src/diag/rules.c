#include "diag/rules.h"

#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"

static const RuleInfo RULES[] = {
#define RULE(id, name, severity, ...) {name, CVSCONF_##severity, __VA_ARGS__},
#include "diag/rules.def"
#undef RULE
};

const RuleInfo *rule_info(Rule rule) {
    return &RULES[rule];
}

Rule rule_named(const char *name) {
    size_t index = 0;
    while (index < RULE_COUNT && !str_equal(RULES[index].name, name))
        index++;
    return (Rule)index;
}

const char *rule_nearest(const char *name) {
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < RULE_COUNT; i++)
        suggestion_offer(&suggestion, RULES[i].name);
    return suggestion.best;
}

Rule rule_require(Arena *arena, const char *name) {
    const Rule rule = rule_named(name);
    if (rule != RULE_COUNT)
        return rule;
    const char *nearest = rule_nearest(name);
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there is no rule %s%s", quoted(arena, name),
               nearest ? did_you_mean(arena, nearest) : "; `cvsconf explain` lists them");
}

const char *severity_name(cvsconf_severity severity) {
    return severity == CVSCONF_ERROR ? "error" : severity == CVSCONF_WARNING ? "warning" : "note";
}
