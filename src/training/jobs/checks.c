/* The checks of a config's jobs against its nodes, and the list of the checks that every training suite gets. */
#include "training/jobs/checks.h"

#include "base/number.h"
#include "base/str.h"
#include "training/container/container.h"
#include "training/container/image.h"
#include "training/container/network.h"
#include "training/container/variables.h"
#include "training/container/volumes.h"
#include "training/jobs/fit.h"
#include "training/jobs/job.h"
#include "training/jobs/memory.h"
#include "training/limits/checks.h"

/* ---- Whether each job divides over the nodes, and on which node counts all of them do ---- */

static const Rule RULE_GPU_SPLIT = {
    .name = "gpu-split",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "GPUs that do not divide into parallel groups",
    .why = "The GPUs that train together must be a multiple of TP x PP x CP. A model with experts also needs a "
           "multiple of TP x PP x EP, or of PP x EP where TP does not split the experts. TorchTitan's DP must be just "
           "what that leaves, or -1; its default is 8. There DP x CP x TP must be a multiple of EP.",
    .wrong = "\"tensor_parallelism\": \"8\", \"pipeline_parallelism\": \"4\", on 2 nodes",
    .right = "the same on 4 nodes",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/parallel_state.py", WAS_RUN}},
};

static const Rule RULE_BATCH_SPLIT = {
    .name = "batch-split",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a global batch that does not divide over the replicas",
    .why = "Each of the GPUs / (TP x PP x CP) replicas takes whole micro batches, and CVS never scales the global "
           "batch with the nodes. With Primus's virtual stages, a replica's micro batches must also be a multiple of "
           "PP. This holds for the smoke test too, whose failure skips everything after it. For TorchTitan, the "
           "replicas are data_parallel_shard_degree.",
    .wrong = "\"smoke\": {\"micro_batch_size\": \"1\", \"global_batch_size\": \"16\"},\non 32 replicas",
    .right = "\"smoke\": {\"micro_batch_size\": \"1\", \"global_batch_size\": \"32\"}",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/num_microbatches_calculator.py", WAS_RUN},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/pipeline_parallel/schedules.py", WAS_RUN}},
};

const Rule RULE_NO_NODE_COUNT = {
    .name = "no-node-count",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a config that runs on no number of nodes",
    .why = "Without --nodes or a cluster file, cvsconf works out every node count on which all jobs divide and fit in "
           "memory. This finding is at the first job that leaves none.",
    .wrong = "\"MBS=3,GBS=64,PRECISION=BF16\": {}",
    .right = "\"MBS=3,GBS=96,PRECISION=BF16\": {}",
    .evidence = {{"NVIDIA/Megatron-LM", "d3528a21", "megatron/training/arguments.py", WAS_RUN},
                 {"NVIDIA/Megatron-LM", "d3528a21", "megatron/core/num_microbatches_calculator.py", WAS_RUN}},
};

/* Other node counts to advise, as text, preferring those on which every job runs; NULL if there are none. */
static const char *other_nodes(const Config *config, const Job *job) {
    NodeCounts list = config->training->fits;
    if (list.count == 0 && job_has_batch(job) && diag_wants_advice(config->diag))
        list = job_node_counts(config->arena, job, &config->training->hardware);
    return list.count && config->training->distributed
               ? node_counts_text(config->arena, node_counts_near(list, config->nodes))
               : NULL;
}

static void advise(const Config *config, const Job *job, Finding *finding, const char *change) {
    const char *nodes = finding->unstored ? NULL : other_nodes(config, job);
    finding_help(finding, "%s%s%s", change, nodes ? ", or run on " : "", nodes ? nodes : "");
}

static const char *batch_advice(Arena *arena, const Job *job, int64_t replicas) {
    const long long below = job->global_batch - job->global_batch % job_batch_unit(job, replicas);
    const long long above = job_batch_above(job, replicas);
    const char *where = job->from.global_batch->in_key ? " (in the key, in runs and in the threshold file)" : "";
    if (below && above)
        return arena_format(arena, "use a global batch of %lld or %lld%s", below, above, where);
    return below || above ? arena_format(arena, "use a global batch of %lld%s", below ? below : above, where)
                          : "use a smaller micro batch";
}

static const char *batch_name(const Job *job) {
    return job->cell ? "global batch" : job->kind == JOB_SMOKE ? "smoke batch" : "checkpoint test's batch";
}

