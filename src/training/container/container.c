/* The container that CVS starts: the checks of Docker's options, and the `docker run` line. */
#include "training/container/container.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/number.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/suggest.h"
#include "training/container/network.h"
#include "training/container/shell.h"
#include "training/container/volumes.h"

/* ---- The name, the devices and the registry ---- */

const Rule RULE_RESERVED_KEY = {
    .name = "reserved-key",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a key that must not be set",
    .why = "CVS sets NNODES from the cluster file, and it reads variables from container.env, not from the runtime's "
           "args. A TorchTitan config may have NNODES: there it is a warning if it is not the node count.",
    .wrong = "\"env\": {\"NNODES\": \"2\", \"NCCL_DEBUG\": \"WARN\"}",
    .right = "\"env\": {\"NCCL_DEBUG\": \"WARN\"}",
    .evidence = {{"ROCm/cvs", "25f1367e", "docs/reference/configuration-files/training/megatron.rst", ONLY_READ},
                 {"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ}},
};

static const Rule RULE_CONTAINER_NAME = {
    .name = "container-name",
    .severity = CVSCONF_ERROR,
    .summary = "a container name that Docker refuses",
    .why = "It has two or more of letters, digits, underscores, dots and dashes, and starts with a letter or a digit.",
    .wrong = "\"name\": \"team/run\"",
    .right = "\"name\": \"team_run\"",
    .evidence = {{"moby/moby", "b985e231", "daemon/names/names.go", ONLY_READ}},
};

static const Rule RULE_REGISTRY_LOGIN = {
    .name = "registry-login",
    .severity = CVSCONF_ERROR,
    .summary = "a registry that CVS cannot log in to",
    .why = "CVS logs in before it starts a container, with username and with the password in password_file, a file on "
           "each node. It reads no password key. server is optional. There is no login when lifetime is no_launch, or "
           "the cluster file's container has an image_tar.",
    .wrong = "\"registry\": {\"username\": \"ci\"}",
    .right = "\"registry\": {\"username\": \"ci\", \"password_file\": \"/home/ci/.registry_token\"}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/core/runtimes/docker.py", WAS_RUN}},
};

static void check_name(const Config *config, const Value *name, const char *text) {
    if (!is_alphanumeric(text[0]) || !str_is_alphanumeric(text + 1, "_.-"))
        finding_help(config_report_exclusive(config, &RULE_CONTAINER_NAME, CVSCONF_ERROR, name,
                                             "Docker would refuse this container name"),
                     "use two or more of letters, digits, _ . and -, starting with a letter or a digit");
}

/* A device with "=" in it is a name of the Container Device Interface, such as amd.com/gpu=all. */
static void check_device(const Config *config, const Value *device, const char *text) {
    if (text[0] != '/' && !strchr(text, '='))
        finding_help(config_report_exclusive(config, &RULE_DEVICE_NAME, CVSCONF_ERROR, device,
                                             "Docker would refuse a device that is no absolute path"),
                     "write it like \"/dev/kfd\"");
}

static void check_lists(const Config *config, const RuntimeArgs *args) {
    const Value *const lists[] = {args->cap_add, args->security_opt, args->group_add, args->ulimit};
    VALUE_EACH (device, args->devices) {
        check_shell_text(config, device);
        check_grammar(config, device, check_device);
    }
    /* Items that the shell expands are accepted: $(...) is a usual way to look up a group on each host. */
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        VALUE_EACH (item, lists[i])
            check_shell_text(config, shell_expands(item->text) ? NULL : item);
    }
}

static void check_login_key(const Config *config, const Value *registry, const Field *field) {
    Arena *arena = config->arena;
    const JsonNode *node = json_get(registry->node, field->key);
    const bool is_set = json_is_truthy(node);
    if ((node && node->faulty) || (is_set ? node->type == CVSCONF_STRING : !(field->flags & FIELD_REQUIRED)))
        return;
    const Place place =
        node ? json_place(arena, node) : json_place_below(arena, json_place(arena, registry->node), field->key);
    Finding *finding =
        diag_error(config->diag, &RULE_REGISTRY_LOGIN, place,
                   "the registry's %s %s; CVS could not log in, and would start no container", field->key,
                   !node                          ? "is missing"
                   : node->type == CVSCONF_STRING ? "is empty"
                                                  : "must be a string");
    finding_help(finding, "write \"%s\": %s", field->key, field_advice(arena, field));
}

static void check_registry(const Config *config, const Container *container) {
    static const Field keys[] = {{"username", .flags = FIELD_REQUIRED, .about = "your name at the registry"},
                                 {"password_file", .flags = FIELD_REQUIRED,
                                  .about = "a file on each node that holds the password; CVS reads no password key"},
                                 {"server", .about = "the registry's host; without it, Docker Hub"}};
    const Value *registry = container->runtime.args.registry;
    if (!given(registry) || registry->node->type != CVSCONF_OBJECT || !json_is_truthy(registry->node) ||
        !starts_container(config) || json_get(container->self->node, "image_tar"))
        return;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        check_login_key(config, registry, &keys[i]);
}

