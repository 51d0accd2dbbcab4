/* Settings that the backend refuses, ignores or takes for something else. */
#include "base/quote.h"
#include "base/str.h"
#include "container/shell.h"
#include "suites/megatron/checks.h"

static const Rule RULE_NEEDS_PRIMUS = {
    .name = "needs-primus",
    .severity = CVSCONF_ERROR,
    .summary = "a model that only distributed Primus can train",
    .why = "Megatron-LM's scripts have no Llama 3.1 405B, and one node cannot hold it. CVS picks Primus when the "
           "image's name contains \"primus\".",
    .wrong = "\"image\": \"rocm/megatron-lm:v25.9\", ... \"model_name\": \"llama3.1_405B\"",
    .right = "\"image\": \"rocm/primus:v25.10\", ... \"model_name\": \"llama3.1_405B\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "docs/reference/configuration-files/training/megatron.rst", ONLY_READ}},
};

static const Rule RULE_MODEL_MISMATCH = {
    .name = "model-mismatch",
    .severity = CVSCONF_WARNING,
    .summary = "model fields that name different models",
    .why = "On Megatron-LM, model_name is only a label: tokenizer_model and model_size decide what is trained. If they "
           "disagree, the report carries the name of a model that was not measured.",
    .wrong = "\"model_name\": \"llama3.3_70B\", \"model_size\": \"8\"",
    .right = "\"model_name\": \"llama3.1_8B\", \"model_size\": \"8\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ}},
};

static const Rule RULE_FSDP_PIPELINE = {
    .name = "fsdp-pipeline",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "FSDP together with pipeline stages",
    .why = "Megatron's FSDP refuses pipelining. Primus turns FSDP on for the 70B models by itself; there this is a "
           "warning.",
    .wrong = "\"fsdp\": \"1\", \"pipeline_parallelism\": \"2\"",
    .right = "\"fsdp\": \"1\", \"pipeline_parallelism\": \"1\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"AMD-AGI/Primus", "fd1eeabb", "examples/megatron/configs/MI300X/llama3.1_70B-BF16-pretrain.yaml",
                  WAS_RUN}},
};

static const Rule RULE_TOO_FEW_STEPS = {
    .name = "too-few-steps",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a run too short to measure",
    .why = "Primus needs more steps than its two of warm-up. Megatron-LM's averages leave out the first two steps and "
           "the last, so fewer than four is a warning.",
    .wrong = "\"training_iterations\": \"2\"",
    .right = "\"training_iterations\": \"20\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/optimizer_param_scheduler.py", WAS_RUN},
                 {"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", ONLY_READ}},
};

enum { FEWEST_PRIMUS_STEPS = 3, FEWEST_MEGATRON_LM_STEPS = 4 };

static void check_names_agree(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const TrainParams *params = &own->params;
    const Model *of_tokenizer = model_of_tokenizer(params->tokenizer_model->text);
    const Model *of_size = given(params->model_size) || own->family->is_llama
                               ? model_of_size(value_integer(params->model_size), own->family)
                               : NULL;
    const PrimusRecipe *recipe = own->recipe;
    const Value *odd = NULL;
    if (of_tokenizer && of_size && of_tokenizer != of_size)
        odd = recipe && recipe->model == of_size ? params->tokenizer_model : params->model_size;
    else if (recipe &&
             (recipe->family != own->family || (job->model && (!recipe->model || recipe->model->shape != job->model))))
        odd = params->model_name;
    if (!odd)
        return;
    Arena *arena = config->arena;
    Finding *finding =
        config_report_exclusive(config, &RULE_MODEL_MISMATCH, CVSCONF_WARNING, odd,
                                "model_name, tokenizer_model and model_size disagree; Megatron-LM would train %s",
                                job->model ? job->model->title : own->family->title);
    finding_note(finding, "it goes by tokenizer_model %s and model_size %s, not by model_name %s",
                 quoted(arena, params->tokenizer_model->text), params->model_size->text,
                 quoted(arena, params->model_name->text));
    finding_help(finding, "make all three name the model that you mean");
}

