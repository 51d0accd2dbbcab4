/* Checks what Megatron needs of its container: variables, folders and the network card. */
#include "suites/megatron/container.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "suites/megatron/megatron_lm.h"
#include "suites/megatron/primus.h"
#include "training/container/container.h"
#include "training/container/folders.h"
#include "training/container/image.h"
#include "training/container/network.h"
#include "training/container/shell.h"
#include "training/container/variables.h"
#include "training/container/volumes.h"
#include "training/jobs/shared_rules.h"

/* The variables that a config must have, one that it must not, and those that only Megatron reads. */

static const Rule RULE_MAX_CONNECTIONS = {
    .name = "max-connections",
    .severity = CVSCONF_ERROR,
    .summary = "a CUDA_DEVICE_MAX_CONNECTIONS that Megatron refuses",
    .why = "With tensor or context parallelism, and no FSDP, Megatron asserts that the variable is 1. The launch "
           "scripts set it so unless the config has another value.",
    .wrong = "\"CUDA_DEVICE_MAX_CONNECTIONS\": \"8\", ... \"tensor_parallelism\": \"8\"",
    .right = "\"CUDA_DEVICE_MAX_CONNECTIONS\": \"1\", ... \"tensor_parallelism\": \"8\"",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", ONLY_READ}},
};

static const Rule RULE_ATTENTION_KERNEL = {
    .name = "attention-kernel",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR,
    .summary = "an attention kernel's variable that does not suit the trainer",
    .why = "Megatron sets NVTE_FLASH_ATTN, NVTE_FUSED_ATTN and NVTE_UNFUSED_ATTN from its attention backend, and "
           "stops if one already has another value. Its default backend needs all three on; newer Llama 3 scripts ask "
           "for the fused kernel alone. Primus from v26.5 accepts any values, but its image has the flash kernel off. "
           "All three off is an error.",
    .wrong = "\"env\": {\"NVTE_FUSED_ATTN\": \"0\", \"NCCL_DEBUG\": \"WARN\"}",
    .right = "\"env\": {\"NCCL_DEBUG\": \"WARN\"}",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/models/common/language_module/language_module.py",
                  ONLY_READ},
                 {"AMD-AGI/Primus", "fd1eeabb", "primus/backends/megatron/patches/attention_backend_patches.py",
                  ONLY_READ}},
};

static void check_gpus_per_node(const Config *config) {
    const Value *field = config->training->common->gpus_per_node, *variable = variable_named(config, "GPUS_PER_NODE");
    const char *text = variable_text(config, variable);
    const Gpu *gpu = config->training->gpu;
    int64_t count;
    if (given(field) && text && !(parse_count(text, &count) && count == field->integer))
        finding_help(
            config_report_exclusive(
                config, &RULE_GPUS_PER_NODE, CVSCONF_WARNING, variable,
                "GPUS_PER_NODE is %s, but gpus_per_node is %lld; which wins depends on whether CVS has 2e02c773",
                quoted(config->arena, text), (long long)field->integer),
            "give both the same number");
    else if (gpu && gpu->cvs_commit && value_integer(field) > gpu->per_node)
        finding_help(config_warning(config, &RULE_GPUS_PER_NODE, field,
                                    "gpus_per_node is %lld, but an %s node has %lld GPUs; the job would ask for more",
                                    (long long)field->integer, gpu->name, (long long)gpu->per_node),
                     "write \"gpus_per_node\": %lld", (long long)gpu->per_node);
}

/* A single node needs none of the variables that CVS's reference page lists, but a misspelt one was meant to be set. */
static void check_listed_variable(const Config *config, const Value *variable) {
    const bool needed = config->training->distributed || has_misspelt_variable(config, variable->key);
    const bool template_has_it = !config->training->gpu || !config->training->gpu->cvs_commit;
    if (variable->state == VALUE_ABSENT && (needed || template_has_it))
        report_missing(config->diag, error_if(needed), variable->owner, variable->field,
                       "CVS's reference page requires it, though jobs start without it");
}

static void check_distributed_variable(const Config *config, const Value *variable) {
    if (variable->state == VALUE_ABSENT && config->training->distributed)
        report_missing(config->diag, CVSCONF_ERROR, variable->owner, variable->field,
                       "CVS would fall back on a value made for another cluster");
}

static void check_env(const Config *config) {
    const Env *env = &config->training->common->container.env;
    check_listed_variable(config, env->NCCL_SOCKET_IFNAME);
    check_listed_variable(config, env->GLOO_SOCKET_IFNAME);
    check_listed_variable(config, env->NCCL_IB_GID_INDEX);
    check_listed_variable(config, env->NCCL_DEBUG);
    check_distributed_variable(config, env->MASTER_ADDR);
    check_distributed_variable(config, env->NCCL_IB_HCA);
    check_gpus_per_node(config);
    const Value *nodes = value_member(env->self, "NNODES");
    if (usable(nodes))
        finding_help(
            config_report_exclusive(config, &RULE_RESERVED_KEY, CVSCONF_ERROR, nodes,
                                    "CVS sets NNODES itself, from the cluster file; this value would clash with it"),
            "delete it");
}

