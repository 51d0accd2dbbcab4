/* Settings that Megatron-LM's scripts refuse, ignore or take for something else. */
#include "base/quote.h"
#include "base/str.h"
#include "document/schema/reader.h"
#include "suites/megatron/checks.h"
#include "suites/megatron/megatron_lm.h"
#include "training/container/shell.h"
#include "training/jobs/step_rules.h"

static const Rule RULE_CHECKPOINT_FORMAT = {
    .name = "checkpoint-format",
    .severity = CVSCONF_WARNING,
    .summary = "a script whose checkpoint format does not suit its FSDP",
    .why = "Megatron-LM's script turns FSDP on for Qwen3 32B, and leaves the checkpoint format at torch, which FSDP "
           "refuses. Another version of the script may not, so it is a warning.",
    .wrong = "\"model_size\": \"32B\"",
    .right = "the same, with \"CKPT_FORMAT\": \"torch_dist\" in container.env",
    .evidence = {{"ROCm/Megatron-LM", "d026b782", "examples/qwen3/train_qwen3.sh", WAS_RUN},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN}},
};

enum { FEWEST_STEPS_FOR_AVERAGE = 4 };

static void check_names_agree(const Config *config, const MegatronJob *own) {
    const TrainParams *params = &own->params;
    const FamilyModel *trained = own->script_model;
    const FamilyModel *of_tokenizer = family_model_named(params->tokenizer_model->text);
    const FamilyModel *of_name = family_model_named(value_string(params->model_name));
    const bool by_size = !own->family->fixed_layout;
    const Value *odd = of_name && of_name != trained ? params->model_name : NULL;
    if (of_tokenizer && of_tokenizer != trained)
        odd = of_name == trained || !by_size ? params->tokenizer_model : params->model_size;
    if (!odd)
        return;
    Arena *arena = config->arena;
    Finding *finding =
        config_report_exclusive(config, &RULE_MODEL_MISMATCH, CVSCONF_WARNING, odd,
                                "model_name, tokenizer_model and model_size disagree; Megatron-LM would train %s",
                                MODEL_SHAPES[trained->shape].title);
    if (by_size)
        finding_note(finding, "it goes by tokenizer_model %s and model_size %s, not by model_name %s",
                     quoted(arena, params->tokenizer_model->text), quoted(arena, params->model_size->text),
                     quoted(arena, params->model_name->text));
    else
        finding_note(finding, "its %s script has no other model", own->family->title);
    finding_help(finding, "make all three name the model that you mean");
}

static void check_model(const Config *config, const MegatronJob *own) {
    Arena *arena = config->arena;
    const TrainParams *params = &own->params;
    if (!usable(params->tokenizer_model))
        return;
    if (!own->family)
        finding_help(config_report_exclusive(
                         config, &RULE_UNKNOWN_MODEL, CVSCONF_ERROR, params->tokenizer_model,
                         "tokenizer_model names no model family that CVS has a script for; the job would never start"),
                     "use a name that contains %s", family_list(arena));
    else if (own->script_model)
        check_names_agree(config, own);
    else if (script_model_size(arena, params->model_size))
        finding_help(config_report_exclusive(config, &RULE_UNKNOWN_MODEL, CVSCONF_ERROR, params->model_size,
                                             "Megatron-LM's script has no %s of size %s; the job would never start",
                                             own->family->title, quoted(arena, params->model_size->text)),
                     "set model_size to %s", family_sizes(arena, own->family));
}

static void check_precision(const Config *config, const Job *job, const Family *family) {
    const Value *value = job->from.precision;
    const Precision *asked = precision_named(value_string(value));
    if (!asked || (family->precisions & asked->bit))
        return;
    const bool ignored = family->ignored_precisions & asked->bit;
    Finding *finding =
        config_report_exclusive(config, &RULE_UNSUPPORTED_PRECISION, error_if(!ignored), value,
                                "Megatron-LM's %s script has no %s; %s would run under that label", family->title,
                                asked->name, ignored ? "unless the image has a newer one, BF16" : "another precision");
    finding_explained_by(finding, value->in_key ? job->cell->body : NULL);
    finding_help(finding, "use %s", precision_list(config->arena, family->precisions));
}

static void check_fsdp(const Config *config, const Job *job, const MegatronJob *own) {
    const TrainParams *params = &own->params;
    const bool always = !own->family->is_llama;
    const ScriptVariable *format = script_variable(config, own, VARIABLE_CKPT_FORMAT);
    if (job->pp > 1)
        finding_help(config_error(config, &RULE_FSDP_PIPELINE,
                                  always ? job->from.pp : JOB_BLAME(job, job->from.pp, params->fsdp),
                                  "FSDP%s refuses pipeline stages; the job would stop at start-up",
                                  always ? ", which Megatron-LM's script turns on for this model," : ""),
                     "set pipeline_parallelism to \"1\"%s", always ? "" : ", or fsdp to \"0\"");
    else if (always && (!format || (format->text && str_equal(format->text, "torch"))))
        finding_help(config_warning(config, &RULE_CHECKPOINT_FORMAT, params->model_size,
                                    "Megatron-LM's script gives this model FSDP and a checkpoint format that FSDP "
                                    "refuses; the job may stop at start-up"),
                     "set container.env.CKPT_FORMAT to \"torch_dist\"");
    if (!always && job->tp == 1 && value_integer(params->tensor_parallelism) > 1)
        finding_help(config_warning(config, &RULE_NO_EFFECT, JOB_BLAME(job, params->tensor_parallelism, params->fsdp),
                                    "with fsdp on, Megatron-LM's Llama script resets tensor_parallelism to 1"),
                     "set tensor_parallelism to \"1\", or fsdp to \"0\"");
}