static void check_megatron_lm_model(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const TrainParams *params = &own->params;
    if (!usable(params->tokenizer_model))
        return;
    if (!own->family)
        finding_help(config_report_exclusive(
                         config, &RULE_UNKNOWN_MODEL, CVSCONF_ERROR, params->tokenizer_model,
                         "tokenizer_model names no model family that CVS has a script for; the job would never start"),
                     "use a name that contains %s", family_list(config->arena));
    else if (own->family->size_picks_model && !job->model && usable(params->model_size))
        finding_help(config_report_exclusive(config, &RULE_UNKNOWN_MODEL, CVSCONF_ERROR, params->model_size,
                                             "Megatron-LM's script has no %s of size %s; the job would never start",
                                             own->family->title, params->model_size->text),
                     "use %s", script_sizes(config->arena, own->family));
    else
        check_names_agree(config, job);
}

static void check_primus_model(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const Value *name = own->params.model_name;
    if (!usable(name))
        return;
    if (!own->recipe)
        finding_suggest(config_report_exclusive(config, &RULE_UNKNOWN_MODEL, CVSCONF_WARNING, name,
                                                "Primus has no recipe for %s; the job fails unless the image adds one",
                                                quoted(config->arena, name->text)),
                        recipe_nearest(name->text),
                        "use a name such as \"llama3.1_8B\", or check that the image has this one");
    else if (!strstr(name->text, own->recipe->name))
        finding_help(config_report_exclusive(config, &RULE_UNKNOWN_MODEL, CVSCONF_ERROR, name,
                                             "Primus has no recipe in this letter case; the job would never start"),
                     "write \"%s\"", own->recipe->name);
}

static void note_unknown_shape(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const TrainParams *params = &own->params;
    const Value *name = own->backend == BACKEND_PRIMUS ? params->model_name : params->tokenizer_model;
    const bool explained = !usable(name) || (own->backend != BACKEND_PRIMUS && !usable(params->model_size));
    if (!job->model && !explained)
        finding_help(
            finding_explained_by(
                config_report_exclusive(
                    config, &RULE_NOT_CHECKED, CVSCONF_NOTE, name,
                    "cvsconf does not know this model's shape, so layers, heads, memory and speed go unchecked"),
                params->model_size),
            "check by hand that TP divides the heads and PP the layers");
}

static Finding *report_unsupported_precision(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const Precision *precision = job->precision;
    const Value *value = job->from.precision;
    const unsigned recipes = BF16 | FP8 | (own->recipe && own->recipe->has_mx ? MX_FORMATS : 0);
    if (own->backend == BACKEND_MEGATRON_LM && own->family && !(own->family->precisions & precision->bit))
        return finding_help(
            config_error(config, &RULE_UNSUPPORTED_PRECISION, value,
                         "Megatron-LM's %s script has no %s; another precision would run under that label",
                         own->family->title, precision->name),
            "use %s", precision_list(config->arena, own->family->precisions));
    if ((precision->bit & MX_FORMATS) && config->gpu && !config->gpu->has_mx)
        return finding_help(config_warning(config, &RULE_UNSUPPORTED_PRECISION, value,
                                           "%s needs a gfx950 GPU, which %s is not; the job would fail",
                                           precision->name, config->gpu->name),
                            job->cell ? "take this cell out of runs and out of the threshold file" : "use BF16 or FP8");
    if (own->backend == BACKEND_PRIMUS && own->recipe && !(recipes & precision->bit))
        return finding_help(config_warning(config, &RULE_UNSUPPORTED_PRECISION, value,
                                           "Primus has no %s recipe for %s; the job fails unless the image adds one",
                                           precision->name, own->recipe->name),
                            "use %s", precision_list(config->arena, recipes));
    return NULL;
}

static void check_precision(const Config *config, const Job *job) {
    const Value *value = job->from.precision;
    Finding *finding = job->precision ? report_unsupported_precision(config, job) : NULL;
    if (finding)
        finding_explained_by(finding_about(finding, value, true), value->in_key ? job->cell->body : NULL);
    check_shell_text(config, value->in_key ? NULL : value);
}

