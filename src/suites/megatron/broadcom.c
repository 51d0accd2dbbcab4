/* The network card that CVS expects of a Megatron run. */
#include "training/container/broadcom.h"
#include "base/str.h"
#include "suites/megatron/checks.h"
#include "training/container/container.h"
#include "training/container/shell.h"
#include "training/container/volumes.h"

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
