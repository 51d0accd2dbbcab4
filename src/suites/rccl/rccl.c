/* The RCCL suite, which runs the programs of rccl-tests under mpirun: its fields, and the checks of a launch. */
#include "suites/rccl/rccl.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/quote.h"
#include "base/suggest.h"
#include "config/document.h"
#include "training/container/container.h"
#include "training/container/network.h"
#include "training/container/shell.h"
#include "training/container/variables.h"
#include "training/jobs/shared_rules.h"
#include "training/limits/checks.h"
#include "training/limits/thresholds.h"

/* ---- Fields ---- */

typedef struct {
    const Value *self;
    Rccl rccl;
} RcclFields;

/* A collective or a type becomes part of a file's name. */
enum { MAX_NAME_BYTES = 255, MAX_COLLECTIVES = 1000, MAX_TYPES = 64, MAX_AXES = 1000 };

static const Field COLLECTIVE = {.type = FIELD_STRING,
                                 .flags = FIELD_NOT_EMPTY,
                                 .about = "a program of rccl-tests",
                                 .example = "\"all_reduce_perf\"",
                                 .most = MAX_NAME_BYTES};
static const Field DATA_TYPE = {.type = FIELD_STRING,
                                .flags = FIELD_NOT_EMPTY,
                                .about = "a type as rccl-tests names it",
                                .example = "\"bfloat16\"",
                                .most = MAX_NAME_BYTES};
static const Field AXIS = {.type = FIELD_ANY, .about = "the values of this variable", .example = "[\"1\", \"2\"]"};
static const Field REFERENCES = {
    .type = FIELD_ANY,
    .about = "under ainic, thor, connectx or scale_up, {\"COLLECTIVE-TYPES-RANKS\": {BYTES: {\"bus_bw\": GB/s}}}; "
             "under a collective, {\"bus_bw\": {BYTES: GB/s}}"};

static const Field MPI_PARAMS[] = {
    {FIELD(MpiParams, no_of_nodes), FIELD_COUNT, 0, "2", .about = "the number of hosts in the cluster file"},
    {FIELD(MpiParams, no_of_local_ranks), FIELD_COUNT, 0, "8", .about = "the MPI ranks on each node"},
    {FIELD(MpiParams, mpi_dir), FIELD_STRING, 0, "/usr/local", .about = "the folder that holds bin/mpirun",
     .example = "\"/opt/openmpi\""},
    {FIELD(MpiParams, mpi_pml), FIELD_STRING, FIELD_LOWERED, "auto", .about = "Open MPI's messaging layer",
     .choices = STRINGS("auto", "ucx", "ob1"), .otherwise = "ob1"},
    {FIELD(MpiParams, mpi_oob_port), FIELD_STRING_OR_NUMBER, FIELD_NOT_EMPTY, "eth0",
     .about = "the network interface for MPI's own traffic", .example = "\"eno1\""},
    {FIELD(MpiParams, ucx_tls), FIELD_STRING, FIELD_NULLABLE | FIELD_EMPTY_IS_DEFAULT, "rc,self,sm,tcp",
     .about = "UCX's transports"},
    {FIELD(MpiParams, net_dev_list), FIELD_STRING, FIELD_NULLABLE, .about = "UCX's devices; else they are detected",
     .example = "\"bnxt_re0:1,bnxt_re1:1\""},
};
static const Block MPI_BLOCK = BLOCK(MpiParams, MPI_PARAMS);

static const Field TEST_PARAMS[] = {
    {FIELD(RcclTestParams, rccl_collective), FIELD_LIST,
     .about = "the programs to run; else those of rccl.rccl_collective, or all_reduce_perf",
     .example = "[\"all_reduce_perf\"]", .most = MAX_COLLECTIVES, .item = &COLLECTIVE},
    {FIELD(RcclTestParams, rccl_tests_dir), FIELD_STRING, FIELD_NOT_EMPTY, "/usr/local/rccl-tests/build",
     .about = "the folder of rccl-tests' programs"},
    {FIELD(RcclTestParams, start_msg_size), FIELD_STRING_OR_NUMBER, FIELD_NUMERIC, "1024",
     .about = "the first size, in bytes or with K, M or G", .example = "\"1K\""},
    {FIELD(RcclTestParams, end_msg_size), FIELD_STRING_OR_NUMBER, FIELD_NUMERIC, "16g",
     .about = "the largest size, in bytes or with K, M or G", .example = "\"16G\""},
    {FIELD(RcclTestParams, step_function), FIELD_COUNT, 0, "2", .about = "the factor from one size to the next"},
    {FIELD(RcclTestParams, threads_per_gpu), FIELD_COUNT, 0, "1", .about = "the GPUs of each rank"},
    {FIELD_KEY("warmup_iterations"), FIELD_COUNT, FIELD_NOT_NEGATIVE, "10", .about = "the iterations before timing"},
    {FIELD_KEY("no_of_iterations"), FIELD_COUNT, 0, "20", .about = "the timed iterations of each size"},
    {FIELD_KEY("no_of_cycles"), FIELD_COUNT, 0, "1", .about = "how often the whole sweep runs"},
    {FIELD(RcclTestParams, check_iteration_count), FIELD_COUNT, FIELD_NOT_NEGATIVE, "1",
     .about = "the iterations that look for corrupt data"},
    {FIELD_KEY("rccl_timeout"), FIELD_COUNT, FIELD_NULLABLE | FIELD_NOT_NEGATIVE,
     .about = "rccl-tests' own time limit, in seconds", .example = "\"1800\""},
    {FIELD(RcclTestParams, output_algo_proto_channels), FIELD_SCALAR, FIELD_NULLABLE,
     .about = "whether to print the algorithm, protocol and channels of each size", .example = "true"},
    {FIELD(RcclTestParams, data_types), FIELD_LIST, 0, "float",
     .about = "the types to measure; rccl_regression always uses float", .example = "[\"float\", \"bfloat16\"]",
     .most = MAX_TYPES, .item = &DATA_TYPE},
};
static const Block TEST_BLOCK = BLOCK(RcclTestParams, TEST_PARAMS);