static const char *nodes_together(const Config *config, const Job *job, int64_t nodes) {
    return job->nodes_train_alone && nodes > 1 ? "each node" : nodes_text(config->arena, nodes);
}

static const Value *batch_value(const Job *job) {
    return job->from.uneven_batch ? job->from.uneven_batch : job->from.global_batch;
}

static void report_batch(const Config *config, const Job *job) {
    const Hardware *hardware = &config->training->hardware;
    const long long replicas = job_replicas(job, hardware, config->nodes);
    const char *nodes = nodes_together(config, job, config->nodes);
    const long long each = job->global_batch / (job->micro_batch * replicas);
    Finding *finding =
        job->global_batch % (job->micro_batch * replicas) != 0
            ? config_report(config, &RULE_BATCH_SPLIT, split_severity(job), batch_value(job),
                            "the %s of %lld does not divide over %s; the job %s stop at start-up", batch_name(job),
                            (long long)job->global_batch, nodes, split_would(job))
            : config_report(config, &RULE_BATCH_SPLIT, split_severity(job), batch_value(job),
                            "on %s the %s of %lld gives a replica %lld micro batch%s, and virtual stages need a "
                            "multiple of PP %lld; the first step %s fail",
                            nodes, batch_name(job), (long long)job->global_batch, each, each == 1 ? "" : "es",
                            (long long)job->pp, split_would(job));
    finding_note(finding, "%lld GPUs / (%s) = %lld replica%s, each taking a micro batch of %lld",
                 (long long)job_gpus(config, job, config->nodes), job_replica_text(config->arena, job), replicas,
                 plural((size_t)replicas), (long long)job->micro_batch);
    advise(config, job, finding, batch_advice(config->arena, job, replicas));
}

/* The value to point at, when the parallel sizes do not suit the GPUs. */
static const Value *parallel_value(const Job *job, int64_t gpus, bool experts) {
    const JobSources *from = &job->from;
    if (experts && from->uneven_experts)
        return from->uneven_experts;
    if (experts && gpus % job->ep != 0 && (from->ep || from->gpus_per_node))
        return from->ep ? from->ep : from->gpus_per_node;
    if (experts && job->experts_ignore_tp)
        return from->pp;
    if (!experts && from->cp && gpus % (job->tp * job->pp) == 0)
        return from->cp;
    if (job->pp == 1 || gpus % job->tp != 0)
        return from->tp;
    return job->tp == 1 ? from->pp : JOB_BLAME(job, from->pp, from->tp);
}

static const char *gpus_advice(Arena *arena, const Job *job, long long gpus, bool experts) {
    if (job->nodes_train_alone)
        return arena_format(arena, "give each node a multiple of %lld GPUs", (long long)job_expert_gpus(job));
    if (experts && job->from.uneven_experts)
        return arena_format(arena, "make EP a divisor of %lld", gpus / (job_expert_gpus(job) / job->ep));
    if (!experts && job->from.dp)
        return arena_format(arena, "make TP x PP%s a divisor of %lld%s", job->cp > 1 ? " x CP" : "", gpus,
                            job->fixed_dp ? str_concat(arena, " and set ", job->from.dp->key, " to -1") : "");
    if (gpus % job->ep != 0)
        return arena_format(arena, "use a multiple of %lld GPUs", (long long)job_expert_gpus(job));
    if (!experts && (job->cp > 1 || job->experts_ignore_tp))
        return arena_format(arena, "make TP x PP%s a divisor of %lld", job->cp > 1 ? " x CP" : "", gpus);
    return arena_format(arena, "make %sPP a divisor of %lld", job->experts_ignore_tp ? "" : "TP x ", gpus / job->ep);
}

static void report_gpus(const Config *config, const Job *job, int64_t nodes, bool experts) {
    Arena *arena = config->arena;
    const long long gpus = job_gpus(config, job, nodes);
    const char *fault = arena_format(arena, "the %lld GPUs of %s do not divide into groups of %s", gpus,
                                     nodes_together(config, job, nodes),
                                     experts ? job_experts_text(arena, job) : job_replica_text(arena, job));
    Finding *finding =
        config_report_exclusive(config, &RULE_GPU_SPLIT, split_severity(job), parallel_value(job, gpus, experts),
                                "%s; the job %s stop at start-up", fault, split_would(job));
    /* A size that suits neither the model nor the GPUs is one fault. */
    finding->aside = str_concat(arena, "also, ", fault, "");
    if (job->from.gpus_per_node)
        finding_note(finding, "%s leaves a node %lld of them", job->from.gpus_per_node->key,
                     (long long)job->gpus_per_node);
    advise(config, job, finding, gpus_advice(arena, job, gpus, experts));
}

