#include "config/config.h"

#include "base/str.h"
#include "config/placeholders.h"
#include "container/volumes.h"

static void check_runtime_args(Config *config, const RuntimeArgs *args) {
    if (given(args->env))
        finding_help(config_error(config, RULE_RESERVED_KEY, args->env,
                                  "CVS does not read variables from container.runtime.args.env"),
                     "move them to container.env");
    if (given(args->registry) && args->registry->node->type != CVSCONF_OBJECT)
        finding_help(config_error(config, RULE_WRONG_TYPE, args->registry,
                                  "registry must be an object, not %s; the login would fail",
                                  json_type_name(args->registry->node)),
                     "write {\"username\": ..., \"password_file\": ..., \"server\": ...}");
}

void config_read_fields(Config *config, Common *target) {
    cluster_merge_container(config);
    resolve_placeholders(config);
    const Reader reader = {&config->diag, config->suite->root, CVSCONF_ERROR, config->suite->lenient};
    schema_read(&reader, config->root, target);
    config->common = target;
    config->gpu = gpu_named(value_string(target->gpu_name));
    check_runtime_args(config, &target->container.runtime.args);
    volumes_read(config);
}

const char *config_suite_name(const Config *config) {
    return config->suite ? config->suite->modes[config->distributed] : NULL;
}

Mode mode_of_file_name(const char *path) {
    if (str_ends(path, "_single.json"))
        return MODE_SINGLE;
    return str_ends(path, "_distributed.json") ? MODE_DISTRIBUTED : MODE_UNSTATED;
}

Mode config_mode_asked(const Config *config) {
    const char *asked = config->options->suite;
    if (asked && str_equal(asked, config->suite->modes[0]))
        return MODE_SINGLE;
    return asked && str_equal(asked, config->suite->modes[1]) ? MODE_DISTRIBUTED : MODE_UNSTATED;
}

bool other_suite_asked(const Config *config) {
    return config->options->suite && !str_starts(config->options->suite, config->suite->name);
}

void report_suite_contradicted(Config *config, const char *by) {
    finding_help(config_error(config, RULE_SUITE_MISMATCH, config->common->self,
                              "--suite %s contradicts the file's %s, which says %s", config->options->suite, by,
                              config_suite_name(config)),
                 "pass --suite %s, or use the template for the other suite", config_suite_name(config));
}

int64_t config_context_nodes(const Config *config) {
    return config->options->nodes ? config->options->nodes : config->cluster.nodes;
}

void config_set_mode(Config *config, bool distributed) {
    config->distributed = distributed;
    config->nodes = distributed ? config_context_nodes(config) : 1;
}
