/* The order of a Megatron load, and the rules that join fields of different blocks. */
#include "base/limits.h"
#include "base/str.h"
#include "config/address.h"
#include "suites/megatron/megatron.h"

static bool written_in_config(const Value *value) {
    return value->node && value->node->source->role == SOURCE_CONFIG;
}

static bool looks_distributed(const Config *config) {
    const Env *env = &config->common->container.env;
    const Value *master = env->MASTER_ADDR;
    return written_in_config(env->NCCL_IB_HCA) || config->common->scaling_baseline.self->node ||
           (written_in_config(master) && !is_loopback(str_trimmed(config->arena, master->node->text)));
}

static void settle_mode(Config *config) {
    const Mode asked = config_mode_asked(config);
    const Mode named = mode_of_file_name(config->sources[SOURCE_CONFIG]->path);
    const Mode stated = named != MODE_UNSTATED ? named : asked;
    config_set_mode(config, stated == MODE_UNSTATED ? looks_distributed(config) : stated == MODE_DISTRIBUTED);
    if (other_suite_asked(config))
        report_suite_contradicted(config, "content");
    else if (asked != MODE_UNSTATED && asked != stated)
        report_suite_contradicted(config, "name");
}

static Backend backend_of(const Value *image) {
    if (!usable(image))
        return BACKEND_UNKNOWN;
    return str_contains_any_case(image->text, "primus") ? BACKEND_PRIMUS : BACKEND_MEGATRON_LM;
}

static void check_env(Config *config) {
    const Env *env = &config->common->container.env;
    const Value *const needed[] = {env->NCCL_SOCKET_IFNAME, env->GLOO_SOCKET_IFNAME, env->NCCL_IB_GID_INDEX,
                                   env->NCCL_DEBUG,         env->MASTER_ADDR,        env->NCCL_IB_HCA};
    const size_t distributed_only = 2;
    for (size_t i = 0; i < COUNT_OF(needed) - (config->distributed ? 0 : distributed_only); i++) {
        if (needed[i]->state == VALUE_ABSENT)
            report_missing(&config->diag, CVSCONF_ERROR, env->self, needed[i]->field,
                           "CVS would fall back on a value made for another cluster");
    }
    Value *nodes = value_member(env->self, "NNODES");
    if (usable(nodes)) {
        finding_help(config_error(config, RULE_RESERVED_KEY, nodes,
                                  "CVS sets NNODES itself, from the cluster file; this value would clash with it"),
                     "delete it");
        nodes->state = VALUE_FAULTY;
    }
}

static void check_baseline(Config *config) {
    const Value *tokens = config->common->scaling_baseline.tokens_per_sec_total;
    if (!config->distributed && usable(tokens) && tokens->number > 0)
        finding_help(
            config_warning(config, RULE_NO_EFFECT, tokens, "a scaling baseline means nothing in a single-node config"),
            "delete scaling_baseline, or use the distributed template");
}

/* The value that names a model which only Primus can train, or NULL. */
static Value *names_primus_only_model(const TrainParams *params, const Model **model) {
    const PrimusRecipe *recipe = recipe_named(value_string(params->model_name));
    *model = recipe ? recipe->model : NULL;
    if (*model && (*model)->primus_only)
        return params->model_name;
    *model = model_of_size(value_integer(params->model_size), NULL);
    return *model && (*model)->primus_only ? params->model_size : NULL;
}

static void check_primus_only(Config *config, Job *job) {
    const Model *model;
    const Value *named = names_primus_only_model(&job->params, &model);
    const bool wrong_backend = megatron_of(config)->backend == BACKEND_MEGATRON_LM;
    if (!named || (!wrong_backend && config->distributed))
        return;
    job->impossible = true;
    finding_help(
        config_error(config, RULE_NEEDS_PRIMUS, named, "%s runs only on Primus, and only distributed; %s", model->title,
                     wrong_backend ? "this image is Megatron-LM's" : "this config is for one node"),
        "use %s", wrong_backend ? "a container.image with \"primus\" in its name" : "the distributed template");
}

void megatron_load(Config *config) {
    Megatron *megatron = arena_alloc(config->arena, sizeof *megatron);
    exempt_checkpoint_placeholders(config);
    config_read_fields(config, &megatron->settings.common);
    megatron->backend = backend_of(config->common->container.image);
    settle_mode(config);
    megatron->hardware =
        (Hardware){value_integer(config->common->gpus_per_node), config->gpu, config->distributed ? LIMIT_NODES : 1};
    check_env(config);
    check_baseline(config);
    check_checkpoint(config);
    expand_sweep(config);
    for (size_t i = 0; i < megatron->job_count; i++)
        check_primus_only(config, &megatron->jobs[i]);
    thresholds_load(config);
}
