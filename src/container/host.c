/* The config against the machine that cvsconf runs on. It looks at names alone, and opens no file. */
#include <errno.h>
#include <sys/stat.h>

#include "base/quote.h"
#include "base/str.h"
#include "container/container.h"
#include "container/shell.h"

enum { MOST_NAMES_SHOWN = 12 };

static void check_token(Config *config, Value *token, cvsconf_severity severity) {
    const char *path = shell_value(config->arena, token);
    if (!path)
        return;
    struct stat status;
    const int code = stat(path, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
    if (code)
        finding_help(
            config_judge(config, RULE_HOST_TOKEN, code == EACCES ? CVSCONF_WARNING : severity, token,
                         "the token file %s is not on this machine (%s); CVS would skip all training and fail nothing",
                         quoted(config->arena, path), file_error(config->arena, code)),
            "save your Hugging Face token in that file, or correct the path");
}

static bool has_device(const Folder *devices, const char *name, bool exact) {
    for (size_t i = 0; i < devices->count; i++) {
        if (exact ? str_equal(devices->entries[i].name, name) : str_starts(devices->entries[i].name, name))
            return true;
    }
    return false;
}

static const char *device_names(Arena *arena, const Folder *devices) {
    Text names = text_new(arena);
    for (size_t i = 0; i < devices->count && i < MOST_NAMES_SHOWN; i++)
        text_list_item(&names, i, devices->count, "and", devices->entries[i].name);
    return devices->count ? text_string(&names) : "none";
}

static void check_devices(Config *config, Value *value, const char *folder, bool exact) {
    Arena *arena = config->arena;
    const char *text = shell_value(arena, value);
    if (!text)
        return;
    const DeviceList list = device_list(arena, text);
    const Folder devices = folder_read(arena, folder);
    for (size_t i = 0; i < list.count && !list.excludes; i++) {
        const char *name = arena_copy(arena, list.names[i], strcspn(list.names[i], ":"));
        if (has_device(&devices, name, exact || list.exact))
            continue;
        finding_help(config_judge(config, RULE_HOST_DEVICE, CVSCONF_WARNING, value,
                                  "this machine has no device %s; if the nodes are like it, start-up would fail",
                                  quoted(arena, name)),
                     "use a name from %s, which here has %s", folder, device_names(arena, &devices));
        return;
    }
}

void check_host(Config *config, Value *token_file, cvsconf_severity token_severity) {
    const Env *env = &config->common->container.env;
    if (!config->options->host)
        return;
    check_token(config, token_file, token_severity);
    check_devices(config, env->NCCL_SOCKET_IFNAME, "/sys/class/net", false);
    check_devices(config, env->GLOO_SOCKET_IFNAME, "/sys/class/net", true);
    check_devices(config, env->NCCL_IB_HCA, "/sys/class/infiniband", false);
}
