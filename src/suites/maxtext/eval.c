/* Evaluation, and the two flags that prepare for it at start-up. */
#include "suites/maxtext/maxtext.h"

static const Rule RULE_ENDLESS_EVAL = {
    .name = "endless-eval",
    .severity = CVSCONF_ERROR,
    .summary = "an evaluation that never ends",
    .why = "Without eval_steps above 0, an evaluation reads all of its data, and synthetic data never runs out.",
    .wrong = "\"dataset_type\": \"synthetic\", \"eval_interval\": 10",
    .right = "\"dataset_type\": \"synthetic\", \"eval_interval\": 10, \"eval_steps\": 2",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/trainers/pre_train/train.py", ONLY_READ},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/input_pipeline/synthetic_data_processing.py",
                  ONLY_READ}},
};

static void check_eval_ends(const Config *config, const Job *job) {
    const Training *training = training_of(job);
    const bool valid = training->eval_steps->state != VALUE_FAULTY && training->eval_start_step->state != VALUE_FAULTY;
    if (valid && eval_is_on(training) && value_is(training->dataset_type, "synthetic") &&
        value_integer(training->eval_steps) <= 0 &&
        value_integer(training->eval_start_step) < value_integer(training->steps))
        finding_help(
            config_error(
                config, &RULE_ENDLESS_EVAL,
                SETTING_BLAME(job, training->eval_steps, training->eval_interval, training->dataset_type),
                "synthetic data never runs out, so without eval_steps above 0 the first evaluation would never end"),
            "set eval_steps to a number such as 2");
}

static void report_skipped(const Config *config, const Job *job, const Value *flag, const Value *cause, const char *why,
                           const char *help) {
    finding_help(
        config_warning(config, &RULE_NO_EFFECT, SETTING_BLAME(job, flag, cause), "MaxText %s %s", why, flag->key),
        "%s, or delete %s", help, flag->key);
}

/* Returns whether the flag is on, and there is an evaluation for it to prepare. */
static bool check_flag(const Config *config, const Job *job, const Value *flag) {
    const Value *interval = training_of(job)->eval_interval;
    if (usable(flag))
        note_recent(config, flag, flag->key);
    if (is_on(flag) && !eval_is_on(training_of(job)) && interval->state != VALUE_FAULTY)
        report_skipped(config, job, flag, interval, "has eval off, and so would silently skip",
                       "set eval_interval above 0");
    return is_on(flag) && eval_is_on(training_of(job));
}

static void check_warm_up(const Config *config, const Job *job, const Layout *layout) {
    const Training *training = training_of(job);
    const Value *flag = training->warm_eval_input_reshard_before_run_start;
    if (!check_flag(config, job, flag))
        return;
    int64_t sizes[AXIS_COUNT];
    PartitionSpec from, to;
    if (usable(training->compiled_trainstep_file) && training->compiled_trainstep_file->text[0])
        report_skipped(config, job, flag, training->compiled_trainstep_file,
                       "loads a compiled step, and so may silently skip", "empty compiled_trainstep_file");
    else if (layout_sizes(layout, nodes_to_show(config, layout), sizes) &&
             eval_reshard(training, layout, sizes, &from, &to) && specs_equal(&from, &to))
        finding_help(
            config_note(config, &RULE_NO_EFFECT, flag,
                        "the eval batch already has the sharding that eval needs, so there is nothing to warm"),
            "it helps where custom_mesh_and_rule_for_eval shards the batch differently");
}

static void check_eval(const Config *config, const Job *job) {
    const Training *training = training_of(job);
    const Value *prefill = training->eval_cache_prefill_in_background;
    check_eval_ends(config, job);
    check_warm_up(config, job, job_layout(job));
    if (check_flag(config, job, prefill) && training->dataset_type->state != VALUE_FAULTY &&
        !value_is(training->dataset_type, "c4_mlperf"))
        report_skipped(config, job, prefill, training->dataset_type,
                       "caches only c4_mlperf data, and so would silently skip", "set dataset_type to c4_mlperf");
}

const Check CHECK_EVAL = {.of_job = check_eval, .rules = {&RULE_ENDLESS_EVAL, &RULE_NO_EFFECT, &RULE_RECENT_MAXTEXT}};
