/* The blocks that every training config has. */
#ifndef CVSCONF_TRAINING_FIELDS_H
#define CVSCONF_TRAINING_FIELDS_H

#include "document/schema/value.h"

typedef struct {
    const Value *self, *network, *ipc, *privileged, *volumes, *devices, *cap_add, *security_opt, *group_add, *ulimit,
        *registry, *env;
    const Value *shm_size; /* NULL unless the suite has CONTAINER_WITH_SHM_SIZE_FIELD */
} RuntimeArgs;

typedef struct {
    const Value *self, *name;
    RuntimeArgs args;
} Runtime;

typedef struct {
    const Value *self, *MASTER_ADDR, *NCCL_IB_HCA, *NCCL_SOCKET_IFNAME, *GLOO_SOCKET_IFNAME, *NCCL_IB_GID_INDEX,
        *NCCL_DEBUG, *JAX_COORDINATOR_PORT;
} Env;

typedef struct {
    const Value *self, *lifetime, *name, *image;
    Runtime runtime;
    Env env;
} Container;

typedef struct {
    const Value *self, *sample_every, *milestone_steps, *max_slope, *enforce;
} LossCurve;

typedef struct {
    const Value *self, *target_metric, *target_value;
} Convergence;

typedef struct {
    const Value *self, *tokens_per_sec_total, *num_nodes;
} ScalingBaseline;

/* The first member of each suite's own struct. */
typedef struct {
    const Value *self, *gpu_name, *gpus_per_node, *enforce_thresholds, *threshold_json;
    Container container;
    LossCurve loss_curve;
    Convergence convergence;
    ScalingBaseline scaling_baseline;
} Common;

extern const Block CONTAINER_BLOCK, CONTAINER_WITH_SHM_SIZE_BLOCK, LOSS_CURVE_BLOCK, CONVERGENCE_BLOCK,
    SCALING_BASELINE_BLOCK;

bool baseline_is_off(const ScalingBaseline *baseline);

/* Rows for a suite's root table. Where suites differ, they pass the flags. */
#define THRESHOLD_FIELDS(enforce_flags)                                                                                \
    {FIELD(Common, enforce_thresholds), FIELD_BOOL, enforce_flags, "true",                                             \
     .about = "whether a missed threshold fails the test, or is only recorded"},                                       \
    {                                                                                                                  \
        FIELD(Common, threshold_json), FIELD_STRING, FIELD_LITERAL, "",                                                \
            .about = "the threshold file for your GPU, as a path from the config's folder"                             \
    }

#define CONTAINER_FIELD_OF(container_block)                                                                            \
    {                                                                                                                  \
        FIELD(Common, container), FIELD_OBJECT, FIELD_REQUIRED | FIELD_CLOSED,                                         \
            .about = "the container that CVS starts on every node", .block = &(container_block)                        \
    }

#define CONTAINER_FIELD CONTAINER_FIELD_OF(CONTAINER_BLOCK)
#define CONTAINER_WITH_SHM_SIZE_FIELD CONTAINER_FIELD_OF(CONTAINER_WITH_SHM_SIZE_BLOCK)

#define RESULT_FIELDS(flags)                                                                                           \
    {FIELD(Common, loss_curve), FIELD_OBJECT, flags, .about = "the check that the loss goes down",                     \
     .block = &LOSS_CURVE_BLOCK},                                                                                      \
        {FIELD(Common, convergence), FIELD_OBJECT, flags, .about = "a loss to reach, for the metrics that time it",    \
         .block = &CONVERGENCE_BLOCK},                                                                                 \
    {                                                                                                                  \
        FIELD(Common, scaling_baseline), FIELD_OBJECT, flags,                                                          \
            .about = "a smaller run that scaling efficiency is measured against", .block = &SCALING_BASELINE_BLOCK     \
    }

#define ABOUT_TOKEN_FILE "the file that holds your Hugging Face token"
#define ABOUT_LOG_DIR "the folder for training logs"
#define ABOUT_GPUS_PER_NODE "the number of GPUs in each node"

#endif
