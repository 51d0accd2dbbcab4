/* What Megatron-LM's scripts make of train_params. */
#include "base/quote.h"
#include "base/str.h"
#include "container/shell.h"
#include "suites/megatron/checks.h"

enum { FEWEST_PRIMUS_STEPS = 3, FEWEST_MEGATRON_LM_STEPS = 4 };

void resolve_for_megatron_lm(const Config *config, Job *job, MegatronJob *own) {
    (void)config;
    const TrainParams *params = &own->params;
    const char *tokenizer = value_string(params->tokenizer_model);
    const Family *family = own->family = family_of_tokenizer(tokenizer);
    const Model *model = model_of_size(value_integer(params->model_size), family);
    /* DeepSeek's script does not read model_size. */
    if (family && !family->is_llama && (!model || model->family != family))
        model = model_of_tokenizer(tokenizer);
    job->model = model && model->family == family && model->in_script ? model->shape : NULL;
    job->ep = family ? family->expert_parallelism : 1;
    own->position_limit = family && family->is_llama ? 131072 : 0;
    job->sequence = value_integer(params->sequence_length);
    job->fsdp = is_on(params->fsdp);
    job->recompute = is_on(params->recompute);
    own->switches_known = usable(params->fsdp) && usable(params->recompute);
    /* FSDP resets a Llama's TP to 1. Where a faulty value leaves that open, TP is unknown. */
    if (job->tp > 1 && !is_off(params->fsdp) && (!family || family->is_llama))
        job->tp = family && job->fsdp ? 1 : 0;
    job->layout_may_differ = family && family->expert_parallelism > 1 && (job->tp > 1 || job->pp > 1);
}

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
        odd = recipe && of_size && recipe->shape == of_size->shape ? params->tokenizer_model : params->model_size;
    else if (recipe && (family_of_recipe(recipe->name) != own->family || (job->model && recipe->shape != job->model)))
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

static void check_job(const Config *config, const Job *job) {
    if (megatron_job(job)->backend != BACKEND_MEGATRON_LM)
        return;
    check_precision(config, job);
    check_megatron_lm_model(config, job);
    note_unknown_shape(config, job);
    check_fsdp(config, job);
    check_iterations(config, job);
}

const Check CHECK_MEGATRON_LM = {.of_job = check_job,
                                 .rules = {&RULE_UNKNOWN_MODEL, &RULE_MODEL_MISMATCH, &RULE_NOT_CHECKED,
                                           &RULE_UNSUPPORTED_PRECISION, &RULE_NO_EFFECT, &RULE_FSDP_PIPELINE,
                                           &RULE_TOO_FEW_STEPS}};
