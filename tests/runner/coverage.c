/* Whether the cases, taken together, show all that is said of each rule. */
#include <stdio.h>

#include "load/rule_list.h"
#include "runner/runner.h"

/* A case has one config. What takes several is in tests/cli/test_across.py. */
static const char *const ACROSS_CONFIGS[] = {"network-outlier", "site-mismatch", NULL};

static unsigned severities_of_one_config(const Rule *rule) {
    const unsigned all = rule->sometimes | 1U << rule->severity;
    if (str_equal(rule->name, "single-on-cluster"))
        return all & ~(unsigned)AS_NOTE;
    return str_listed(rule->name, ACROSS_CONFIGS) ? 0 : all;
}

static bool has_word(Arena *arena, const char *words, const char *word) {
    return strstr(str_concat(arena, " ", words, " "), str_concat(arena, " ", word, " "));
}

/* The severities with which the case expects the rule, as AS_NOTE and so on. */
static unsigned expected_severities(const Case *spec, const Rule *rule) {
    unsigned found = 0;
    for (const Step *step = spec->steps; step < spec->steps + spec->count; step++) {
        if (!is_finding(step) || !str_starts(step->rest, rule->name) || step->rest[strlen(rule->name)] != ' ')
            continue;
        found |= str_equal(step->verb, "error") ? AS_ERROR : str_equal(step->verb, "note") ? AS_NOTE : AS_WARNING;
    }
    return found;
}

/* A case proves nothing if it silences the rule, or has an error that may keep the rule from being checked. */
static bool claims_to_pass(Arena *arena, const Case *spec, const Rule *rule) {
    bool claims = false;
    for (const Step *step = spec->steps; step < spec->steps + spec->count; step++) {
        const bool silences = str_equal(step->verb, "ignore") || strstr(step->rest, IGNORE_KEY);
        if (str_equal(step->verb, "error") || (silences && strstr(step->rest, rule->name)))
            return false;
        claims |= str_equal(step->verb, "passes") && has_word(arena, step->rest, rule->name);
    }
    return claims;
}

/* What a step changes: a pointer, the text that it replaces, or else the name of the step. NULL if nothing. */
static const char *target_of(Arena *arena, const Step *step) {
    static const char *const BY_POINTER[] = {"set", "remove", "rename", NULL};
    static const char *const NO_CHANGE[] = {"base", "ignore", "strict", NULL};
    const char *rest = step->rest;
    if (is_expectation(step) || str_listed(step->verb, NO_CHANGE))
        return NULL;
    if (str_listed(step->verb, BY_POINTER))
        return cut_at(arena, &rest, " ");
    return str_equal(step->verb, "replace") ? cut_at(arena, &rest, " =>") : step->verb;
}

static bool change_the_same(Arena *arena, const Case *one, const Case *other) {
    for (size_t i = one->shared_count; i < one->count; i++) {
        const char *target = target_of(arena, &one->steps[i]);
        for (size_t k = other->shared_count; target && k < other->count; k++) {
            const char *other_target = target_of(arena, &other->steps[k]);
            if (other_target && one->steps[i].role == other->steps[k].role && str_equal(target, other_target))
                return true;
        }
    }
    return false;
}

static bool has_near_pass(Arena *arena, const Cases *all, const Rule *rule) {
    const Case *end = all->cases + all->count;
    for (const Case *passing = all->cases; passing < end; passing++) {
        if (!claims_to_pass(arena, passing, rule))
            continue;
        for (const Case *failing = all->cases; failing < end; failing++) {
            if (expected_severities(failing, rule) && change_the_same(arena, passing, failing))
                return true;
        }
    }
    return false;
}

static void assert_no_gaps(Text *gaps) {
    (void)fputs(text_string(gaps), stderr); /* cmocka would cut a long list short */
    assert_int_equal(gaps->size, 0);
}

TEST(every_rule_passes_near_a_failing_case) {
    const RuleList rules = all_rules(arena);
    Text gaps = text_new(arena);
    for (size_t i = 0; i < rules.count; i++) {
        if (severities_of_one_config(rules.items[i]) && !has_near_pass(arena, bench->data, rules.items[i]))
            text_line(&gaps, "%s: no case `passes` it and changes what a failing case changes", rules.items[i]->name);
    }
    assert_no_gaps(&gaps);
}

TEST(every_stated_severity_has_a_case) {
    const Cases *all = bench->data;
    const RuleList rules = all_rules(arena);
    Text gaps = text_new(arena);
    for (size_t i = 0; i < rules.count; i++) {
        const Rule *rule = rules.items[i];
        unsigned unseen = severities_of_one_config(rule);
        for (size_t k = 0; k < all->count; k++)
            unseen &= ~expected_severities(&all->cases[k], rule);
        for (unsigned severity = CVSCONF_NOTE; severity <= CVSCONF_ERROR; severity++) {
            if (unseen & 1U << severity)
                text_line(&gaps, "%s: no case expects its %s", rule->name, severity_name((cvsconf_severity)severity));
        }
    }
    assert_no_gaps(&gaps);
}

int run_coverage(Cases *all) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate_setup_teardown(every_rule_passes_near_a_failing_case, bench_setup, bench_teardown,
                                                 all),
        cmocka_unit_test_prestate_setup_teardown(every_stated_severity_has_a_case, bench_setup, bench_teardown, all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
