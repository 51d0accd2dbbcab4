/* The list of all rules, and those of them that a config or an option silences. */
#include "load/rule_list.h"

#include <stdlib.h>

#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "config/cluster.h"
#include "config/document.h"
#include "config/placeholders.h"
#include "load/recognise.h"
#include "load/site.h"
#include "suites/registry.h"
#include "training/jobs/checks.h"
#include "training/jobs/shared_rules.h"
#include "training/jobs/sweep.h"
#include "training/limits/thresholds.h"

static const Rule RULE_UNKNOWN_RULE = {
    .name = "unknown-rule",
    .severity = CVSCONF_WARNING,
    .summary = "a silenced rule that does not exist",
    .why = "A config can silence rules for itself with a list under the root key _cvsconf_ignore, which CVS "
           "takes for a comment. What every version of CVS would refuse cannot be silenced.",
    .wrong = "\"_cvsconf_ignore\": [\"memory-estimates\"]",
    .right = "\"_cvsconf_ignore\": [\"memory-estimate\"]",
};

/* What a load reports while it reads the files, in any suite. */
static const Rule *const READING_RULES[] = {&RULE_ENCODING,
                                            &RULE_JSON_SYNTAX,
                                            &RULE_JSON_COMMENT,
                                            &RULE_TRAILING_COMMA,
                                            &RULE_JSON_QUOTES,
                                            &RULE_PYTHON_LITERAL,
                                            &RULE_UNSUPPORTED_JSON,
                                            &RULE_REPEATED_KEY,
                                            &RULE_LIMIT,
                                            &RULE_NOT_A_CONFIG,
                                            &RULE_NOT_CHECKED,
                                            &RULE_UNFILLED_PLACEHOLDER,
                                            &RULE_UNKNOWN_PLACEHOLDER,
                                            &RULE_ANGLE_USER_ID,
                                            &RULE_NESTED_COMMENT,
                                            &RULE_UNKNOWN_KEY,
                                            &RULE_MISSING_KEY,
                                            &RULE_WRONG_TYPE,
                                            &RULE_BAD_VALUE,
                                            &RULE_MISREAD_SWITCH,
                                            &RULE_TRAILING_SPACE,
                                            &RULE_CLUSTER_HOSTS,
                                            &RULE_CLUSTER_ADDRESS,
                                            &RULE_CLUSTER_REMOVED_KEY,
                                            &RULE_MANAGED_RUN,
                                            &RULE_UNKNOWN_RULE,
                                            &RULE_SITE_MISMATCH,
                                            NULL};

/* What is reported of any training config, and by no check. */
static const Rule *const TRAINING_RULES[] = {&RULE_OLDER_FORMAT,    &RULE_PLACEHOLDER_CYCLE,
                                             &RULE_SWEEP_KEY,       &RULE_SWEEP_RUNS,
                                             &RULE_THRESHOLD_FILE,  &RULE_THRESHOLD_GPU,
                                             &RULE_THRESHOLD_CELLS, &RULE_RATIO_REFERENCE,
                                             &RULE_UNKNOWN_METRIC,  &RULE_ABSENT_METRIC,
                                             &RULE_NO_GATE,         &RULE_SHARED_LOG,
                                             &RULE_NETWORK_OUTLIER, NULL};

static void check_suite_asked(const Config *config) {
    if (other_suite_asked(config))
        report_suite_contradicted(config, "content");
}

const Check *const *common_checks(const Suite *suite) {
    static const Check suite_asked = {
        .of_config = check_suite_asked, .of_format = true, .rules = {&RULE_SUITE_MISMATCH}};
    static const Check *const checks[] = {&suite_asked, NULL};
    return suite->training ? TRAINING_CHECKS : checks;
}

/* Returns true to stop at that rule. */
typedef bool RuleTest(const Rule *rule, void *data);

static const Rule *find_in_checks(const Check *const *checks, RuleTest *test, void *data) {
    for (; checks && *checks; checks++) {
        for (size_t i = 0; i < COUNT_OF((*checks)->rules) && (*checks)->rules[i]; i++) {
            if (test((*checks)->rules[i], data))
                return (*checks)->rules[i];
        }
    }
    return NULL;
}

static const Rule *find_in_list(const Rule *const *rules, RuleTest *test, void *data) {
    while (*rules && !test(*rules, data))
        rules++;
    return *rules;
}