static void check_ignored(const Config *config, const Job *job, const Value *written, int64_t used) {
    if (given(written) && written->integer != used)
        finding_help(config_warning(config, &RULE_NO_EFFECT, written,
                                    "Megatron-LM's %s script ignores %s, and runs as if it were %lld",
                                    megatron_job(job)->family->title, written->key, (long long)used),
                     "write \"%lld\"", (long long)used);
}

static void check_ignored_settings(const Config *config, const Job *job, const MegatronJob *own) {
    const TrainParams *params = &own->params;
    const Value *sequence = params->sequence_length;
    if (given(sequence) && job->sequence && sequence->integer != job->sequence)
        finding_help(config_warning(config, &RULE_NO_EFFECT, sequence,
                                    "Megatron-LM's script ignores sequence_length for this model, and trains on %lld "
                                    "tokens",
                                    (long long)job->sequence),
                     "set container.env.SEQ_LEN to \"%lld\", or write \"%lld\" here", (long long)sequence->integer,
                     (long long)job->sequence);
    if (own->family->fixed_layout) {
        check_ignored(config, job, params->tensor_parallelism, job->tp);
        check_ignored(config, job, params->pipeline_parallelism, job->pp);
    }
    if (is_on(params->fsdp))
        check_ignored(config, job, params->fsdp, job->fsdp);
    if (is_on(params->recompute))
        check_ignored(config, job, params->recompute, job->recompute);
}

static void check_overrides(const Config *config, const Value *overrides) {
    if (given(overrides) && (overrides->node->type == CVSCONF_OBJECT ? overrides->node->count > 0 : overrides->text[0]))
        finding_help(config_warning(config, &RULE_NO_EFFECT, overrides,
                                    "primus_cli_overrides does nothing here: this image is Megatron-LM's"),
                     "delete it, or use a container.image with \"primus\" in its name");
}

static void check_steps(const Config *config, const Job *job, const MegatronJob *own) {
    const FamilyModel *model = own->script_model;
    const bool own_schedule =
        script_variable(config, own, VARIABLE_LR_WARMUP_ITERS) || script_variable(config, own, VARIABLE_LR_DECAY_ITERS);
    const int fewest = model && !own_schedule ? model->fewest_steps : 0;
    const int advised = fewest > FEWEST_STEPS_FOR_AVERAGE ? fewest : FEWEST_STEPS_FOR_AVERAGE;
    if (job->steps && job->steps < advised)
        finding_help(config_report(config, &RULE_TOO_FEW_STEPS, error_if(job->steps < fewest), job->from.steps, "%s",
                                   job->steps < fewest
                                       ? "this run is too short for the script's warm-up; it would stop at start-up"
                                       : "Megatron-LM's averages leave out three steps, so this run would have none"),
                     "train for %d steps or more", advised);
    else if (model && model->most_steps && job->steps > model->most_steps)
        finding_help(config_error(config, &RULE_BAD_VALUE, job->from.steps,
                                  "Megatron-LM's %s script leaves at step %d; CVS would wait in vain for the last step",
                                  own->family->title, model->most_steps),
                     "train for %d steps or fewer", model->most_steps);
}

static void check_counts(const Config *config, const MegatronJob *own) {
    for (ScriptVariableId id = VARIABLE_CP; id <= VARIABLE_MAX_POSITION_EMBEDDINGS; id++) {
        const ScriptVariable *variable = script_variable(config, own, id);
        if (variable && variable->text && !variable->count)
            finding_help(config_report_exclusive(config, &RULE_BAD_VALUE, CVSCONF_ERROR, variable->value,
                                                 "Megatron-LM's script takes %s as a count; the job would stop at "
                                                 "start-up",
                                                 variable->value->key),
                         "write plain digits from 1, or delete it");
    }
}

static void check_job(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    if (own->backend != BACKEND_MEGATRON_LM)
        return;
    check_shell_text(config, own->params.model_size);
    check_model(config, own);
    check_steps(config, job, own);
    check_overrides(config, own->params.primus_cli_overrides);
    if (!own->family)
        return;
    check_precision(config, job, own->family);
    check_counts(config, own);
    if (job->fsdp)
        check_fsdp(config, job, own);
    if (own->script_model)
        check_ignored_settings(config, job, own);
    if (job->nodes_train_alone && config->nodes > 1)
        finding_help(config_warning(config, &RULE_NEEDS_PRIMUS, own->params.tokenizer_model,
                                    "Megatron-LM's %s script does not join the nodes; each of the %lld would train "
                                    "alone, and the network would go untested",
                                    own->family->title, (long long)config->nodes),
                     "use Primus: a container.image with \"primus\" in its name");
}

const Check CHECK_MEGATRON_LM = {.of_job = check_job,
                                 .rules = {&RULE_UNKNOWN_MODEL, &RULE_MODEL_MISMATCH, &RULE_CHECKPOINT_FORMAT,
                                           &RULE_UNSUPPORTED_PRECISION, &RULE_NO_EFFECT, &RULE_FSDP_PIPELINE,
                                           &RULE_TOO_FEW_STEPS}};
