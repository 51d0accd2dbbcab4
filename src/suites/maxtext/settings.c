/* Settings that MaxText would refuse, or that it or CVS overrules. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"

#include "suites/maxtext/known_keys.h"
#include "suites/maxtext/maxtext.h"

static const Rule RULE_MAXTEXT_SETTING = {
    .name = "maxtext-setting",
    .severity = CVSCONF_WARNING,
    .summary = "settings that MaxText cannot start with",
    .why = "MaxText starts up for GPUs only with hardware gpu. Recent versions refuse packing with the cudnn_flash_te "
           "kernel unless max_segments_per_seq is above 0. The steps and the batch must be above 0.",
    .wrong = "\"attention\": \"cudnn_flash_te\"",
    .right = "\"attention\": \"cudnn_flash_te\", \"max_segments_per_seq\": 32",
    .evidence = {{"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/configs/types.py", WAS_RUN},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/utils/max_utils.py", ONLY_READ}},
};

const Rule RULE_RECENT_MAXTEXT = {
    .name = "recent-maxtext",
    .severity = CVSCONF_NOTE,
    .summary = "a setting that older MaxText versions lack",
    .why = "The two eval start-up flags and the two fsdp-as-dp-for-attn presets are in MaxText from commit 451b3bc5. "
           "An older one refuses them.",
    .wrong = "\"eval_cache_prefill_in_background\": true, with an older image",
    .right = "the same with train_params.maxtext_branch on a recent MaxText",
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
        is_sole_misspelling(setting->node, setting->owner->field, meant))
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

static void check_overwritten(const Config *config, const Value *setting, bool in_body) {
    static const char *const always[] = {"run_name", "base_output_directory", NULL};
    static const char *const in_bodies[] = {"enable_checkpointing", "tokenizer_path", NULL};
    if (str_listed(setting->key, always) || (in_body && str_listed(setting->key, in_bodies)))
        finding_help(config_warning(config, &RULE_NO_EFFECT, setting, "CVS overwrites %s here", setting->key),
                     "delete it");
}

static void check_shape(const Config *config, const MaxTextModel *model, size_t key, const Value *value) {
    double number;
    if (usable(value) && maxtext_model_setting(model, key) &&
        !(parse_number(value->text, &number) && number == (double)maxtext_model_setting(model, key)))
        finding_help(config_warning(config, &RULE_NO_EFFECT, value,
                                    "%s's own %s of %lld wins over this, even with override_model_config", model->name,
                                    value->key, (long long)maxtext_model_setting(model, key)),
                     "delete it, or choose another model_name");
}

static bool some_job_lacks(const Config *config, const Value *setting) {
    for (size_t i = 0; i < config->job_count; i++) {
        const Training *training = training_of(&config->jobs[i]);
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
    const MaxTextModel *model = maxtext_model_named(value_string(base->model_name));
    for (size_t key = 0; model && key < SHAPE_COUNT; key++)
        check_shape(config, model, key,
                    value_member(settings->checkpoint_resume.smoke_model_overrides.self, base->shape[key]->key));
}

void note_recent(const Config *config, const Value *value, const char *feature) {
    finding_help(config_note(config, &RULE_RECENT_MAXTEXT, value, "%s needs a recent MaxText", feature),
                 "check that the image's MaxText has commit 451b3bc5");
}

static void check_packing(const Config *config, const Job *job) {
    const Training *training = training_of(job);
    const Value *segments = training->max_segments_per_seq;
    if (!value_is(training->attention, "cudnn_flash_te") || training->packing->state == VALUE_FAULTY ||
        is_off(training->packing) || segments->state == VALUE_FAULTY || value_integer(segments) > 0)
        return;
    finding_help(
        config_warning(
            config, &RULE_MAXTEXT_SETTING,
            SETTING_BLAME(job, training->max_segments_per_seq, training->attention, training->packing),
            "with packing, cudnn_flash_te needs max_segments_per_seq; recent MaxText versions would refuse this"),
        "set max_segments_per_seq to a number such as 32, or packing to false");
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
    const bool overruled =
        settings_from_key(job) && batch->owner != job->cell->body && value_member(settings_from_key(job), batch->key);
    if (usable(batch) && batch->number == 0 && !overruled)
        finding_help(config_warning(config, &RULE_MAXTEXT_SETTING, batch, "with a batch of 0 nothing would be trained"),
                     "use 1 or more, or a fraction such as 0.5");
}

static void check_settings(const Config *config, const Job *job) {
    const Training *training = training_of(job);

    if (usable(training->hardware) && !str_equal(training->hardware->text, "gpu"))
        finding_help(config_warning(config, &RULE_MAXTEXT_SETTING, training->hardware,
                                    "with this hardware MaxText would not start up for GPUs"),
                     "write \"gpu\"");
    check_packing(config, job);
    check_amounts(config, job);
    const MaxTextModel *meant =
        usable(training->model_name) ? maxtext_model_misspelt(config->arena, training->model_name->text) : NULL;
    if (meant)
        finding_suggest(config_report_exclusive(config, &RULE_MAXTEXT_SETTING, CVSCONF_WARNING, training->model_name,
                                                "MaxText knows no model in this spelling"),
                        meant->name, "");
    const MaxTextModel *model = maxtext_model_named(value_string(training->model_name));
    for (size_t key = 0; model && key < SHAPE_COUNT; key++)
        check_shape(config, model, key, training->shape[key]);
}

const Check CHECK_MAXTEXT_SETTINGS = {
    .of_config = check_setting_keys, .of_job = check_settings, .rules = {&RULE_MAXTEXT_SETTING, &RULE_NO_EFFECT}};
