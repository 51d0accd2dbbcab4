/* Whether a job reaches its last step, logs it, and has steps enough to be measured. */
#include "base/str.h"
#include "suites/maxtext/maxtext.h"
#include "training/jobs/step_rules.h"

static const Rule RULE_WARM_UP_MEASURED = {
    .name = "warm-up-measured",
    .severity = CVSCONF_WARNING,
    .summary = "a MaxText cell too short for its speed to be measured",
    .why = "CVS averages the last 10 steps. With fewer than 13 these include the first ones, whose times say nothing "
           "of the steady speed, so a threshold may pass a slow run or fail a good one.",
    .wrong = "\"steps\": 10",
    .right = "\"steps\": 15",
    .evidence = {{"ROCm/cvs", "35220403", "cvs/lib/training/jaxmaxtext/utils/maxtext_parsing.py", ONLY_READ}},
};

enum { LEAST_MEASURED_STEPS = 13, DEFAULT_SKIPPED_STEPS = 1, DEFAULT_PROFILED_STEPS = 5 };

/* One start of the trainer. The checkpoint test has two. */
typedef struct {
    const char *title;
    int64_t first, count;
} Run;

static void check_profiled_run(const Config *config, const Job *job, const Value *profiler, Run run) {
    const char *skip_key = "skip_first_n_steps_for_profiler", *hide_key = "hide_profiler_step_metric";
    const double skip = job_setting_number(job, skip_key, DEFAULT_SKIPPED_STEPS);
    const double end = skip + job_setting_number(job, "profiler_steps", DEFAULT_PROFILED_STEPS);
    const double last = (double)(run.first + run.count - 1);
    if (run.count <= 0)
        return;
    if (skip >= (double)run.count) {
        const Value *written = job_setting(job, skip_key);
        finding_help(config_warning(config, &RULE_MAXTEXT_SETTING,
                                    SETTING_BLAME(job, written ? written : profiler, profiler),
                                    "the profiler skips %g steps, and %s has only %lld; MaxText would stop", skip,
                                    run.title, (long long)run.count),
                     "set %s below %lld, or give it more steps", skip_key, (long long)run.count);
    } else if (job_setting_number(job, hide_key, 0) == 1 &&
               (last == skip || last == skip + 1 || last == end || last == end + 1)) {
        finding_help(
            config_warning(config, &RULE_LAST_STEP_MISSING, job_setting(job, hide_key),
                           "this hides step %.0f, the last of %s; CVS would wait for its line until it times out", last,
                           run.title),
            "set %s to false, or change the number of steps", hide_key);
    }
}

static void check_profiler(const Config *config, const Job *job) {
    static const char *const titles[] = {
        [JOB_CELL] = "a cell", [JOB_SMOKE] = "the smoke test", [JOB_CHECKPOINT] = "the checkpoint test's saving run"};
    const Value *profiler = job_setting(job, "profiler");
    if (!value_is(profiler, "xplane") && !value_is(profiler, "nsys"))
        return;
    check_profiled_run(config, job, profiler, (Run){titles[job->kind], 0, job->steps});
    if (job->kind == JOB_CHECKPOINT && job->steps)
        check_profiled_run(config, job, profiler,
                           (Run){"the checkpoint test's resumed run", job->steps,
                                 value_integer(maxtext_fields(config)->checkpoint_resume.steps_after_resume)});
}

static void check_steps(const Config *config, const Job *job) {
    check_profiler(config, job);
    if (eval_is_on(training_of(job)) && job_setting_number(job, "target_eval_loss", 0) > 0)
        finding_help(
            config_warning(config, &RULE_LAST_STEP_MISSING, job_setting(job, "target_eval_loss"),
                           "MaxText stops early at this loss; CVS would wait for the last step until it times out"),
            "delete it, and set convergence.target_value to time the loss");
    if (job->cell && is_on(config->training->common->enforce_thresholds) && job->steps > 0 &&
        job->steps < LEAST_MEASURED_STEPS)
        finding_help(config_warning(config, &RULE_WARM_UP_MEASURED, job->from.steps,
                                    "with only %lld step%s, CVS would average warm-up into the speed that it gates on",
                                    (long long)job->steps, plural((size_t)job->steps)),
                     "use %d steps or more", LEAST_MEASURED_STEPS);
}

const Check CHECK_MAXTEXT_STEPS = {.of_job = check_steps,
                                   .rules = {&RULE_MAXTEXT_SETTING, &RULE_LAST_STEP_MISSING, &RULE_WARM_UP_MEASURED}};
