/* The variables that choose the network for NCCL and Gloo. */
#include <stdlib.h>

#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "config/address.h"
#include "training/container/container.h"
#include "training/container/shell.h"
#include "training/container/variables.h"

const Rule RULE_DEVICE_NAME = {
    .name = "device-name",
    .severity = CVSCONF_ERROR,
    .summary = "an interface or HCA list that matches nothing",
    .why = "NCCL takes an optional ^ to exclude, an optional = for exact names, and then name prefixes with commas "
           "between them; an HCA may add :port. Gloo takes exact names alone. Neither takes an address, and an "
           "interface name has at most 15 characters. A device for Docker is an absolute path.",
    .wrong = "\"GLOO_SOCKET_IFNAME\": \"^docker0\"",
    .right = "\"GLOO_SOCKET_IFNAME\": \"eno1\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/misc/socket.cc", ONLY_READ},
                 {"ROCm/rccl", "0cbce2a7", "src/transport/net_ib.cc", ONLY_READ}},
};

static const Rule RULE_LOOPBACK = {
    .name = "loopback",
    .severity = CVSCONF_ERROR,
    .summary = "loopback in a distributed config",
    .why = "Other nodes cannot reach a loopback address or interface, and wait until they time out. It is accepted "
           "when there is known to be one node.",
    .wrong = "\"MASTER_ADDR\": \"127.0.0.1\"",
    .right = "\"MASTER_ADDR\": \"10.0.0.1\"",
    .evidence = {{"pytorch/pytorch", "109673f9", "torch/distributed/elastic/rendezvous/static_tcp_rendezvous.py",
                  ONLY_READ},
                 {"ROCm/rccl", "0cbce2a7", "src/misc/socket.cc", ONLY_READ}},
};

static const Rule RULE_GID_INDEX = {
    .name = "gid-index",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a GID index that is no index",
    .why = "It runs from -1, which lets NCCL choose, to 255. NCCL silently reads text as 0, which is seldom the RoCE "
           "v2 entry. It reads numbers as C does, so 0x3 is 3, and 010 is 8, which is a warning.",
    .wrong = "\"NCCL_IB_GID_INDEX\": \"auto\"",
    .right = "\"NCCL_IB_GID_INDEX\": \"3\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/transport/net_ib.cc", ONLY_READ},
                 {"ROCm/rccl", "0cbce2a7", "src/misc/param.cc", ONLY_READ}},
};

static const Rule RULE_NCCL_DEBUG = {
    .name = "nccl-debug",
    .severity = CVSCONF_WARNING,
    .summary = "a log level that NCCL does not know",
    .why = "The levels are VERSION, WARN, INFO, ABORT, TRACE and NONE, and with any other NCCL logs nothing. ERROR is "
           "accepted because CVS recommends it, but it hides the WARN lines, in which NCCL says why it failed.",
    .wrong = "\"NCCL_DEBUG\": \"WARNING\"",
    .right = "\"NCCL_DEBUG\": \"WARN\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/debug.cc", ONLY_READ}},
};

static const Rule RULE_MASTER_ADDRESS = {
    .name = "master-address",
    .severity = CVSCONF_ERROR,
    .summary = "a MASTER_ADDR that is no bare address",
    .why = "PyTorch looks the whole value up as a host name. The port is a setting of its own.",
    .wrong = "\"MASTER_ADDR\": \"10.0.0.1:29500\"",
    .right = "\"MASTER_ADDR\": \"10.0.0.1\"",
    .evidence = {{"pytorch/pytorch", "109673f9", "torch/distributed/elastic/rendezvous/static_tcp_rendezvous.py",
                  ONLY_READ}},
};

enum { LONGEST_INTERFACE = 15, GREATEST_GID_INDEX = 255 };

DeviceList device_list(Arena *arena, const char *text) {
    DeviceList list = {.excludes = text[0] == '^'};
    text += list.excludes;
    list.exact = text[0] == '=';
    for (char *rest = arena_string(arena, text + list.exact), *name; (name = str_split(&rest, ','));) {
        if (name[0])
            ARENA_PUSH(arena, list.names, list.count, name);
    }
    return list;
}

/* An address, a network such as 10.0.0.0/24, or the start of one. */
static bool looks_like_address(const char *name) {
    return (strchr(name, '.') && str_consists_of(name, DIGITS "./:")) || (strchr(name, ':') && is_ip_address(name));
}

static const char *name_fault(const char *name, bool interface, const DeviceList *list) {
    const char *port = strchr(name, ':');
    if (strpbrk(name, "^="))
        return "has a ^ or = that is not at the start of the list";
    if (strpbrk(name, "*?[{"))
        return "is a pattern, where only a name or its start will do";
    if (looks_like_address(name))
        return "is an address, not a name";
    if (interface && !list->excludes && strlen(name) > LONGEST_INTERFACE)
        return "is longer than the 15 characters that an interface name can have";
    const char *after_port = port ? port + 1 + strspn(port + 1, DIGITS) : "";
    if (!interface && *after_port != ':' && *after_port != '\0')
        return "has a port that is no number";
    return NULL;
}

static void report_loopback(const Config *config, const Value *value, const char *what, const char *help) {
    if (config->training->distributed && config->nodes != 1)
        finding_help(
            config_report_exclusive(config, &RULE_LOOPBACK, CVSCONF_ERROR, value,
                                    "%s names %s, which no other node can reach; the job would hang at start-up",
                                    value->key, what),
            "write %s", help);
}

