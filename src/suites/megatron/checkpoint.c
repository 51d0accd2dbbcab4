/* The checkpoint block. */
#include "base/number.h"
#include "base/str.h"
#include "config/document.h"
#include "suites/megatron/checks.h"
#include "training/container/shell.h"
#include "training/container/volumes.h"

static const Rule RULE_CHECKPOINT_DIR = {
    .name = "checkpoint-dir",
    .severity = CVSCONF_ERROR,
    .summary = "a checkpoint folder that the nodes do not share",
    .why = "In a distributed checkpoint test every node writes its part to checkpoint_dir, so the folder must be "
           "inside a volume that has the same path on the host and in the container.",
    .wrong = "\"volumes\": [], ... \"checkpoint_dir\": \"/mnt/shared/ckpt\"",
    .right = "\"volumes\": [\"/mnt/shared:/mnt/shared\"], ... \"checkpoint_dir\": \"/mnt/shared/ckpt\"",
    .evidence = {{"ROCm/cvs", "0224c434", "cvs/tests/training/megatron/megatron_distributed.py", ONLY_READ}},
};

/* CVS looks at `enforce` before it has given it a type. */
void drop_checkpoint_placeholders(Config *config) {
    if (!json_is_truthy(member_meant(member_meant(config->root, "checkpoint"), "enforce")))
        drop_unfilled_checkpoint(config);
}

int64_t last_checkpoint(const Checkpoint *checkpoint) {
    return checkpoint->save_iters->integer / checkpoint->save_interval->integer * checkpoint->save_interval->integer;
}

bool checkpoint_test_runs(const Config *config) {
    return is_on(megatron_fields(config)->checkpoint.enforce) && megatron_backend(config) == BACKEND_PRIMUS;
}

static void check_steps(const Config *config, const Checkpoint *checkpoint) {
    if (!usable(checkpoint->save_interval) || !usable(checkpoint->save_iters) || !usable(checkpoint->resume_iters))
        return;
    const cvsconf_severity severity = error_if(is_on(checkpoint->enforce));
    const long long interval = checkpoint->save_interval->integer;
    const long long saved = checkpoint->save_iters->integer;
    const long long last = last_checkpoint(checkpoint);
    const Value *saving = value_to_blame(NULL, (const Value *[]){checkpoint->save_iters, checkpoint->save_interval}, 2);
    if (last < 1)
        finding_help(config_report(config, &RULE_CHECKPOINT_STEPS, severity, saving,
                                   "no checkpoint is saved: the run stops at step %lld, and the first is due at %lld",
                                   saved, interval),
                     "set save_iters to %lld and resume_iters above it, or lower save_interval", interval + 1);
    else if (last == saved)
        finding_help(config_report(config, &RULE_CHECKPOINT_STEPS, severity, saving,
                                   "the saving run stops on its last checkpoint, step %lld, and must go past it", last),
                     "set save_iters to %lld%s", last + 1, interval == 1 ? ", with a save_interval above 1" : "");
    if (last >= 1 && checkpoint->resume_iters->integer <= last)
        finding_help(config_report(config, &RULE_CHECKPOINT_STEPS, severity, checkpoint->resume_iters,
                                   "the resumed run would train no step: it starts after step %lld, and stops at %lld",
                                   last, (long long)checkpoint->resume_iters->integer),
                     "set resume_iters to %lld or more", last + 1);
}

static void check_folder(const Config *config, const Value *folder) {
    if (!usable(folder))
        return;
    if (!folder->text[0])
        finding_help(config_report_exclusive(config, &RULE_CHECKPOINT_DIR, CVSCONF_ERROR, folder,
                                             "a distributed checkpoint test needs checkpoint_dir"),
                     "write %s", field_advice(config->arena, folder->field));
    else if (mount_of(config, shell_sees(config->arena, folder->text)) == MOUNT_NONE)
        advise_mount(config,
                     config_report_exclusive(config, &RULE_CHECKPOINT_DIR, CVSCONF_ERROR, folder,
                                             "checkpoint_dir is in no volume that has the same path on both sides; "
                                             "the other nodes would not find the checkpoint"),
                     folder->text);
}

/* A quoted "false" turns the test off, yet is true where CVS decides whether these placeholders count. */
const char *checkpoint_placeholder_help(const Config *config, const JsonNode *node) {
    const bool exemptible = node->key ? str_equal(node->key, "checkpoint_dir")
                                      : node->parent->key && str_equal(node->parent->key, "volumes");
    if (!exemptible)
        return NULL;
    const char *enforce = json_string(member_meant(member_meant(config->root, "checkpoint"), "enforce"));
    return enforce && str_find_any_case(enforce, FALSE_WORDS)
               ? "write checkpoint.enforce as false, without quotes: only then does CVS ignore this"
               : NULL;
}

static void check_checkpoint(const Config *config) {
    const Checkpoint *checkpoint = &megatron_fields(config)->checkpoint;
    check_steps(config, checkpoint);

    if (!is_on(checkpoint->enforce))
        return;
    if (megatron_backend(config) == BACKEND_MEGATRON_LM)
        finding_help(config_warning(config, &RULE_NO_EFFECT, checkpoint->enforce,
                                    "CVS skips the checkpoint test on an image that is not Primus"),
                     "use a Primus image, or set enforce to false");
    if (config->training->distributed)
        check_folder(config, checkpoint->checkpoint_dir);
}

const Check CHECK_MEGATRON_CHECKPOINT = {.of_config = check_checkpoint,
                                         .of_format = true,
                                         .rules = {&RULE_CHECKPOINT_STEPS, &RULE_CHECKPOINT_DIR, &RULE_NO_EFFECT}};
