/* The container against the cluster that it is to run on. */
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "config/address.h"
#include "container/container.h"
#include "container/shell.h"
#include "container/volumes.h"
#include "suites/megatron/launch.h"

static bool is_named(const JsonNode *host, const char *name) {
    const char *address = json_string(json_get(host, "vpc_ip"));
    return str_equal_any_case(host->key, name) || (address && str_equal_any_case(address, name));
}

static void check_master(Config *config, Value *master, const char *name) {
    const JsonNode *first = json_first(config->cluster.hosts);
    if (!first || !config->distributed || is_named(first, name) || is_loopback(name))
        return;
    const JsonNode *host = first->next;
    while (host && !is_named(host, name))
        host = host->next;
    const JsonNode *address = json_get(first, "vpc_ip");
    if (!host && address && address->faulty)
        return;
    finding_help(
        config_judge(
            config, RULE_MASTER_HOST, error_if(host), master, "MASTER_ADDR %s",
            host ? "is not the cluster file's first host, where rank 0 listens; the job would hang"
                 : "is none of the first host's names in the cluster file; the job hangs unless it leads there"),
        "write %s", quoted(config->arena, first->key));
}

static void check_node_count(Config *config) {
    const long long nodes = config_context_nodes(config);
    if (!config->distributed && nodes > 1)
        finding_help(
            config_warning(config, RULE_SINGLE_ON_CLUSTER, config->common->self,
                           "this is a single-node config, but there are %lld nodes; they would not train together",
                           nodes),
            "use the distributed template, or a cluster file with one host");
}

static bool mounts(const Config *config, const char *path) {
    for (size_t i = 0; i < config->volume_count; i++) {
        if (path_within(path, config->volumes[i].normal_target))
            return true;
    }
    return false;
}

/* Whether a volume that seems to be missing surely is. */
static bool volumes_are_certain(const Config *config) {
    return starts_container(config) && !config->volumes_in_doubt;
}

static bool is_other_than_host(Config *config, const Value *mode) {
    return usable(mode) && !mode->fault && !str_equal(shell_sees(config->arena, mode->text), "host");
}

static void check_access(Config *config, const RuntimeArgs *args) {
    if (config->distributed && is_other_than_host(config, args->network))
        finding_help(config_warning(config, RULE_CONTAINER_ACCESS, args->network,
                                    "without the host's network, the other nodes cannot reach this container"),
                     "write \"host\"");
    if (config->distributed && volumes_are_certain(config) && !mounts(config, "/dev/infiniband"))
        finding_help(config_warning(config, RULE_CONTAINER_ACCESS, args->volumes,
                                    "/dev/infiniband is not mounted; NCCL may fall back on slow sockets"),
                     "add \"/dev/infiniband:/dev/infiniband\"");
    if (is_other_than_host(config, args->ipc) && !config->volumes_in_doubt && !mounts(config, "/dev/shm"))
        finding_help(
            config_warning(config, RULE_CONTAINER_ACCESS, args->ipc,
                           "without the host's IPC the container has 64 MB of shared memory, too little for NCCL"),
            "write \"host\", or add the volume \"/dev/shm:/dev/shm\"");
    if (is_off(args->privileged))
        finding_help(
            config_warning(config, RULE_CONTAINER_ACCESS, args->privileged,
                           "CVS's reference page requires a privileged container; GPU or RDMA access may fail"),
            "write true");
}

static const Volume *broadcom_volume(const Config *config) {
    for (size_t i = 0; i < config->volume_count; i++) {
        if (strstr(config->volumes[i].value->text, "libbnxt_re"))
            return &config->volumes[i];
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

static bool may_select_broadcom(Config *config, const Value *hcas) {
    const char *text = shell_value(config->arena, hcas);
    if (!text || has_error(hcas))
        return true;
    const DeviceList list = device_list(config->arena, text);
    return list.count == 0 || may_select(&list, "bnxt_") || may_select(&list, "rocep");
}

static bool is_broadcom(const char *nic_type) {
    return str_contains_any_case(nic_type, "thor") || str_contains_any_case(nic_type, "broadcom");
}

static void check_broadcom(Config *config, const Container *container) {
    const Value *named = value_member(container->env.self, "nic_type");
    if (!config->gpu || (named && !usable(named)))
        return;
    const Volume *volume = broadcom_volume(config);
    const bool broadcom = is_broadcom(named ? named->text : config->gpu->nic_type);
    if (volume && !broadcom && !is_broadcom(config->gpu->nic_type))
        finding_help(config_warning(config, RULE_BROADCOM_SETUP, volume->value,
                                    "this mounts Broadcom's RDMA library, but %s nodes are taken to have another card",
                                    config->gpu->name),
                     "delete the volume, or if they are Broadcom's, add \"nic_type\": \"thor2\" to container.env");
    if (!broadcom || !config->distributed || megatron_of(config)->backend != BACKEND_MEGATRON_LM)
        return;
    const char *other = "for another card, name its type in container.env, as in \"nic_type\": \"cx7\"";
    if (!may_select_broadcom(config, container->env.NCCL_IB_HCA))
        finding_help(
            config_warning(config, RULE_BROADCOM_SETUP, container->env.NCCL_IB_HCA,
                           "this selects no bnxt_* or rocep* device, so CVS's set-up for Broadcom cards would fail"),
            "%s", other);
    else if (!volume && volumes_are_certain(config))
        finding_help(config_warning(config, RULE_BROADCOM_SETUP, container->runtime.args.volumes,
                                    "no volume brings libbnxt_re, so CVS's set-up for Broadcom cards would fail"),
                     "restore the template's libbnxt_re volume; %s", other);
}

void check_site(Config *config) {
    const Container *container = &config->common->container;
    check_grammar(config, container->env.MASTER_ADDR, check_master);
    check_node_count(config);
    check_access(config, &container->runtime.args);
    check_broadcom(config, container);
}
