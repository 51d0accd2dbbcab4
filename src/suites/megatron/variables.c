/* The variables that a Megatron config must have, one that it must not, and those that only Megatron reads. */
#include "container/variables.h"
#include "base/str.h"
#include "container/container.h"
#include "suites/megatron/checks.h"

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
    .summary = "an attention kernel that a variable turns off",
    .why = "Megatron sets NVTE_FLASH_ATTN, NVTE_FUSED_ATTN and NVTE_UNFUSED_ATTN from its attention backend, and "
           "stops if one already has another value. Its default backend needs all three on. No backend has all three "
           "off, so that is an error.",
    .wrong = "\"env\": {\"NVTE_FUSED_ATTN\": \"0\", \"NCCL_DEBUG\": \"WARN\"}",
    .right = "\"env\": {\"NCCL_DEBUG\": \"WARN\"}",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/models/common/language_module/language_module.py",
                  ONLY_READ}},
};

static void check_env(const Config *config) {
    const Env *env = &config->common->container.env;
    const Value *const needed[] = {env->NCCL_SOCKET_IFNAME, env->GLOO_SOCKET_IFNAME, env->NCCL_IB_GID_INDEX,
                                   env->NCCL_DEBUG,         env->MASTER_ADDR,        env->NCCL_IB_HCA};
    const size_t distributed_only = 2;
    for (size_t i = 0; i < COUNT_OF(needed) - (config->distributed ? 0 : distributed_only); i++) {
        if (needed[i]->state == VALUE_ABSENT)
            report_missing(config->diag, CVSCONF_ERROR, env->self, needed[i]->field,
                           i < COUNT_OF(needed) - distributed_only
                               ? "CVS's reference page requires it, though jobs start without it"
                               : "CVS would fall back on a value made for another cluster");
    }
    const Value *nodes = value_member(env->self, "NNODES");
    if (usable(nodes))
        finding_help(
            config_report_exclusive(config, &RULE_RESERVED_KEY, CVSCONF_ERROR, nodes,
                                    "CVS sets NNODES itself, from the cluster file; this value would clash with it"),
            "delete it");
}

const Check CHECK_MEGATRON_ENV = {.of_config = check_env, .of_format = true, .rules = {&RULE_RESERVED_KEY}};

static bool is_set_to(const Config *config, const Value *variable, const char *value) {
    const char *text = variable_text(config, variable);
    return text && str_equal(text, value);
}

static void check_attention_kernels(const Config *config) {
    static const char names[][20] = {"NVTE_FLASH_ATTN", "NVTE_FUSED_ATTN", "NVTE_UNFUSED_ATTN"};
    const Value *off[COUNT_OF(names)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        off[count] = variable_named(config, names[i]);
        count += is_set_to(config, off[count], "0");
    }
    if (count == COUNT_OF(names)) {
        finding_help(config_report_exclusive(config, &RULE_ATTENTION_KERNEL, CVSCONF_ERROR, off[0],
                                             "all three attention kernels are turned off; Megatron would stop"),
                     "delete %s, %s and %s", names[0], names[1], names[2]);
        return;
    }
    for (size_t i = 0; i < count; i++)
        finding_help(config_report_exclusive(config, &RULE_ATTENTION_KERNEL, CVSCONF_WARNING, off[i],
                                             "%s turns off an attention kernel; Megatron stops if its attention "
                                             "backend includes that one",
                                             off[i]->key),
                     "delete it: Megatron sets it from the backend");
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
