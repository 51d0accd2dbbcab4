/* A single-node config that is given several nodes. */
#include "training/jobs/checks.h"
#include "training/jobs/job.h"

const Rule RULE_SINGLE_ON_CLUSTER = {
    .name = "single-on-cluster",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING | AS_NOTE,
    .summary = "a single-node config with several nodes",
    .why = "CVS starts the job on every node, each takes rank 0, and the job stops. It is a warning where each node "
           "trains alone: MaxText, and DeepSeek on Megatron-LM. It is a note if the same call checks distributed "
           "configs too, since the nodes are then theirs.",
    .wrong = "cvsconf validate my_single.json --nodes 4",
    .right = "cvsconf validate my_distributed.json --nodes 4",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ}},
};

static bool nodes_train_alone(const Config *config) {
    bool alone = config->training->job_count > 0;
    for (size_t i = 0; i < config->training->job_count; i++)
        alone &= config->training->jobs[i].nodes_train_alone;
    return alone || config->suite->training->single_runs_on_each_node;
}

static void check_node_count(const Config *config) {
    const long long nodes = config_context_nodes(config);
    if (config->training->distributed || nodes <= 1)
        return;
    const Value *root = config->self;
    const char *one_node = config->cluster.managed ? "a job step on one node" : "a cluster file that has one host";
    if (config->training->beside_distributed) {
        finding_help(config_note(config, &RULE_SINGLE_ON_CLUSTER, root,
                                 "this is a single-node config, so it was checked for one node and not for %lld",
                                 nodes),
                     "it needs %s", one_node);
        return;
    }
    const bool alone = nodes_train_alone(config);
    finding_help(
        config_report(config, &RULE_SINGLE_ON_CLUSTER, error_if(!alone), root,
                      "this is a single-node config, but there are %lld nodes; %s", nodes,
                      alone ? "they would not train together" : "each would take rank 0, and the job would stop"),
        "use the distributed template, or %s", one_node);
}

const Check CHECK_SINGLE_ON_CLUSTER = {.of_config = check_node_count, .rules = {&RULE_SINGLE_ON_CLUSTER}};
