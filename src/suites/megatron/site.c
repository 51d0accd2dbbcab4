/* The container against the cluster that it is to run on. */
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "config/address.h"
#include "container/container.h"
#include "container/shell.h"
#include "container/volumes.h"
#include "suites/megatron/checks.h"

static const Rule RULE_MASTER_HOST = {
    .name = "master-host",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a MASTER_ADDR that is not the first host",
    .why = "CVS starts rank 0 on the first host of node_dict, and the other ranks look for it at MASTER_ADDR. A name "
           "that the cluster file does not have at all may be an alias, so it is a warning.",
    .wrong = "\"MASTER_ADDR\": \"10.0.0.2\", with the hosts 10.0.0.1 and 10.0.0.2",
    .right = "\"MASTER_ADDR\": \"10.0.0.1\"",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ},
                 {"pytorch/pytorch", "109673f9", "torch/distributed/elastic/rendezvous/static_tcp_rendezvous.py",
                  ONLY_READ}},
};

static const Rule RULE_BROADCOM_SETUP = {
    .name = "broadcom-setup",
    .severity = CVSCONF_WARNING,
    .summary = "a network card other than CVS expects",
    .why = "For distributed Megatron-LM on MI300X and MI325X, CVS installs Broadcom's RDMA library from a volume and "
           "then looks for a bnxt or rocep device. On MI355X it expects another card. nic_type in container.env "
           "changes its mind.",
    .wrong = "\"NCCL_IB_HCA\": \"mlx5_0,mlx5_1\"",
    .right = "\"NCCL_IB_HCA\": \"mlx5_0,mlx5_1\", \"nic_type\": \"cx7\"",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ}},
};

static bool is_named(const JsonNode *host, const char *name) {
    const char *address = json_string(json_get(host, "vpc_ip"));
    return str_equal_any_case(host->key, name) || (address && str_equal_any_case(address, name));
}

static void check_master(const Config *config, const Value *master, const char *name) {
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
        config_report_exclusive(
            config, &RULE_MASTER_HOST, error_if(host), master, "MASTER_ADDR %s",
            host ? "is not the cluster file's first host, where rank 0 listens; the job would hang"
                 : "is none of the first host's names in the cluster file; the job hangs unless it leads there"),
        "write %s", quoted(config->arena, first->key));
}

static const Volume *broadcom_volume(const Config *config) {
    for (size_t i = 0; i < config->volumes->count; i++) {
        if (strstr(config->volumes->items[i].value->text, "libbnxt_re"))
            return &config->volumes->items[i];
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

static bool is_broadcom(const char *nic_type) {
    return str_contains_any_case(nic_type, "thor") || str_contains_any_case(nic_type, "broadcom");
}

static void check_broadcom(const Config *config, const Container *container) {
    const Value *named = value_member(container->env.self, "nic_type");
    if (!config->gpu || (named && !usable(named)))
        return;
    const Volume *volume = broadcom_volume(config);
    const bool broadcom = is_broadcom(named ? named->text : config->gpu->nic_type);
    if (volume && !broadcom && !is_broadcom(config->gpu->nic_type))
        finding_help(config_warning(config, &RULE_BROADCOM_SETUP, volume->value,
                                    "this mounts Broadcom's RDMA library, but %s nodes are taken to have another card",
                                    config->gpu->name),
                     "delete the volume, or if they are Broadcom's, add \"nic_type\": \"thor2\" to container.env");
    if (!broadcom || !config->distributed || megatron_backend(config) != BACKEND_MEGATRON_LM)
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

static void check_site(const Config *config) {
    const Container *container = &config->common->container;
    check_grammar(config, container->env.MASTER_ADDR, check_master);

    check_broadcom(config, container);
}

const Check CHECK_MEGATRON_SITE = {.of_config = check_site, .rules = {&RULE_MASTER_HOST, &RULE_BROADCOM_SETUP}};
