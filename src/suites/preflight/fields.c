/* Every key of a preflight config. CVS puts its default in the place of a FIELD_SCALAR that it cannot read. */
#include "suites/preflight/fields.h"

#include "base/str.h"
#include "document/schema/reader.h"

#define FLAG FIELD_FLAG, FIELD_NULLABLE
#define TEXT FIELD_STRING, FIELD_NULLABLE
#define LENIENT FIELD_SCALAR, FIELD_NULLABLE
#define WORD FIELD_STRING, FIELD_ANY_CASE | FIELD_LOWERED
#define OPTIONAL (FIELD_NULLABLE | FIELD_MAY_BE_EMPTY)

/* A block that no check reads. */
typedef struct {
    const Value *self;
} Unread;

static const Field DEVICE = {
    .type = FIELD_STRING, .about = "one RDMA device for each item, as `rdma link` names it", .example = "\"bnxt_re0\""};

static const Field NODE_CHECK[] = {
    {FIELD(NodeCheck, enabled), FLAG, "true", .about = "whether each node's GPUs, driver and ROCm are checked"},
    {FIELD(NodeCheck, gpus_per_node), FIELD_COUNT, 0, "4", .about = "the GPUs in a node", .example = "8",
     .used_if = "enabled"},
    {FIELD(NodeCheck, expected_rocm_version), FIELD_STRING_OR_NUMBER, FIELD_NULLABLE, "6.2.0",
     .about = "the whole ROCm version that `amd-smi version` prints", .example = "\"7.0.2\""},
    {FIELD(NodeCheck, gid_index), FIELD_STRING_OR_NUMBER, FIELD_NULLABLE,
     .about = "the older place of connectivity_check.rdma.gid_index"},
    {FIELD(NodeCheck, rdma_interfaces), FIELD_LIST, FIELD_NULLABLE,
     .about = "the older place of connectivity_check.rdma.interfaces", .item = &DEVICE},
};
static const Block NODE_CHECK_BLOCK = BLOCK(NodeCheck, NODE_CHECK);

static const Field RDMA[] = {
    {FIELD(Rdma, connectivity_mode), LENIENT, "basic", .about = "which pairs of nodes are tested",
     .choices = STRINGS("basic", "full_mesh", "skip"), .otherwise = "basic"},
    {FIELD(Rdma, gid_index), FIELD_STRING_OR_NUMBER, FIELD_NULLABLE, "3",
     .about = "the GID index that show_gids lists for RoCE v2", .example = "\"3\""},
    {FIELD(Rdma, interfaces), FIELD_LIST, FIELD_NULLABLE, "rocep28s0,rocep62s0,rocep79s0,rocep96s0",
     .about = "the RDMA devices that every node must have", .example = "[\"bnxt_re0\", \"bnxt_re1\"]", .item = &DEVICE},
    {FIELD(Rdma, nodes_per_full_mesh_group), FIELD_COUNT, .about = "the nodes that the full mesh tests at a time"},
    {FIELD(Rdma, parallel_group_size), FIELD_COUNT, .about = "the older name of nodes_per_full_mesh_group"},
    {FIELD_KEY("ibv_test_timeout"), FIELD_COUNT, 0, "90", .about = "the seconds that one pair may take"},
    {FIELD(Rdma, ibv_test_port_range), FIELD_STRING_OR_NUMBER, 0, "10000-50000",
     .about = "the first and last TCP port of the tests", .example = "\"10000-50000\""},
    {FIELD_KEY("inter_full_mesh_group_pairs_per_wave"), LENIENT, "auto",
     .about = "the pairs of groups that are tested at a time"},
    {FIELD_KEY("inter_group_wave_pairs"), LENIENT, .about = "the older name of inter_full_mesh_group_pairs_per_wave"},
    {FIELD_KEY("prune_failure_threshold"), LENIENT, "0.5",
     .about = "the share of failed peers at which a node leaves the mesh"},
    {FIELD_KEY("port_retry_max"), LENIENT, "3", .about = "the retries of a pair whose port was taken"},
    {FIELD_KEY("port_retry_gap"), LENIENT, "1000", .about = "how far up a retry moves its ports"},
    {FIELD_KEY("exclude_failed_interface_nodes"), FIELD_ANY, .about = "nothing that CVS reads"},
    {FIELD_KEY("gid_type"), TEXT, "RoCE v2", .about = "the GID's type: RoCE v2, IB/RoCE v1 or any (CVS 0.3)"},
    {FIELD_KEY("mtu_check"), FLAG, "true", .about = "whether the MTUs are checked (CVS 0.3)"},
    {FIELD_KEY("min_netdev_mtu"), FIELD_COUNT, FIELD_NOT_NEGATIVE, "4200",
     .about = "an interface's least MTU (CVS 0.3)"},
    {FIELD_KEY("min_active_mtu"), FIELD_COUNT, FIELD_NOT_NEGATIVE, "4096",
     .about = "an RDMA port's least MTU (CVS 0.3)"},
    {FIELD_KEY("expected_nic_count"), FIELD_ANY, .about = "the RDMA devices in a node (CVS 0.4)"},
};
static const Block RDMA_BLOCK = BLOCK(Rdma, RDMA);