#define SWITCH FIELD_WORD_SWITCH, 0, "False"

static const Field CVS_PARAMS[] = {
    {FIELD(RcclCvsParams, verify_bus_bw), SWITCH, .about = "whether bandwidth must reach the reference"},
    {FIELD(RcclCvsParams, verify_bw_dip), SWITCH,
     .about = "whether bandwidth must not fall from one of the reference's sizes to the next (on in CVS 0.2)"},
    {FIELD(RcclCvsParams, verify_lat_dip), SWITCH,
     .about = "whether time must not fall from one of the reference's sizes to the next (on in CVS 0.2)"},
    {FIELD_KEY("cluster_snapshot_debug"), SWITCH, .about = "whether to compare the nodes' counters around each test"},
    {FIELD(RcclCvsParams, report_ecc_delta), SWITCH, .about = "whether to log new ECC errors (CVS 0.3)"},
    {FIELD(RcclCvsParams, report_ecc_blocks), FIELD_ANY,
     .about = "the blocks whose ECC errors are logged; else all (CVS 0.3)", .example = "[\"UMC\"]"},
    {FIELD_KEY("dmesg_during_test"), SWITCH, .about = "whether to scan the kernel's log of each test (CVS 0.3)"},
    {FIELD(RcclCvsParams, nic_model), FIELD_STRING, 0, "ainic",
     .about = "picks the table of references: ainic, thor or connectx", .example = "\"thor\""},
    {FIELD(RcclCvsParams, fabric), FIELD_STRING, FIELD_NULLABLE, "scale_out",
     .about = "scale_out, or scale_up to use the table of that name alone (CVS 0.3)"},
    {FIELD(RcclCvsParams, bus_bw_tolerance), FIELD_NUMBER, 0, "0.95",
     .about = "the share of the reference that must be reached (CVS 0.3)"},
    {FIELD_KEY("topology_check"), FIELD_STRING, FIELD_LOWERED | FIELD_NULLABLE, "warn",
     .about = "what to do if rccl-tests reports other ranks than were started (CVS 0.3)",
     .choices = STRINGS("warn", "strict", "off"), .otherwise = "warn"},
    {FIELD_KEY("cvs_exec_timeout"), FIELD_COUNT, 0, "2400", .about = "the seconds after which CVS kills a launch"},
    {FIELD_KEY("rccl_result_file"), FIELD_STRING, FIELD_NOT_EMPTY,
     .about = "where the results go; else in the run's folder, or under /tmp in CVS 0.2"},
    {FIELD(RcclCvsParams, pairwise_min_bw), FIELD_NUMBER, 0, "0",
     .about = "the GB/s that rccl_pairwise asks for as it adds each node; 0 is no limit"},
    {FIELD_KEY("pairwise_results_file"), FIELD_STRING, .about = "where rccl_pairwise lists the nodes; else under /tmp"},
    {FIELD(RcclCvsParams, results), FIELD_OBJECT, FIELD_NULLABLE,
     .about = "the references, unless rccl.results is there; CVS 0.2 reads only these", .item = &REFERENCES},
};
static const Block CVS_BLOCK = BLOCK(RcclCvsParams, CVS_PARAMS);

static const Field RCCL[] = {
    {FIELD(Rccl, env_source_script), FIELD_STRING, FIELD_NULLABLE, "/dev/null",
     .about = "\"none\", or the shell file that sets RCCL's variables on every node",
     .example = "\"/home/{user-id}/rccl_env.sh\""},
    {FIELD(Rccl, mpi_params), FIELD_OBJECT, FIELD_REQUIRED, .about = "how mpirun starts the ranks",
     .example = "{\"no_of_nodes\": \"2\"}", .block = &MPI_BLOCK},
    {FIELD(Rccl, rccl_test_params), FIELD_OBJECT, FIELD_REQUIRED, .about = "what rccl-tests measures",
     .example = "{\"end_msg_size\": \"16G\"}", .block = &TEST_BLOCK},
    {FIELD(Rccl, cvs_params), FIELD_OBJECT, FIELD_REQUIRED, .about = "how CVS judges a run",
     .example = "{\"verify_bus_bw\": \"True\"}", .block = &CVS_BLOCK},
    {FIELD(Rccl, rccl_collective), FIELD_LIST,
     .about = "the programs to run, unless rccl_test_params has a list; rccl_regression of CVS 0.2 reads only this one",
     .example = "[\"all_reduce_perf\"]", .most = MAX_COLLECTIVES, .item = &COLLECTIVE},
    {FIELD(Rccl, regression), FIELD_OBJECT, FIELD_NULLABLE,
     .about = "the variables whose every combination rccl_regression runs",
     .example = "{\"NCCL_PROTO\": [\"Simple\", \"LL\"]}", .most = MAX_AXES, .item = &AXIS},
    {FIELD(Rccl, results), FIELD_OBJECT, FIELD_NULLABLE, .about = "the references (CVS 0.3)", .item = &REFERENCES},
    {FIELD_KEY("installation_params"), FIELD_ANY, .about = "for a proposed installer of rccl-tests"},
};
static const Block RCCL_BLOCK = BLOCK(Rccl, RCCL);

static const Field ROOT[] = {
    {FIELD(RcclFields, rccl), FIELD_OBJECT, .about = "the tests of RCCL's collectives", .block = &RCCL_BLOCK}};
