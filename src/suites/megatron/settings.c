/* Checks the settings that do not belong to one backend: the checkpoint test, the GPU, the model and the limits. */
#include "suites/megatron/settings.h"

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "config/document.h"
#include "suites/megatron/logs.h"
#include "suites/megatron/megatron_lm.h"
#include "training/container/shell.h"
#include "training/container/volumes.h"
#include "training/jobs/checks.h"
#include "training/jobs/shared_rules.h"
#include "training/limits/checks.h"

/* The checkpoint test. */

static const Rule RULE_CHECKPOINT_DIR = {
    .name = "checkpoint-dir",
    .severity = CVSCONF_ERROR,
    .summary = "a checkpoint folder that the nodes do not share",
    .why = "In a distributed checkpoint test every node writes its part to checkpoint_dir, so the folder must be "
           "inside a volume that has the same path on the host and in the container.",
    .wrong = "\"volumes\": [], ...\n\"checkpoint_dir\": \"/mnt/shared/ckpt\"",
    .right = "\"volumes\": [\"/mnt/shared:/mnt/shared\"], ...\n\"checkpoint_dir\": \"/mnt/shared/ckpt\"",
    .evidence = {{"ROCm/cvs", "0224c434", "cvs/tests/training/megatron/megatron_distributed.py", ONLY_READ}},
};

/* CVS tests `enforce` as it is written, before it converts it to a bool. */
void drop_checkpoint_placeholders(Config *config) {
    if (!json_is_truthy(member_meant(member_meant(config->root, "checkpoint"), "enforce")))
        drop_unfilled_checkpoint(config);
}

static void check_checkpoint_steps(const Config *config, const Checkpoint *checkpoint) {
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

static void check_checkpoint_folder(const Config *config, const Value *folder) {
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
    check_checkpoint_steps(config, checkpoint);

    if (!is_on(checkpoint->enforce))
        return;
    if (megatron_backend(config) == BACKEND_MEGATRON_LM)
        finding_help(config_warning(config, &RULE_NO_EFFECT, checkpoint->enforce,
                                    "CVS skips the checkpoint test on an image that is not Primus"),
                     "use a Primus image, or set enforce to false");
    if (config->training->distributed)
        check_checkpoint_folder(config, checkpoint->checkpoint_dir);
}

const Check CHECK_MEGATRON_CHECKPOINT = {.of_config = check_checkpoint,
                                         .of_format = true,
                                         .rules = {&RULE_CHECKPOINT_STEPS, &RULE_CHECKPOINT_DIR, &RULE_NO_EFFECT}};

/* Models, precisions and GPUs that do not go together. */

static void check_trainer(const Config *config, const Job *job) {
    const TrainParams *params = &megatron_job(job)->params;
    const Value *value = job->from.precision;
    check_shell_text(config, params->model_name);
    check_shell_text(config, params->tokenizer_model);
    check_shell_text(config, value->in_key ? NULL : value);
    if (job->precision && (job->precision->bit & MX_FORMATS) && config->training->gpu && !config->training->gpu->has_mx)
        finding_help(
            finding_explained_by(config_report_exclusive(config, &RULE_UNSUPPORTED_PRECISION, CVSCONF_WARNING, value,
                                                         "%s needs a gfx950 GPU, which %s is not; the job would fail",
                                                         job->precision->name, config->training->gpu->name),
                                 value->in_key ? job->cell->body : NULL),
            job->cell ? "take this cell out of runs and out of the threshold file" : "use BF16 or FP8");
}

static void check_later_gpu(const Config *config) {
    const Gpu *gpu = config->training->gpu;
    if (!gpu || !gpu->cvs_commit)
        return;
    finding_help(
        config_warning(config, &RULE_BAD_VALUE, config->training->common->gpu_name,
                       "%s needs a CVS that has its template, such as %s; one without it would refuse the file",
                       gpu->name, gpu->cvs_commit),
        "make sure that your CVS has that template, or write %s", word_list(config->arena, GPU_NAMES, "or"));
    if (megatron_backend(config) == BACKEND_MEGATRON_LM)
        finding_help(config_warning(config, &RULE_NEEDS_PRIMUS, config->training->common->container.image,
                                    "CVS supports %s only on Primus; this image is Megatron-LM's", gpu->name),
                     "use a container.image with \"primus\" in its name");
}

const Check CHECK_MEGATRON_TRAINER = {
    .of_config = check_later_gpu, .of_job = check_trainer, .rules = {&RULE_UNSUPPORTED_PRECISION}};

static void check_primus_only(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const Value *named = job->cannot_start ? names_primus_only_model(&own->params) : NULL;
    const bool wrong_backend = own->backend == BACKEND_MEGATRON_LM;
    if (named)
        finding_help(finding_assumed(config_error(
                         config, &RULE_NEEDS_PRIMUS, named, "%s runs only on Primus, and only distributed; %s",
                         MODEL_SHAPES[MODEL_LLAMA3_405B].title,
                         wrong_backend ? "this image is Megatron-LM's" : "this config is for one node")),
                     "use %s",
                     wrong_backend ? "a container.image with \"primus\" in its name" : "the distributed template");
}

const Check CHECK_PRIMUS_ONLY = {.of_job = check_primus_only, .of_format = true, .rules = {&RULE_NEEDS_PRIMUS}};

/* A limit that CVS's own arithmetic fails. */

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
