#include "suites/health/fields.h"

#define PATH FIELD_STRING, FIELD_NOT_EMPTY
#define REQUIRED_PATH FIELD_STRING, FIELD_NOT_EMPTY | FIELD_REQUIRED
#define ROCM_PATH FIELD_STRING, FIELD_NULLABLE, .about = "ROCm's folder, or \"\" to have it detected"
#define UNREAD FIELD_ANY, .about = "anything: CVS does not read it"

static const Field COMPANION = {.type = FIELD_STRING, .flags = FIELD_NULLABLE, .about = "the tool's folder"};

static const Field AGFHC[] = {
    {FIELD(Agfhc, path), REQUIRED_PATH, .about = "the folder that holds agfhc", .example = "\"/opt/amd/agfhc\""},
    {FIELD(Agfhc, package_tar_ball), PATH, .about = "the path of AGFHC's archive on the nodes, for the installer"},
    {FIELD(Agfhc, install_dir), PATH, .about = "the folder in which the installer unpacks it",
     .example = "\"/home/{user-id}/INSTALL/agfhc\""},
    {FIELD(Agfhc, log_dir), PATH, .about = "a folder on each node's own disk, which csp_qual_agfhc deletes as root",
     .example = "\"/root/agfhc_logs\""},
    {FIELD(Agfhc, hbm_test_duration), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE,
     .about = "the length of the HBM test, as hours:minutes:seconds", .example = "\"00:01:30\""},
    {FIELD_KEY("env"), FIELD_OBJECT, FIELD_NULLABLE,
     .about = "the folders of AGFHC's companion tools, under names such as TXB_PATH (CVS 0.3)", .item = &COMPANION},
    {FIELD_KEY("nfs_install"), UNREAD},
};
static const Block AGFHC_BLOCK = BLOCK(Agfhc, AGFHC);

#define FLOOR(key, what)                                                                                               \
    { FIELD_KEY(key), FIELD_NUMBER, FIELD_REQUIRED, .about = "the least GB/s " what }

static const Field FLOORS[] = {
    {FIELD(Floors, gpu_to_gpu_a2a_per_link_min), FIELD_NUMBER,
     .about = "the least GB/s on a link, all to all (CVS 0.3)"},
    {FIELD(Floors, gpu_to_gpu_a2a_avg), FIELD_NUMBER, .about = "the older name of gpu_to_gpu_a2a_per_link_min"},
    {FIELD(Floors, gpu_to_gpu_a2a_rtotal), FIELD_NUMBER,
     .about = "the least GB/s over all of a GPU's links, all to all (CVS 0.2)"},
    FLOOR("avg_gpu_to_gpu_p2p_unidir_bw", "between two GPUs, one way, on average"),
    FLOOR("avg_gpu_to_gpu_p2p_bidir_bw", "between two GPUs, both ways at once, on average"),
    FLOOR("best_gpu0_bw", "of GPU 0's best copy in the scaling test"),
    FLOOR("32_cu_local_read", "at which 32 CUs read their GPU's memory"),
    FLOOR("32_cu_local_write", "at which 32 CUs write their GPU's memory"),
    FLOOR("32_cu_local_copy", "at which 32 CUs copy within their GPU's memory"),
    FLOOR("32_cu_rem_read", "at which 32 CUs read another GPU's memory"),
    FLOOR("32_cu_rem_write", "at which 32 CUs write another GPU's memory"),
    FLOOR("32_cu_rem_copy", "at which 32 CUs copy to another GPU's memory"),
    {FIELD_KEY("bytes_to_transfer"), UNREAD},
    {FIELD_KEY("path"), UNREAD},
    {FIELD_KEY("example_results"), UNREAD},
};
static const Block FLOORS_BLOCK = BLOCK(Floors, FLOORS);

static const Field VARIABLE = {.type = FIELD_SCALAR, .flags = FIELD_FREE_BRACES, .about = "the variable's value"};