static const Block ROOT_BLOCK = BLOCK(RcclFields, ROOT);

const Rccl *rccl_of(const Config *config) {
    const RcclFields *fields = config_fields(config, &RCCL_SUITE);
    return fields ? &fields->rccl : NULL;
}

bool check_entry_count(const Config *config, const Value *table, size_t count, const char *what) {
    if (count > LIMIT_CELLS)
        finding_help(diag_refusal(config->diag, &RULE_LIMIT, value_place(config->arena, table),
                                  "%s has %zu %s, past the limit of %d", table->key, count, what, LIMIT_CELLS),
                     "split it over several configs");
    return count <= LIMIT_CELLS;
}

/* The flat format gets one finding, and none of its keys is read. */
static void set_aside_flat_format(Config *config) {
    JsonNode *block = json_get(config->root, "rccl");
    if (!json_is(block, CVSCONF_OBJECT) || member_meant(block, "mpi_params"))
        return;
    const JsonNode *ranks = json_get(block, "no_of_global_ranks"),
                   *mark = ranks ? ranks : json_get(block, "ib_hca_list");
    if (!mark)
        return;
    finding_help(
        diag_error(config->diag, &RULE_OLDER_FORMAT, json_key_place(config->arena, mark),
                   "this RCCL config is in the flat format of before April 2026; today's CVS would fail on it"),
        "start from `cvsconf copy rccl/rccl_config.json`; the GID index and the HCAs now go into the file "
        "that env_source_script names");
    block->child = NULL;
    block->count = 0;
    block->faulty = true;
}

/* ---- Ranks, and the command that starts them ---- */

static const Rule RULE_RANK_COUNT = {
    .name = "rank-count",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a no_of_nodes that is not the number of hosts",
    .why = "CVS starts no_of_nodes x no_of_local_ranks ranks, and shares them among all the hosts of the cluster file, "
           "rounding down. With too few nodes, a run can pass on half of each host's GPUs. rccl_pairwise sets the "
           "number itself.",
    .wrong = "\"no_of_nodes\": \"2\", with four hosts",
    .right = "\"no_of_nodes\": \"4\"",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/lib/rccl_lib.py", WAS_RUN}},
};

enum { GPUS_IN_A_NODE = 8 };

static void check_nodes(const Config *config, const MpiParams *mpi) {
    const long long hosts = config->nodes, nodes = value_integer(mpi->no_of_nodes);
    const long long local = value_integer(mpi->no_of_local_ranks), ranks = nodes * local;
    if (!hosts || !ranks || nodes == hosts || is_run_asked(config, "rccl_pairwise"))
        return;
    Arena *arena = config->arena;
    const char *effect =
        ranks % hosts ? arena_format(arena, "get %lld slots, and mpirun would not start", ranks / hosts * hosts)
        : nodes > hosts
            ? arena_format(arena, "be crowded %lld to a host, not %lld", ranks / hosts, local)
            : arena_format(arena, "be spread over every host, %lld to each and not %lld", ranks / hosts, local);
    finding_help(unless_misplaced(
                     config_report(config, &RULE_RANK_COUNT, error_if(ranks % hosts || nodes > hosts), mpi->no_of_nodes,
                                   "no_of_nodes is %lld, but the cluster has %lld host%s; the %lld ranks would %s",
                                   nodes, hosts, plural((size_t)hosts), ranks, effect),
                     mpi->no_of_nodes),
                 "write \"%lld\", or use a cluster file with %lld host%s", hosts, nodes, plural((size_t)nodes));
}

static long long gpus_used(const Rccl *rccl) {
    return value_integer(rccl->mpi_params.no_of_local_ranks) * value_integer(rccl->rccl_test_params.threads_per_gpu);
}

static const Value *cause_of_gpus_used(const Rccl *rccl) {
    const Value *local = rccl->mpi_params.no_of_local_ranks, *each = rccl->rccl_test_params.threads_per_gpu;
    return local->integer > GPUS_IN_A_NODE || each->integer == 1 ? local : each;
}

static void check_mpi_dir(const Config *config, const Value *folder) {
    size_t length = given(folder) ? strlen(folder->text) : 0;
    while (length > 0 && folder->text[length - 1] == '/')
        length--;
    if (!str_ends(arena_copy(config->arena, folder->text, length), "/bin"))
        return;
    Finding *finding = config_warning(config, &RULE_OLDER_CVS, folder,
                                      "CVS 0.2 adds /bin to mpi_dir itself, and would not find bin/bin/mpirun");
    finding_help(finding, "delete the /bin at the end");
    /* Only the end is cut, so that a {user-id} before it stays as it is written. */
    const char *tail = folder->text + length - strlen("/bin");
    const JsonNode *node = folder->node;
    if (tail > folder->text && str_ends(json_written(config->arena, node), str_concat(config->arena, tail, "\"", "")))
        finding_edit(finding, (Place){node->source, node->end - 1 - (uint32_t)strlen(tail), node->end - 1, ""}, "");
}

static void check_interface(const Config *config, const Value *name) {
    const bool is_port = str_consists_of(name->text, DIGITS);
    if (given(name) && (is_port || is_rdma_device_name(name->text)))
        finding_help(config_report(config, &RULE_DEVICE_NAME, error_if(is_port), name,
                                   "mpi_oob_port is a network interface, not %s; the ranks could not meet",
                                   is_port ? "a port" : "an RDMA device"),
                     "write the interface that joins the nodes, from `ip -br addr`");
    else if (!strchr(name->text, '/')) /* Open MPI also takes a subnet */
        check_host_devices(config, name, name->text, NETWORK_INTERFACE, true);
}

