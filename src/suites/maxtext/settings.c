/* Settings that MaxText would refuse, or that it or CVS overrules. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"

#include "suites/maxtext/known_keys.h"
#include "suites/maxtext/maxtext.h"

const Rule RULE_MAXTEXT_SETTING = {
    .name = "maxtext-setting",
    .severity = CVSCONF_WARNING,
    .summary = "settings that MaxText cannot start with",
    .why =
        "MaxText refuses a value that is not among a setting's choices, and some settings together: FP8 with gradient "
        "accumulation, packing with a context axis, or a batch ramp-up that cannot reach the batch. Some attention "
        "kernels cannot serve ROCm or the model. It starts up for GPUs only with hardware gpu. The steps and the "
        "batch must be above 0, and a profiler must start before the last step. The image's version may differ, so "
        "these are warnings.",
    .wrong = "\"attention\": \"cudnn_flash_te\"",
    .right = "\"attention\": \"cudnn_flash_te\", \"max_segments_per_seq\": 32",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/configs/types.py", WAS_RUN},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/utils/max_utils.py", ONLY_READ}},
};

const Rule RULE_RECENT_MAXTEXT = {
    .name = "recent-maxtext",
    .severity = CVSCONF_NOTE,
    .summary = "a setting that needs MaxText 451b3bc5",
    .why = "The two eval start-up flags and the two fsdp-as-dp-for-attn presets are in MaxText from commit 451b3bc5. "
           "An older one refuses them.",
    .wrong = "\"eval_cache_prefill_in_background\": true, with an older image",
    .right = "the same with train_params.maxtext_branch on MaxText 451b3bc5",
    .evidence = {{"AI-Hypercomputer/maxtext", "451b3bc5",
                  "src/maxtext/configs/custom_mesh_and_rule/fsdp-as-dp-for-attn-rf.yml", ONLY_READ}},
};

static void report_unknown_setting(const Config *config, const Value *setting) {
    const char *meant = diag_wants_advice(config->diag) ? maxtext_key_meant(setting->key) : NULL;
    Finding *finding = diag_warning(config->diag, &RULE_UNKNOWN_KEY, json_key_place(config->arena, setting->node),
                                    "unknown key %s; MaxText would refuse it, unless the image's version knows it",
                                    quoted(config->arena, setting->key));
    finding_suggest(finding, meant, "delete it, or check it against base.yml in the image");
    if (meant && maxtext_key_surely_means(setting->key, meant) &&
        is_sole_misspelling(setting->node, setting->owner->field, meant) &&
        maxtext_key_takes(config->arena, meant, setting->node))
        finding_edit(finding, finding->place, json_quoted(config->arena, meant));
    /* What was meant for that key is unknown, so the checks that read it pass over it. */
    Value *intended =
        finding->edits && !config->diag->assume_nothing ? (Value *)value_member(setting->owner, meant) : NULL;
    if (intended && intended->state == VALUE_ABSENT) {
        intended->state = VALUE_FAULTY;
        finding_assumed(finding);
    }
}

typedef void SettingVisitor(const Config *config, const Value *setting, bool in_body);

static void visit_object(const Config *config, const Value *object, bool is_body, SettingVisitor *visit) {
    VALUE_EACH (setting, object) {
        if (setting->node && !setting->field->key)
            visit(config, setting, is_body);
    }
}

/* Each setting that is written, and has no row in the field table. */
static void visit_other_settings(const Config *config, SettingVisitor *visit) {
    const MaxTextFields *fields = maxtext_fields(config);
    visit_object(config, fields->train_params.maxtext_config.self, false, visit);
    VALUE_EACH (body, fields->sweeps)
        visit_object(config, body, true, visit);
    if (is_on(fields->checkpoint_resume.enabled))
        visit_object(config, fields->checkpoint_resume.smoke_model_overrides.self, true, visit);
}

static void read_if_unknown(const Config *config, const Value *setting, bool in_body) {
    (void)in_body;
    if (!maxtext_knows(setting->key))
        report_unknown_setting(config, setting);
}

void read_unknown_settings(Config *config) {
    visit_other_settings(config, read_if_unknown);
}

