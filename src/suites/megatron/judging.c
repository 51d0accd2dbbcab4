/* Settings for judging a run that CVS cannot honour. */
#include "suites/megatron/checks.h"
#include "suites/megatron/metrics.h"
#include "training/checks.h"

static void check_baseline(const Config *config) {
    const Value *tokens = config->common->scaling_baseline.tokens_per_sec_total;
    if (!config->distributed && usable(tokens) && tokens->number > 0)
        finding_help(
            config_warning(config, &RULE_NO_EFFECT, tokens, "a scaling baseline means nothing in a single-node config"),
            "delete scaling_baseline, or use the distributed template");
}

static void check_convergence(const Config *config) {
    const Convergence *convergence = &config->common->convergence;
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

static void check_scaling_gate(const Config *config, const Job *job) {
    const Value *baseline = config->common->scaling_baseline.tokens_per_sec_total;
    const Spec *spec = job->cell ? spec_for(job->cell->limits, metric_of(SCALING_EFFICIENCY_PCT)) : NULL;
    if (spec && spec->kind != KIND_INFO && usable(baseline) && baseline->number > 0)
        finding_help(
            diag_warning(config->diag, &RULE_GATE_CANNOT_PASS, json_key_place(config->arena, spec->node),
                         "CVS divides TFLOP/s by the tokens/s baseline, so its scaling efficiency is far too low"),
            "use the kind \"info\" for CVS");
}

const Check CHECK_MEGATRON_RESULTS = {
    .of_config = check_judging, .of_job = check_scaling_gate, .rules = {&RULE_NO_EFFECT, &RULE_GATE_CANNOT_PASS}};