/* UCX's list may also hold network interfaces and "all", which have no port. */
static const char *ucx_devices(Arena *arena, const char *list, DeviceKind kind) {
    Text devices = text_new(arena);
    for (char *rest = list[0] == '^' ? NULL : arena_string(arena, list); rest;) {
        const char *name = str_split(&rest, ',');
        const bool is_rdma = strchr(name, ':') || is_rdma_device_name(name);
        if (is_rdma == (kind == RDMA_DEVICE) && !str_equal(name, "all"))
            text_printf(&devices, "%s%s", devices.size ? "," : "", name);
    }
    return text_string(&devices);
}

static void check_ucx_devices(const Config *config, const Value *list) {
    check_host_devices(config, list, ucx_devices(config->arena, list->text, RDMA_DEVICE), RDMA_DEVICE, true);
    check_host_devices(config, list, ucx_devices(config->arena, list->text, NETWORK_INTERFACE), NETWORK_INTERFACE,
                       true);
}

static void check_launch(const Config *config) {
    const Rccl *rccl = rccl_of(config);
    const MpiParams *mpi = &rccl->mpi_params;
    check_nodes(config, mpi);
    if (gpus_used(rccl) > GPUS_IN_A_NODE)
        finding_help(config_warning(config, &RULE_GPUS_PER_NODE, cause_of_gpus_used(rccl),
                                    "no_of_local_ranks x threads_per_gpu is %lld GPUs on each node; the run would fail "
                                    "unless the GPUs are partitioned",
                                    gpus_used(rccl)),
                     "use 8 ranks with a threads_per_gpu of 1, or 1 rank with 8");
    check_mpi_dir(config, mpi->mpi_dir);
    check_interface(config, mpi->mpi_oob_port);
    const bool may_use_ucx = !value_is(mpi->mpi_pml, "ob1");
    if (may_use_ucx && config->options->host)
        check_ucx_devices(config, mpi->net_dev_list);
    const Value *const pasted[] = {mpi->mpi_dir, mpi->mpi_oob_port, rccl->rccl_test_params.rccl_tests_dir,
                                   may_use_ucx ? mpi->net_dev_list : NULL, may_use_ucx ? mpi->ucx_tls : NULL};
    for (size_t i = 0; i < COUNT_OF(pasted); i++) {
        if (pasted[i] && !shell_expands(pasted[i]->text))
            check_shell_text(config, pasted[i]);
    }
}

static const Check CHECK_LAUNCH = {.of_config = check_launch,
                                   .rules = {&RULE_RANK_COUNT, &RULE_GPUS_PER_NODE, &RULE_OLDER_CVS, &RULE_DEVICE_NAME,
                                             &RULE_SHELL_TEXT, &RULE_OLDER_FORMAT, &RULE_HOST_DEVICE}};

/* ---- What rccl-tests is asked to measure ---- */

static const Rule RULE_SIZE_SWEEP = {
    .name = "size-sweep",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "message sizes that rccl-tests refuses, or never gets through",
    .why =
        "A size is a number, and then perhaps K, M or G. Each size is the one before times step_function, so a sweep "
        "from 0 never ends. A step_function of 1 adds 1 MiB each time, which is a warning over more than 1 GiB.",
    .wrong = "\"start_msg_size\": \"0\"",
    .right = "\"start_msg_size\": \"8\"",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/lib/rccl_lib.py", WAS_RUN},
                 {"ROCm/rccl-tests", "ae3e635", "src/common.cu", ONLY_READ}},
};

static const Rule RULE_RCCL_TEST_NAME = {
    .name = "rccl-test-name",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a collective or a data type that rccl-tests does not have",
    .why =
        "A collective is the name of a program, and each ends in _perf. An unknown one that does is a warning, since "
        "a site may have built it. So is an unknown type: rccl-tests then measures float under that name.",
    .wrong = "\"rccl_collective\": [\"all_reduce\"], \"data_types\": [\"bf16\"]",
    .right = "\"rccl_collective\": [\"all_reduce_perf\"], \"data_types\": [\"bfloat16\"]",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/lib/rccl_lib.py", WAS_RUN},
                 {"ROCm/rccl-tests", "ae3e635", "src/common.cu", ONLY_READ}},
};

static const struct {
    const char *name;
    SizeRounding rounding;
} COLLECTIVES[] = {
    {"all_reduce_perf", SIZE_AS_SWEPT},
    {"all_reduce_bias_perf", SIZE_AS_SWEPT},
    {"all_gather_perf", SIZE_SHARED_BY_GPUS},
    {"reduce_perf", SIZE_AS_SWEPT},
    {"reduce_scatter_perf", SIZE_SHARED_BY_GPUS},
    {"gather_perf", SIZE_SHARED_BY_GPUS},
    {"scatter_perf", SIZE_SHARED_BY_GPUS},
    {"broadcast_perf", SIZE_AS_SWEPT},
    {"sendrecv_perf", SIZE_AS_SWEPT},
    {"alltoall_perf", SIZE_SHARED_BY_GPUS},
    {"alltoallv_perf", SIZE_MAY_DIFFER},
    {"hypercube_perf", SIZE_MAY_DIFFER},
};

static const struct {
    const char *name;
    int64_t bytes;
    const char *elsewhere; /* what trainers call it */
} DATA_TYPES[] = {
    {"int8", 1, "i8"},       {"uint8", 1, "u8"},      {"int32", 4, "int"},    {"uint32", 4, "u32"},
    {"int64", 8, "long"},    {"uint64", 8, "u64"},    {"half", 2, "fp16"},    {"half", 2, "float16"},
    {"float", 4, "fp32"},    {"float", 4, "float32"}, {"double", 8, "fp64"},  {"double", 8, "float64"},
    {"bfloat16", 2, "bf16"}, {"fp8_e4m3", 1, "fp8"},  {"fp8_e5m2", 1, "bf8"},
};

