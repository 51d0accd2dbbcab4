/* The checkpoint block. */
#include "base/number.h"
#include "base/str.h"
#include "config/document.h"
#include "container/shell.h"
#include "container/volumes.h"
#include "suites/megatron/megatron.h"

/* As Python sees the value before CVS has given it a type. */
static bool is_truthy(const JsonNode *node) {
    double number;
    if (!node || node->type == CVSCONF_NULL)
        return false;
    if (node->type == CVSCONF_NUMBER)
        return !parse_number(node->text, &number) || number != 0;
    return node->type == CVSCONF_BOOL ? str_equal(node->text, "true") : node->text[0] || node->child;
}

/* CVS drops a volume only for the lower-case spelling, and passes any other on to Docker. */
static bool is_unfilled_volume(const JsonNode *volume) {
    return strstr(volume->text, CHANGEME);
}

static bool is_unfilled_folder(const JsonNode *member) {
    return member->key && str_equal(member->key, "checkpoint_dir") && holds_changeme(member->text);
}

void exempt_checkpoint_placeholders(Config *config) {
    JsonNode *checkpoint = member_meant(config->root, "checkpoint");
    if (is_truthy(member_meant(checkpoint, "enforce")))
        return;
    JsonNode *volumes = member_meant(config->root, "container");
    volumes = member_meant(member_meant(member_meant(volumes, "runtime"), "args"), "volumes");
    if (checkpoint)
        json_remove_if(checkpoint, is_unfilled_folder);
    if (volumes)
        json_remove_if(volumes, is_unfilled_volume);
}

int64_t last_checkpoint(const Checkpoint *checkpoint) {
    return checkpoint->save_iters->integer / checkpoint->save_interval->integer * checkpoint->save_interval->integer;
}

bool checkpoint_test_runs(const Megatron *megatron) {
    return is_on(megatron->settings.checkpoint.enforce) && megatron->backend == BACKEND_PRIMUS;
}

static void check_steps(Config *config, const Checkpoint *checkpoint) {
    if (!usable(checkpoint->save_interval) || !usable(checkpoint->save_iters) || !usable(checkpoint->resume_iters))
        return;
    const cvsconf_severity severity = error_if(is_on(checkpoint->enforce));
    const long long interval = checkpoint->save_interval->integer;
    const long long saved = checkpoint->save_iters->integer;
    const long long last = last_checkpoint(checkpoint);
    const Value *saving = value_to_blame(NULL, (Value *[]){checkpoint->save_iters, checkpoint->save_interval}, 2);
    if (last < 1)
        finding_help(config_report(config, RULE_CHECKPOINT_STEPS, severity, saving,
                                   "no checkpoint is saved: the run stops at step %lld, and the first is due at %lld",
                                   saved, interval),
                     "set save_iters to %lld and resume_iters above it, or lower save_interval", interval + 1);
    else if (last == saved)
        finding_help(config_report(config, RULE_CHECKPOINT_STEPS, severity, saving,
                                   "the saving run stops on its last checkpoint, step %lld, and must go past it", last),
                     "set save_iters to %lld%s", last + 1, interval == 1 ? ", with a save_interval above 1" : "");
    if (last >= 1 && checkpoint->resume_iters->integer <= last)
        finding_help(config_report(config, RULE_CHECKPOINT_STEPS, severity, checkpoint->resume_iters,
                                   "the resumed run would train no step: it starts after step %lld, and stops at %lld",
                                   last, (long long)checkpoint->resume_iters->integer),
                     "set resume_iters to %lld or more", last + 1);
}

static void check_folder(Config *config, Value *folder) {
    if (!usable(folder))
        return;
    if (!folder->text[0])
        folder->fault = finding_help(
            config_error(config, RULE_CHECKPOINT_DIR, folder, "a distributed checkpoint test needs checkpoint_dir"),
            "write %s", field_advice(config->arena, folder->field));
    else if (mount_of(config, shell_sees(config->arena, folder->text)) == MOUNT_NONE)
        folder->fault =
            advise_mount(config_error(config, RULE_CHECKPOINT_DIR, folder,
                                      "checkpoint_dir is in no volume that has the same path on both sides; "
                                      "the other nodes would not find the checkpoint"),
                         folder->text);
}

/* The placeholders themselves are reported; this says why they count although the test is off. */
static void explain_quoted_false(Config *config, const Value *enforce) {
    if (!is_off(enforce) || !is_truthy(enforce->node))
        return;
    for (size_t i = 0; i < config->diag.count; i++) {
        Finding *finding = config->diag.findings[i];
        const char *pointer = finding->place.pointer;
        if (finding->rule == RULE_UNFILLED_PLACEHOLDER &&
            (strstr(pointer, "/checkpoint_dir") || strstr(pointer, "/volumes/")))
            finding_help(finding,
                         "write checkpoint.enforce as false, without quotes: only then does CVS pass over this");
    }
}

void check_checkpoint(Config *config) {
    const Megatron *megatron = megatron_of(config);
    const Checkpoint *checkpoint = &megatron->settings.checkpoint;
    check_steps(config, checkpoint);
    explain_quoted_false(config, checkpoint->enforce);
    if (!is_on(checkpoint->enforce))
        return;
    if (megatron->backend == BACKEND_MEGATRON_LM)
        finding_help(config_warning(config, RULE_NO_EFFECT, checkpoint->enforce,
                                    "CVS skips the checkpoint test on an image that is not Primus"),
                     "use a Primus image, or set enforce to false");
    if (config->distributed)
        check_folder(config, checkpoint->checkpoint_dir);
}
