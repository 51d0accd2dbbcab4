/* The folders of a Megatron run. */
#include "suites/megatron/checks.h"
#include "training/container/folders.h"
#include "training/container/shell.h"

static void check_paths(const Config *config) {
    const MegatronFields *fields = megatron_fields(config);
    const Paths *paths = &fields->paths;
    const Value *logs = check_path_override(config, paths->log_dir);
    const Value *cache = check_path_override(config, paths->data_cache_dir);
    const Value *scripts = check_path_override(config, paths->scripts_dir);
    const Value *checkpoints = fields->checkpoint.checkpoint_dir;
    const Value *token = check_path_override(config, paths->hf_token_file);
    const Value *const others[] = {logs, cache, token, checkpoints};
    check_path_override(config, paths->rocm_dir);
    if (megatron_backend(config) == BACKEND_MEGATRON_LM) {
        check_evaluated_text(config, logs);
        check_evaluated_text(config, cache);
    }
    if (usable(scripts)) {
        check_scripts_dir(config, scripts, DELETED_ON_HOST, others, COUNT_OF(others));
        check_scripts_mount(config, scripts);
    }
    check_mounted(config, logs);
    check_mounted(config, cache);
    check_shared(config, cache);
    check_in_volume(config, token,
                    megatron_backend(config) == BACKEND_PRIMUS
                        ? "CVS 0.3.0 reads it in the container, and would go on with an empty token"
                        : STOPS_WITHOUT_TOKEN);
    VALUE_EACH (path, paths->self)
        check_shell_text(config, path);
    if (is_on(fields->checkpoint.enforce) && config->training->distributed) {
        check_shared(config, checkpoints);
        check_shell_text(config, checkpoints);
    }
}

static void check_tokenizer_text(const Config *config, const Job *job) {
    if (megatron_job(job)->backend == BACKEND_MEGATRON_LM)
        check_evaluated_text(config, megatron_job(job)->params.tokenizer_model);
}

const Check CHECK_MEGATRON_PATHS = {
    .of_config = check_paths,
    .of_job = check_tokenizer_text,
    .rules = {&RULE_SCRIPTS_DIR, &RULE_UNMOUNTED_PATH, &RULE_UNSHARED_PATH, &RULE_PATH_OVERRIDE}};