static void check_ignored_by_primus(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const TrainParams *params = &own->params;
    if (given(params->sequence_length) && job->sequence && params->sequence_length->integer != job->sequence)
        finding_help(config_warning(config, &RULE_NO_EFFECT, params->sequence_length,
                                    "Primus ignores sequence_length, and trains on %lld tokens",
                                    (long long)job->sequence),
                     "write \"%lld\", or use a Megatron-LM image", (long long)job->sequence);
    const Value *const switches[] = {params->fsdp, params->recompute};
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (is_on(switches[i]) && own->switches_known && !job->fsdp)
            finding_help(config_warning(config, &RULE_NO_EFFECT, switches[i],
                                        "Primus ignores %s, and its recipe for this model leaves it off",
                                        switches[i]->key),
                         "write \"0\", or use a Megatron-LM image");
    }
}

static void check_fsdp(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const TrainParams *params = &own->params;
    const bool primus = own->backend == BACKEND_PRIMUS;
    if (!job->fsdp)
        return;
    if (job->pp > 1)
        finding_help(config_report(config, &RULE_FSDP_PIPELINE, error_if(!primus),
                                   primus ? params->pipeline_parallelism
                                          : JOB_BLAME(job, params->pipeline_parallelism, params->fsdp),
                                   "FSDP%s refuses pipeline stages; the job would stop at start-up",
                                   primus ? ", which Primus's recipe for this model turns on," : ""),
                     "set pipeline_parallelism to \"1\"%s", primus ? "" : ", or fsdp to \"0\"");
    if (job->tp == 1 && value_integer(params->tensor_parallelism) > 1)
        finding_help(config_warning(config, &RULE_NO_EFFECT, JOB_BLAME(job, params->tensor_parallelism, params->fsdp),
                                    "with fsdp on, Megatron-LM's Llama script resets tensor_parallelism to 1"),
                     "set tensor_parallelism to \"1\", or fsdp to \"0\"");
}

static void check_iterations(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const Value *steps = own->params.training_iterations;
    const bool primus = own->backend == BACKEND_PRIMUS;
    const int fewest = primus ? FEWEST_PRIMUS_STEPS : FEWEST_MEGATRON_LM_STEPS;
    if (usable(steps) && steps->integer < fewest)
        finding_help(config_report(config, &RULE_TOO_FEW_STEPS, error_if(primus), steps, "%s",
                                   primus
                                       ? "this run is shorter than Primus's warm-up; it would fail"
                                       : "Megatron-LM's averages leave out three steps, so this run would have none"),
                     "train for %d steps or more", fewest);
}

static void check_trainer(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    check_shell_text(config, own->params.model_name);
    check_shell_text(config, own->params.tokenizer_model);
    check_precision(config, job);

    if (own->backend == BACKEND_UNKNOWN)
        return;
    if (own->backend == BACKEND_PRIMUS) {
        check_primus_model(config, job);
        check_ignored_by_primus(config, job);
    } else {
        check_megatron_lm_model(config, job);
    }
    note_unknown_shape(config, job);
    check_fsdp(config, job);
    check_iterations(config, job);
}

const Check CHECK_MEGATRON_TRAINER = {.of_job = check_trainer,
                                      .rules = {&RULE_UNKNOWN_MODEL, &RULE_MODEL_MISMATCH, &RULE_NOT_CHECKED,
                                                &RULE_UNSUPPORTED_PRECISION, &RULE_NO_EFFECT, &RULE_FSDP_PIPELINE,
                                                &RULE_TOO_FEW_STEPS}};

static void check_primus_only(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const Model *model;
    const Value *named = job->cannot_start ? names_primus_only_model(&own->params, &model) : NULL;
    const bool wrong_backend = own->backend == BACKEND_MEGATRON_LM;
    if (named)
        finding_help(
            finding_assumed(config_error(
                config, &RULE_NEEDS_PRIMUS, named, "%s runs only on Primus, and only distributed; %s",
                model->shape->title, wrong_backend ? "this image is Megatron-LM's" : "this config is for one node")),
            "use %s", wrong_backend ? "a container.image with \"primus\" in its name" : "the distributed template");
}

const Check CHECK_PRIMUS_ONLY = {.of_job = check_primus_only, .of_format = true, .rules = {&RULE_NEEDS_PRIMUS}};
