/* The keys of a preflight config that its checks read. */
#ifndef CVSCONF_SUITES_PREFLIGHT_FIELDS_H
#define CVSCONF_SUITES_PREFLIGHT_FIELDS_H

#include "document/schema/value.h"

/* gid_index and rdma_interfaces are older places of two keys of Rdma. */
typedef struct {
    const Value *self, *enabled, *gpus_per_node, *expected_rocm_version, *gid_index, *rdma_interfaces;
} NodeCheck;

typedef struct {
    const Value *self, *connectivity_mode, *gid_index, *interfaces, *ibv_test_port_range;
    const Value *nodes_per_full_mesh_group, *parallel_group_size;
} Rdma;

typedef struct {
    const Value *self, *ping_timeout, *loss_threshold_pct;
} L2Ping;

typedef struct {
    const Value *self, *enabled, *message_sizes;
} IfoeTransfer;

typedef struct {
    const Value *self, *fabric_checks;
    L2Ping l2ping;
    IfoeTransfer transferbench;
} Ifoe;

typedef struct {
    const Value *self;
    Rdma rdma;
    Ifoe ifoe;
} Connectivity;

typedef struct {
    const Value *self, *parallel_group_size;
} Parallelism;

/* A check that Primus runs. Tier 3 has no expected_rdma_nics, which is then NULL. */
typedef struct {
    const Value *self, *connectivity_mode, *primus_dir, *venv_activate, *auto_setup, *force_reclone;
    const Value *gpus_per_node, *master_port, *nccl_ib_hca, *nccl_ib_gid_index, *nccl_socket_ifname;
    const Value *gloo_socket_ifname, *expected_rdma_nics;
} Tier;

typedef struct {
    const Value *self;
    NodeCheck node_check;
    Connectivity connectivity_check;
    Parallelism parallelism;
    Tier node_smoke, node_smoke_tier1, tier3_info, node_smoke_tier3;
} Preflight;

typedef struct {
    const Value *self;
    Preflight preflight;
} PreflightFields;

extern const Block PREFLIGHT_ROOT_BLOCK;

#endif
