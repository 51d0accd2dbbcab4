/* The RCCL suite's fields, and what follows from them: the ranks, the sizes and the references of a run. */
#ifndef CVSCONF_SUITES_RCCL_RCCL_H
#define CVSCONF_SUITES_RCCL_RCCL_H

#include "suites/bring_up/bring_up.h"

typedef struct {
    const Value *self, *no_of_nodes, *no_of_local_ranks, *mpi_dir, *mpi_oob_port, *ucx_tls, *net_dev_list;
} MpiParams;

typedef struct {
    const Value *self, *rccl_collective, *rccl_tests_dir, *start_msg_size, *end_msg_size, *step_function;
    const Value *threads_per_gpu, *check_iteration_count, *output_algo_proto_channels, *data_types;
} RcclTestParams;

typedef struct {
    const Value *self, *verify_bus_bw, *verify_bw_dip, *verify_lat_dip, *report_ecc_delta, *report_ecc_blocks;
    const Value *nic_model, *fabric, *bus_bw_tolerance, *pairwise_min_bw, *results;
} RcclCvsParams;

typedef struct {
    const Value *self, *env_source_script, *rccl_collective, *regression, *results;
    MpiParams mpi_params;
    RcclTestParams rccl_test_params;
    RcclCvsParams cvs_params;
} Rccl;

extern const Suite RCCL_SUITE;

/* NULL unless the config has an `rccl` block. */
const Rccl *rccl_of(const Config *config);

#endif
