/* MASTER_ADDR against the hosts of the cluster file. */
#include "base/quote.h"
#include "base/str.h"
#include "config/address.h"
#include "training/container/container.h"
#include "training/container/shell.h"
#include "training/container/variables.h"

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

static bool is_named(const JsonNode *host, const char *name) {
    const char *address = json_string(json_get(host, "vpc_ip"));
    return str_equal_any_case(host->key, name) || (address && str_equal_any_case(address, name));
}

static const JsonNode *host_named(const Config *config, const char *name) {
    JSON_EACH (host, config->cluster.hosts) {
        if (is_named(host, name))
            return host;
    }
    return NULL;
}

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
    if (!first || !config->training->distributed || !name[0] || is_named(first, name) || is_loopback(name))
        return;
    if (host_named(config, name))
        report_master(config, master, CVSCONF_ERROR,
                      "is not the cluster file's first host, where rank 0 listens; the job would hang");
    else if (!has_faulty_address(first))
        report_master(config, master, CVSCONF_WARNING,
                      "is none of the first host's names in the cluster file; the job hangs unless it leads there");
}

static void check_is_any(const Config *config, const Value *master, const char *name) {
    if (!json_first(config->cluster.hosts) || host_named(config, name) || is_loopback(name))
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