const Check CHECK_MEGATRON_ENV = {
    .of_config = check_env, .of_format = true, .rules = {&RULE_RESERVED_KEY, &RULE_GPUS_PER_NODE}};

static bool is_set_to(const Config *config, const Value *variable, const char *value) {
    const char *text = variable_text(config, variable);
    return text && str_equal(text, value);
}

typedef enum { FLASH, FUSED, UNFUSED, KERNEL_COUNT } Kernel;

/* Primus's image sets NVTE_FLASH_ATTN=0 from v26.4, and Primus takes any value from v26.5. */
enum { PRIMUS_WITHOUT_FLASH = 2604, PRIMUS_WITHOUT_ASSERTION = 2605 };

/* 2605 for rocm/primus:v26.5 and v26.5.1; 0 for another image, or a tag without a version. */
static long primus_version(const Config *config) {
    const char *image = shell_value(config->arena, config->training->common->container.image);
    const char *repository = image ? image_repository(config->arena, image) : "";
    if (!image || !str_ends(repository, "rocm/primus") || !str_starts(image + strlen(repository), ":v"))
        return 0;
    char *end;
    const long year = strtol(image + strlen(repository) + strlen(":v"), &end, 10);
    const long release = *end == '.' ? strtol(end + 1, NULL, 10) : 0;
    return year > 0 && year < 100 && release >= 0 && release < 100 ? year * 100 + release : 0;
}

static bool any_job(const Config *config, bool (*test)(const Job *)) {
    for (size_t i = 0; i < config->training->job_count; i++) {
        if (test(&config->training->jobs[i]))
            return true;
    }
    return false;
}

static bool runs_llama3_script(const Job *job) {
    const MegatronJob *own = megatron_job(job);
    return own->backend == BACKEND_MEGATRON_LM && own->script_model && own->script_model->family == LLAMA_3;
}

/* Whether a job on Primus leaves the attention backend to Megatron. */
static bool has_auto_backend(const Job *job) {
    const Value *backend = override_or(megatron_job(job)->primus, OVERRIDE_ATTENTION_BACKEND, NULL);
    return !backend || value_is(backend, "auto");
}

static void check_kernel(const Config *config, Kernel kernel, const Value *variable, long version) {
    const bool off = is_set_to(config, variable, "0");
    const char *effect = NULL;
    if (off && version >= PRIMUS_WITHOUT_ASSERTION)
        effect = kernel == FUSED ? "turns off the fused attention kernel, and the image has the flash one off; "
                                   "Transformer Engine is left with at most its slow, unfused kernel"
                                 : NULL;
    else if (off && (kernel != FLASH || version < PRIMUS_WITHOUT_FLASH))
        effect = "turns off an attention kernel; Megatron stops if its attention backend includes that one";
    else if (kernel != FUSED && is_set_to(config, variable, "1") && any_job(config, runs_llama3_script) &&
             !is_set_to(config, variable_named(config, "USE_FLASH_ATTN"), "1"))
        effect = "turns on an attention kernel, and newer Llama 3 scripts ask for the fused one alone; Megatron then "
                 "stops";
    if (effect)
        finding_help(config_report_exclusive(config, &RULE_ATTENTION_KERNEL, CVSCONF_WARNING, variable, "%s %s",
                                             variable->key, effect),
                     "delete it: Megatron sets it from the backend");
}

static void check_attention_kernels(const Config *config) {
    static const char names[KERNEL_COUNT][20] = {"NVTE_FLASH_ATTN", "NVTE_FUSED_ATTN", "NVTE_UNFUSED_ATTN"};
    const Value *variables[KERNEL_COUNT];
    size_t set = 0, off = 0;
    for (Kernel kernel = FLASH; kernel < KERNEL_COUNT; kernel++) {
        variables[kernel] = variable_named(config, names[kernel]);
        set += variables[kernel] != NULL;
        off += is_set_to(config, variables[kernel], "0");
    }
    const long version = set ? primus_version(config) : 0;
    /* Primus overwrites the attention variables if the user chooses a backend. */
    if (!set ||
        (version >= PRIMUS_WITHOUT_ASSERTION && config->training->job_count && !any_job(config, has_auto_backend)))
        return;
    if (off == KERNEL_COUNT)
        finding_help(config_report_exclusive(config, &RULE_ATTENTION_KERNEL, CVSCONF_ERROR, variables[FLASH],
                                             "all three attention kernels are turned off; Megatron would stop"),
                     "delete %s, %s and %s", names[FLASH], names[FUSED], names[UNFUSED]);
    for (Kernel kernel = FLASH; off < KERNEL_COUNT && kernel < KERNEL_COUNT; kernel++) {
        if (variables[kernel])
            check_kernel(config, kernel, variables[kernel], version);
    }
}

