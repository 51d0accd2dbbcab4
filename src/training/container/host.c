/* The config against the machine that cvsconf runs on. It looks at names alone, and opens no file. */
#include <errno.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "training/container/container.h"
#include "training/container/shell.h"
#include "training/container/volumes.h"

static const Rule RULE_HOST_TOKEN = {
    .name = "host-token",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "with --host, a token file that is not there",
    .why =
        "CVS 0.3.0 reads the Hugging Face token in each node's container. Without it, Primus goes on with an empty "
        "token and every other trainer's run fails. An older CVS skips all of Megatron's training, and fails nothing. "
        "cvsconf only looks whether the file exists, and never reads it. For MaxText and TorchTitan it is a warning.",
    .wrong = "\"hf_token_file\": \"/home/{user-id}/hf_token\"",
    .right = "\"hf_token_file\": \"/home/{user-id}/.hf_token\"",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/tests/training/megatron/conftest.py", ONLY_READ},
                 {"ROCm/cvs", "00674111", "CHANGELOG.md", ONLY_READ}},
};

static const Rule RULE_HOST_DEVICE = {
    .name = "host-device",
    .severity = CVSCONF_WARNING,
    .summary = "with --host, an interface or HCA that is not there",
    .why = "The names are looked up under /sys/class. It is a warning because this machine may be a head node that "
           "differs from the GPU nodes.",
    .wrong = "\"NCCL_SOCKET_IFNAME\": \"enp193s0f1np1\", left from the template",
    .right = "\"NCCL_SOCKET_IFNAME\": \"eno1\", from ip -br addr",
    .evidence = {{"ROCm/rccl", "0cbce2a7", "src/misc/socket.cc", ONLY_READ},
                 {"ROCm/rccl", "0cbce2a7", "src/transport/net_ib.cc", ONLY_READ}},
};

enum { MAX_NAMES_SHOWN = 12 };

static int file_fault(const char *path) {
    struct stat status;
    return stat(path, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
}

/* The file of this machine that the container sees at `path`. */
static const char *behind_volume(const Config *config, const char *path) {
    const Volume *volume = volume_holding(config, path);
    return volume ? str_concat(config->arena, volume->normal_source,
                               path_normal(config->arena, path) + strlen(volume->normal_target), "")
                  : path;
}

static void check_token(const Config *config, const Value *token, cvsconf_severity severity) {
    const char *path = shell_value(config->arena, token);
    if (!path)
        return;
    const int code = file_fault(path);
    if (code && file_fault(behind_volume(config, path)))
        finding_help(config_report_exclusive(config, &RULE_HOST_TOKEN, code == EACCES ? CVSCONF_WARNING : severity,
                                             token,
                                             "the token file %s is not on this machine (%s); CVS 0.3.0 would fail the "
                                             "run, or give Primus an empty token",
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
    for (size_t i = 0; i < devices->count && i < MAX_NAMES_SHOWN; i++)
        text_list_item(&names, i, devices->count, "and", devices->entries[i].name);
    return devices->count ? text_string(&names) : "none";
}

static void check_devices(const Config *config, const Value *value, const char *folder, bool exact) {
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
        finding_help(
            config_report_exclusive(config, &RULE_HOST_DEVICE, CVSCONF_WARNING, value,
                                    "this machine has no device %s; if the nodes are like it, start-up would fail",
                                    quoted(arena, name)),
            "use a name from %s, which here has %s", folder, device_names(arena, &devices));
        return;
    }
}

static void check_host(const Config *config) {
    const Env *env = &config->training->common->container.env;
    if (!config->options->host)
        return;
    check_token(config, config_path(config, "hf_token_file"), error_if(!config->suite->training->runs_without_token));
    check_devices(config, env->NCCL_SOCKET_IFNAME, "/sys/class/net", false);
    check_devices(config, env->GLOO_SOCKET_IFNAME, "/sys/class/net", true);
    check_devices(config, env->NCCL_IB_HCA, "/sys/class/infiniband", false);
}

const Check CHECK_HOST = {.of_config = check_host, .rules = {&RULE_HOST_TOKEN, &RULE_HOST_DEVICE}};
