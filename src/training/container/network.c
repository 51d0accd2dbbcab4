/* The settings that choose and tune the network for RCCL and Gloo. */
#include "training/container/network.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "config/cluster.h"
#include "training/container/shell.h"
#include "training/container/variables.h"

/* ---- Interfaces, HCAs and the form of MASTER_ADDR ---- */

const Rule RULE_DEVICE_NAME = {
    .name = "device-name",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "an interface or HCA list that matches nothing",
    .why = "NCCL takes an optional ^ to exclude, an optional = for exact names, and then name prefixes with commas "
           "between them; an HCA may add :port. Gloo takes exact names alone. Neither takes an address, and an "
           "interface name has at most 15 characters. A device for Docker is an absolute path.",
    .wrong = "\"GLOO_SOCKET_IFNAME\": \"^docker0\"",
    .right = "\"GLOO_SOCKET_IFNAME\": \"eno1\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/misc/socket.cc", ONLY_READ},
                 {"ROCm/rccl", "0cbce2a7", "src/transport/net_ib.cc", ONLY_READ}},
};

const Rule RULE_LOOPBACK = {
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

const Rule RULE_GID_INDEX = {
    .name = "gid-index",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a GID index that is no index",
    .why = "It runs from -1, which lets NCCL choose, to 255. NCCL silently reads text as 0, which is seldom the RoCE "
           "v2 entry. It reads numbers as C does, so 0x3 is 3, and 010 is 8, which is a warning. ibperf and preflight "
           "take plain digits, and a tier of preflight that uses another index than its RDMA test is a warning.",
    .wrong = "\"NCCL_IB_GID_INDEX\": \"auto\"",
    .right = "\"NCCL_IB_GID_INDEX\": \"3\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/transport/net_ib.cc", ONLY_READ},
                 {"ROCm/rccl", "0cbce2a7", "src/misc/param.cc", ONLY_READ}},
};

const Rule RULE_NCCL_DEBUG = {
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

enum { MAX_INTERFACE_LENGTH = 15 };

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

bool is_rdma_device_name(const char *name) {
    for (const char *const *start = STRINGS("bnxt_re", "mlx5_", "ionic_", "rocep", "roceP", "irdma"); *start; start++) {
        if (str_starts(name, *start))
            return true;
    }
    return false;
}

/* Whether a name is an address, a network such as 10.0.0.0/24, or the start of one. */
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
    if (interface && !list->excludes && strlen(name) > MAX_INTERFACE_LENGTH)
        return "is longer than the 15 characters that an interface name can have";
    const char *after_port = port ? port + 1 + strspn(port + 1, DIGITS) : "";
    if (!interface && *after_port != ':' && *after_port != '\0')
        return "has a port that is no number";
    return NULL;
}

static void report_loopback(const Config *config, const Value *value, const char *what, const char *help) {
    if (may_span_nodes(config))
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
    if (*end || index < -1 || index > MAX_GID_INDEX)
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

/* ---- MASTER_ADDR against the cluster file's hosts ---- */

static const Rule RULE_MASTER_HOST = {
    .name = "master-host",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a MASTER_ADDR that is not where the nodes meet",
    .why = "CVS starts rank 0 on the first host of node_dict, and the other ranks look for it at MASTER_ADDR. A name "
           "that the cluster file does not have at all may be an alias, so it is a warning. TorchTitan's nodes can "
           "meet at any of the hosts.",
    .wrong = "\"MASTER_ADDR\": \"10.0.0.2\", with the hosts 10.0.0.1 and 10.0.0.2",
    .right = "\"MASTER_ADDR\": \"10.0.0.1\"",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ},
                 {"pytorch/pytorch", "109673f9", "torch/distributed/elastic/rendezvous/static_tcp_rendezvous.py",
                  ONLY_READ}},
};

static bool has_faulty_address(const JsonNode *host) {
    const JsonNode *address = json_get(host, "vpc_ip");
    return address && address->faulty;
}

static void report_master(const Config *config, const Value *master, cvsconf_severity severity, const char *fault) {
    finding_help(config_report_exclusive(config, &RULE_MASTER_HOST, severity, master, "MASTER_ADDR %s", fault),
                 "write %s", quoted(config->arena, json_first(config->cluster.hosts)->key));
}

