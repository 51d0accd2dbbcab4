/* Limits that CVS judges on figures which are not the run's. */
#include "suites/torchtitan/checks.h"
#include "suites/torchtitan/metrics.h"

static const Rule RULE_PIPELINE_LOSS = {
    .name = "pipeline-loss",
    .severity = CVSCONF_WARNING,
    .summary = "a check of the loss that a pipeline defeats",
    .why = "Only TorchTitan's last stage knows the loss, and the other ranks print a negative constant. CVS takes "
           "whichever line came last on node 0, so the curve is flat or erratic, and a limit on the loss can hold by "
           "that alone. `cvsconf gate` leaves those lines out.",
    .wrong = "\"pipeline_parallel_degree\": \"2\", ... \"loss_curve\": {\"enforce\": true}",
    .right = "\"pipeline_parallel_degree\": \"2\", ... \"loss_curve\": {\"enforce\": false}",
    .evidence = {{"pytorch/torchtitan", "5fb7cc2e", "torchtitan/train.py", WAS_RUN}},
};

static const Rule RULE_ASSUMED_STEP_TIME = {
    .name = "assumed-step-time",
    .severity = CVSCONF_WARNING,
    .summary = "a limit on a time that CVS does not measure",
    .why = "For TorchTitan's time_to_target_seconds, CVS counts 0.1 s for each step line, however long the steps took.",
    .wrong = "\"training.time_to_target_seconds\": {\"kind\": \"max\", \"value\": 600}",
    .right = "\"training.steps_to_target\": {\"kind\": \"max\", \"value\": 20}",
    .evidence = {{"ROCm/cvs", "6a322f64", "cvs/lib/training/torchtitan/utils/convergence.py", ONLY_READ}},
};

static const Spec *gating_spec(const Job *job, TitanMetricId id) {
    const Spec *spec = spec_for(job->cell->limits, titan_metric(id));
    return spec && spec->kind != KIND_INFO ? spec : NULL;
}

static const Spec *enforced_loss_spec(const Config *config, const Job *job) {
    static const TitanMetricId from_loss[] = {TITAN_LOSS, TITAN_STEPS_TO_TARGET, TITAN_TIME_TO_TARGET_SECONDS};
    const Spec *spec = NULL;
    for (size_t i = 0; !spec && i < COUNT_OF(from_loss); i++)
        spec = gating_spec(job, from_loss[i]);
    return is_on(config->training->common->enforce_thresholds) ? spec : NULL;
}

static void check_pipeline_loss(const Config *config, const Job *job) {
    const bool curve = is_on(config->training->common->loss_curve.enforce);
    const Spec *spec = enforced_loss_spec(config, job);
    if (job->pp <= 1 || (!curve && !spec))
        return;
    Finding *finding =
        config_report_exclusive(config, &RULE_PIPELINE_LOSS, CVSCONF_WARNING, job->from.pp,
                                "with %lld pipeline stages most ranks print a negative constant as the loss, and CVS "
                                "may judge that in place of the real one",
                                (long long)job->pp);
    finding_help(
        finding, "%s%s%s, or set %s to 1", curve ? "set loss_curve.enforce to false" : "", curve && spec ? " and " : "",
        spec ? arena_format(config->arena, "give %s the kind \"info\"", spec->metric->name) : "", job->from.pp->key);
}

static void check_time_to_target(const Config *config, const Job *job) {
    const Spec *spec = gating_spec(job, TITAN_TIME_TO_TARGET_SECONDS);
    if (spec && !TORCHTITAN_METRICS.why_absent(config, spec->metric))
        finding_help(diag_warning(config->diag, &RULE_ASSUMED_STEP_TIME, json_key_place(config->arena, spec->node),
                                  "CVS counts 0.1 s for each step line, so this limit says nothing of the run's time"),
                     "gate on %s, or use the kind \"info\"", titan_metric(TITAN_STEPS_TO_TARGET)->name);
}

static void check_judging(const Config *config, const Job *job) {
    if (!job->cell)
        return;
    check_pipeline_loss(config, job);
    check_time_to_target(config, job);
}

const Check CHECK_TITAN_JUDGING = {.of_job = check_judging, .rules = {&RULE_PIPELINE_LOSS, &RULE_ASSUMED_STEP_TIME}};