static void check_connections(const Config *config, const Job *job) {
    if ((job->tp <= 1 && job->cp <= 1) || job->fsdp || job->layout_may_differ)
        return;
    const Value *connections = variable_named(config, "CUDA_DEVICE_MAX_CONNECTIONS");
    const char *text = variable_text(config, connections);
    /* Llama's script clears the variable for Megatron's own FSDP too. */
    if (text && !str_equal(text, "1") && !is_set_to(config, variable_named(config, "MEGATRON_FSDP"), "1"))
        finding_help(config_report_exclusive(
                         config, &RULE_MAX_CONNECTIONS, CVSCONF_ERROR, connections,
                         "with %s parallelism and no FSDP, CUDA_DEVICE_MAX_CONNECTIONS must be 1; Megatron would stop",
                         job->tp > 1 ? "tensor" : "context"),
                     "write \"1\", or delete it");
}

/* DeepSeek's script has a port of its own. */
static bool reads_master_port(const MegatronJob *own) {
    const Family *family = family_of_tokenizer(value_string(own->params.tokenizer_model));
    return own->backend == BACKEND_PRIMUS || !family || !family->fixed_layout;
}

static void check_job_variables(const Config *config, const Job *job) {
    const Value *port = variable_named(config, "MASTER_PORT");
    const char *text = variable_text(config, port);
    if (text && reads_master_port(megatron_job(job)))
        check_port(config, port, text);
    check_connections(config, job);
}

const Check CHECK_MEGATRON_VARIABLES = {.of_config = check_attention_kernels,
                                        .of_job = check_job_variables,
                                        .rules = {&RULE_ATTENTION_KERNEL, &RULE_MAX_CONNECTIONS, &RULE_PORT_NUMBER}};

/* The folders that a run reads and writes. */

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

/* The network card that CVS expects. */

static const Volume *broadcom_volume(const Config *config) {
    for (size_t i = 0; i < config->training->volumes->count; i++) {
        if (strstr(config->training->volumes->items[i].value->text, "libbnxt_re"))
            return &config->training->volumes->items[i];
    }
    return NULL;
}

/* Whether the list can select some device whose name starts with `mark`. */
static bool may_select(const DeviceList *list, const char *mark) {
    bool names_all = false, names_some = false;
    for (size_t i = 0; i < list->count; i++) {
        names_all |= !list->exact && str_starts(mark, list->names[i]);
        names_some |= str_starts(list->names[i], mark);
    }
    return list->excludes ? !names_all : names_all || names_some;
}

static bool may_select_broadcom(const Config *config, const Value *hcas) {
    const char *text = shell_value(config->arena, hcas);
    if (!text)
        return true;
    const DeviceList list = device_list(config->arena, text);
    return list.count == 0 || may_select(&list, "bnxt_") || may_select(&list, "rocep");
}

static void check_broadcom(const Config *config) {
    const Container *container = &config->training->common->container;
    const Value *named = value_member(container->env.self, "nic_type");
    if (!config->training->gpu || (named && !usable(named)))
        return;
    const Volume *volume = broadcom_volume(config);
    const bool broadcom = is_broadcom(named ? named->text : config->training->gpu->nic_type);
    if (volume && !broadcom && !is_broadcom(config->training->gpu->nic_type))
        finding_help(config_warning(config, &RULE_BROADCOM_SETUP, volume->value,
                                    "this mounts Broadcom's RDMA library, but %s nodes are taken to have another card",
                                    config->training->gpu->name),
                     "delete the volume, or if they are Broadcom's, add \"nic_type\": \"thor2\" to container.env");
    if (!broadcom || !config->training->distributed || megatron_backend(config) != BACKEND_MEGATRON_LM)
        return;
    const char *other = "for another card, name its type in container.env, as in \"nic_type\": \"cx7\"";
    if (!may_select_broadcom(config, container->env.NCCL_IB_HCA))
        finding_help(finding_explained_by(
                         config_warning(
                             config, &RULE_BROADCOM_SETUP, container->env.NCCL_IB_HCA,
                             "this selects no bnxt_* or rocep* device, so CVS's set-up for Broadcom cards would fail"),
                         container->env.NCCL_IB_HCA),
                     "%s", other);
    else if (!volume && volumes_are_certain(config))
        finding_help(
            explained_by_volumes(
                config, config_warning(config, &RULE_BROADCOM_SETUP, container->runtime.args.volumes,
                                       "no volume brings libbnxt_re, so CVS's set-up for Broadcom cards would fail")),
            "restore the template's libbnxt_re volume; %s", other);
}

const Check CHECK_MEGATRON_BROADCOM = {.of_config = check_broadcom, .rules = {&RULE_BROADCOM_SETUP}};
