/* The checks of the blocks around maxtext_config. */
#include "base/quote.h"
#include "base/str.h"
#include "suites/maxtext/maxtext.h"
#include "training/container/folders.h"
#include "training/container/shell.h"
#include "training/training.h"

static void check_mode(const Config *config, const Value *hcas) {
    const Mode asked = config_mode_asked(config);
    const Mode own = config->training->distributed ? MODE_DISTRIBUTED : MODE_SINGLE;
    const Mode named = mode_of_file_name(config->sources[SOURCE_CONFIG]->path);
    const bool contradicted = asked != MODE_UNSTATED && asked != own;
    if (!contradicted && (named == MODE_UNSTATED || named == own))
        return;
    finding_help(config_report(config, &RULE_SUITE_MISMATCH, error_if(contradicted), hcas,
                               "%s NCCL_IB_HCA this config is for %s, which %s contradicts",
                               config->training->distributed ? "with" : "without", config_suite_name(config),
                               contradicted ? str_concat(config->arena, "--suite ", config->options->suite, "")
                                            : "the file's name"),
                 "%s, or %s container.env.NCCL_IB_HCA", contradicted ? "name that suite" : "rename the file",
                 config->training->distributed ? "delete" : "add");
}

static void check_suite(const Config *config) {
    const Env *env = &config->training->common->container.env;
    const JsonNode *hcas = env->NCCL_IB_HCA->node;
    const bool misspelt = !hcas && !config->diag->assume_nothing && find_misspelling(env->self, "NCCL_IB_HCA");
    if (other_suite_asked(config))
        report_suite_contradicted(config, "content");
    else if (env->self->state != VALUE_FAULTY && (!hcas || hcas->type == CVSCONF_STRING) && !misspelt)
        check_mode(config, env->NCCL_IB_HCA);
}

/* No name is required here, but one that is nearly there was meant to be. */
static void check_variable_names(const Config *config, const Env *env) {
    VALUE_EACH (variable, env->self) {
        if (variable->state == VALUE_ABSENT && !config->diag->assume_nothing && variable != env->JAX_COORDINATOR_PORT &&
            find_misspelling(env->self, variable->key))
            report_missing(config->diag, CVSCONF_WARNING, env->self, variable->field,
                           variable == env->NCCL_IB_HCA ? "CVS would take this for a single-node config"
                                                        : "nothing would read it");
    }
}

static void check_env(const Config *config, const MaxTextFields *settings) {
    const Env *env = &settings->common.container.env;
    check_variable_names(config, env);
    if (env->JAX_COORDINATOR_PORT->state == VALUE_ABSENT)
        report_missing(config->diag, CVSCONF_WARNING, env->self, env->JAX_COORDINATOR_PORT->field,
                       "JAX's processes may not find each other");
    const Value *flags = value_member(env->self, "XLA_FLAGS");
    if (usable(flags) && settings->train_params.xla_flags->first)
        finding_help(
            config_warning(config, &RULE_NO_EFFECT, flags, "CVS replaces XLA_FLAGS with train_params.xla_flags"),
            "move these flags to train_params.xla_flags");
}

static void check_resume_cell(const Config *config, const Value *named) {
    const char *key = value_string(named);
    if (!key || !key[0] || config->training->sweep->runs_unknown)
        return;
    const Cell *cell = map_get(&config->training->sweep->by_key, key);
    if (!cell || !cell->runs)
        finding_help(config_warning(config, &RULE_SWEEP_RUNS, named,
                                    "%s names no cell that runs; the checkpoint test would use the first that does",
                                    quoted(config->arena, key)),
                     "%s, or leave it empty", cell ? "add it to runs" : "write a key of sweeps");
}

/* The loader reads these only where it has no other value, so whatever else they hold does no harm. */
static bool is_passed_over(const JsonNode *member) {
    if (member->type == CVSCONF_STRING || member->faulty)
        return false;
    if (str_equal(member->key, "tokenizer_path"))
        return json_is_truthy(json_at(member->parent, "/maxtext_config/tokenizer_path"));
    return str_equal(member->key, "model_id") && !json_is_truthy(member);
}

static bool is_blank_env(const JsonNode *member) {
    return str_equal(member->key, "env") && member->type != CVSCONF_OBJECT && !json_is_truthy(member);
}

void maxtext_settle_blanks(Config *config) {
    JsonNode *enforce = json_get(config->root, "enforce_thresholds"), *params = json_get(config->root, "train_params");
    if (json_is(enforce, CVSCONF_NULL)) {
        enforce->type = CVSCONF_BOOL;
        enforce->text = "false";
    }
    if (json_is(params, CVSCONF_OBJECT))
        json_remove_if(params, is_passed_over);
    JsonNode *container = json_get(config->root, "container");
    if (json_is(container, CVSCONF_OBJECT))
        json_remove_if(container, is_blank_env);
}

static void check_blocks(const Config *config) {
    check_env(config, maxtext_fields(config));
    check_suite(config);
    if (is_on(maxtext_fields(config)->checkpoint_resume.enabled))
        check_resume_cell(config, maxtext_fields(config)->checkpoint_resume.sweep);
}

const Check CHECK_MAXTEXT_BLOCKS = {
    .of_config = check_blocks, .of_format = true, .rules = {&RULE_SUITE_MISMATCH, &RULE_NO_EFFECT}};

static void check_paths(const Config *config) {
    const MaxTextPaths *paths = &maxtext_fields(config)->paths;
    check_shell_text(config, paths->temp_dir);
    check_mounted(config, paths->log_dir);
    check_mounted(config, paths->models_dir);
    check_in_volume(config, paths->hf_token_file, STOPS_WITHOUT_TOKEN);
}

const Check CHECK_MAXTEXT_PATHS = {.of_config = check_paths, .rules = {&RULE_UNMOUNTED_PATH}};