static void check_is_first(const Config *config, const Value *master, const char *name) {
    const JsonNode *first = json_first(config->cluster.hosts);
    if (!first || !config->training->distributed || !name[0] || host_named(config->cluster.hosts, name) == first ||
        is_loopback(name))
        return;
    if (host_named(config->cluster.hosts, name))
        report_master(config, master, CVSCONF_ERROR,
                      "is not the cluster file's first host, where rank 0 listens; the job would hang");
    else if (!has_faulty_address(first))
        report_master(config, master, CVSCONF_WARNING,
                      "is none of the first host's names in the cluster file; the job hangs unless it leads there");
}

static void check_is_any(const Config *config, const Value *master, const char *name) {
    if (!json_first(config->cluster.hosts) || host_named(config->cluster.hosts, name) || is_loopback(name))
        return;
    JSON_EACH (host, config->cluster.hosts) {
        if (has_faulty_address(host))
            return;
    }
    report_master(config, master, CVSCONF_WARNING,
                  "is none of the cluster file's hosts; the job never starts unless it leads to one of them");
}

static void check_master_is_first(const Config *config) {
    check_grammar(config, network_variable(config, config->training->common->container.env.MASTER_ADDR),
                  check_is_first);
}

static void check_master_is_any(const Config *config) {
    check_grammar(config, network_variable(config, config->training->common->container.env.MASTER_ADDR), check_is_any);
}

const Check CHECK_MASTER_IS_FIRST_HOST = {.of_config = check_master_is_first, .rules = {&RULE_MASTER_HOST}};
const Check CHECK_MASTER_IS_ANY_HOST = {.of_config = check_master_is_any, .rules = {&RULE_MASTER_HOST}};

/* ---- Settings that RCCL accepts, and that then slow, corrupt or hang its transfers ---- */

static const Rule RULE_HOST_COPIES = {
    .name = "host-copies",
    .severity = CVSCONF_WARNING,
    .summary = "a variable that sends GPU traffic through host memory",
    .why = "NCCL_P2P_DISABLE 1, or an NCCL_P2P_LEVEL of LOC or 0, turns off the direct links between a node's GPUs. "
           "An NCCL_NET_GDR_LEVEL of LOC or 0 turns off those between GPUs and network cards. The run works, but "
           "does not measure those links.",
    .wrong = "\"NCCL_NET_GDR_LEVEL\": \"LOC\"",
    .right = "\"NCCL_NET_GDR_LEVEL\": \"PHB\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/graph/paths.cc", ONLY_READ}},
};

const Rule RULE_RCCL_TUNING = {
    .name = "rccl-tuning",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_NOTE,
    .summary = "a tuning number that RCCL does not use as it is meant",
    .why = "Buffer sizes are plain bytes, so 4M is 4, and odd sizes have given hangs and wrong sums. With fewer than 8 "
           "GPUs, an NCCL_MIN_NCHANNELS above 64 is dropped. NCCL_IB_TIMEOUT is an exponent from 1 to 31: another "
           "value is only a note, since it does no harm until a link fails.",
    .wrong = "\"NCCL_BUFFSIZE\": \"4M\"",
    .right = "\"NCCL_BUFFSIZE\": \"4194304\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/misc/param.cc", ONLY_READ},
                 {"ROCm/rccl", "0cbce2a7", "src/graph/connect.cc", ONLY_READ}},
};

static const Rule RULE_LOCAL_INTERFACE = {
    .name = "local-interface",
    .severity = CVSCONF_WARNING,
    .summary = "an interface list that lets NCCL choose one that other nodes cannot reach",
    .why = "NCCL avoids loopback and Docker's bridge only while NCCL_SOCKET_IFNAME is unset. A list of exclusions "
           "replaces that default, and loopback is usually the first interface that is left.",
    .wrong = "\"NCCL_SOCKET_IFNAME\": \"^docker0\"",
    .right = "\"NCCL_SOCKET_IFNAME\": \"^docker0,lo\"",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/misc/socket.cc", ONLY_READ}},
};

static const Rule RULE_OPEN_FILES = {
    .name = "open-files",
    .severity = CVSCONF_WARNING,
    .summary = "a limit of 1024 open files or fewer, across nodes",
    .why = "RCCL opens sockets for each peer of each group of ranks, and jobs on several nodes have run out of files "
           "at this limit.",
    .wrong = "\"ulimit\": [\"nofile=1024\"]",
    .right = "\"ulimit\": [\"nofile=65535\"]",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/misc/socket.cc", ONLY_READ}},
};

