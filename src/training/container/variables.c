/* The variables that mean the same in every suite. Those that choose the network are in network.c. */
#include "training/container/variables.h"

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "document/schema/reader.h"
#include "training/container/container.h"
#include "training/container/shell.h"
#include "training/variable_names.h"

static const Rule RULE_RDMA_OFF = {
    .name = "rdma-off",
    .severity = CVSCONF_WARNING,
    .summary = "a distributed run over TCP",
    .why = "NCCL_IB_DISABLE=1 turns off RoCE as well as InfiniBand, and NCCL_NET=Socket does the same. The run then "
           "measures TCP and not the fabric. It is accepted when there is known to be one node.",
    .wrong = "\"NCCL_IB_DISABLE\": \"1\"",
    .right = "\"NCCL_IB_DISABLE\": \"0\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/transport/net_ib.cc", ONLY_READ},
                 {"ROCm/rccl", "0cbce2a7", "src/init.cc", ONLY_READ}},
};

static const Rule RULE_SCRATCH_RECLAIM = {
    .name = "scratch-reclaim",
    .severity = CVSCONF_WARNING,
    .summary = "an HSA_NO_SCRATCH_RECLAIM other than 1",
    .why = "When ROCm reclaims scratch memory, collectives slow down, and some RCCL versions refuse to start. AMD's "
           "Llama script sets the variable to 1 unless the config has another value.",
    .wrong = "\"HSA_NO_SCRATCH_RECLAIM\": \"0\"",
    .right = "\"HSA_NO_SCRATCH_RECLAIM\": \"1\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", ONLY_READ}},
};

static const Rule RULE_ALLOCATOR_OPTION = {
    .name = "allocator-option",
    .severity = CVSCONF_WARNING,
    .summary = "an option that PyTorch's allocator cannot read",
    .why = "PYTORCH_ALLOC_CONF, PYTORCH_CUDA_ALLOC_CONF and PYTORCH_HIP_ALLOC_CONF are lists of key:value with commas "
           "between them. PyTorch stops on a key that it does not know. A newer version may have more keys.",
    .wrong = "\"PYTORCH_ALLOC_CONF\": \"expandable_segments=True\"",
    .right = "\"PYTORCH_ALLOC_CONF\": \"expandable_segments:True\"",
    .evidence = {{"pytorch/pytorch", "009e6da9", "c10/core/AllocatorConfig.cpp", ONLY_READ}},
};

const Rule RULE_PORT_NUMBER = {
    .name = "port-number",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a port on which the job cannot listen",
    .why = "MASTER_PORT and JAX_COORDINATOR_PORT are numbers from 1 to 65535. Port 22 is a warning: CVS reaches the "
           "nodes by SSH, which usually has it. A variable that the job never reads is not checked.",
    .wrong = "\"MASTER_PORT\": \"295000\"",
    .right = "\"MASTER_PORT\": \"29500\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", ONLY_READ},
                 {"AI-Hypercomputer/maxtext", "e591f30c", "src/maxtext/utils/max_utils.py", ONLY_READ}},
};

enum { SSH_PORT = 22, GREATEST_PORT = 65535 };

const Value *variable_named(const Config *config, const char *name) {
    const Value *variable = value_member(config->training->common->container.env.self, name);
    return variable && variable->state != VALUE_ABSENT ? variable : NULL;
}

bool is_from_cluster(const Value *variable) {
    return variable->node && variable->node->source->role == SOURCE_CLUSTER;
}

const Value *network_variable(const Config *config, const Value *variable) {
    return config->suite->training->exports_own_network && config->training->distributed && is_from_cluster(variable)
               ? NULL
               : variable;
}

const char *variable_text(const Config *config, const Value *variable) {
    const char *text = shell_value(config->arena, variable);
    return text && text[0] ? text : NULL;
}

bool has_misspelt_variable(const Config *config, const char *name) {
    const Value *env = config->training->common->container.env.self;
    return usable(env) && !config->diag->assume_nothing && find_misspelling(env, name);
}

void check_variables(const Config *config, const VariableCheck *rows, size_t count) {
    VALUE_EACH (variable, config->training->common->container.env.self) {
        for (const VariableCheck *row = rows; row < rows + count; row++) {
            const char *text = str_equal(variable->key, row->name) ? variable_text(config, variable) : NULL;
            if (text)
                row->check(config, variable, text);
        }
    }
}

void check_port(const Config *config, const Value *variable, const char *text) {
    int64_t port;
    const bool valid = parse_digits(text, &port) && port >= 1 && port <= GREATEST_PORT;
    if (!valid || port == SSH_PORT)
        finding_help(
            config_report_exclusive(config, &RULE_PORT_NUMBER, error_if(!valid), variable, "%s %s", variable->key,
                                    valid ? "is SSH's port, which CVS itself needs; the job could not listen there"
                                          : "must be a number from 1 to 65535; the job's processes could not meet"),
            "write a free port, such as \"29500\"");
}

