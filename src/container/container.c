#include "container/container.h"
#include "base/str.h"
#include "base/suggest.h"
#include "container/shell.h"
#include "container/volumes.h"

static void check_name(Config *config, Value *name, const char *text) {
    if (!is_alphanumeric(text[0]) || !str_consists_of(text + 1, ALPHANUMERIC "_.-"))
        finding_help(
            config_judge(config, RULE_CONTAINER_NAME, CVSCONF_ERROR, name, "Docker would refuse this container name"),
            "use two or more of letters, digits, _ . and -, starting with a letter or a digit");
}

static void check_ipc(Config *config, Value *ipc, const char *text) {
    static const char *const modes[] = {"host", "private", "shareable", "none", NULL};
    if (text[0] && !str_listed(text, modes) && !str_starts(text, "container:"))
        finding_suggest(config_judge(config, RULE_CONTAINER_ACCESS, CVSCONF_ERROR, ipc,
                                     "Docker has no such IPC mode, and would refuse the container"),
                        suggest(text, modes), "write \"host\"");
}

/* Any other name may be a network of the site's own. */
static void check_network(Config *config, Value *network, const char *text) {
    if (!str_equal(text, "host") && is_near_miss(text, "host"))
        finding_suggest(config_judge(config, RULE_CONTAINER_ACCESS, CVSCONF_WARNING, network,
                                     "Docker would look for a network of this name, and probably find none"),
                        "host", "");
}

/* A name with "=" in it is one of the Container Device Interface, such as amd.com/gpu=all. */
static void check_device(Config *config, Value *device, const char *text) {
    if (text[0] != '/' && !strchr(text, '='))
        finding_help(config_judge(config, RULE_DEVICE_NAME, CVSCONF_ERROR, device,
                                  "Docker would refuse a device that is no absolute path"),
                     "write it like \"/dev/kfd\"");
}

static void check_lists(Config *config, const RuntimeArgs *args) {
    const Value *const lists[] = {args->cap_add, args->security_opt, args->group_add, args->ulimit};
    VALUE_EACH (device, args->devices) {
        check_shell_text(config, device);
        check_grammar(config, device, check_device);
    }
    /* Here a command in $(...) is a usual way to look up a group on each host. */
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        VALUE_EACH (item, lists[i])
            check_shell_text(config, shell_expands(item->text) ? NULL : item);
    }
}

void check_container(Config *config) {
    const Container *container = &config->common->container;
    check_shell_text(config, container->name);
    check_shell_text(config, container->image);
    check_lists(config, &container->runtime.args);
    VALUE_EACH (variable, container->env.self) {
        check_variable_name(config, variable);
        check_shell_text(config, variable);
    }
    check_shell_text(config, container->runtime.args.network);
    check_shell_text(config, container->runtime.args.ipc);
    check_grammar(config, container->runtime.args.network, check_network);
    check_grammar(config, container->runtime.args.ipc, check_ipc);
    check_grammar(config, container->name, check_name);
    check_grammar(config, container->image, check_image);
    check_volumes(config);
    check_network_variables(config);
}

void check_mounted(Config *config, Value *folder) {
    const char *path = shell_value(config->arena, folder);
    if (!path)
        return;
    const Mount mount = mount_of(config, path);
    if (mount == MOUNT_NONE)
        advise_mount(config_judge(config, RULE_UNMOUNTED_PATH, CVSCONF_WARNING, folder,
                                  "%s is in no volume that has the same path on both sides; what the job writes there "
                                  "would be lost with the container",
                                  folder->key),
                     path);
    else if (mount == MOUNT_READ_ONLY)
        finding_help(config_judge(config, RULE_UNMOUNTED_PATH, CVSCONF_WARNING, folder,
                                  "%s is in a read-only volume; the job could not write there", folder->key),
                     "drop :ro from that volume, or use another folder");
}
