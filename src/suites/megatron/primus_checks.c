/* Whether Primus has the job's recipe, and whether the job suits it. */
#include "base/quote.h"
#include "base/str.h"
#include "suites/megatron/checks.h"
#include "suites/megatron/primus.h"
#include "training/container/shell.h"
#include "training/jobs/step_rules.h"

static const Rule RULE_MTP_STAGE = {
    .name = "mtp-stage",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR,
    .summary = "a stage layout that does not place the multi-token-prediction layers",
    .why = "A pipeline_model_parallel_layout needs one m for each of mtp_num_layers. MI355X's deepseek_v3 recipes have "
           "none, though their model has one such layer. An image may hold a mended recipe, so it is an error only "
           "where an override sets mtp_num_layers.",
    .wrong = "\"gpu_name\": \"MI355X\", ... \"model_name\": \"deepseek_v3\"",
    .right = "the same with \"primus_cli_overrides\": \"--mtp_num_layers None\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/transformer/pipeline_parallel_layer_layout.py",
                  WAS_RUN},
                 {"AMD-AGI/Primus", "fd1eeabb", "examples/megatron/configs/MI355X/deepseek_v3-BF16-pretrain.yaml",
                  WAS_RUN}},
};

static const Rule RULE_CHECKPOINT_RECIPE = {
    .name = "checkpoint-recipe",
    .severity = CVSCONF_ERROR,
    .summary = "a checkpoint test with a recipe that saves elsewhere",
    .why = "CVS empties PRIMUS_EXP_NAME so that Primus saves straight into the checkpoint folder. The 405B recipes fix "
           "exp_name, so they save into a folder below it, where CVS does not look.",
    .wrong = "\"model_name\": \"llama3.1_405B\", ... \"checkpoint\": {\"enforce\": true}",
    .right = "\"model_name\": \"llama3.1_405B\", ... \"checkpoint\": {\"enforce\": false}",
    .evidence = {{"AMD-AGI/Primus", "fd1eeabb", "examples/megatron/configs/MI300X/llama3.1_405B-BF16-pretrain.yaml",
                  WAS_RUN},
                 {"ROCm/cvs", "12052040", "cvs/lib/training/megatron/primus_lib.py", ONLY_READ}},
};

static void check_name(const Config *config, const MegatronJob *own) {
    const PrimusRecipe *named = own->primus->named;
    const Value *name = own->params.model_name;
    const char *text = shell_value(config->arena, name);
    if (!text)
        return;
    if (!named)
        finding_suggest(config_report_exclusive(config, &RULE_UNKNOWN_MODEL, CVSCONF_WARNING, name,
                                                "Primus has no recipe for %s; the job fails unless the image adds one",
                                                quoted(config->arena, name->text)),
                        recipe_nearest(text),
                        "use a name such as \"llama3.1_8B\", or check that the image has this one");
    else if (!str_equal(text, named->name) || str_ends(name->text, " "))
        finding_help(config_report_exclusive(config, &RULE_UNKNOWN_MODEL, CVSCONF_ERROR, name,
                                             "Primus has no recipe %s; the job would never start",
                                             str_equal(text, named->name) ? "with a space after its name"
                                                                          : "in this letter case"),
                     "write \"%s\"", named->name);
    else if (!own->primus->recipe)
        finding_help(config_report_exclusive(config, &RULE_UNKNOWN_MODEL, CVSCONF_WARNING, name,
                                             "Primus has no %s recipe for %s; the job fails unless the image adds one",
                                             config->training->gpu->name, named->name),
                     "use another model, or check that the image has this one");
}

static void check_precision(const Config *config, const Job *job) {
    const PrimusRecipe *recipe = megatron_job(job)->primus->recipe;
    const Value *value = job->from.precision;
    if (!recipe || !job->precision || recipe->precisions & job->precision->bit)
        return;
    finding_help(finding_explained_by(
                     config_report_exclusive(config, &RULE_UNSUPPORTED_PRECISION, CVSCONF_WARNING, value,
                                             "Primus has no %s recipe for %s; the job fails unless the image adds one",
                                             job->precision->name, recipe->name),
                     value->in_key ? job->cell->body : NULL),
                 "use %s", precision_list(config->arena, recipe_precisions(recipe, config->training->gpu)));
}

static void check_ignored_switch(const Config *config, const Value *value, const char *help) {
    if (is_on(value))
        finding_help(config_warning(config, &RULE_NO_EFFECT, value,
                                    "Primus ignores %s, and its recipe for this model leaves it off", value->key),
                     "write \"0\", or %s", help);
}

/* A value that an override replaces gets no finding. */
static void check_ignored(const Config *config, const Job *job) {
    const TrainParams *params = &megatron_job(job)->params;
    const PrimusJob *primus = megatron_job(job)->primus;
    const Override *const *by_id = primus->overrides->by_id;
    const long long sequence = job->sequence;
    if (given(params->sequence_length) && sequence && params->sequence_length->integer != sequence &&
        !by_id[OVERRIDE_SEQUENCE])
        finding_help(config_warning(config, &RULE_NO_EFFECT, params->sequence_length,
                                    "Primus ignores sequence_length, and trains on %lld tokens", sequence),
                     "write \"%lld\", or set seq_length in primus_cli_overrides", sequence);
    if (!primus->recipe || primus->overrides->broken)
        return;
    if (!job->fsdp && !primus->megatron_fsdp && !by_id[OVERRIDE_FSDP])
        check_ignored_switch(config, params->fsdp, "use a Megatron-LM image");
    if (!job->recompute && !by_id[OVERRIDE_RECOMPUTE_GRANULARITY] && !by_id[OVERRIDE_RECOMPUTED_LAYERS])
        check_ignored_switch(config, params->recompute, "turn it on in primus_cli_overrides");
}

