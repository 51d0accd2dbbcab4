#include "load/silence.h"

#include "base/quote.h"
#include "base/str.h"

static void silence(Diag *diag, const JsonNode *name) {
    const Rule rule = json_string(name) ? rule_named(name->text) : RULE_COUNT;
    if (rule != RULE_COUNT)
        diag->ignored[rule] = true;
    else if (!name->faulty && name->type != CVSCONF_STRING)
        finding_help(diag_warning(diag, RULE_UNKNOWN_RULE, json_place(diag->arena, name),
                                  "there is no rule to silence here, only %s", json_type_name(name)),
                     "write a rule's name in quotes");
    else if (!name->faulty)
        finding_suggest(diag_warning(diag, RULE_UNKNOWN_RULE, json_place(diag->arena, name),
                                     "there is no rule %s, so this silences nothing", quoted(diag->arena, name->text)),
                        diag_wants_advice(diag) ? rule_nearest(name->text) : NULL, "`cvsconf explain` lists the rules");
}

void read_silenced_rules(Config *config) {
    JSON_EACH (member, config->root) {
        if (!str_equal(member->key, IGNORE_KEY) || member->faulty)
            continue;
        if (member->type != CVSCONF_ARRAY)
            finding_help(diag_warning(&config->diag, RULE_UNKNOWN_RULE, json_place(config->arena, member),
                                      IGNORE_KEY " must be a list, not %s, so this silences nothing",
                                      json_type_name(member)),
                         "write [\"rule-name\", ...]");
        JSON_EACH (name, member->type == CVSCONF_ARRAY ? member : NULL)
            silence(&config->diag, name);
    }
}