static void check_container(const Config *config) {
    const Container *container = &config->training->common->container;
    check_shell_text(config, container->name);
    check_shell_text(config, container->image);
    check_lists(config, &container->runtime.args);
    check_registry(config, container);
    VALUE_EACH (variable, container->env.self) {
        check_variable_name(config, variable);
        check_shell_text(config, variable);
    }

    check_grammar(config, container->name, check_name);
}

const Check CHECK_CONTAINER = {
    .of_config = check_container,
    .rules = {&RULE_SHELL_TEXT, &RULE_SHELL_EXPANSION, &RULE_CONTAINER_NAME, &RULE_DEVICE_NAME, &RULE_REGISTRY_LOGIN}};

static void check_runtime_args(const Config *config) {
    const RuntimeArgs *args = &config->training->common->container.runtime.args;
    if (given(args->env))
        finding_help(config_error(config, &RULE_RESERVED_KEY, args->env,
                                  "CVS does not read variables from container.runtime.args.env"),
                     "move them to container.env");
    if (given(args->registry) && json_is_truthy(args->registry->node) && args->registry->node->type != CVSCONF_OBJECT)
        finding_help(config_error(config, &RULE_WRONG_TYPE, args->registry,
                                  "registry must be an object, not %s; the login would fail",
                                  json_type_name(args->registry->node)),
                     "write {\"username\": ..., \"password_file\": ..., \"server\": ...}");
}

const Check CHECK_RUNTIME_ARGS = {.of_config = check_runtime_args, .of_format = true, .rules = {&RULE_RESERVED_KEY}};

/* ---- Access to the GPUs, the network and shared memory ---- */

static const Rule RULE_CONTAINER_ACCESS = {
    .name = "container-access",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR,
    .summary = "a container that is shut off from what training needs",
    .why = "Training needs a privileged container and more shared memory than Docker's 64 MB. Across nodes it also "
           "needs the host's network and /dev/infiniband. An IPC mode that Docker does not have is an error.",
    .wrong = "\"network\": \"bridge\", \"ipc\": \"private\"",
    .right = "\"network\": \"host\", \"ipc\": \"host\"",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/core/orchestrators/container.py", ONLY_READ},
                 {"moby/moby", "b985e231", "daemon/config/config.go", ONLY_READ}},
};

static void check_ipc(const Config *config, const Value *ipc, const char *text) {
    static const char *const modes[] = {"host", "private", "shareable", "none", NULL};
    if (text[0] && !str_listed(text, modes) && !str_starts(text, "container:"))
        finding_suggest(config_report_exclusive(config, &RULE_CONTAINER_ACCESS, CVSCONF_ERROR, ipc,
                                                "Docker has no such IPC mode, and would refuse the container"),
                        suggest(text, modes), "write \"host\"");
}

/* Only a near miss of "host" is reported, since any other name may be a network of the site's own. */
static void check_network(const Config *config, const Value *network, const char *text) {
    if (!str_equal(text, "host") && is_near_miss(text, "host"))
        finding_suggest(config_report_exclusive(config, &RULE_CONTAINER_ACCESS, CVSCONF_WARNING, network,
                                                "Docker would look for a network of this name, and probably find none"),
                        "host", "");
}

static bool is_other_than_host(const Config *config, const Value *mode) {
    return usable(mode) && !str_equal(shell_sees(config->arena, mode->text), "host");
}

static void check_network_access(const Config *config, const RuntimeArgs *args) {
    if (is_other_than_host(config, args->network))
        finding_help(config_report_exclusive(config, &RULE_CONTAINER_ACCESS, CVSCONF_WARNING, args->network,
                                             "without the host's network, the other nodes cannot reach this container"),
                     "write \"host\"");
    if (volumes_are_certain(config) && !volumes_cover(config, "/dev/infiniband"))
        finding_help(explained_by_volumes(
                         config, config_warning(config, &RULE_CONTAINER_ACCESS, args->volumes,
                                                "/dev/infiniband is not mounted; NCCL may fall back on slow sockets")),
                     "add \"/dev/infiniband:/dev/infiniband\"");
}

