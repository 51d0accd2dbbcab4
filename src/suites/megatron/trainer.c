/* Settings that the backend refuses, ignores or takes for something else. */
#include "base/quote.h"
#include "base/str.h"
#include "container/shell.h"
#include "suites/megatron/launch.h"

enum { FEWEST_PRIMUS_STEPS = 3, FEWEST_MEGATRON_LM_STEPS = 4 };

static void check_names_agree(Config *config, const Job *job) {
    const TrainParams *params = &job->params;
    const Model *of_tokenizer = model_of_tokenizer(params->tokenizer_model->text);
    const Model *of_size = given(params->model_size) || job->family->is_llama
                               ? model_of_size(value_integer(params->model_size), job->family)
                               : NULL;
    const PrimusRecipe *recipe = job->recipe;
    Value *odd = NULL;
    if (of_tokenizer && of_size && of_tokenizer != of_size)
        odd = recipe && recipe->model == of_size ? params->tokenizer_model : params->model_size;
    else if (recipe && (recipe->family != job->family || (job->model && recipe->model != job->model)))
        odd = params->model_name;
    if (!odd)
        return;
    Arena *arena = config->arena;
    Finding *finding = config_judge(config, RULE_MODEL_MISMATCH, CVSCONF_WARNING, odd,
                                    "model_name, tokenizer_model and model_size disagree; Megatron-LM would train %s",
                                    job->model ? job->model->title : job->family->title);
    finding_note(finding, "it goes by tokenizer_model %s and model_size %s, not by model_name %s",
                 quoted(arena, params->tokenizer_model->text), params->model_size->text,
                 quoted(arena, params->model_name->text));
    finding_help(finding, "make all three name the model that you mean");
}

static void check_megatron_lm_model(Config *config, const Job *job) {
    const TrainParams *params = &job->params;
    if (!usable(params->tokenizer_model))
        return;
    if (!job->family)
        finding_help(
            config_judge(config, RULE_UNKNOWN_MODEL, CVSCONF_ERROR, params->tokenizer_model,
                         "tokenizer_model names no model family that CVS has a script for; the job would never start"),
            "use a name that contains %s", family_list(config->arena));
    else if (job->family->size_picks_model && !job->model && usable(params->model_size))
        finding_help(config_judge(config, RULE_UNKNOWN_MODEL, CVSCONF_ERROR, params->model_size,
                                  "Megatron-LM's script has no %s of size %s; the job would never start",
                                  job->family->title, params->model_size->text),
                     "use %s", script_sizes(config->arena, job->family));
    else
        check_names_agree(config, job);
}

static void check_primus_model(Config *config, const Job *job) {
    Value *name = job->params.model_name;
    if (!usable(name))
        return;
    if (!job->recipe)
        finding_suggest(config_judge(config, RULE_UNKNOWN_MODEL, CVSCONF_WARNING, name,
                                     "Primus has no recipe for %s; the job fails unless the image adds one",
                                     quoted(config->arena, name->text)),
                        recipe_nearest(name->text),
                        "use a name such as \"llama3.1_8B\", or check that the image has this one");
    else if (!strstr(name->text, job->recipe->name))
        finding_help(config_judge(config, RULE_UNKNOWN_MODEL, CVSCONF_ERROR, name,
                                  "Primus has no recipe in this letter case; the job would never start"),
                     "write \"%s\"", job->recipe->name);
}

static void note_unknown_shape(Config *config, const Job *job) {
    const TrainParams *params = &job->params;
    Value *name = job->backend == BACKEND_PRIMUS ? params->model_name : params->tokenizer_model;
    const bool explained =
        !usable(name) || (job->backend != BACKEND_PRIMUS && (!usable(params->model_size) || params->model_size->fault));
    if (!job->model && !explained)
        finding_help(
            config_judge(config, RULE_NOT_CHECKED, CVSCONF_NOTE, name,
                         "cvsconf does not know this model's shape, so layers, heads, memory and speed go unchecked"),
            "check by hand that TP divides the heads and PP the layers");
}