static Finding *explained_by_sizes(Finding *finding, const Job *job) {
    const Value *const sizes[] = {job->from.tp, job->from.pp, job->from.cp, job->from.uneven_experts};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (sizes[i])
            finding_explained_by(finding, sizes[i]);
    }
    return finding;
}

static const char *free_dp_advice(Arena *arena, const Job *job) {
    return str_concat(arena, "set ", job->from.dp->key, " to -1, which takes the GPUs that the other sizes leave");
}

static void report_fixed_dp(const Config *config, const Job *job) {
    Arena *arena = config->arena;
    Finding *finding = config_report_exclusive(
        config, &RULE_GPU_SPLIT, split_severity(job), job->from.dp, "%s, and %s %s %lld; the job %s stop at start-up",
        job_fixed_dp_text(arena, job), nodes_text(arena, config->nodes), config->nodes == 1 ? "has" : "have",
        (long long)job_gpus(config, job, config->nodes), split_would(job));
    advise(config, job, explained_by_sizes(finding, job), free_dp_advice(arena, job));
}

static void check_on_nodes(const Config *config, const Job *job) {
    const unsigned obstacles = job_remainders(job, &config->training->hardware, config->nodes);
    if (job_needs_other_dp(job, &config->training->hardware, config->nodes))
        report_fixed_dp(config, job);
    else if (obstacles & (UNEVEN_GPUS | UNEVEN_EXPERTS))
        report_gpus(config, job, config->nodes, obstacles & UNEVEN_EXPERTS);
    if (obstacles & UNEVEN_BATCH)
        report_batch(config, job);
}

/* Memory advice for so many nodes. The last resort may need more nodes, so it is given without a count. */
static const char *size_advice(const Config *config, const Job *job, int64_t nodes) {
    const char *advice = memory_advice(config, job, nodes);
    if (advice == job->memory->last_resort)
        return advice;
    return arena_format(config->arena, "for %s, %s", nodes_text(config->arena, nodes), advice);
}

/* Adds help for a job that would run on `nodes` but for its batch or its memory. */
static void advise_on(const Config *config, const Job *job, Finding *finding, int64_t nodes) {
    const Hardware *hardware = &config->training->hardware;
    const unsigned obstacles = job_obstacles(job, hardware, nodes);
    const char *on = nodes_text(config->arena, nodes);
    if (obstacles == UNEVEN_BATCH)
        finding_help(finding, "for %s, %s", on, batch_advice(config->arena, job, job_replicas(job, hardware, nodes)));
    else if (obstacles & TOO_BIG)
        finding_help(finding, "%s", size_advice(config, job, nodes));
    else
        finding_help(finding, "give it the TP and PP of the other jobs, or move it to a config of its own");
}

static void report_no_node_count(const Config *config, const Job *job, NodeCounts before) {
    Arena *arena = config->arena;
    const Hardware *hardware = &config->training->hardware;

    const NodeCounts own = job_node_counts(arena, job, hardware);
    const NodeCounts any_batch = job_node_counts_with_any_batch(arena, job, hardware, 1);
    const NodeCounts dividing =
        job_node_counts(arena, job, &(Hardware){hardware->gpus_per_node, NULL, hardware->max_nodes});
    Finding *finding =
        config_report(config, &RULE_NO_NODE_COUNT, split_severity(job), batch_value(job),
                      "with %s, no number of nodes can run this config", job->cell ? "this cell" : "this batch");
    explained_by_sizes(finding, job);
    if (!own.count && dividing.count)
        finding_explained_by(finding, job->from.sequence);
    if (own.count)
        finding_note(finding, "it runs on %s, and the jobs before it on %s", node_counts_text(arena, own),
                     node_counts_text(arena, before));
    else if (dividing.count)
        finding_note(finding, "it divides on %s, and there the model needs more than a GPU's %.0f GiB of memory",
                     node_counts_text(arena, dividing), hardware->gpu->memory_gib);
    else if (job->nodes_train_alone && !any_batch.count)
        finding_note(finding, "each node trains alone, and its %lld GPUs must divide into groups of %s",
                     (long long)job_gpus_per_node(job, hardware), job_experts_text(arena, job));
    else
        finding_note(finding, "the global batch %lld must be a multiple of the micro batch %lld x GPUs / (%s)%s",
                     (long long)job->global_batch, (long long)job->micro_batch, job_replica_text(arena, job),
                     job_micro_batch_group(job) > 1 ? ", times PP for the virtual stages" : "");
    const NodeCounts candidates = before.count ? before : any_batch.count ? any_batch : dividing;
    if (candidates.count)
        advise_on(config, job, finding, candidates.counts[0]);
    else
        finding_help(finding, "use a smaller TP x PP, or a global batch that is a multiple of the micro batch");
}