static const Field L2PING[] = {
    {FIELD_KEY("enabled"), FLAG, "false", .about = "whether the IFoE ports are pinged"},
    {FIELD_KEY("pings_per_port"), FIELD_COUNT, 0, "3", .about = "the pings for each port", .used_if = "enabled"},
    {FIELD(L2Ping, ping_timeout), FIELD_COUNT, .about = "the seconds that a sweep may take (CVS 0.3)",
     .used_if = "enabled"},
    {FIELD(L2Ping, loss_threshold_pct), FIELD_NUMBER, FIELD_NOT_NEGATIVE,
     .about = "the percentage of pings that may be lost (CVS 0.3)", .used_if = "enabled"},
};
static const Block L2PING_BLOCK = BLOCK(L2Ping, L2PING);

static const Field MESSAGE_SIZE = {.type = FIELD_STRING_OR_NUMBER, .flags = FIELD_NOT_EMPTY};

static const Field TRANSFER[] = {
    {FIELD(IfoeTransfer, enabled), FLAG, "false", .about = "whether TransferBench tests the IFoE links"},
    {FIELD_KEY("scope"), WORD, "node", .about = "one run on each node, or one across all",
     .choices = STRINGS("node", "cluster"), .used_if = "enabled"},
    {FIELD_KEY("profile"), WORD, "smoketest", .about = "TransferBench's preset", .choices = STRINGS("smoketest"),
     .used_if = "enabled"},
    {FIELD(IfoeTransfer, message_sizes), FIELD_LIST, 0, "1K,16M", .about = "the sizes to send",
     .example = "[\"1K\", \"16M\"]", .item = &MESSAGE_SIZE, .used_if = "enabled", .if_no_list = "CVS would refuse it"},
    {FIELD_KEY("iterations"), FIELD_COUNT, 0, "2", .about = "the rounds for each size", .used_if = "enabled"},
    {FIELD_KEY("warmup_iterations"), FIELD_COUNT, FIELD_NOT_NEGATIVE, "0", .about = "the rounds before those",
     .used_if = "enabled"},
};
static const Block TRANSFER_BLOCK = BLOCK(IfoeTransfer, TRANSFER);

static const Field IFOE[] = {
    {FIELD(Ifoe, fabric_checks), FLAG, "false", .about = "whether node_check also checks an MI4XX node's fabric"},
    {FIELD(Ifoe, l2ping), FIELD_OBJECT, FIELD_CLOSED, .about = "the ping of the IFoE ports", .block = &L2PING_BLOCK},
    {FIELD(Ifoe, transferbench), FIELD_OBJECT, FIELD_CLOSED, .about = "the test of the IFoE links",
     .block = &TRANSFER_BLOCK},
};
static const Block IFOE_BLOCK = BLOCK(Ifoe, IFOE);

