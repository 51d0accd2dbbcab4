/* Settings that MaxText would refuse, or that it or CVS overrules. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"

#include "suites/maxtext/known_keys.h"
#include "suites/maxtext/maxtext.h"

static void report_unknown_setting(Config *config, const Value *setting) {
    const char *meant = diag_wants_advice(&config->diag) ? maxtext_key_meant(setting->key) : NULL;
    Finding *finding = diag_warning(&config->diag, RULE_UNKNOWN_KEY, json_key_place(config->arena, setting->node),
                                    "unknown key %s; MaxText would refuse it, unless the image's version knows it",
                                    quoted(config->arena, setting->key));
    finding_suggest(finding, meant, "delete it, or check it against base.yml in the image");
    if (meant && maxtext_key_surely_means(setting->key, meant) &&
        is_sole_misspelling(setting->node, setting->owner->field, meant))
        finding_edit(finding, finding->place, json_quoted(config->arena, meant));
    /* What was meant for that key is unknown, so the checks that read it pass over it. */
    Value *intended =
        finding->edits && !diag_hides(&config->diag, finding) ? value_member(setting->owner, meant) : NULL;
    if (intended && intended->state == VALUE_ABSENT)
        intended->state = VALUE_FAULTY;
}

static void check_keys(Config *config, const Value *object, bool is_body) {
    static const char *const overwritten[] = {"enable_checkpointing", "tokenizer_path", "run_name",
                                              "base_output_directory", NULL};
    const size_t in_bodies_only = 2;
    VALUE_EACH (setting, object) {
        if (!setting->node || setting->field->key)
            continue;
        if (str_listed(setting->key, overwritten + (is_body ? 0 : in_bodies_only)))
            finding_help(config_warning(config, RULE_NO_EFFECT, setting, "CVS overwrites %s here", setting->key),
                         "delete it");
        else if (!maxtext_knows(setting->key))
            report_unknown_setting(config, setting);
    }
}

static void check_shape(Config *config, const MaxTextModel *model, size_t key, const Value *value) {
    double number;
    if (usable(value) && maxtext_model_setting(model, key) &&
        !(parse_number(value->text, &number) && number == (double)maxtext_model_setting(model, key)))
        finding_help(config_warning(config, RULE_NO_EFFECT, value,
                                    "%s's own %s of %lld wins over this, even with override_model_config", model->name,
                                    value->key, (long long)maxtext_model_setting(model, key)),
                     "delete it, or choose another model_name");
}

void check_setting_keys(Config *config) {
    const MaxTextFields *settings = &maxtext_of(config)->settings;
    const Training *base = &settings->train_params.maxtext_config;
    check_keys(config, base->self, false);
    VALUE_EACH (body, settings->sweeps)
        check_keys(config, body, true);
    if (is_on(settings->checkpoint_resume.enabled))
        check_keys(config, settings->checkpoint_resume.smoke_model_overrides, true);
    const MaxTextModel *model = maxtext_model_named(value_string(base->model_name));
    for (size_t key = 0; model && key < SHAPE_COUNT; key++)
        check_shape(config, model, key,
                    value_member(settings->checkpoint_resume.smoke_model_overrides, base->shape[key]->key));
}

void note_recent(Config *config, const Value *value, const char *feature) {
    finding_help(config_note(config, RULE_RECENT_MAXTEXT, value, "%s needs a recent MaxText", feature),
                 "check that the image's MaxText has commit 451b3bc5");
}

static void report_absent(Config *config, Value *setting, const char *effect) {
    /* The search for a misspelling reads every key, so it is made once and not for each cell. */
    if (setting->state == VALUE_ABSENT && !setting->fault)
        setting->fault = report_missing(&config->diag, CVSCONF_WARNING, setting->owner, setting->field, effect);
}

static void check_packing(Config *config, const Run *run) {
    const Training *training = &run->training;
    const Value *segments = training->max_segments_per_seq;
    if (!value_is(training->attention, "cudnn_flash_te") || training->packing->state == VALUE_FAULTY ||
        is_off(training->packing) || segments->state == VALUE_FAULTY || value_integer(segments) > 0)
        return;
    finding_help(
        config_warning(
            config, RULE_MAXTEXT_SETTING,
            BLAME(run, training->max_segments_per_seq, training->attention, training->packing),
            "with packing, cudnn_flash_te needs max_segments_per_seq; recent MaxText versions would refuse this"),
        "set max_segments_per_seq to a number such as 32, or packing to false");
}

/* The smoke test has steps and a batch of its own. */
static void check_amounts(Config *config, const Run *run) {
    const Value *steps = run->training.steps, *batch = run->training.per_device_batch_size;
    if (!run->cell)
        return;
    if (usable(steps) && steps->integer <= 0) {
        const bool replaced = steps->integer == 0 && steps->node->type != CVSCONF_STRING;
        finding_help(config_warning(config, RULE_MAXTEXT_SETTING, steps, "%s",
                                    replaced ? "CVS would train for its default of 30 steps, and not for 0"
                                             : "CVS allows time for each step, so this run would time out at once"),
                     "use 1 or more");
    }
    const bool overruled = run->from_key && batch->owner != run->cell->body && value_member(run->from_key, batch->key);
    if (usable(batch) && batch->number == 0 && !overruled)
        finding_help(config_warning(config, RULE_MAXTEXT_SETTING, batch, "with a batch of 0 nothing would be trained"),
                     "use 1 or more, or a fraction such as 0.5");
}

void check_settings(Config *config, const Run *run) {
    const Training *training = &run->training;
    report_absent(config, training->base_config, "MaxText would have no default sharding rules");
    report_absent(config, training->hardware, "MaxText would not start up for GPUs");
    if (usable(training->hardware) && !str_equal(training->hardware->text, "gpu"))
        finding_help(config_warning(config, RULE_MAXTEXT_SETTING, training->hardware,
                                    "with this hardware MaxText would not start up for GPUs"),
                     "write \"gpu\"");
    check_packing(config, run);
    check_amounts(config, run);
    const MaxTextModel *meant =
        usable(training->model_name) ? maxtext_model_misspelt(config->arena, training->model_name->text) : NULL;
    if (meant)
        finding_suggest(config_judge(config, RULE_MAXTEXT_SETTING, CVSCONF_WARNING, training->model_name,
                                     "MaxText knows no model in this spelling"),
                        meant->name, "");
    const MaxTextModel *model = maxtext_model_named(value_string(training->model_name));
    for (size_t key = 0; model && key < SHAPE_COUNT; key++)
        check_shape(config, model, key, training->shape[key]);
}
