#include "config/mode.h"
#include "base/limits.h"
#include "base/str.h"
#include "config/address.h"

const Rule RULE_SUITE_MISMATCH = {
    .name = "suite-mismatch",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a suite that contradicts the config",
    .why = "The suite that CVS runs decides on one node or many, and the config must be written for it. For MaxText, "
           "NCCL_IB_HCA decides, and a file name that disagrees is a warning.",
    .wrong = "cvsconf validate my_single.json --suite megatron_distributed",
    .right = "cvsconf validate my_single.json --suite megatron_single",
    .evidence = {{"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "docs/reference/configuration-files/training/megatron.rst", ONLY_READ}},
};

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

void report_suite_contradicted(const Config *config, const char *by) {
    finding_help(config_error(config, &RULE_SUITE_MISMATCH, config->common->self,
                              "--suite %s contradicts the file's %s, which says %s", config->options->suite, by,
                              config_suite_name(config)),
                 "pass --suite %s, or use the template for the other suite", config_suite_name(config));
}

void config_set_mode(Config *config, bool distributed) {
    config->distributed = distributed;
    config->hardware =
        (Hardware){value_integer(config->common->gpus_per_node), config->gpu, distributed ? LIMIT_NODES : 1};
    if (distributed || !config->cluster.is_default)
        cluster_read_hosts(config);
    config->given_several_nodes = config_context_nodes(config) > 1;
    config->nodes = distributed ? config_context_nodes(config) : 1;
}

static bool written_in_config(const Value *value) {
    return value->node && value->node->source->role == SOURCE_CONFIG;
}

static bool looks_distributed(const Config *config) {
    const Env *env = &config->common->container.env;
    const Value *master = env->MASTER_ADDR;
    return written_in_config(env->NCCL_IB_HCA) || config->common->scaling_baseline.self->node ||
           (written_in_config(master) && !is_loopback(str_trimmed(config->arena, master->node->text)));
}

void config_set_mode_by_name(Config *config) {
    const Mode named = mode_of_file_name(config->sources[SOURCE_CONFIG]->path);
    const Mode stated = named != MODE_UNSTATED ? named : config_mode_asked(config);
    config_set_mode(config, stated == MODE_UNSTATED ? looks_distributed(config) : stated == MODE_DISTRIBUTED);
}

static void check_mode_by_name(const Config *config) {
    const Mode asked = config_mode_asked(config);
    if (other_suite_asked(config))
        report_suite_contradicted(config, "content");
    else if (asked != MODE_UNSTATED && (asked == MODE_DISTRIBUTED) != config->distributed)
        report_suite_contradicted(config, "name");
}

const Check CHECK_MODE_BY_NAME = {.of_config = check_mode_by_name, .of_format = true, .rules = {&RULE_SUITE_MISMATCH}};