#define PRESET(test)                                                                                                   \
    { FIELD_KEY(test "_preset"), FIELD_STRING, 0, test, .about = "the preset that the " test " test runs (CVS 0.3)" }

static const Field TRANSFERBENCH[] = {
    {FIELD(TransferBench, path), REQUIRED_PATH, .about = "the folder that holds the TransferBench program",
     .example = "\"/home/{user-id}/INSTALL/TransferBench\""},
    {FIELD(TransferBench, git_install_path), PATH,
     .about = "the folder in which the installer deletes TransferBench, and clones it",
     .example = "\"/home/{user-id}/INSTALL\""},
    {FIELD(TransferBench, git_url), FIELD_STRING, FIELD_NOT_EMPTY, .about = "the repository that the installer clones",
     .example = "\"https://github.com/ROCm/TransferBench.git\""},
    {FIELD(TransferBench, git_tag), FIELD_STRING, FIELD_NOT_EMPTY, .about = "the tag that the installer builds",
     .example = "\"v1.67.00\""},
    {FIELD(TransferBench, rocm_path), ROCM_PATH},
    {FIELD(TransferBench, results), FIELD_OBJECT, FIELD_REQUIRED, .about = "the bandwidths that every node must reach",
     .block = &FLOORS_BLOCK},
    {FIELD(TransferBench, env), FIELD_OBJECT, FIELD_NULLABLE, .about = "variables for TransferBench (CVS 0.3)",
     .item = &VARIABLE},
    {FIELD(TransferBench, env_vars), FIELD_OBJECT, FIELD_NULLABLE,
     .about = "variables that count if env has none (CVS 0.3)", .item = &VARIABLE},
    {FIELD(TransferBench, num_cpu_devices), FIELD_STRING_OR_NUMBER, FIELD_NULLABLE,
     .about = "the NUMA nodes that have CPUs, as a count or a list like 0-1,4 (CVS 0.3)", .example = "2"},
    {FIELD_KEY("auto_num_cpu_devices"), FIELD_FLAG, FIELD_NULLABLE, "true",
     .about = "whether CVS counts those NUMA nodes itself (CVS 0.3)"},
    PRESET("a2a"),
    PRESET("p2p"),
    PRESET("scaling"),
    PRESET("schmoo"),
    PRESET("healthcheck"),
    PRESET("a2asweep"),
    {FIELD_KEY("a2asweep_timeout"), FIELD_COUNT, FIELD_NULLABLE,
     .about = "the seconds that a2asweep may take; else the next three keys give them (CVS 0.3)"},
    {FIELD_KEY("a2asweep_combos"), FIELD_COUNT, 0, "24", .about = "the combinations in a2asweep (CVS 0.3)"},
    {FIELD_KEY("a2asweep_sec_per_combo"), FIELD_COUNT, 0, "50", .about = "the seconds for each of them (CVS 0.3)"},
    {FIELD_KEY("a2asweep_timeout_buffer"), FIELD_COUNT, FIELD_NOT_NEGATIVE, "300",
     .about = "the seconds that are added to their sum (CVS 0.3)"},
    {FIELD_KEY("example_tests_path"), UNREAD},
    {FIELD_KEY("nfs_install"), UNREAD},
};
static const Block TRANSFERBENCH_BLOCK = BLOCK(TransferBench, TRANSFERBENCH);

/* CVS reads seven rows, with a few patterns each. Millions would take gigabytes to check. */
enum { MAX_ITEMS = 4096 };

static const Field PATTERN = {.type = FIELD_STRING, .flags = FIELD_FREE_BRACES, .about = "a Python regular expression"};

