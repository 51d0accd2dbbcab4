#include "cli.h"

static int run(Call *call) {
    return conclude(call, cvsconf_explain(call->context, call->operands[0], call->format, &call->out));
}

const Command EXPLAIN_COMMAND = {
    .name = "explain",
    .operands = "[RULE]",
    .most = 1,
    .completion = A_RULE,
    .formats = "text markdown",
    .summary = "say why a rule exists, or list the rules",
    .description = "Says why RULE exists, with a wrong and a right example. Without RULE it lists the rules, or as "
                   "Markdown prints them all.",
    .examples = "cvsconf explain unknown-key",
    .run = run,
};