SizeRounding collective_rounding(const char *name) {
    for (size_t i = 0; i < COUNT_OF(COLLECTIVES); i++) {
        if (str_equal(name, COLLECTIVES[i].name))
            return COLLECTIVES[i].rounding;
    }
    return SIZE_MAY_DIFFER;
}

int64_t data_type_bytes(const char *name) {
    for (size_t i = 0; i < COUNT_OF(DATA_TYPES); i++) {
        if (str_equal(name, DATA_TYPES[i].name))
            return DATA_TYPES[i].bytes;
    }
    return 0;
}

const Value *rccl_collectives(Arena *arena, const Rccl *rccl, bool pairwise) {
    static const Field all_reduce = {.type = FIELD_LIST, .fallback = "all_reduce_perf", .item = &COLLECTIVE};
    const Value *own = rccl->rccl_test_params.rccl_collective;
    const Value *list = own->state == VALUE_ABSENT ? rccl->rccl_collective : own;
    return pairwise || list->state == VALUE_ABSENT ? schema_default(arena, &all_reduce) : list;
}

int64_t size_in_bytes(const char *text) {
    static const double too_large = 0x1p62;
    double number;
    const char *unit = scan_number(text + strspn(text, " "), &number);
    if (!unit || number < 0 || (*unit && !is_one_of(to_lower(*unit), "kmg")))
        return -1;
    number *= !*unit ? 1 : to_lower(*unit) == 'k' ? KIB_BYTES : to_lower(*unit) == 'm' ? MIB_BYTES : GIB_BYTES;
    return number < too_large ? (int64_t)number : -1;
}

static int64_t size_of(const Value *size) {
    return usable(size) ? size_in_bytes(size->text) : -1;
}

SizeSweep size_sweep(const Rccl *rccl) {
    const RcclTestParams *test = &rccl->rccl_test_params;
    SizeSweep sweep = {size_of(test->start_msg_size), size_of(test->end_msg_size), value_integer(test->step_function),
                       0};
    if (sweep.step == 1 && sweep.start >= 0 && sweep.start <= sweep.end)
        sweep.count = (sweep.end - sweep.start) / MIB_BYTES + 1;
    for (int64_t size = sweep.start; sweep.step > 1 && size > 0 && size <= sweep.end;
         size = saturating_product(size, sweep.step))
        sweep.count++;
    return sweep;
}

int64_t swept_size_from(SizeSweep sweep, int64_t bytes) {
    int64_t size = sweep.start;
    if (bytes > sweep.end)
        return 0;
    if (sweep.step == 1 && bytes > size)
        size += (bytes - size + MIB_BYTES - 1) / MIB_BYTES * MIB_BYTES;
    while (size < bytes)
        size = saturating_product(size, sweep.step);
    return size <= sweep.end ? size : 0;
}

static void check_sizes(const Config *config, const Rccl *rccl) {
    const Value *start = rccl->rccl_test_params.start_msg_size, *end = rccl->rccl_test_params.end_msg_size;
    const Value *const sizes[] = {start, end};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (usable(sizes[i]) && size_of(sizes[i]) < 0)
            finding_help(config_error(config, &RULE_SIZE_SWEEP, sizes[i], "rccl-tests cannot read %s as a size",
                                      node_in_message(config->arena, sizes[i]->node)),
                         "write %s", field_advice(config->arena, sizes[i]->field));
    }
    const SizeSweep sweep = size_sweep(rccl);
    if (sweep.end >= 0 && sweep.start > sweep.end)
        finding_help(
            config_error(config, &RULE_SIZE_SWEEP, given(start) ? start : end,
                         "start_msg_size is %lld bytes and end_msg_size only %lld; rccl-tests would refuse them",
                         (long long)sweep.start, (long long)sweep.end),
            "keep the start at or below the end; a number without K, M or G is in bytes");
    else if (sweep.start == 0 && sweep.step > 1)
        finding_help(config_error(config, &RULE_SIZE_SWEEP, start,
                                  "a sweep that multiplies never leaves 0; each launch would last until its timeout"),
                     "write \"1K\", or another size above 0");
    else if (sweep.step == 1 && sweep.count && sweep.end - sweep.start > GIB_BYTES)
        finding_help(
            config_warning(config, &RULE_SIZE_SWEEP, rccl->rccl_test_params.step_function,
                           "with a step_function of 1, rccl-tests adds 1 MiB at a time; %lld sizes may outlast "
                           "the timeout",
                           (long long)sweep.count),
            "write \"2\", which doubles the size");
}

static void check_collective(const Config *config, const Value *name) {
    for (size_t i = 0; i < COUNT_OF(COLLECTIVES); i++) {
        if (str_equal(name->text, COLLECTIVES[i].name))
            return;
    }
    const bool has_suffix = str_ends(name->text, "_perf");
    Suggestion nearest = {.word = has_suffix ? name->text : str_concat(config->arena, name->text, "_perf", "")};
    for (size_t i = 0; i < COUNT_OF(COLLECTIVES); i++)
        suggestion_offer(&nearest, COLLECTIVES[i].name);
    const bool known = nearest.best && str_equal(nearest.best, nearest.word);
    Finding *finding =
        config_report(config, &RULE_RCCL_TEST_NAME, error_if(!has_suffix), name,
                      "rccl-tests has no program %s; that test would fail%s", quoted(config->arena, name->text),
                      has_suffix ? ", unless you have built one" : "");
    finding_suggest(finding, nearest.best,
                    "write the name of a program in rccl_tests_dir, such as \"all_reduce_perf\"");
    if (known)
        finding_edit(finding, finding->place, json_quoted(config->arena, nearest.best));
}

