/* The variables that a Megatron config must have, and one that it must not. */
#include "container/container.h"
#include "suites/megatron/checks.h"

static void check_env(const Config *config) {
    const Env *env = &config->common->container.env;
    const Value *const needed[] = {env->NCCL_SOCKET_IFNAME, env->GLOO_SOCKET_IFNAME, env->NCCL_IB_GID_INDEX,
                                   env->NCCL_DEBUG,         env->MASTER_ADDR,        env->NCCL_IB_HCA};
    const size_t distributed_only = 2;
    for (size_t i = 0; i < COUNT_OF(needed) - (config->distributed ? 0 : distributed_only); i++) {
        if (needed[i]->state == VALUE_ABSENT)
            report_missing(config->diag, CVSCONF_ERROR, env->self, needed[i]->field,
                           i < COUNT_OF(needed) - distributed_only
                               ? "CVS's reference page requires it, though jobs start without it"
                               : "CVS would fall back on a value made for another cluster");
    }
    const Value *nodes = value_member(env->self, "NNODES");
    if (usable(nodes))
        finding_help(
            config_report_exclusive(config, &RULE_RESERVED_KEY, CVSCONF_ERROR, nodes,
                                    "CVS sets NNODES itself, from the cluster file; this value would clash with it"),
            "delete it");
}

const Check CHECK_MEGATRON_ENV = {.of_config = check_env, .of_format = true, .rules = {&RULE_RESERVED_KEY}};