static const Field ROW[] = {
    {FIELD(RvsRow, name), FIELD_STRING, FIELD_REQUIRED, .about = "the test that this row is for",
     .example = "\"level_config\""},
    {FIELD(RvsRow, config_file), PATH, .about = "the test's file in config_path_default", .example = "\"mem.conf\""},
    {FIELD_KEY("timeout"), FIELD_NUMBER, FIELD_NOT_NEGATIVE | FIELD_NULLABLE,
     .about = "the seconds that the test may take; else 7200 for level_config, and 9000 for the others"},
    {FIELD(RvsRow, fail_regex_patterns), FIELD_LIST, FIELD_NULLABLE,
     .about = "for level_config: patterns that fail a node if one is in its output",
     .example = "[\"met:\\\\s*FALSE\", \"pass:\\\\s*FALSE\", \"RVS-ERROR\"]", .most = MAX_ITEMS, .item = &PATTERN},
    {FIELD(RvsRow, fail_regex_pattern), FIELD_STRING, FIELD_FREE_BRACES | FIELD_SUITE_REPORTS_TYPE,
     .about = "for any other row: one such pattern; else a bracketed ERROR", .example = "\"FAIL|RVS-ERROR\""},
    {FIELD_KEY("description"), FIELD_ANY, FIELD_FREE_BRACES, .about = "anything: CVS does not read it"},
    {FIELD_KEY("expected_pass"), UNREAD},
};
static const Block ROW_BLOCK = BLOCK(RvsRow, ROW);
static const Field ROW_ITEM = {.type = FIELD_OBJECT, .about = "one test's settings", .block = &ROW_BLOCK};

static const Field RVS[] = {
    {FIELD(Rvs, path), REQUIRED_PATH, .about = "the folder that holds rvs", .example = "\"/opt/rocm/bin\""},
    {FIELD(Rvs, git_install_path), PATH, .about = "the folder to which the installer may download RVS",
     .example = "\"/home/{user-id}/INSTALL/rvs\""},
    {FIELD(Rvs, config_path_mi300x), PATH, .about = "where the installer first looks for RVS's test files",
     .example = "\"/opt/rocm/share/rocm-validation-suite/conf/MI300X\""},
    {FIELD(Rvs, config_path_default), PATH, .about = "the folder of RVS's test files",
     .example = "\"/opt/rocm/share/rocm-validation-suite/conf\""},
    {FIELD(Rvs, rocm_path), ROCM_PATH},
    {FIELD_KEY("rocm_runtime_lib_path"), FIELD_STRING, FIELD_NULLABLE,
     .about = "folders to put before LD_LIBRARY_PATH, with colons between them"},
    {FIELD(Rvs, rvs_test_level), FIELD_SCALAR, FIELD_NULLABLE, "4",
     .about = "1 to 5 for one run at that level, or 0 for six single tests"},
    {FIELD(Rvs, tests), FIELD_LIST, FIELD_REQUIRED, .about = "the settings of the tests; the level chooses which run",
     .most = MAX_ITEMS, .item = &ROW_ITEM},
    {FIELD_KEY("git_url"), UNREAD},
    {FIELD_KEY("nfs_install"), UNREAD},
};
static const Block RVS_BLOCK = BLOCK(Rvs, RVS);

static const Field ROOT[] = {
    {FIELD(HealthFields, agfhc), FIELD_OBJECT, .about = "the AMD GPU Field Health Check", .block = &AGFHC_BLOCK},
    {FIELD(HealthFields, transferbench), FIELD_OBJECT, .about = "the bandwidth tests within a node",
     .block = &TRANSFERBENCH_BLOCK},
    {FIELD(HealthFields, rvs), FIELD_OBJECT, .about = "the ROCm Validation Suite", .block = &RVS_BLOCK},
    {FIELD(HealthFields, rocblas), FIELD_ANY, .about = "the rocBLAS installer; only what it deletes is checked"},
    {FIELD_KEY("babelstream"), FIELD_ANY, .about = "the BabelStream installer, which is not checked"},
};
const Block HEALTH_BLOCK = BLOCK(HealthFields, ROOT);