static const Field CONNECTIVITY[] = {
    {FIELD(Connectivity, rdma), FIELD_OBJECT, .about = "the RDMA test between nodes", .block = &RDMA_BLOCK},
    {FIELD(Connectivity, ifoe), FIELD_OBJECT, FIELD_CLOSED, .about = "the tests of an MI4XX rack's fabric",
     .block = &IFOE_BLOCK},
};
static const Block CONNECTIVITY_BLOCK = BLOCK(Connectivity, CONNECTIVITY);

static const Field PARALLELISM[] = {{FIELD(Parallelism, parallel_group_size), FIELD_COUNT,
                                     .about = "the older place of connectivity_check.rdma.nodes_per_full_mesh_group"}};
static const Block PARALLELISM_BLOCK = BLOCK(Parallelism, PARALLELISM);

static const Field ARGUMENT = {.type = FIELD_STRING_OR_NUMBER, .flags = FIELD_FREE_BRACES};

/* Tier 3 takes a setup key that it lacks from tier 1, so only tier 1 has defaults for them. */
#define OWN(fallback) fallback
#define INHERITED(fallback) NULL

/* The rows that both tiers have. Tier 3 takes null and "" for any count, which `count_flags` says. */
/* clang-format off */
#define TIER_ROWS(SETUP, count_flags)                                                                                  \
    {FIELD(Tier, connectivity_mode), LENIENT, .about = "run or skip; CVS 0.3 runs it by default, and 0.2 does not"},   \
    {FIELD(Tier, primus_dir), TEXT, .about = "a folder for Primus alone, which the setup may delete",                  \
     .example = "\"/home/{user-id}/preflight/Primus\""},                                                               \
    {FIELD(Tier, venv_activate), TEXT, .about = "the activate script of the Python environment for Primus",            \
     .example = "\"/home/{user-id}/preflight/venv/bin/activate\""},                                                    \
    {FIELD(Tier, auto_setup), FLAG, "true", .about = "whether CVS clones Primus and makes that environment"},          \
    {FIELD(Tier, force_reclone), FLAG, SETUP("false"), .about = "whether the setup deletes a git checkout too"},       \
    {FIELD_KEY("shared_install"), FLAG, SETUP("true"), .about = "whether all nodes share those two folders"},          \
    {FIELD_KEY("setup_timeout"), FIELD_COUNT, OPTIONAL, SETUP("600"), .about = "the seconds that the setup may take"}, \
    {FIELD_KEY("pip_install_mode"), WORD | FIELD_NULLABLE, SETUP("minimal"), .about = "what the setup installs",       \
     .choices = STRINGS("minimal", "requirements", "skip"), .later_choices = STRINGS(""), .otherwise = "minimal"},     \
    {FIELD_KEY("torch_pip_index_url"), TEXT, SETUP("https://download.pytorch.org/whl/rocm6.2"),                        \
     .about = "the index of PyTorch for the nodes' ROCm", .example = "\"https://download.pytorch.org/whl/rocm7.0\""},  \
    {FIELD_KEY("primus_git_url"), TEXT, .about = "the repository of Primus"},                                          \
    {FIELD_KEY("primus_git_branch"), TEXT, .about = "the branch of Primus"},                                           \
    {FIELD_KEY("primus_git_recurse_submodules"), FLAG, SETUP("false"), .about = "whether submodules are cloned"},      \
    {FIELD(Tier, gpus_per_node), FIELD_COUNT, count_flags, "8", .about = "the GPUs in a node"},                        \
    {FIELD(Tier, master_port), FIELD_COUNT, count_flags, "1234", .about = "the port at which the nodes meet"},         \
    {FIELD_KEY("dump_path"), TEXT, .about = "the folder of its results; else one in reporting.artifacts_root_dir"},    \
    {FIELD(Tier, nccl_ib_hca), TEXT, .about = "NCCL_IB_HCA; else the RDMA test's interfaces"},                         \
    {FIELD(Tier, nccl_ib_gid_index), FIELD_STRING_OR_NUMBER, FIELD_NULLABLE,                                           \
     .about = "NCCL_IB_GID_INDEX; else the RDMA test's gid_index"},                                                    \
    {FIELD(Tier, nccl_socket_ifname), TEXT, .about = "the network interface for NCCL's own traffic",                   \
     .example = "\"eno1\""},                                                                                           \
    {FIELD(Tier, gloo_socket_ifname), TEXT, .about = "the network interface for Gloo; else NCCL's"},                   \
    {FIELD_KEY("extra_args"), FIELD_LIST, FIELD_NULLABLE, .about = "more arguments for Primus", .item = &ARGUMENT,     \
     .if_no_list = "CVS would drop it without a word"}