static void check_precision(Config *config, const Job *job) {
    const Precision *precision = job->precision;
    Value *value = job->params.precision;
    if (!precision || value->fault)
        return;
    const bool is_mx = precision->bit & MX_FORMATS;
    const unsigned recipes = BF16 | FP8 | (job->recipe && job->recipe->has_mx ? MX_FORMATS : 0);
    if (job->backend == BACKEND_MEGATRON_LM && job->family && !(job->family->precisions & precision->bit))
        finding_help(config_error(config, RULE_UNSUPPORTED_PRECISION, value,
                                  "Megatron-LM's %s script has no %s; another precision would run under that label",
                                  job->family->title, precision->name),
                     "use %s", precision_list(config->arena, job->family->precisions));
    else if (is_mx && config->gpu && !config->gpu->has_mx)
        finding_help(config_warning(config, RULE_UNSUPPORTED_PRECISION, value,
                                    "%s needs a gfx950 GPU, which %s is not; the job would fail", precision->name,
                                    config->gpu->name),
                     job->cell ? "take this cell out of runs and out of the threshold file" : "use BF16 or FP8");
    else if (job->backend == BACKEND_PRIMUS && job->recipe && !(recipes & precision->bit))
        finding_help(config_warning(config, RULE_UNSUPPORTED_PRECISION, value,
                                    "Primus has no %s recipe for %s; the job fails unless the image adds one",
                                    precision->name, job->recipe->name),
                     "use %s", precision_list(config->arena, recipes));
}

static void check_ignored_by_primus(Config *config, const Job *job) {
    const TrainParams *params = &job->params;
    if (given(params->sequence_length) && job->sequence && params->sequence_length->integer != job->sequence)
        finding_help(config_warning(config, RULE_NO_EFFECT, params->sequence_length,
                                    "Primus ignores sequence_length, and trains on %lld tokens",
                                    (long long)job->sequence),
                     "write \"%lld\", or use a Megatron-LM image", (long long)job->sequence);
    const Value *const switches[] = {params->fsdp, params->recompute};
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (is_on(switches[i]) && job->switches_known && !job->fsdp)
            finding_help(config_warning(config, RULE_NO_EFFECT, switches[i],
                                        "Primus ignores %s, and its recipe for this model leaves it off",
                                        switches[i]->key),
                         "write \"0\", or use a Megatron-LM image");
    }
}

static void check_fsdp(Config *config, const Job *job) {
    const TrainParams *params = &job->params;
    const bool primus = job->backend == BACKEND_PRIMUS;
    if (!job->fsdp)
        return;
    if (job->pp > 1)
        finding_help(config_report(config, RULE_FSDP_PIPELINE, error_if(!primus),
                                   primus ? params->pipeline_parallelism
                                          : job_blame(job, params->pipeline_parallelism, params->fsdp),
                                   "FSDP%s refuses pipeline stages; the job would stop at start-up",
                                   primus ? ", which Primus's recipe for this model turns on," : ""),
                     "set pipeline_parallelism to \"1\"%s", primus ? "" : ", or fsdp to \"0\"");
    if (job->tp == 1 && value_integer(params->tensor_parallelism) > 1)
        finding_help(config_warning(config, RULE_NO_EFFECT, job_blame(job, params->tensor_parallelism, params->fsdp),
                                    "with fsdp on, Megatron-LM's Llama script resets tensor_parallelism to 1"),
                     "set tensor_parallelism to \"1\", or fsdp to \"0\"");
}

static void check_iterations(Config *config, const Job *job) {
    const Value *steps = job->params.training_iterations;
    const bool primus = job->backend == BACKEND_PRIMUS;
    const int fewest = primus ? FEWEST_PRIMUS_STEPS : FEWEST_MEGATRON_LM_STEPS;
    if (usable(steps) && steps->integer < fewest)
        finding_help(config_report(config, RULE_TOO_FEW_STEPS, error_if(primus), steps, "%s",
                                   primus
                                       ? "this run is shorter than Primus's warm-up; it would fail"
                                       : "Megatron-LM's averages leave out three steps, so this run would have none"),
                     "train for %d steps or more", fewest);
}

void check_trainer(Config *config, Job *job) {
    check_shell_text(config, job->params.model_name);
    check_shell_text(config, job->params.tokenizer_model);
    check_precision(config, job);
    if (job->params.precision->fault)
        check_shell_text(config, job->params.precision->in_key ? NULL : job->params.precision);
    if (job->backend == BACKEND_UNKNOWN)
        return;
    if (job->backend == BACKEND_PRIMUS) {
        check_primus_model(config, job);
        check_ignored_by_primus(config, job);
    } else {
        check_megatron_lm_model(config, job);
    }
    note_unknown_shape(config, job);
    check_fsdp(config, job);
    check_iterations(config, job);
}