static void check_data_type(const Config *config, const Value *name) {
    if (data_type_bytes(name->text))
        return;
    Suggestion nearest = {.word = name->text};
    const char *meant = NULL;
    for (size_t i = 0; i < COUNT_OF(DATA_TYPES); i++) {
        suggestion_offer(&nearest, DATA_TYPES[i].name);
        meant = str_equal_any_case(name->text, DATA_TYPES[i].elsewhere) ? DATA_TYPES[i].name : meant;
    }
    finding_suggest(config_warning(config, &RULE_RCCL_TEST_NAME, name,
                                   "rccl-tests has no type %s, and would measure float under that name",
                                   quoted(config->arena, name->text)),
                    meant ? meant : nearest.best, "write a type such as \"float\", \"half\" or \"bfloat16\"");
}

static void check_names(const Config *config, const Value *list, void (*check)(const Config *, const Value *)) {
    if (given(list) && !list->first)
        finding_help(config_warning(config, &RULE_GATE_CANNOT_FAIL, list,
                                    "%s is empty, so the suite would pass with nothing run", list->key),
                     "write a list such as %s", list->field->example);
    VALUE_EACH (name, list) {
        if (given(name))
            check(config, name);
    }
}

static void check_workload(const Config *config) {
    const Rccl *rccl = rccl_of(config);
    const RcclTestParams *test = &rccl->rccl_test_params;
    check_sizes(config, rccl);
    check_names(config, rccl_collectives(config->arena, rccl, is_run_asked(config, "rccl_pairwise")), check_collective);
    if (!is_run_asked(config, "rccl_regression"))
        check_names(config, test->data_types, check_data_type);
    if (is_off(test->check_iteration_count))
        finding_help(config_note(config, &RULE_NO_GATE, test->check_iteration_count,
                                 "with no checking iterations, a run that corrupts data would pass"),
                     "write \"1\"");
    const Value *prints = test->output_algo_proto_channels;
    if (given(prints) && json_is(prints->node, CVSCONF_STRING) && prints->text[0] &&
        !str_find_any_case(prints->text, TRUE_WORDS)) {
        Finding *finding =
            config_warning(config, &RULE_MISREAD_SWITCH, prints, "CVS reads %s as on, as it does any text",
                           quoted(config->arena, prints->text));
        finding_help(finding, "write false or true, without quotes");
        if (str_equal_any_case(prints->text, "false"))
            finding_edit(finding, finding->place, "false");
    }
}

static const Check CHECK_WORKLOAD = {
    .of_config = check_workload,
    .rules = {&RULE_SIZE_SWEEP, &RULE_RCCL_TEST_NAME, &RULE_GATE_CANNOT_FAIL, &RULE_NO_GATE, &RULE_MISREAD_SWITCH}};

/* CVS takes a list of names, or one string with commas between them. */
static void check_ecc_names(const Config *config, const JsonNode *names) {
    const char *const *known = STRINGS("UMC", "SDMA", "GFX", "MMHUB", "PCIE_BIF", "HDP", "XGMI_WAFL");
    Arena *arena = config->arena;
    char *rest = names->faulty ? NULL : arena_string(arena, names->text);
    while (rest) {
        const char *name = str_trimmed(arena, names->key ? str_split(&rest, ',') : rest);
        rest = names->key ? rest : NULL;
        if (names->type == CVSCONF_STRING && (!name[0] || str_find_any_case(name, known)))
            continue;
        finding_help(diag_error(config->diag, &RULE_BAD_VALUE, json_place(arena, names),
                                "CVS knows no ECC block %s, and would fail each test",
                                names->type == CVSCONF_STRING ? quoted(arena, name) : node_in_message(arena, names)),
                     "list some of %s", word_list(arena, known, "and"));
        return;
    }
}

static void check_ecc_blocks(const Config *config) {
    const RcclCvsParams *cvs = &rccl_of(config)->cvs_params;
    const JsonNode *blocks = cvs->report_ecc_blocks->node;
    if (!is_on(cvs->report_ecc_delta) || !json_is_truthy(blocks))
        return;
    if (blocks->type != CVSCONF_ARRAY)
        check_ecc_names(config, blocks);
    JSON_EACH (name, json_is(blocks, CVSCONF_ARRAY) ? blocks : NULL)
        check_ecc_names(config, name);
}

static const Check CHECK_ECC_BLOCKS = {.of_config = check_ecc_blocks, .rules = {&RULE_BAD_VALUE}};

/* ---- The axes of rccl_regression ---- */

static const Rule RULE_REGRESSION_AXIS = {
    .name = "regression-axis",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a variable that rccl_regression drops, or stops on",
    .why =
        "Each key of regression needs a list of values, and CVS silently drops any other. The two channel counts are "
        "paired by position, and need another variable beside them. A regression without one is an error with "
        "--suite rccl_regression, and else a warning.",
    .wrong = "\"regression\": {\"NCCL_PROTO\": \"Simple\"}",
    .right = "\"regression\": {\"NCCL_PROTO\": [\"Simple\"]}",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/tests/rccl/rccl_regression.py", WAS_RUN}},
};

#define MIN_CHANNELS "NCCL_MIN_NCHANNELS"
#define MAX_CHANNELS "NCCL_MAX_NCHANNELS"

static bool is_channel_axis(const Value *axis) {
    return str_equal(axis->key, MIN_CHANNELS) || str_equal(axis->key, MAX_CHANNELS);
}

static bool has_values(const Value *axis) {
    return json_is(axis->node, CVSCONF_ARRAY) && axis->node->count > 0;
}