/* clang-format on */

static const Field TIER1[] = {
    TIER_ROWS(OWN, 0),
    {FIELD_KEY("ssh_timeout"), FIELD_COUNT, 0, "300", .about = "the seconds that a node may take"},
    {FIELD(Tier, expected_rdma_nics), FIELD_COUNT, OPTIONAL | FIELD_NOT_NEGATIVE,
     .about = "the RDMA devices in a node; without the key, as many as the RDMA test lists"},
    {FIELD_KEY("rdma_nic_allowlist"), TEXT, .about = "the RDMA devices that count; else the RDMA test's interfaces"},
    {FIELD_KEY("ulimit_l_min_gb"), FIELD_NUMBER, 0, "32", .about = "the least limit on locked memory, in GiB"},
    {FIELD_KEY("shm_min_gb"), FIELD_NUMBER, 0, "8", .about = "the least size of /dev/shm, in GiB"},
    {FIELD_KEY("skip_dmesg"), FLAG, "false", .about = "whether the kernel's log is left unread"},
    {FIELD_KEY("allow_foreign_procs"), FLAG, "false", .about = "whether any process may hold a GPU"},
    {FIELD_KEY("allowed_procs"), TEXT, .about = "the processes that may hold a GPU, with commas between them"},
    {FIELD_KEY("require_tools"), TEXT, .about = "the programs that a node must have, with commas between them"},
    {FIELD_KEY("tier2_perf"), FLAG, .about = "whether speeds are tested too; by default in CVS 0.3, and not in 0.2"},
    {FIELD_KEY("gemm_tflops_min"), FIELD_NUMBER, 0, "600", .about = "a GPU's least TFLOP/s"},
    {FIELD_KEY("hbm_gbs_min"), FIELD_NUMBER, 0, "2000", .about = "the least GB/s of a GPU's memory"},
    {FIELD_KEY("rccl_gbs_min"), FIELD_NUMBER, 0, "100", .about = "the least GB/s of an all-reduce in a node"},
    {FIELD_KEY("rccl_size_mb"), FIELD_COUNT, FIELD_NOT_NEGATIVE, "64", .about = "that all-reduce's size in MB"},
    {FIELD_KEY("rccl_timeout_sec"), FIELD_COUNT, FIELD_NOT_NEGATIVE, "120",
     .about = "the seconds that the all-reduce may take"},
};
static const Block TIER1_BLOCK = BLOCK(Tier, TIER1);

static const Field TIER3[] = {
    TIER_ROWS(INHERITED, OPTIONAL),
    {FIELD_KEY("ssh_timeout"), FIELD_COUNT, OPTIONAL, "600", .about = "the seconds that the run may take"},
    {FIELD_KEY("report_file_name"), TEXT, .about = "the name of its report, without an ending"},
    {FIELD_KEY("dist_timeout_sec"), FIELD_COUNT, OPTIONAL | FIELD_NOT_NEGATIVE, "120",
     .about = "the seconds that the nodes may take to meet"},
    {FIELD_KEY("save_pdf"), FLAG, "false", .about = "whether the report is also written as PDF"},
};
static const Block TIER3_BLOCK = BLOCK(Tier, TIER3);