bool cvs_overwrites(const char *key, bool in_body) {
    static const char *const always[] = {"run_name", "base_output_directory", NULL};
    static const char *const in_bodies[] = {"enable_checkpointing", "tokenizer_path", NULL};
    return str_listed(key, always) || (in_body && str_listed(key, in_bodies));
}

static void check_overwritten(const Config *config, const Value *setting, bool in_body) {
    if (cvs_overwrites(setting->key, in_body))
        finding_help(config_warning(config, &RULE_NO_EFFECT, setting, "CVS overwrites %s here", setting->key),
                     "delete it");
}

static void check_shape(const Config *config, const MaxTextModel *model, size_t key, const Value *value) {
    double number;
    if (usable(value) && maxtext_model_setting(model, key) &&
        !(parse_number(value->text, &number) && number == (double)maxtext_model_setting(model, key)))
        finding_help(config_report_exclusive(config, &RULE_NO_EFFECT, CVSCONF_WARNING, value,
                                             "%s's own %s of %lld wins over this, even with override_model_config",
                                             model->name, value->key, (long long)maxtext_model_setting(model, key)),
                     "delete it, or choose another model_name");
}

static bool some_job_lacks(const Config *config, const Value *setting) {
    for (size_t i = 0; i < config->training->job_count; i++) {
        const Training *training = training_of(&config->training->jobs[i]);
        if (training->base_config == setting || training->hardware == setting)
            return setting->state == VALUE_ABSENT;
    }
    return false;
}

static void report_absent(const Config *config, const Value *setting, const char *effect) {
    if (some_job_lacks(config, setting))
        report_missing(config->diag, CVSCONF_WARNING, setting->owner, setting->field, effect);
}

static void check_setting_keys(const Config *config) {
    const MaxTextFields *settings = maxtext_fields(config);
    const Training *base = &settings->train_params.maxtext_config;
    visit_other_settings(config, check_overwritten);
    report_absent(config, base->base_config, "MaxText would have no default sharding rules");
    report_absent(config, base->hardware, "MaxText would not start up for GPUs");
}

void note_recent(const Config *config, const Value *value, const char *feature) {
    finding_help(config_note(config, &RULE_RECENT_MAXTEXT, value, "%s needs a MaxText as recent as 451b3bc5", feature),
                 "check that the image's MaxText has commit 451b3bc5");
}

/* The smoke test has steps and a batch of its own. */
static void check_amounts(const Config *config, const Job *job) {
    const Value *steps = training_of(job)->steps, *batch = training_of(job)->per_device_batch_size;
    if (!job->cell)
        return;
    if (usable(steps) && steps->integer <= 0) {
        const bool replaced = steps->integer == 0 && steps->node->type != CVSCONF_STRING;
        finding_help(config_warning(config, &RULE_MAXTEXT_SETTING, steps, "%s",
                                    replaced ? "CVS would train for its default of 30 steps, and not for 0"
                                             : "CVS allows time for each step, so this run would time out at once"),
                     "use 1 or more");
    }
    if (usable(batch) && batch->number == 0)
        finding_help(config_warning(config, &RULE_MAXTEXT_SETTING, batch, "with a batch of 0 nothing would be trained"),
                     "use 1 or more, or a fraction such as 0.5");
}

static void check_settings(const Config *config, const Job *job) {
    const Training *training = training_of(job);

    if (usable(training->hardware) && !str_equal(training->hardware->text, "gpu"))
        finding_help(config_report_exclusive(config, &RULE_MAXTEXT_SETTING, CVSCONF_WARNING, training->hardware,
                                             "with this hardware MaxText would not start up for GPUs"),
                     "write \"gpu\"");
    check_amounts(config, job);
    const MaxTextModel *model = maxtext_model_named(value_string(training->model_name));
    for (size_t key = 0; model && model->weights != WEIGHTS_UNKNOWN && key < SHAPE_COUNT; key++)
        check_shape(config, model, key, training->shape[key]);
}

const Check CHECK_MAXTEXT_SETTINGS = {
    .of_config = check_setting_keys, .of_job = check_settings, .rules = {&RULE_MAXTEXT_SETTING, &RULE_NO_EFFECT}};