/* The first rule that passes `test`, among those of the suite `only`, or of all if NULL. A rule may be tested twice. */
static const Rule *find_rule(const Suite *only, RuleTest *test, void *data) {
    const Rule *found = find_in_list(READING_RULES, test, data);
    if (!found && (!only || only->training))
        found = find_in_list(TRAINING_RULES, test, data);
    const Suite *suite;
    for (size_t i = 0; !found && (suite = only ? suite_part(only, i) : suite_at(i)); i++) {
        found = find_in_checks(common_checks(suite), test, data);
        found = found ? found : find_in_checks(suite->checks, test, data);
    }
    return found;
}

static bool has_name(const Rule *rule, void *name) {
    return str_equal(rule->name, name);
}

const Rule *rule_named(const char *name) {
    return find_rule(NULL, has_name, (void *)name);
}

bool rule_serves(const Rule *rule, const Suite *suite) {
    return find_rule(suite, has_name, (void *)rule->name);
}

enum { MAX_RULES = 512 };

typedef struct {
    const Rule *items[MAX_RULES];
    size_t count;
} SortedRules;

static bool insert_sorted(const Rule *rule, void *data) {
    SortedRules *sorted = data;
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (strcmp(sorted->items[middle]->name, rule->name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == sorted->count || sorted->items[low] != rule) {
        memmove(&sorted->items[low + 1], &sorted->items[low], (sorted->count++ - low) * sizeof(const Rule *));
        sorted->items[low] = rule;
    }
    return sorted->count == MAX_RULES;
}

RuleList all_rules(Arena *arena) {
    SortedRules *sorted = arena_alloc(arena, sizeof *sorted);
    find_rule(NULL, insert_sorted, sorted);
    return (RuleList){sorted->items, sorted->count};
}

const Rule *rule_at(size_t index) {
    SortedRules sorted = {0};
    find_rule(NULL, insert_sorted, &sorted);
    return index < sorted.count ? sorted.items[index] : NULL;
}

static bool offer_name(const Rule *rule, void *suggestion) {
    suggestion_offer(suggestion, rule->name);
    return false;
}

static const char *rule_nearest(const char *name) {
    Suggestion suggestion = {.word = name};
    find_rule(NULL, offer_name, &suggestion);
    return suggestion.best;
}

const Rule *rule_require(Arena *arena, const char *name) {
    const Rule *rule = rule_named(name);
    if (rule)
        return rule;
    const char *nearest = rule_nearest(name);
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there is no rule %s%s", quoted(arena, name),
               nearest ? did_you_mean(arena, nearest) : "; `cvsconf explain` lists them");
}

void rule_list_add(Arena *arena, RuleList *list, const Rule *rule) {
    if (!rule_list_has(*list, rule))
        ARENA_PUSH(arena, list->items, list->count, rule);
}

/* ---- Silenced rules ---- */

static void silence(Diag *diag, RuleList *silenced, const JsonNode *name) {
    const Rule *rule = json_string(name) ? rule_named(name->text) : NULL;
    if (rule)
        rule_list_add(diag->arena, silenced, rule);
    else if (!name->faulty && name->type != CVSCONF_STRING)
        finding_help(diag_warning(diag, &RULE_UNKNOWN_RULE, json_place(diag->arena, name),
                                  "there is no rule to silence here, only %s", json_type_name(name)),
                     "write a rule's name in quotes");
    else if (!name->faulty)
        finding_suggest(diag_warning(diag, &RULE_UNKNOWN_RULE, json_place(diag->arena, name),
                                     "there is no rule %s, so this silences nothing", quoted(diag->arena, name->text)),
                        diag_wants_advice(diag) ? rule_nearest(name->text) : NULL, "`cvsconf explain` lists the rules");
}

RuleList silenced_rules(const Config *config, bool is_older_config) {
    RuleList silenced = {0};
    for (size_t i = 0; i < config->options->ignored.count; i++)
        rule_list_add(config->arena, &silenced, config->options->ignored.items[i]);
    JSON_EACH (member, config->suite || is_older_config ? config->root : NULL) {
        if (!str_equal(member->key, IGNORE_KEY) || member->faulty)
            continue;
        if (member->type != CVSCONF_ARRAY)
            finding_help(diag_warning(config->diag, &RULE_UNKNOWN_RULE, json_place(config->arena, member),
                                      IGNORE_KEY " must be a list, not %s, so this silences nothing",
                                      json_type_name(member)),
                         "write [\"rule-name\", ...]");
        JSON_EACH (name, member->type == CVSCONF_ARRAY ? member : NULL)
            silence(config->diag, &silenced, name);
    }
    return silenced;
}