static const Field REPORTING[] = {
    {FIELD_KEY("generate_html_report"), FLAG, "true", .about = "whether the HTML report is written"},
    {FIELD_KEY("generate_rdma_pairs_csv"), FLAG, "true", .about = "whether the failed pairs are listed as CSV"},
    {FIELD_KEY("artifacts_root_dir"), TEXT, "/tmp/preflight", .about = "the folder of reports and logs"},
};
static const Block REPORTING_BLOCK = BLOCK(Unread, REPORTING);

static const Field DEBUGGING[] = {
    {FIELD_KEY("scriptlet"), FLAG, "false", .about = "whether the RDMA test is traced, and its scripts are kept"}};
static const Block DEBUGGING_BLOCK = BLOCK(Unread, DEBUGGING);

static const Field PREFLIGHT[] = {
    {FIELD(Preflight, node_check), FIELD_OBJECT, FIELD_CLOSED, .about = "the check of each node's health",
     .block = &NODE_CHECK_BLOCK},
    {FIELD(Preflight, connectivity_check), FIELD_OBJECT, .about = "the tests between nodes",
     .block = &CONNECTIVITY_BLOCK},
    {FIELD(Preflight, node_smoke), FIELD_OBJECT, FIELD_NULLABLE, .about = "tiers 1 and 2: Primus's check of each node",
     .block = &TIER1_BLOCK},
    {FIELD(Preflight, node_smoke_tier1), FIELD_OBJECT, FIELD_NULLABLE | FIELD_ALIAS,
     .about = "the newer name of node_smoke (CVS 0.3)", .block = &TIER1_BLOCK},
    {FIELD(Preflight, tier3_info), FIELD_OBJECT, FIELD_NULLABLE,
     .about = "tier 3: Primus's report on all nodes, with node_smoke's paths and setup by default",
     .block = &TIER3_BLOCK},
    {FIELD(Preflight, node_smoke_tier3), FIELD_OBJECT, FIELD_NULLABLE | FIELD_ALIAS,
     .about = "the newer name of tier3_info (CVS 0.3)", .block = &TIER3_BLOCK},
    {FIELD_KEY("reporting"), FIELD_OBJECT, FIELD_NULLABLE, .about = "the reports", .block = &REPORTING_BLOCK},
    {FIELD_KEY("debug"), FIELD_OBJECT, FIELD_NULLABLE, .about = "aids to finding a fault", .block = &DEBUGGING_BLOCK},
    {FIELD(Preflight, parallelism), FIELD_OBJECT, FIELD_NULLABLE, .about = "an older block",
     .block = &PARALLELISM_BLOCK},
    {FIELD_KEY("rdma_prune_intra_failed_nodes"), FIELD_ANY, .about = "whether failed nodes leave the full mesh"},
    {FIELD_KEY("rdma_inter_group_mode"), FIELD_ANY, .about = "how the full mesh tests one group against another"},
    {FIELD_KEY("host_readiness"), FIELD_ANY,
     .about = "checks of a host's settings, which cvsconf passes over (CVS 0.3)"},
};
static const Block PREFLIGHT_BLOCK = BLOCK(Preflight, PREFLIGHT);

static bool report_moved_block(Diag *diag, const Value *preflight, const JsonNode *member) {
    (void)preflight;
    if (!str_listed(member->key, STRINGS("node_health", "l2ping", "transferbench")))
        return false;
    finding_help(diag_error(diag, &RULE_UNKNOWN_KEY, json_key_place(diag->arena, member),
                            "%s no longer belongs directly under preflight; CVS would refuse it", member->key),
                 "move %s",
                 str_equal(member->key, "node_health") ? "its settings to preflight.node_check"
                                                       : "it to preflight.connectivity_check.ifoe");
    return true;
}

static const Field ROOT[] = {{FIELD(PreflightFields, preflight), FIELD_OBJECT, .about = "the checks to run",
                              .block = &PREFLIGHT_BLOCK, .report_unknown = report_moved_block}};
const Block PREFLIGHT_ROOT_BLOCK = BLOCK(PreflightFields, ROOT);
