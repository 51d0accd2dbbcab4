#include "load/silence.h"

#include "base/quote.h"
#include "base/str.h"
#include "load/rule_list.h"

const Rule RULE_UNKNOWN_RULE = {
    .name = "unknown-rule",
    .severity = CVSCONF_WARNING,
    .summary = "a silenced rule that does not exist",
    .why = "A config can silence rules for itself with a list under the root key _cvsconf_ignore, which CVS "
           "takes for a comment. What every version of CVS would refuse cannot be silenced.",
    .wrong = "\"_cvsconf_ignore\": [\"memory-estimates\"]",
    .right = "\"_cvsconf_ignore\": [\"memory-estimate\"]",
};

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