static bool has_count(NodeCounts list, int64_t nodes) {
    for (size_t i = 0; i < list.count; i++) {
        if (list.counts[i] == nodes)
            return true;
    }
    return false;
}

/* A fixed DP allows one node count at most. If that alone leaves the config none, this reports it and returns true. */
static bool report_dp_without_nodes(const Config *config, const Job *job, NodeCounts before) {
    Arena *arena = config->arena;
    const int64_t nodes = job_fixed_nodes(job, &config->training->hardware);
    if (!job->fixed_dp || (nodes && (!before.count || has_count(before, nodes))))
        return false;
    Finding *finding =
        config_report_exclusive(config, &RULE_NO_NODE_COUNT, split_severity(job), job->from.dp,
                                "%s, so no number of nodes can run this config", job_fixed_dp_text(arena, job));
    if (nodes)
        finding_note(finding, "that is %s, and the jobs before this one run on %s", nodes_text(arena, nodes),
                     node_counts_text(arena, before));
    else
        finding_note(finding, "a job takes all %lld GPUs of each node",
                     (long long)job_gpus_per_node(job, &config->training->hardware));
    finding_help(explained_by_sizes(finding, job), "%s", free_dp_advice(arena, job));
    return true;
}

/* If only the job's EP leaves the config no node count, this reports it and returns true. */
static bool report_experts_without_nodes(const Config *config, const Job *job, NodeCounts before) {
    Arena *arena = config->arena;
    Job dense = *job;
    dense.ep = 1;
    const NodeCounts counts =
        job->from.uneven_experts ? job_node_counts(arena, &dense, &config->training->hardware) : (NodeCounts){0};
    for (size_t i = 0; i < counts.count; i++) {
        if (before.count && !has_count(before, counts.counts[i]))
            continue;
        const long long gpus = job_gpus(config, job, counts.counts[i]);
        Finding *finding = config_report_exclusive(
            config, &RULE_NO_NODE_COUNT, split_severity(job), job->from.uneven_experts,
            "on no number of nodes that suits the rest of this config do the GPUs divide into groups of %s",
            job_experts_text(arena, job));
        finding_help(finding, "for %s, %s", nodes_text(arena, counts.counts[i]), gpus_advice(arena, job, gpus, true));
        return true;
    }
    return false;
}

static void check_splits(const Config *config, const Job *job) {
    if (config->nodes && job_is_placeable(job, &config->training->hardware))
        check_on_nodes(config, job);
    else if (job == config->training->job_without_nodes &&
             !report_dp_without_nodes(config, job, config->training->fits_before) &&
             !report_experts_without_nodes(config, job, config->training->fits_before))
        report_no_node_count(config, job, config->training->fits_before);
}

const Check CHECK_SPLITS = {.of_job = check_splits, .rules = {&RULE_GPU_SPLIT, &RULE_BATCH_SPLIT, &RULE_NO_NODE_COUNT}};

/* ---- A single-node config that is given several nodes ---- */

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

static const Check CHECK_SINGLE_ON_CLUSTER = {.of_config = check_node_count, .rules = {&RULE_SINGLE_ON_CLUSTER}};

/* ---- The checks of every training suite ---- */

const Check *const TRAINING_CHECKS[] = {&CHECK_RUNTIME_ARGS,
                                        &CHECK_CONTAINER,
                                        &CHECK_IMAGE,
                                        &CHECK_VOLUMES,
                                        &CHECK_NETWORK,
                                        &CHECK_ACCESS,
                                        &CHECK_SINGLE_ON_CLUSTER,
                                        &CHECK_HOST,
                                        &CHECK_GATES,
                                        &CHECK_LIMIT_ORIGINS,
                                        &CHECK_GPU_RUNTIME,
                                        &CHECK_SERIAL_LAUNCH,
                                        &CHECK_TRANSPORT,
                                        &CHECK_VARIABLES,
                                        &CHECK_LIMITS_AND_GROUPS,
                                        &CHECK_IMAGE_PURPOSE,
                                        NULL};
