/* The order of a MaxText load, and the rules that join fields of different blocks. */
#include "base/quote.h"
#include "base/str.h"
#include "maxtext/maxtext.h"

static void settle_mode(Config *config) {
    const JsonNode *hcas = config->common->container.env.NCCL_IB_HCA->node;
    config_set_mode(config, hcas && hcas->source->role == SOURCE_CONFIG && hcas->text[0]);
    const char *asked = config->options->suite;
    const Mode named = mode_of_file_name(config->sources[SOURCE_CONFIG]->path);
    const bool contradicted =
        asked && !str_equal(asked, config->suite->name) && !str_equal(asked, config_suite_name(config));
    if (!contradicted && (named == MODE_UNSTATED || (named == MODE_DISTRIBUTED) == config->distributed))
        return;
    if (config->common->container.env.self->state == VALUE_FAULTY || (hcas && hcas->type != CVSCONF_STRING))
        return;
    finding_help(config_report(config, RULE_SUITE_MISMATCH, error_if(contradicted),
                               config->common->container.env.NCCL_IB_HCA,
                               "%s NCCL_IB_HCA this config is for %s, which %s contradicts",
                               config->distributed ? "with" : "without", config_suite_name(config),
                               contradicted ? str_concat(config->arena, "--suite ", asked, "") : "the file's name"),
                 "%s, or %s container.env.NCCL_IB_HCA", contradicted ? "name that suite" : "rename the file",
                 config->distributed ? "delete" : "add");
}

static void check_env(Config *config, const TextSettings *settings) {
    const Env *env = &settings->common.container.env;
    if (env->JAX_COORDINATOR_PORT->state == VALUE_ABSENT)
        report_missing(&config->diag, CVSCONF_WARNING, env->self, env->JAX_COORDINATOR_PORT->field,
                       "JAX's processes may not find each other");
    const Value *flags = value_member(env->self, "XLA_FLAGS");
    if (usable(flags) && settings->train_params.xla_flags->first)
        finding_help(
            config_warning(config, RULE_NO_EFFECT, flags, "CVS replaces XLA_FLAGS with train_params.xla_flags"),
            "move these flags to train_params.xla_flags");
}

static void check_resume_cell(Config *config, const Resume *resume) {
    const char *key = value_text(resume->sweep);
    if (is_on(resume->enabled) && key && key[0] && !config->sweep.in_doubt && !map_get(&config->sweep.by_key, key))
        finding_help(config_warning(config, RULE_SWEEP_RUNS, resume->sweep,
                                    "%s names no cell of the sweep, so the checkpoint test cannot use it",
                                    quoted(config->arena, key)),
                     "write a key of sweeps, or leave it empty");
}

void maxtext_load(Config *config) {
    MaxText *maxtext = arena_alloc(config->arena, sizeof *maxtext);
    config_read_fields(config, &maxtext->settings.common);
    settle_mode(config);
    check_env(config, &maxtext->settings);
    maxtext_expand_sweep(config);
    check_resume_cell(config, &maxtext->settings.checkpoint_resume);
    thresholds_load(config);
}
