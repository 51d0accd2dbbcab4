/* Settings that RCCL accepts, and that then slow, corrupt or hang its transfers. */
#include <stdlib.h>

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "training/container/container.h"
#include "training/container/runtime_checks.h"
#include "training/container/shell.h"
#include "training/container/variables.h"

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

static const Rule RULE_RCCL_TUNING = {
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
    GREATEST_TIMEOUT = 31,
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

static void check_least_channels(const Config *config, const Value *value, const char *text) {
    const int64_t gpus =
        saturating_product(config->training->hardware.gpus_per_node, config->training->distributed ? config->nodes : 1);
    if (gpus > 0 && gpus < FULL_NODE && rccl_reads(text) > MAX_CHANNELS_ON_PART_OF_NODE)
        finding_help(config_report_exclusive(config, &RULE_RCCL_TUNING, CVSCONF_WARNING, value,
                                             "with fewer than 8 GPUs, RCCL ignores an %s above 64", value->key),
                     "write \"64\" or less");
}

static void check_timeout(const Config *config, const Value *value, const char *text) {
    const long long exponent = rccl_reads(text);
    if (text[0] && (exponent < 1 || exponent > GREATEST_TIMEOUT))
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
    check_grammar(config, variable_named(config, "NCCL_MIN_NCHANNELS"), check_least_channels);
    if (!config->training->distributed || config->nodes == 1)
        return;
    check_grammar(config, variable_named(config, "NCCL_NET_GDR_LEVEL"), check_gdr_level);
    check_grammar(config, variable_named(config, "NCCL_IB_TIMEOUT"), check_timeout);
    check_grammar(config, container->env.NCCL_SOCKET_IFNAME, check_interfaces);
    if (usable(container->runtime.args.ulimit))
        check_open_files(config, container->runtime.args.ulimit);
}

const Check CHECK_TRANSPORT = {
    .of_config = check_transport,
    .rules = {&RULE_HOST_COPIES, &RULE_RCCL_TUNING, &RULE_LOCAL_INTERFACE, &RULE_OPEN_FILES}};