static void report_tcp(const Config *config, const Value *variable, const char *instead) {
    if (config->training->distributed && config->nodes != 1)
        finding_help(config_report_exclusive(
                         config, &RULE_RDMA_OFF, CVSCONF_WARNING, variable,
                         "%s turns off InfiniBand and RoCE; the run would measure TCP, not the fabric", variable->key),
                     "delete it, or write \"%s\"", instead);
}

static void check_ib_disable(const Config *config, const Value *variable, const char *text) {
    int64_t value;
    if (parse_digits(text, &value) && value != 0)
        report_tcp(config, variable, "0");
}

static void check_net(const Config *config, const Value *variable, const char *text) {
    if (str_equal_any_case(text, "Socket"))
        report_tcp(config, variable, "IB");
}

static void check_scratch_reclaim(const Config *config, const Value *variable, const char *text) {
    if (!str_equal(text, "1"))
        finding_help(config_report_exclusive(
                         config, &RULE_SCRATCH_RECLAIM, CVSCONF_WARNING, variable,
                         "unless HSA_NO_SCRATCH_RECLAIM is 1, collectives may slow down, or RCCL refuse to start"),
                     "write \"1\"");
}

static const char ALLOCATOR_KEYS[][40] = {"backend",
                                          "expandable_segments",
                                          "garbage_collection_threshold",
                                          "graph_capture_record_stream_reuse",
                                          "large_segment_size_mb",
                                          "max_non_split_rounding_mb",
                                          "max_split_size_mb",
                                          "per_process_memory_fraction",
                                          "pinned_max_cached_size_mb",
                                          "pinned_max_round_threshold_mb",
                                          "pinned_num_register_threads",
                                          "pinned_reserve_segment_size_mb",
                                          "pinned_use_background_threads",
                                          "pinned_use_cuda_host_register",
                                          "pinned_use_hip_host_register",
                                          "release_lock_on_cudamalloc",
                                          "release_lock_on_hipmalloc",
                                          "roundup_power2_divisions"};

/* Returns whether the option is valid. */
static bool check_allocator_option(const Config *config, const Value *variable, char *option) {
    Arena *arena = config->arena;
    Suggestion nearest = {.word = str_trimmed(arena, str_split(&option, ':'))};
    const char *value = option ? str_trimmed(arena, option) : "";
    for (size_t i = 0; i < COUNT_OF(ALLOCATOR_KEYS); i++)
        suggestion_offer(&nearest, ALLOCATOR_KEYS[i]);
    const bool known = nearest.best && str_equal(nearest.best, nearest.word);
    const bool is_switch = str_equal(nearest.word, "expandable_segments");
    if (known && (is_switch ? str_equal(value, "True") || str_equal(value, "False") : value[0]))
        return true;
    finding_suggest(config_report_exclusive(config, &RULE_ALLOCATOR_OPTION, CVSCONF_WARNING, variable,
                                            "%s %s; PyTorch would stop on it", quoted(arena, nearest.word),
                                            !value[0] ? "is not of the form key:value"
                                            : known   ? "must be True or False, with a capital"
                                                      : "is no option of the allocator"),
                    value[0] && !known ? nearest.best : NULL,
                    "write it like \"expandable_segments:True,max_split_size_mb:512\"");
    return false;
}

static void check_allocator(const Config *config, const Value *variable, const char *text) {
    bool in_list = false; /* a value may be a list of its own, as in [256:1,512:2] */
    for (char *rest = arena_string(config->arena, text), *option; (option = str_split(&rest, ','));) {
        const bool starts_option = !in_list && option[0];
        in_list = (in_list || strchr(option, '[')) && !strchr(option, ']');
        if (starts_option && !check_allocator_option(config, variable, option))
            return;
    }
}

static void check_spelling(const Config *config, const Value *variable) {
    const char *meant = given(variable) && !variable->field->key ? variable_meant(variable->key) : NULL;
    if (meant)
        finding_suggest(diag_warning(config->diag, &RULE_UNKNOWN_KEY, json_key_place(config->arena, variable->node),
                                     "unknown variable %s; if it is a typo, the setting would have no effect",
                                     quoted(config->arena, variable->key)),
                        meant, "");
}

static const VariableCheck VARIABLES[] = {
    {"HSA_NO_SCRATCH_RECLAIM", check_scratch_reclaim},
    {"NCCL_ALGO", check_nccl_algorithms},
    {"NCCL_IB_DISABLE", check_ib_disable},
    {"NCCL_NET", check_net},
    {"NCCL_PROTO", check_nccl_protocols},
    {"PYTORCH_ALLOC_CONF", check_allocator},
    {"PYTORCH_CUDA_ALLOC_CONF", check_allocator},
    {"PYTORCH_HIP_ALLOC_CONF", check_allocator},
};

static void check_common_variables(const Config *config) {
    check_variables(config, VARIABLES, COUNT_OF(VARIABLES));
    VALUE_EACH (variable, config->training->common->container.env.self)
        check_spelling(config, variable);
}

const Check CHECK_VARIABLES = {
    .of_config = check_common_variables,
    .rules = {&RULE_RDMA_OFF, &RULE_NCCL_TUNING, &RULE_SCRATCH_RECLAIM, &RULE_ALLOCATOR_OPTION, &RULE_UNKNOWN_KEY}};