enum {
    DEFAULT_BUFFER = -2,
    BUFFER_UNIT = 4096,
    FULL_NODE = 8,
    MAX_CHANNELS_ON_PART_OF_NODE = 64,
    MAX_TIMEOUT_EXPONENT = 31,
    FEW_FILES = 1024
};

/* RCCL reads the leading digits in any base, and ignores the rest. */
static long long rccl_reads(const char *text) {
    return strtoll(text, NULL, 0);
}

static bool is_local_level(const char *text) {
    return str_equal(text, "LOC") || (is_digit(text[0]) && rccl_reads(text) == 0);
}

static void report_host_copies(const Config *config, const Value *value, const char *between) {
    finding_help(config_report_exclusive(config, &RULE_HOST_COPIES, CVSCONF_WARNING, value,
                                         "%s sends the traffic between %s through host memory; the run would not "
                                         "measure their direct links",
                                         value->key, between),
                 "delete it, unless it works around a known fault");
}

static void check_p2p_switch(const Config *config, const Value *value, const char *text) {
    if (rccl_reads(text) == 1 && config->training->hardware.gpus_per_node != 1)
        report_host_copies(config, value, "a node's GPUs");
}

static void check_p2p_level(const Config *config, const Value *value, const char *text) {
    if (is_local_level(text) && config->training->hardware.gpus_per_node != 1)
        report_host_copies(config, value, "a node's GPUs");
}

static void check_gdr_level(const Config *config, const Value *value, const char *text) {
    if (is_local_level(text))
        report_host_copies(config, value, "GPUs and network cards");
}

static void check_buffer_size(const Config *config, const Value *value, const char *text) {
    const long long bytes = rccl_reads(text);
    if (text[0] && bytes != DEFAULT_BUFFER && (bytes <= 0 || bytes % BUFFER_UNIT != 0))
        finding_help(config_report_exclusive(config, &RULE_RCCL_TUNING, CVSCONF_WARNING, value,
                                             "RCCL reads %s as %lld bytes; with such a buffer, collectives may hang "
                                             "or give wrong sums",
                                             value->key, bytes),
                     "delete it, or write a power of two in bytes, such as \"4194304\"");
}

static void check_min_channels(const Config *config, const Value *value, const char *text) {
    const int64_t gpus =
        saturating_product(config->training->hardware.gpus_per_node, config->training->distributed ? config->nodes : 1);
    if (gpus > 0 && gpus < FULL_NODE && rccl_reads(text) > MAX_CHANNELS_ON_PART_OF_NODE)
        finding_help(config_report_exclusive(config, &RULE_RCCL_TUNING, CVSCONF_WARNING, value,
                                             "with fewer than 8 GPUs, RCCL ignores an %s above 64", value->key),
                     "write \"64\" or less");
}

static void check_timeout(const Config *config, const Value *value, const char *text) {
    const long long exponent = rccl_reads(text);
    if (text[0] && (exponent < 1 || exponent > MAX_TIMEOUT_EXPONENT))
        finding_help(config_report_exclusive(config, &RULE_RCCL_TUNING, CVSCONF_NOTE, value,
                                             "%s is an exponent from 1 to 31, not seconds; with this value a failed "
                                             "link may hang the job without an error",
                                             value->key),
                     "write \"22\", which is about 17 seconds for each try");
}

static void check_interfaces(const Config *config, const Value *value, const char *text) {
    if (text[0] != '^' && !strstr(text, "docker") && !strstr(text, "virbr"))
        return;
    const DeviceList list = device_list(config->arena, text);
    bool names_loopback = false, only_bridges = true;
    for (size_t i = 0; i < list.count; i++) {
        const char *name = list.names[i];
        names_loopback |= list.exact ? str_equal(name, "lo") : str_starts("lo", name);
        only_bridges &= str_starts(name, "docker") || str_starts(name, "virbr");
    }
    if (list.excludes && list.count > 0 && !names_loopback)
        finding_help(config_report_exclusive(config, &RULE_LOCAL_INTERFACE, CVSCONF_WARNING, value,
                                             "%s does not exclude lo, so NCCL would probably choose loopback, and the "
                                             "job would hang at start-up",
                                             value->key),
                     "add \",lo\" to the list");
    else if (!list.excludes && only_bridges)
        finding_help(config_report_exclusive(config, &RULE_LOCAL_INTERFACE, CVSCONF_WARNING, value,
                                             "%s is a bridge inside one host, which other nodes usually cannot reach",
                                             quoted(config->arena, text)),
                     "write the interface that joins the nodes, from `ip -br addr`");
}