static void check_access(const Config *config) {
    const RuntimeArgs *args = &config->training->common->container.runtime.args;
    check_shell_text(config, args->network);
    check_shell_text(config, args->ipc);
    check_shell_text(config, args->shm_size);
    check_grammar(config, args->network, check_network);
    check_grammar(config, args->ipc, check_ipc);
    if (config->training->distributed)
        check_network_access(config, args);
    if (is_other_than_host(config, args->ipc) && !config->training->volumes->incomplete &&
        !volumes_cover(config, "/dev/shm")) {
        Finding *finding = config_report_exclusive(
            config, &RULE_CONTAINER_ACCESS, CVSCONF_WARNING, args->ipc,
            "without the host's IPC the container has 64 MB of shared memory, too little for NCCL");
        finding_help(explained_by_volumes(config, finding), "write \"host\", or add the volume \"/dev/shm:/dev/shm\"");
    }
    if (is_off(args->privileged))
        finding_help(
            config_warning(config, &RULE_CONTAINER_ACCESS, args->privileged,
                           "CVS's reference page requires a privileged container; GPU or RDMA access may fail"),
            "write true");
}

const Check CHECK_ACCESS = {.of_config = check_access, .rules = {&RULE_CONTAINER_ACCESS}};

/* ---- Docker's --ulimit and --group-add ---- */

static const Rule RULE_ULIMIT = {
    .name = "ulimit",
    .severity = CVSCONF_ERROR,
    .summary = "a ulimit that Docker refuses",
    .why = "The form is NAME=SOFT or NAME=SOFT:HARD, with integers, and the soft limit is not above the hard one. "
           "Docker writes unlimited as -1.",
    .wrong = "\"ulimit\": [\"memlock=unlimited\"]",
    .right = "\"ulimit\": [\"memlock=-1\"]",
    .evidence = {{"moby/moby", "b985e231", "vendor/github.com/docker/go-units/ulimit.go", ONLY_READ}},
};

static const Rule RULE_GROUP_NAME = {
    .name = "group-name",
    .severity = CVSCONF_ERROR,
    .summary = "a group that Docker cannot find",
    .why = "Each item of group_add is one group's name or number. keep-groups is a word of Podman's, which Docker "
           "takes for a name. A whole $(...) is run by each host's shell, and is accepted.",
    .wrong = "\"group_add\": [\"video,render\"]",
    .right = "\"group_add\": [\"video\", \"render\"]",
    .evidence = {{"moby/moby", "b985e231", "daemon/oci_linux.go", ONLY_READ}},
};

static const char *const LIMITS[] = {"core",   "cpu",   "data", "fsize",  "locks",  "memlock",    "msgqueue", "nice",
                                     "nofile", "nproc", "rss",  "rtprio", "rttime", "sigpending", "stack",    NULL};

static bool parse_limit(const char *text, int64_t *limit) {
    if (!parse_digits(text + is_one_of(text[0], "+-"), limit))
        return false;
    *limit = text[0] == '-' ? -*limit : *limit;
    return true;
}

static const char *limits_fault(char *limits) {
    int64_t soft, hard;
    if (!limits || !parse_limit(str_split(&limits, ':'), &soft) || (limits && !parse_limit(limits, &hard)))
        return "it must be NAME=INTEGER or NAME=SOFT:HARD";
    return limits && hard != -1 && (soft == -1 || soft > hard) ? "the soft limit is above the hard one" : NULL;
}

static void check_ulimit(const Config *config, const Value *ulimit, const char *text) {
    char *rest = arena_string(config->arena, text);
    const char *name = str_split(&rest, '=');
    const bool unknown = rest && !str_listed(name, LIMITS);
    const char *fault = unknown ? "it knows no limit of this name" : limits_fault(rest);
    if (fault)
        finding_suggest(config_report_exclusive(config, &RULE_ULIMIT, CVSCONF_ERROR, ulimit,
                                                "Docker would refuse this ulimit: %s", fault),
                        unknown ? suggest(name, LIMITS) : NULL,
                        "write it like \"nofile=1024:65536\", with -1 for unlimited");
}

static void check_group(const Config *config, const Value *group, const char *text) {
    const bool several = strchr(text, ',');
    if (several || str_equal(text, "keep-groups"))
        finding_help(config_report_exclusive(config, &RULE_GROUP_NAME, CVSCONF_ERROR, group,
                                             "Docker would look for a group of this very name, and not start: %s",
                                             several ? "it does not split at commas" : "only Podman knows keep-groups"),
                     "give each group an item of its own, as in [\"video\", \"render\"]");
}

static void check_limits_and_groups(const Config *config) {
    const RuntimeArgs *args = &config->training->common->container.runtime.args;
    VALUE_EACH (ulimit, args->ulimit)
        check_grammar(config, ulimit, check_ulimit);
    VALUE_EACH (group, args->group_add)
        check_grammar(config, group, check_group);
}

const Check CHECK_LIMITS_AND_GROUPS = {.of_config = check_limits_and_groups, .rules = {&RULE_ULIMIT, &RULE_GROUP_NAME}};

/* ---- --host: the config against this machine, by names alone; no file is opened ---- */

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

