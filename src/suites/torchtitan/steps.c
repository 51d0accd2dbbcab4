/* Whether CVS would see each job end. It looks for the line of the last step, and no error ends that wait. */
#include "base/limits.h"
#include "base/str.h"
#include "suites/torchtitan/checks.h"
#include "training/jobs/step_rules.h"

static const Rule RULE_JOB_TIMEOUT = {
    .name = "job-timeout",
    .severity = CVSCONF_WARNING,
    .summary = "a job that takes longer than CVS waits",
    .why =
        "CVS gives each TorchTitan job 2 hours, and then fails it. This one would take longer even at the GPU's peak "
        "rate, which no run reaches.",
    .wrong = "\"training_iterations\": \"5000\", for Llama 3.1 8B on one node",
    .right = "\"training_iterations\": \"100\"",
    .evidence = {{"ROCm/cvs", "17cde9de", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

static const Rule RULE_CHECKPOINT_TEST = {
    .name = "checkpoint-test",
    .severity = CVSCONF_ERROR,
    .summary = "a checkpoint test that cannot pass",
    .why = "In torchtitan_distributed CVS passes --checkpoint.enable_checkpoint, which TorchTitan refuses. In "
           "torchtitan_single the test stops on an attribute that the config lacks.",
    .wrong = "\"checkpoint\": {\"enforce\": true}",
    .right = "\"checkpoint\": {\"enforce\": false}",
    .evidence = {{"ROCm/cvs", "17cde9de", "cvs/lib/training/torchtitan/torchtitan_lib.py", WAS_RUN},
                 {"pytorch/torchtitan", "5fb7cc2e", "torchtitan/config/job_config.py", WAS_RUN}},
};

enum { SECONDS_WAITED = 7200 };

static void report_unprinted(const Config *config, const Job *job) {
    const long long below = job->steps - job->steps % STEPS_BETWEEN_LINES, above = below + STEPS_BETWEEN_LINES;
    Finding *finding = config_error(config, &RULE_LAST_STEP_MISSING, job->from.steps,
                                    "TorchTitan prints only every tenth step, so never step %lld; CVS would wait 2 "
                                    "hours for it, and then fail the %s",
                                    (long long)job->steps, job->cell ? "job" : job_title(job));
    if (below && above <= LIMIT_COUNT)
        finding_help(finding, "use %lld or %lld", below, above);
    else
        finding_help(finding, "use %lld", below ? below : above);
}

static void check_last_step(const Config *config, const Job *job) {
    if (job->steps > 1 && job->steps % STEPS_BETWEEN_LINES != 0)
        report_unprinted(config, job);
    else if (job->steps == 1 && job->cell)
        finding_help(config_warning(config, &RULE_TOO_FEW_STEPS, job->from.steps,
                                    "with one step, the only figures are those of the start-up, which is far slower"),
                     "use 20, or another multiple of 10");
}

/* At the GPU's peak rate; 0 if unknown. */
static double least_step_seconds(const Config *config, const Job *job) {
    const int64_t gpus = job_gpus(config, job, config->nodes);
    return gpus && job->peak_tflops > 0 ? tflops_for_step_time(job, gpus, 1000) / job->peak_tflops : 0;
}

static void check_duration(const Config *config) {
    const Job *longest = NULL;
    double seconds = SECONDS_WAITED;
    for (const Job *job = config->training->jobs; job < config->training->jobs + config->training->job_count; job++) {
        const double own = job->cannot_start ? 0 : least_step_seconds(config, job) * (double)job->steps;
        if (own > seconds) {
            longest = job;
            seconds = own;
        }
    }
    if (!longest)
        return;
    const long long most = (long long)(SECONDS_WAITED / least_step_seconds(config, longest));
    Finding *finding = config_warning(
        config, &RULE_JOB_TIMEOUT, longest->from.steps,
        "%lld step%s would take %.1f hours on %s even at an %s's peak rate; CVS fails a job after 2 hours",
        (long long)longest->steps, plural((size_t)longest->steps), seconds / 3600,
        nodes_text(config->arena, config->nodes), config->training->gpu->name);
    finding_note(finding, "the longest job is %s%s", longest->cell ? "" : "the ", job_title(longest));
    if (most > STEPS_BETWEEN_LINES)
        finding_help(finding, "use far fewer than %lld steps, or a smaller global batch", most);
    else
        finding_help(finding, "use a smaller global batch, or a shorter sequence");
}

static void check_checkpoint_test(const Config *config) {
    const Value *enforce = titan_fields(config)->checkpoint.enforce;
    if (is_on(enforce))
        finding_help(config_error(config, &RULE_CHECKPOINT_TEST, enforce, "the checkpoint test cannot pass: %s",
                                  config->training->distributed
                                      ? "CVS starts it with a flag that TorchTitan refuses, and then "
                                        "waits 2 hours"
                                      : "CVS stops on a setting that its own config lacks"),
                     "turn it off: set enforce to false, or delete the checkpoint block");
}

static void check_run(const Config *config) {
    check_duration(config);
    check_checkpoint_test(config);
}

const Check CHECK_TITAN_STEPS = {
    .of_config = check_run,
    .of_job = check_last_step,
    .rules = {&RULE_LAST_STEP_MISSING, &RULE_TOO_FEW_STEPS, &RULE_JOB_TIMEOUT, &RULE_CHECKPOINT_TEST}};
