/* What CVS itself makes of container.env in a TorchTitan run, and its set-up for Broadcom cards. */
#include "training/container/variables.h"
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "suites/torchtitan/checks.h"
#include "training/container/broadcom.h"
#include "training/container/container.h"
#include "training/container/folders.h"
#include "training/container/shell.h"
#include "training/container/volumes.h"

static const Rule RULE_CLUSTER_VARIABLE = {
    .name = "cluster-variable",
    .severity = CVSCONF_WARNING,
    .summary = "a network variable that only the cluster file sets",
    .why = "CVS takes MASTER_ADDR, NCCL_IB_HCA, NCCL_SOCKET_IFNAME, GLOO_SOCKET_IFNAME, NCCL_IB_GID_INDEX and "
           "NCCL_DEBUG from the config alone. A distributed TorchTitan job uses those, or CVS's defaults, over what "
           "the container has from the cluster file.",
    .wrong = "\"NCCL_SOCKET_IFNAME\": \"eno1\", in the cluster file's container.env",
    .right = "\"NCCL_SOCKET_IFNAME\": \"eno1\", in the config's container.env",
    .evidence = {{"ROCm/cvs", "5c8a1de4", "cvs/lib/training/torchtitan/utils/training_config_loader.py", ONLY_READ},
                 {"ROCm/cvs", "3951552f", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

static const Rule RULE_GENERATED_CONFIG = {
    .name = "generated-config",
    .severity = CVSCONF_ERROR,
    .summary = "a use_generated_config that is not True",
    .why = "With any other value of this variable CVS writes no TOML file, and starts TorchTitan on one in "
           "./train_configs, a folder that TorchTitan does not ship.",
    .wrong = "\"env\": {\"use_generated_config\": \"False\", \"NCCL_DEBUG\": \"WARN\"}",
    .right = "\"env\": {\"NCCL_DEBUG\": \"WARN\"}",
    .evidence = {{"ROCm/cvs", "5c8a1de4", "cvs/lib/training/torchtitan/utils/training_config_loader.py", ONLY_READ},
                 {"ROCm/cvs", "3951552f", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

#define BROADCOM_LIBRARY "libbnxt_re-rdmav34.so.host"

const Value *titan_setting_in_effect(const Config *config, const Value *setting) {
    return setting->node ? setting : path_in_effect(config, setting);
}

static void check_cluster_variable(const Config *config, const Value *variable, const char *instead) {
    if (usable(variable) && !network_variable(config, variable))
        finding_help(config_report_exclusive(config, &RULE_CLUSTER_VARIABLE, CVSCONF_WARNING, variable,
                                             "CVS does not take %s from the cluster file; the job would use %s",
                                             variable->key, instead),
                     "set it in the config's container.env");
}

static void check_cluster_variables(const Config *config) {
    const Env *env = &config->training->common->container.env;
    check_cluster_variable(config, env->MASTER_ADDR, "the first host");
    check_cluster_variable(config, env->NCCL_IB_HCA, "an empty value");
    check_cluster_variable(config, env->NCCL_SOCKET_IFNAME, "an empty value");
    check_cluster_variable(config, env->GLOO_SOCKET_IFNAME, "an empty value");
    check_cluster_variable(config, env->NCCL_IB_GID_INDEX, "3");
    check_cluster_variable(config, env->NCCL_DEBUG, "ERROR");
}

/* It is of the format only so that it comes before other warnings about a value which no job gets. */
const Check CHECK_TITAN_CLUSTER_VARIABLES = {
    .of_config = check_cluster_variables, .of_format = true, .rules = {&RULE_CLUSTER_VARIABLE}};

static void check_node_count(const Config *config, const Value *variable, const char *text) {
    int64_t count;
    if (config->nodes && !(parse_digits(text, &count) && count == config->nodes))
        finding_help(config_report_exclusive(config, &RULE_RESERVED_KEY, CVSCONF_WARNING, variable,
                                             "CVS overwrites NNODES: the jobs would run on %lld node%s, and not on %s",
                                             (long long)config->nodes, plural((size_t)config->nodes),
                                             quoted(config->arena, text)),
                     "delete it: the cluster file's hosts are the nodes");
}

/* CVS lays these settings over the variables, where train_params has them. */
static void check_setting_override(const Config *config, const Value *setting) {
    const Value *variable = path_in_effect(config, setting);
    if (!setting->node)
        check_path_override(config, setting);
    else if (variable != setting && usable(variable))
        finding_help(config_report_exclusive(
                         config, &RULE_PATH_OVERRIDE, CVSCONF_WARNING, variable,
                         "CVS takes %s from train_params, and would use this variable only without it", setting->key),
                     "delete it, and keep the value in train_params.%s", setting->key);
}

static void check_master_alias(const Config *config) {
    const Value *variable = variable_named(config, "master_address");
    if (usable(variable) && !is_from_cluster(variable))
        finding_help(
            config_report_exclusive(config, &RULE_PATH_OVERRIDE, CVSCONF_WARNING, variable,
                                    "CVS takes this variable for MASTER_ADDR, unless the config sets that too"),
            "keep the address in MASTER_ADDR alone");
}

static void check_generated_config(const Config *config) {
    const Value *variable = variable_named(config, "use_generated_config");
    if (usable(variable) && !is_from_cluster(variable) && !str_equal(variable->text, "True"))
        finding_help(config_report_exclusive(config, &RULE_GENERATED_CONFIG, CVSCONF_ERROR, variable,
                                             "unless use_generated_config is \"True\", CVS starts TorchTitan on a file "
                                             "that it does not ship; no job would start"),
                     "delete it");
}

static void check_broadcom(const Config *config) {
    const Value *card = titan_setting_in_effect(config, titan_fields(config)->train_params.nic_type);
    if (!config->training->distributed || !usable(card) || is_broadcom(card->text))
        return;
    for (size_t i = 0; i < config->training->volumes->count; i++) {
        const Volume *volume = &config->training->volumes->items[i];
        if (str_ends(volume->normal_target, BROADCOM_LIBRARY))
            finding_help(config_warning(config, &RULE_BROADCOM_SETUP, volume->value,
                                        "this mounts Broadcom's RDMA library, but with the nic_type %s CVS never puts "
                                        "it in place",
                                        quoted(config->arena, card->text)),
                         "delete the volume, or if the cards are Broadcom's, set train_params.nic_type to \"thor2\"");
    }
}

static void check_env(const Config *config) {
    const TitanFields *fields = titan_fields(config);
    check_grammar(config, variable_named(config, "NNODES"), check_node_count);
    check_path_override(config, fields->verify_network_errors);
    check_setting_override(config, fields->train_params.training_iterations);
    check_setting_override(config, fields->train_params.torchtitan_root);
    check_setting_override(config, fields->train_params.nic_type);
    check_master_alias(config);
    check_generated_config(config);
    check_broadcom(config);
}

const Check CHECK_TITAN_VARIABLES = {
    .of_config = check_env,
    .rules = {&RULE_RESERVED_KEY, &RULE_PATH_OVERRIDE, &RULE_GENERATED_CONFIG, &RULE_BROADCOM_SETUP}};
