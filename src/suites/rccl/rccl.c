/* The RCCL suite, which runs the programs of rccl-tests under mpirun: its fields, and the checks of a launch. */
#include "suites/rccl/rccl.h"

#include "base/map.h"
#include "config/document.h"

typedef struct {
    const Value *self;
    Rccl rccl;
} RcclFields;

/* A collective or a type becomes part of a file's name. */
enum { MAX_NAME_BYTES = 255, MAX_COLLECTIVES = 1000, MAX_TYPES = 64 };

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
static const Field ECC_BLOCK = {.type = FIELD_ANY, .about = "a block as amd-smi names it", .example = "\"UMC\""};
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
    {FIELD_KEY("mpi_pml"), FIELD_STRING, FIELD_LOWERED, "auto", .about = "Open MPI's messaging layer",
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
    {FIELD(RcclCvsParams, report_ecc_blocks), FIELD_LIST, FIELD_NULLABLE,
     .about = "the blocks whose ECC errors are logged; else all (CVS 0.3)", .example = "[\"UMC\"]", .item = &ECC_BLOCK,
     .used_if = "report_ecc_delta"},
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
     .about = "the shell file that sets RCCL's variables on every node, or \"none\"",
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
     .example = "{\"NCCL_PROTO\": [\"Simple\", \"LL\"]}", .item = &AXIS},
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

/* What `copy` and `edit` need. */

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

const Suite RCCL_SUITE = {
    BRING_UP_SUITE("rccl", "a config of CVS's RCCL suites", ROOT_BLOCK),
    .site_keys = SITE_KEYS,
    .tell_outdated = tell_kept_references,
    .run_names = STRINGS("rccl_perf", "rccl_regression", "rccl_pairwise"),
    .checks = (const Check *const[]){NULL},
};
