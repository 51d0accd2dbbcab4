/* Reads what every training config has, and settles whether it is single or distributed. */
#include "training/training.h"

#include "base/limits.h"
#include "base/str.h"
#include "config/cluster.h"

void training_read_common(Config *config) {
    const Common *common = config->fields;
    /* A root table that lacks a shared row would crash the shared checks. */
    if (!common->gpu_name || !common->gpus_per_node || !common->threshold_json || !common->container.self ||
        !common->loss_curve.self)
        arena_fail(config->arena, CVSCONF_UNSUPPORTED,
                   "the root table of the suite %s lacks a row for a member of Common", config->suite->name);
    config->training->common = common;
    config->training->gpu = gpu_named(value_string(common->gpu_name));
    config->training->assumed_backend = config->options->assumed_backend;
}

const Value *config_path(const Config *config, const char *key) {
    const Value *paths = value_member(config->self, "paths");
    return paths ? value_member(paths, key) : NULL;
}

const char *config_backend(const Config *config) {
    return config->suite->training->backend ? config->suite->training->backend(config) : config->suite->name;
}

bool config_needs_one_host_file(const Config *config, bool site_has_nodes) {
    if (!is_training(config) || config->training->distributed)
        return false;
    if (!config->sources[SOURCE_CLUSTER])
        return site_has_nodes || config->training->given_several_nodes;
    return config->cluster.node_dict && config->cluster.node_dict->count > 1;
}

Mode mode_of_file_name(const char *path) {
    if (str_ends(path, "_single.json"))
        return MODE_SINGLE;
    return str_ends(path, "_distributed.json") ? MODE_DISTRIBUTED : MODE_UNSTATED;
}

Mode config_mode_asked(const Config *config) {
    const char *asked = config->options->suite;
    if (asked && str_equal(asked, config->suite->run_names[0]))
        return MODE_SINGLE;
    return asked && str_equal(asked, config->suite->run_names[1]) ? MODE_DISTRIBUTED : MODE_UNSTATED;
}

void config_set_mode(Config *config, bool distributed) {
    config->training->distributed = distributed;
    config->run_name = config->suite->run_names[distributed];
    config->training->hardware = (Hardware){value_integer(config->training->common->gpus_per_node),
                                            config->training->gpu, distributed ? LIMIT_NODES : 1};
    if (distributed || !config->cluster.is_default)
        cluster_read_hosts(config);
    config->training->given_several_nodes = config_context_nodes(config) > 1;
    config->nodes = distributed ? config_context_nodes(config) : 1;
}

static bool written_in_config(const Value *value) {
    return value->node && value->node->source->role == SOURCE_CONFIG;
}

static bool looks_distributed(const Config *config) {
    const Env *env = &config->training->common->container.env;
    const Value *master = env->MASTER_ADDR;
    return written_in_config(env->NCCL_IB_HCA) || config->training->common->scaling_baseline.self->node ||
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
    else if (asked != MODE_UNSTATED && (asked == MODE_DISTRIBUTED) != config->training->distributed)
        report_suite_contradicted(config, "name");
}

const Check CHECK_MODE_BY_NAME = {.of_config = check_mode_by_name, .of_format = true, .rules = {&RULE_SUITE_MISMATCH}};
