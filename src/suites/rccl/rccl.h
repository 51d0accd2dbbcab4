/* The RCCL suite's fields, and what follows from them: the ranks, the sizes and the references of a run. */
#ifndef CVSCONF_SUITES_RCCL_RCCL_H
#define CVSCONF_SUITES_RCCL_RCCL_H

#include "suites/bring_up/bring_up.h"

typedef struct {
    const Value *self, *no_of_nodes, *no_of_local_ranks, *mpi_dir, *mpi_pml, *mpi_oob_port, *ucx_tls, *net_dev_list;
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

/* Returns whether the entries of a table are few enough to be checked one by one, and reports it if not. */
bool check_entry_count(const Config *config, const Value *table, size_t count, const char *what);

/* The programs that the run starts, as a list. It has no items if it is faulty. */
const Value *rccl_collectives(Arena *arena, const Rccl *rccl, bool pairwise);

/* How a program of rccl-tests gets from a size of the sweep to the size that it reports. */
typedef enum { SIZE_AS_SWEPT, SIZE_SHARED_BY_GPUS, SIZE_MAY_DIFFER } SizeRounding;

SizeRounding collective_rounding(const char *name);

/* The bytes of one element; 0 for a type that rccl-tests does not know. */
int64_t data_type_bytes(const char *name);

/* The sizes of a run. With a step of 1, rccl-tests adds a MiB instead of multiplying. */
typedef struct {
    int64_t start, end, step;
    int64_t count; /* 0 if the sweep is faulty */
} SizeSweep;

enum { KIB_BYTES = 1 << 10, MIB_BYTES = 1 << 20, GIB_BYTES = 1 << 30 };

/* A size as rccl-tests reads it; negative if it would refuse the text. */
int64_t size_in_bytes(const char *text);

SizeSweep size_sweep(const Rccl *rccl);

/* The first size of a sound sweep that is `bytes` or more; 0 if there is none. */
int64_t swept_size_from(SizeSweep sweep, int64_t bytes);

/* From references.c */

/* The table that nic_model picks, if the run takes a reference from it; else NULL. */
const char *nic_table_in_use(Arena *arena, const Config *config);

/* Whether rccl_pairwise would find each reference that the verify_ switches need. */
bool pairwise_has_references(Arena *arena, const Config *config);

void rccl_write_json(const Config *config, JsonWriter *writer);
void rccl_write_text(const Config *config, Text *out);

extern const Check CHECK_RCCL_REFERENCES;

#endif