static void note_unchecked(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const PrimusJob *primus = own->primus;
    if (primus->other_model)
        finding_help(config_note(config, &RULE_NOT_CHECKED, primus->other_model,
                                 "this replaces the recipe's model, so layers, heads, memory and speed go unchecked"),
                     "check by hand that TP divides the heads and PP the layers");
    else if (own->own_stage_layout)
        finding_help(config_note(config, &RULE_NOT_CHECKED, job->from.pp,
                                 "a pipeline_model_parallel_layout places the layers, so %s unchecked",
                                 primus->layout.stages ? "the memory goes" : "their split and the memory go"),
                     primus->layout.stages ? "start from the batch sizes of Primus's recipe"
                                           : "check by hand that the layout has all the layers");
    else if (job->model && !job->model->hidden)
        finding_help(config_report_exclusive(config, &RULE_NOT_CHECKED, CVSCONF_NOTE, own->params.model_name,
                                             "cvsconf knows only this model's layers, heads and experts, so memory and "
                                             "speed go unchecked"),
                     "start from the batch sizes of Primus's recipe");
}

static void check_fsdp(const Config *config, const Job *job) {
    const PrimusJob *primus = megatron_job(job)->primus;
    const Value *override = override_or(primus, OVERRIDE_FSDP, NULL);
    if (job->fsdp && job->pp > 1)
        finding_help(config_error(config, &RULE_FSDP_PIPELINE, override ? override : job->from.pp,
                                  "FSDP%s refuses pipeline stages; the job would stop at start-up",
                                  override ? "" : ", which Primus's recipe for this model turns on,"),
                     "set %s to 1", job->from.pp->key);
}

static void check_mtp_stage(const Config *config, const Job *job) {
    const MegatronJob *own = megatron_job(job);
    const PrimusJob *primus = own->primus;
    const Override *wanted = primus->overrides->by_id[OVERRIDE_MTP_LAYERS];
    const long long placed = primus->layout.mtp_layers;
    if (!primus->layout.stages || placed == primus->mtp_layers || (wanted ? wanted->expands : !job->model))
        return;
    const Value *cause =
        override_or(primus, OVERRIDE_MTP_LAYERS, override_or(primus, OVERRIDE_LAYOUT, own->params.model_name));
    const bool certain = wanted && split_severity(job) == CVSCONF_ERROR;
    finding_help(config_report_exclusive(config, &RULE_MTP_STAGE, error_if(certain), cause,
                                         "the %slayout places %lld multi-token-prediction layer%s, and the model has "
                                         "%lld; the job %s at start-up%s",
                                         primus->overrides->by_id[OVERRIDE_LAYOUT] ? "" : "recipe's ", placed,
                                         plural((size_t)placed), (long long)primus->mtp_layers,
                                         wanted && !certain ? "may stop" : "stops",
                                         wanted ? "" : " unless the image has another recipe"),
                 "put \"--mtp_num_layers %s\" in primus_cli_overrides, or a layout with one m for each such layer",
                 placed ? arena_format(config->arena, "%lld", placed) : "None");
}

static void check_schedule(const Config *config, const Job *job) {
    const PrimusJob *primus = megatron_job(job)->primus;
    const long long warm_up = primus->warm_up;
    const Value *cause = override_or(primus, OVERRIDE_WARM_UP, override_or(primus, OVERRIDE_DECAY, job->from.steps));
    if (!primus->decay || primus->decay > warm_up)
        return;
    const bool by_steps = primus->decay == job->steps && !is_on(override_or(primus, OVERRIDE_DECAY, NULL));
    finding_help(config_error(config, &RULE_TOO_FEW_STEPS, cause,
                              "%s of %lld step%s is no longer than Primus's warm-up of %lld; the job would stop at "
                              "start-up",
                              by_steps ? "this run" : "the decay", (long long)primus->decay,
                              plural((size_t)primus->decay), warm_up),
                 "%s %lld steps or more, or override lr_warmup_iters with less",
                 by_steps ? "train for" : "set lr_decay_iters to", warm_up + 1);
}

static void check_checkpoint_recipe(const Config *config, const Job *job) {
    const PrimusRecipe *recipe = megatron_job(job)->primus->recipe;
    if (job->kind == JOB_CHECKPOINT && recipe && recipe->flags & RECIPE_FIXED_NAME)
        finding_help(config_error(config, &RULE_CHECKPOINT_RECIPE, megatron_fields(config)->checkpoint.enforce,
                                  "the recipe for %s fixes exp_name, so Primus saves where CVS does not look; the "
                                  "checkpoint test would fail",
                                  recipe->name),
                     "set enforce to false, and test checkpoints with another model");
}

static void check_job(const Config *config, const Job *job) {
    if (megatron_job(job)->backend != BACKEND_PRIMUS)
        return;
    check_name(config, megatron_job(job));
    check_precision(config, job);
    check_ignored(config, job);
    note_unchecked(config, job);
    check_fsdp(config, job);
    check_mtp_stage(config, job);
    check_schedule(config, job);
    check_checkpoint_recipe(config, job);
}

const Check CHECK_PRIMUS = {.of_job = check_job,
                            .rules = {&RULE_UNKNOWN_MODEL, &RULE_NOT_CHECKED, &RULE_UNSUPPORTED_PRECISION,
                                      &RULE_NO_EFFECT, &RULE_FSDP_PIPELINE, &RULE_MTP_STAGE, &RULE_TOO_FEW_STEPS,
                                      &RULE_CHECKPOINT_RECIPE}};