static bool has_own_axis(const Value *regression) {
    VALUE_EACH (axis, regression) {
        if (!is_channel_axis(axis) && has_values(axis))
            return true;
    }
    return false;
}

/* `stops` says that rccl_regression is asked for, and has no other axis. */
static void report_no_list(const Config *config, const Value *axis, bool stops) {
    Arena *arena = config->arena;
    const JsonNode *node = axis->node;
    const bool is_list = node->type == CVSCONF_ARRAY, is_text = node->type == CVSCONF_STRING;
    const char *effect = stops                    ? "CVS would drop it, and stop with no variable to vary"
                         : !is_channel_axis(axis) ? "CVS would drop it, and leave the variable unset"
                         : is_list                ? "no combination would be left to run"
                         : is_text                ? "CVS would take each digit for a count"
                                                  : "rccl_regression would stop at its start";
    Finding *finding =
        config_report(config, &RULE_REGRESSION_AXIS, error_if(stops || (is_channel_axis(axis) && !is_list)), axis,
                      "%s is %s; %s", value_name(arena, axis), is_list ? "empty" : "no list", effect);
    finding_help(finding, "list the values to try, or delete it");
    if (!finding->unstored && (is_text || node->type == CVSCONF_NUMBER) && node->text[0] && !strpbrk(node->text, ", "))
        finding_help(finding_edit(finding, finding->place, str_concat(arena, "[", json_written(arena, node), "]")),
                     "put it in brackets: [%s]", node_in_message(arena, node));
}

/* Each distinct value is checked as the variable that it becomes. */
static void check_axis_values(const Config *config, const Value *axis) {
    static const Field any_variable = {.type = FIELD_STRING};
    static const Field container = CONTAINER_FIELD;
    const Field *field = field_named(field_named(&container, "env"), axis->key);
    Arena *arena = config->arena;
    Map seen = {0};
    JSON_EACH (item, axis->node) {
        void **slot = item->faulty ? NULL : map_slot(arena, &seen, item->text);
        if (slot && item->type != CVSCONF_STRING && item->type != CVSCONF_NUMBER)
            finding_help(diag_warning(config->diag, &RULE_REGRESSION_AXIS, json_place(arena, item),
                                      "CVS would set the variable to Python's spelling of %s",
                                      node_in_message(arena, item)),
                         "write a string or a number");
        else if (slot && !*slot) {
            Value *value = *slot = arena_alloc(arena, sizeof *value);
            *value = (Value){field ? field : &any_variable, item, axis, axis->key, item->text, .state = VALUE_GIVEN};
            if (!shell_expands(value->text))
                check_shell_text(config, value);
            check_common_variable(config, value);
            check_network_variable(config, value);
        }
    }
    map_release(&seen);
}

static void check_channels(const Config *config, const Value *regression) {
    const Value *min = value_member(regression, MIN_CHANNELS), *max = value_member(regression, MAX_CHANNELS);
    if (!min != !max && !json_has_faulty_key(regression->node))
        finding_help(config_error(config, &RULE_REGRESSION_AXIS, min ? min : max,
                                  "without %s, rccl_regression would stop at its start",
                                  min ? MAX_CHANNELS : MIN_CHANNELS),
                     "add it with a list of the same length, or delete this one");
    else if (min && max && json_is(min->node, CVSCONF_ARRAY) && json_is(max->node, CVSCONF_ARRAY)) {
        if (min->node->count != max->node->count)
            finding_help(config_error(config, &RULE_REGRESSION_AXIS, max,
                                      MAX_CHANNELS " has %u value%s and " MIN_CHANNELS
                                                   " %u; rccl_regression would stop at its start",
                                      max->node->count, plural(max->node->count), min->node->count),
                         "give both the same number of values: they are paired by position");
        else if (!has_values(min))
            report_no_list(config, min, false);
    }
}

static void check_regression(const Config *config) {
    const Rccl *rccl = rccl_of(config);
    const Value *regression = rccl->regression;
    size_t values = 0;
    VALUE_EACH (axis, regression)
        values += axis->node->count;
    if (!check_entry_count(config, regression, values, "values"))
        return;
    Config on_own_nodes = *config;
    on_own_nodes.nodes = value_integer(rccl->mpi_params.no_of_nodes);
    const bool asked = is_run_asked(config, "rccl_regression"), varies = has_own_axis(regression);
    bool has_dropped_axis = false;
    VALUE_EACH (axis, regression) {
        check_variable_name(config, axis);
        check_variable_spelling(config, axis);
        has_dropped_axis |= !is_channel_axis(axis) && !has_values(axis);
        if (has_values(axis))
            check_axis_values(&on_own_nodes, axis);
        else if (usable(axis) && !(is_channel_axis(axis) && axis->node->type == CVSCONF_ARRAY))
            report_no_list(config, axis, asked && !varies && !is_channel_axis(axis));
    }
    check_channels(config, regression);
    if (usable(regression) && !varies && !has_dropped_axis && (asked || given(regression)))
        finding_help(config_report(config, &RULE_REGRESSION_AXIS, error_if(asked), regression,
                                   "regression has no variable to vary, the channel counts aside; rccl_regression "
                                   "would stop at its start"),
                     "give it one, as in %s", regression->field->example);
}

static const Check CHECK_REGRESSION = {.of_config = check_regression,
                                       .rules = {&RULE_REGRESSION_AXIS, &RULE_NCCL_TUNING, &RULE_RDMA_OFF,
                                                 &RULE_SCRATCH_RECLAIM, &RULE_ALLOCATOR_OPTION, &RULE_DEVICE_NAME,
                                                 &RULE_LOOPBACK, &RULE_GID_INDEX, &RULE_NCCL_DEBUG, &RULE_RCCL_TUNING,
                                                 &RULE_SHELL_TEXT}};

