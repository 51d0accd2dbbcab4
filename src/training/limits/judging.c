/* Settings for judging a run that CVS cannot honour where it has no eval loss. */
#include "training/jobs/checks.h"
#include "training/jobs/shared_rules.h"

static void check_baseline(const Config *config) {
    const Value *tokens = config->training->common->scaling_baseline.tokens_per_sec_total;
    if (!config->training->distributed && usable(tokens) &&
        !baseline_is_off(&config->training->common->scaling_baseline))
        finding_help(
            config_warning(config, &RULE_NO_EFFECT, tokens, "a scaling baseline means nothing in a single-node config"),
            "delete scaling_baseline, or use the distributed template");
}

static void check_convergence(const Config *config) {
    const Convergence *convergence = &config->training->common->convergence;
    if (value_is(convergence->target_metric, "eval_loss") && usable(convergence->target_value) &&
        convergence->target_value->number > 0)
        finding_help(
            config_warning(config, &RULE_NO_EFFECT, convergence->target_metric,
                           "CVS never passes eval points to its convergence check, so this target is never reached"),
            "use \"train_loss\"");
}

static void check_judging(const Config *config) {
    check_baseline(config);
    check_convergence(config);
}

const Check CHECK_JUDGING = {.of_config = check_judging, .rules = {&RULE_NO_EFFECT}};