const Rule RULE_HOST_DEVICE = {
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

void check_host_devices(const Config *config, const Value *value, const char *text, DeviceKind kind, bool exact) {
    if (!config->options->host || !usable(value) || !text || strchr(text, '$'))
        return;
    Arena *arena = config->arena;
    const char *folder = kind == RDMA_DEVICE ? "/sys/class/infiniband" : "/sys/class/net";
    const DeviceList list = device_list(arena, text);
    const Folder devices = folder_read(arena, folder);
    for (size_t i = 0; i < list.count && !list.excludes; i++) {
        const char *name = arena_copy(arena, list.names[i], strcspn(list.names[i], ":"));
        if (has_device(&devices, name, exact || list.exact))
            continue;
        finding_help(
            config_report_exclusive(config, &RULE_HOST_DEVICE, CVSCONF_WARNING, value,
                                    "this machine has no device %s; if the nodes are like it, the run would fail",
                                    quoted(arena, name)),
            "use a name from %s, which here has %s", folder, device_names(arena, &devices));
        return;
    }
}

static void check_host_variable(const Config *config, const Value *variable, DeviceKind kind, bool exact) {
    check_host_devices(config, variable, shell_value(config->arena, variable), kind, exact);
}

static void check_host(const Config *config) {
    const Env *env = &config->training->common->container.env;
    if (!config->options->host)
        return;
    check_token(config, config_path(config, "hf_token_file"), error_if(!config->suite->training->runs_without_token));
    check_host_variable(config, env->NCCL_SOCKET_IFNAME, NETWORK_INTERFACE, false);
    check_host_variable(config, env->GLOO_SOCKET_IFNAME, NETWORK_INTERFACE, true);
    check_host_variable(config, env->NCCL_IB_HCA, RDMA_DEVICE, false);
}

const Check CHECK_HOST = {.of_config = check_host, .rules = {&RULE_HOST_TOKEN, &RULE_HOST_DEVICE}};

/* ---- The docker run line, in the order in which CVS builds it ---- */

typedef struct {
    Text text;
    const char *gap;
} DockerCommand;

static const char *word_of(DockerCommand *line, const char *text) {
    return shell_word(line->text.arena, shell_sees(line->text.arena, text));
}

static void add_group(DockerCommand *line, const char *words) {
    text_add(&line->text, line->gap);
    text_add(&line->text, words);
}

static void add_option(DockerCommand *line, const char *option, const char *word) {
    add_group(line, str_concat(line->text.arena, option, " ", word));
}

static void add_list(DockerCommand *line, const char *defaults, const char *option, const Value *list) {
    add_group(line, defaults);
    VALUE_EACH (item, list)
        add_option(line, option, word_of(line, item->text));
}

static void add_variables(DockerCommand *line, const Config *config) {
    Arena *arena = line->text.arena;
    add_group(line, "-e GPUS=8 -e MULTINODE=true");
    VALUE_EACH (variable, config->training->common->container.env.self) {
        if (!usable(variable) || str_equal(variable->key, "NNODES"))
            continue;
        const char *text = secrets_masked_value(arena, variable->key, variable->text);
        add_option(line, "-e", shell_word(arena, str_concat(arena, variable->key, "=", shell_sees(arena, text))));
    }
    add_option(line, "-e", config->nodes ? arena_format(arena, "NNODES=%lld", (long long)config->nodes) : "NNODES=N");
}

const char *container_command(Arena *arena, const Config *config, const char *gap) {
    const Container *container = &config->training->common->container;
    const RuntimeArgs *args = &container->runtime.args;
    DockerCommand line = {text_new(arena), gap};
    text_printf(&line.text, "docker run -d --name %s", word_of(&line, container->name->text));
    add_list(&line, str_concat(arena, "-v ", shell_word(arena, ssh_volume(arena, config)), ""), "-v", args->volumes);
    add_variables(&line, config);
    add_list(&line, "--device /dev/kfd --device /dev/dri --device /dev/infiniband", "--device", args->devices);
    add_list(&line, "--cap-add SYS_PTRACE --cap-add IPC_LOCK --cap-add SYS_ADMIN", "--cap-add", args->cap_add);
    add_list(&line, "--security-opt seccomp=unconfined --security-opt apparmor=unconfined", "--security-opt",
             args->security_opt);
    add_list(&line, "--group-add video", "--group-add", args->group_add);
    const char *network = usable(args->network) ? word_of(&line, args->network->text) : "host";
    const char *ipc = usable(args->ipc) ? word_of(&line, args->ipc->text) : "host";
    add_list(&line, arena_format(arena, "--network %s --ipc %s --ulimit memlock=-1", network, ipc), "--ulimit",
             args->ulimit);
    add_group(&line, arena_format(arena, "%s%s sleep infinity", is_off(args->privileged) ? "" : "--privileged ",
                                  word_of(&line, container->image->text)));
    return text_string(&line.text);
}