/* Docker takes the last limit of each name. */
static void check_open_files(const Config *config, const Value *limits) {
    static const char prefix[] = "nofile=";
    const Value *last = NULL;
    long long soft = 0;
    VALUE_EACH (limit, limits) {
        const char *text = shell_value(config->arena, limit);
        if (text && str_starts(text, prefix)) {
            last = limit;
            soft = strtoll(text + strlen(prefix), NULL, 10);
        }
    }
    if (soft > 0 && soft <= FEW_FILES)
        finding_help(config_report_exclusive(config, &RULE_OPEN_FILES, CVSCONF_WARNING, last,
                                             "across nodes, RCCL may need more than %lld open files", soft),
                     "write \"nofile=65535\"");
}

static void check_transport(const Config *config) {
    const Container *container = &config->training->common->container;
    check_grammar(config, variable_named(config, "NCCL_P2P_DISABLE"), check_p2p_switch);
    check_grammar(config, variable_named(config, "NCCL_P2P_LEVEL"), check_p2p_level);
    check_grammar(config, variable_named(config, "NCCL_BUFFSIZE"), check_buffer_size);
    check_grammar(config, variable_named(config, "NCCL_LL_BUFFSIZE"), check_buffer_size);
    check_grammar(config, variable_named(config, "NCCL_MIN_NCHANNELS"), check_min_channels);
    if (!config->training->distributed || config->nodes == 1)
        return;
    check_grammar(config, variable_named(config, "NCCL_NET_GDR_LEVEL"), check_gdr_level);
    check_grammar(config, variable_named(config, "NCCL_IB_TIMEOUT"), check_timeout);
    check_grammar(config, container->env.NCCL_SOCKET_IFNAME, check_interfaces);
    if (usable(container->runtime.args.ulimit))
        check_open_files(config, container->runtime.args.ulimit);
}

void check_network_variable(const Config *config, const Value *variable) {
    static const VariableCheck rows[] = {{"NCCL_SOCKET_IFNAME", check_nccl_interfaces},
                                         {"NCCL_IB_HCA", check_hcas},
                                         {"NCCL_IB_GID_INDEX", check_gid_index},
                                         {"NCCL_DEBUG", check_debug_level},
                                         {"NCCL_BUFFSIZE", check_buffer_size},
                                         {"NCCL_LL_BUFFSIZE", check_buffer_size},
                                         {"NCCL_IB_TIMEOUT", check_timeout}};
    run_variable_checks(config, variable, rows, COUNT_OF(rows));
}

const Check CHECK_TRANSPORT = {
    .of_config = check_transport,
    .rules = {&RULE_HOST_COPIES, &RULE_RCCL_TUNING, &RULE_LOCAL_INTERFACE, &RULE_OPEN_FILES}};

/* ---- CVS's set-up for Broadcom's cards ---- */

const Rule RULE_BROADCOM_SETUP = {
    .name = "broadcom-setup",
    .severity = CVSCONF_WARNING,
    .summary = "a network card other than CVS expects",
    .why = "For distributed Megatron-LM on MI300X and MI325X, CVS installs Broadcom's RDMA library from a volume and "
           "then looks for a bnxt or rocep device. On MI355X it expects another card. nic_type in container.env "
           "changes its mind. For TorchTitan, train_params.nic_type decides whatever the GPU, and with another card "
           "than Broadcom's the library is never put in place.",
    .wrong = "\"NCCL_IB_HCA\": \"mlx5_0,mlx5_1\"",
    .right = "\"NCCL_IB_HCA\": \"mlx5_0,mlx5_1\", \"nic_type\": \"cx7\"",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ},
                 {"ROCm/cvs", "b748b293", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

bool is_broadcom(const char *nic_type) {
    return str_contains_any_case(nic_type, "thor") || str_contains_any_case(nic_type, "broadcom");
}
