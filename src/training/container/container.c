#include "training/container/container.h"
#include "base/str.h"
#include "training/container/shell.h"
#include "training/container/volumes.h"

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
    .right = "\"registry\": {\"username\": \"ci\", \"password_file\": \"/home/{user-id}/.registry_token\"}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/core/runtimes/docker.py", WAS_RUN}},
};

static void check_name(const Config *config, const Value *name, const char *text) {
    if (!is_alphanumeric(text[0]) || !str_consists_of(text + 1, ALPHANUMERIC "_.-"))
        finding_help(config_report_exclusive(config, &RULE_CONTAINER_NAME, CVSCONF_ERROR, name,
                                             "Docker would refuse this container name"),
                     "use two or more of letters, digits, _ . and -, starting with a letter or a digit");
}

/* A name with "=" in it is one of the Container Device Interface, such as amd.com/gpu=all. */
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
    /* Here a command in $(...) is a usual way to look up a group on each host. */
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
