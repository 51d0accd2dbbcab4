/* A gate that CVS's own arithmetic fails. */
#include "suites/megatron/checks.h"
#include "suites/megatron/metrics.h"
#include "training/jobs/checks.h"

static void check_scaling_gate(const Config *config, const Job *job) {
    const Value *baseline = config->training->common->scaling_baseline.tokens_per_sec_total;
    const Spec *spec = job->cell ? spec_for(job->cell->limits, metric_of(SCALING_EFFICIENCY_PCT)) : NULL;
    if (spec && spec->kind != KIND_INFO && usable(baseline) && baseline->number > 0)
        finding_help(
            diag_warning(config->diag, &RULE_GATE_CANNOT_PASS, json_key_place(config->arena, spec->node),
                         "CVS divides TFLOP/s by the tokens/s baseline, so its scaling efficiency is far too low"),
            "use the kind \"info\" for CVS");
}

const Check CHECK_MEGATRON_RESULTS = {.of_job = check_scaling_gate, .rules = {&RULE_GATE_CANNOT_PASS}};
