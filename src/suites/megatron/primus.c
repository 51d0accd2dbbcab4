/* What Primus makes of train_params. */
#include "base/quote.h"
#include "base/str.h"
#include "container/shell.h"
#include "suites/megatron/checks.h"

enum { FEWEST_PRIMUS_STEPS = 3, FEWEST_MEGATRON_LM_STEPS = 4 };

/* Whether a string, or a key or string of an object, holds one of `words`, with dashes read as underscores. */
static bool mentions(Arena *arena, const JsonNode *node, const char *const *words) {
    JSON_EACH (child, node) {
        if (!json_is_comment(child) && mentions(arena, child, words))
            return true;
    }
    char *text = str_lower(arena, str_concat(arena, node->key ? node->key : "", " ", node->text));
    for (char *dash = text; (dash = strchr(dash, '-'));)
        *dash = '_';
    while (*words && !strstr(text, *words))
        words++;
    return *words;
}

static void read_overrides(Arena *arena, Job *job, const Value *overrides) {
    static const char *const batch[] = {"batch_size", NULL};
    static const char *const layout[] = {"parallel_size", "parallelism", "seq_length",          "sequence_length",
                                         "num_layers",    "hidden_size", "num_attention_heads", "num_query_groups",
                                         "num_experts",   "kv_channels", "parallel_layout",     NULL};
    /* Many cells may share a long value, so it is searched once. */
    enum { SEARCHED = 1, BATCH = 2, LAYOUT = 4 };
    if (!given(overrides))
        return;
    if (!overrides->integer)
        ((Value *)overrides)->integer = SEARCHED | (mentions(arena, overrides->node, batch) ? BATCH : 0) |
                                        (mentions(arena, overrides->node, layout) ? LAYOUT : 0);
    job->batch_may_differ = overrides->integer & BATCH;
    job->layout_may_differ = overrides->integer & LAYOUT;
}

void resolve_for_primus(const Config *config, Job *job, MegatronJob *own) {
    const PrimusRecipe *recipe = own->recipe;
    job->model = recipe ? recipe->shape : NULL;
    job->ep = job->model && job->model->experts.routed ? 8 : 1;
    own->uneven_stages = job->model == &MODEL_SHAPES[MODEL_LLAMA3_405B];
    job->sequence = !recipe ? 0 : job->ep > 1 ? 4096 : 8192;
    job->fsdp = job->recompute = job->model == &MODEL_SHAPES[MODEL_LLAMA3_70B];
    own->switches_known = recipe;
    read_overrides(config->arena, job, own->params.primus_cli_overrides);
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
    if (megatron_job(job)->backend != BACKEND_PRIMUS)
        return;
    check_precision(config, job);
    check_primus_model(config, job);
    check_ignored_by_primus(config, job);
    note_unknown_shape(config, job);
    check_fsdp(config, job);
    check_iterations(config, job);
}

const Check CHECK_PRIMUS = {.of_job = check_job,
                            .rules = {&RULE_UNKNOWN_MODEL, &RULE_MODEL_MISMATCH, &RULE_NOT_CHECKED,
                                      &RULE_UNSUPPORTED_PRECISION, &RULE_NO_EFFECT, &RULE_FSDP_PIPELINE,
                                      &RULE_TOO_FEW_STEPS}};