/* ---- What `copy` and `edit` need ---- */

static const SiteKey SITE_KEYS[] = {
    {SITE_NODES, "rccl.mpi_params.no_of_nodes", SITE_NUMBER, SITE_IF_BLOCK_IS_THERE},
    {"NCCL_SOCKET_IFNAME", "rccl.mpi_params.mpi_oob_port", SITE_ONE_NAME, SITE_IF_BLOCK_IS_THERE},
    {"NCCL_IB_HCA", "rccl.mpi_params.net_dev_list", SITE_PORT_LIST, SITE_IF_KEY_IS_SET},
    {"NCCL_IB_HCA", "rccl.env_source_script", SITE_IN_SCRIPT, SITE_ALWAYS},
    {"NCCL_IB_GID_INDEX", "rccl.env_source_script", SITE_IN_SCRIPT, SITE_ALWAYS},
    {0}};

/* The product of no_of_nodes and no_of_local_ranks, as text; NULL if it is unknown. */
static const char *rank_count_text(const Config *config) {
    const Rccl *rccl = config->suite && config->fields ? rccl_of(config) : NULL;
    const MpiParams *mpi = rccl ? &rccl->mpi_params : NULL;
    if (!mpi || !usable(mpi->no_of_nodes) || !usable(mpi->no_of_local_ranks))
        return NULL;
    return arena_format(config->arena, "%.0f",
                        (double)mpi->no_of_nodes->integer * (double)mpi->no_of_local_ranks->integer);
}

/* Bandwidth does not follow from the ranks, so a reference is never renamed or rescaled. A flat one does not say what
 * it is for; if the same change has not written it, it was for the old ranks. */
static void tell_kept_references(const Config *before, const Config *after, Text *out) {
    Arena *arena = out->arena;
    const char *old_ranks = rank_count_text(before), *ranks = rank_count_text(after);
    if (!old_ranks || !ranks || str_equal(old_ranks, ranks))
        return;
    const char *pointer = json_at(after->root, "/rccl/results") ? "/rccl/results" : "/rccl/cvs_params/results";
    const char *ending = str_concat(arena, "-", old_ranks, "");
    Map unchanged = {0};
    JSON_EACH (table, json_at(before->root, pointer))
        *map_slot(arena, &unchanged, table->key ? table->key : "") = table;
    JSON_EACH (table, json_at(after->root, pointer)) {
        if (!table->key || json_is_comment(table))
            continue;
        const JsonNode *old = map_get(&unchanged, table->key);
        const bool is_flat = str_ends(table->key, "_perf");
        if (is_flat && table->count && old && json_fingerprint(old) == json_fingerprint(table) &&
            !holds_changeme(json_written(arena, table)))
            text_line(out, "kept %s, the reference for %s ranks; check that it holds for %s", json_dotted(arena, table),
                      old_ranks, ranks);
        JSON_EACH (entry, is_flat ? NULL : table) {
            if (entry->key && !json_is_comment(entry) && str_ends(entry->key, ending))
                text_line(out, "kept %s, which is for %s ranks; %s ranks need their own reference",
                          json_dotted(arena, entry), old_ranks, ranks);
        }
    }
}

/* ---- The suite ---- */

static bool offers_run(const Config *config, const char *run_name) {
    if (str_equal(run_name, "rccl_pairwise"))
        return pairwise_has_references(config->arena, config);
    return !str_equal(run_name, "rccl_regression") || has_own_axis(rccl_of(config)->regression);
}

static void add_facts(const Config *config, SiteFacts *facts) {
    const Rccl *rccl = rccl_of(config);
    facts_add(facts, FACT_MPI_INTERFACE, rccl->mpi_params.mpi_oob_port);
    const char *devices = ucx_devices(facts->arena, rccl->mpi_params.net_dev_list->text, RDMA_DEVICE);
    if (devices[0])
        facts_add_text(facts, FACT_ADAPTERS, rccl->mpi_params.net_dev_list, devices);
    /* More GPUs than any node has are reported by check_launch(). */
    if (gpus_used(rccl) && gpus_used(rccl) <= GPUS_IN_A_NODE)
        facts_add_text(facts, FACT_GPUS_USED, cause_of_gpus_used(rccl),
                       arena_format(facts->arena, "%lld", gpus_used(rccl)));
    const char *table = nic_table_in_use(facts->arena, config);
    if (table)
        facts_add_text(facts, FACT_NIC_TABLE, rccl->cvs_params.nic_model, table);
}

static const char *placeholder_help(const Config *config, const JsonNode *node) {
    return strstr(json_dotted(config->arena, node), ".bus_bw") && !field_of(config->suite->root, node)
               ? "write the bus bandwidth in GB/s that is agreed for this size, fabric and number of nodes"
               : NULL;
}

const Suite RCCL_SUITE = {
    BRING_UP_SUITE("rccl", "a config of CVS's RCCL suites", ROOT_BLOCK),
    .site_keys = SITE_KEYS,
    .placeholder_help = placeholder_help,
    .tell_outdated = tell_kept_references,
    .stage = STAGE_RCCL,
    .run_names = STRINGS("rccl_perf", "rccl_regression", "rccl_pairwise"),
    .checks = (const Check *const[]){&CHECK_LAUNCH, &CHECK_WORKLOAD, &CHECK_ECC_BLOCKS, &CHECK_REGRESSION,
                                     &CHECK_RCCL_REFERENCES, NULL},
    .offers_run = offers_run,
    .drop_unused = set_aside_flat_format,
    .add_facts = add_facts,
    .write_json = rccl_write_json,
    .write_text = rccl_write_text,
};