static void check_names(const Config *config, const Value *value, const char *text, bool interface) {
    const DeviceList list = device_list(config->arena, text);
    for (size_t i = 0; i < list.count; i++) {
        const char *fault = name_fault(list.names[i], interface, &list);
        if (fault) {
            finding_help(config_report_exclusive(config, &RULE_DEVICE_NAME, CVSCONF_ERROR, value,
                                                 "%s in %s %s, so it matches no device",
                                                 quoted(config->arena, list.names[i]), value->key, fault),
                         "write %s", field_advice(config->arena, value->field));
            return;
        }
        if (interface && !list.excludes && str_equal(list.names[i], "lo"))
            report_loopback(config, value, "the loopback interface",
                            "the interface that joins the nodes, from `ip -br addr`");
    }
}

static void check_nccl_interfaces(const Config *config, const Value *value, const char *text) {
    check_names(config, value, text, true);
}

static void check_hcas(const Config *config, const Value *value, const char *text) {
    check_names(config, value, text, false);
}

static void check_gloo_interfaces(const Config *config, const Value *value, const char *text) {
    if (strpbrk(text, "^="))
        finding_help(
            config_report_exclusive(config, &RULE_DEVICE_NAME, CVSCONF_ERROR, value,
                                    "Gloo knows neither ^ nor =, and would look for an interface of that very name"),
            "write the interface's exact name, such as \"eno1\"");
    check_names(config, value, text, true);
}

static void check_gid_index(const Config *config, const Value *value, const char *text) {
    char *end;
    const long long index = strtoll(text, &end, 0);
    if (*end || index < -1 || index > GREATEST_GID_INDEX)
        finding_help(
            config_report_exclusive(config, &RULE_GID_INDEX, CVSCONF_ERROR, value,
                                    "NCCL_IB_GID_INDEX must be a number from -1 to 255; %s",
                                    *end ? arena_format(config->arena, "NCCL would silently read this as %lld", index)
                                         : "no port has this index"),
            "write %s, or \"-1\" to let NCCL choose", field_advice(config->arena, value->field));
    else if (!strpbrk(text, "xX") && index != strtoll(text, NULL, 10))
        finding_help(config_report_exclusive(config, &RULE_GID_INDEX, CVSCONF_WARNING, value,
                                             "NCCL reads a number with a leading 0 as octal, so this is index %lld",
                                             index),
                     "delete the leading 0");
}

static void check_debug_level(const Config *config, const Value *value, const char *text) {
    static const char *const levels[] = {"VERSION", "WARN", "INFO", "ABORT", "TRACE", "NONE", NULL};
    /* NCCL does not know ERROR either, but CVS's templates recommend it. */
    if (text[0] && !str_find_any_case(text, levels) && !str_equal_any_case(text, "ERROR"))
        finding_suggest(config_report_exclusive(config, &RULE_NCCL_DEBUG, CVSCONF_WARNING, value,
                                                "NCCL does not know the level %s, and would log nothing",
                                                quoted(config->arena, text)),
                        suggest(str_upper(config->arena, text), levels),
                        str_concat(config->arena, "use ", word_list(config->arena, levels, "or"), ""));
}

static void check_master(const Config *config, const Value *value, const char *text) {
    if (!is_host_address(text))
        finding_help(
            config_report_exclusive(config, &RULE_MASTER_ADDRESS, CVSCONF_ERROR, value,
                                    "MASTER_ADDR must be a bare host name or IP address, with no port or scheme; the "
                                    "ranks could not meet"),
            "write %s", field_advice(config->arena, value->field));
    else if (is_loopback(text))
        report_loopback(config, value, "a loopback address", value->field->about);
}

static void check_defaulted_master(const Config *config, const Value *value, const char *text) {
    if (text[0])
        check_master(config, value, text);
    else
        report_loopback(config, value, "no host, and so localhost", value->field->about);
}

static void check_master_variable(const Config *config) {
    check_grammar(config, network_variable(config, config->training->common->container.env.MASTER_ADDR), check_master);
}

static void check_defaulted_master_variable(const Config *config) {
    check_grammar(config, network_variable(config, config->training->common->container.env.MASTER_ADDR),
                  check_defaulted_master);
}

static void check_network_variables(const Config *config) {
    const Env *env = &config->training->common->container.env;
    check_grammar(config, network_variable(config, env->NCCL_SOCKET_IFNAME), check_nccl_interfaces);
    check_grammar(config, network_variable(config, env->GLOO_SOCKET_IFNAME), check_gloo_interfaces);
    check_grammar(config, network_variable(config, env->NCCL_IB_HCA), check_hcas);
    check_grammar(config, network_variable(config, env->NCCL_IB_GID_INDEX), check_gid_index);
    check_grammar(config, network_variable(config, env->NCCL_DEBUG), check_debug_level);
}

const Check CHECK_NETWORK = {.of_config = check_network_variables,
                             .rules = {&RULE_DEVICE_NAME, &RULE_LOOPBACK, &RULE_GID_INDEX, &RULE_NCCL_DEBUG}};
const Check CHECK_MASTER = {.of_config = check_master_variable, .rules = {&RULE_MASTER_ADDRESS, &RULE_LOOPBACK}};
const Check CHECK_MASTER_OR_LOCALHOST = {.of_config = check_defaulted_master_variable,
                                         .rules = {&RULE_MASTER_ADDRESS, &RULE_LOOPBACK}};
