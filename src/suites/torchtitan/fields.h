/* The fields of a TorchTitan config, and how their values are read. */
#ifndef CVSCONF_SUITES_TORCHTITAN_FIELDS_H
#define CVSCONF_SUITES_TORCHTITAN_FIELDS_H

#include "training/jobs/blocks.h"
#include "training/training.h"

/* The counts and switches get their `integer`, and lr its `number`, from titan_read_params(). */
typedef struct {
    const Value *self, *model_name, *training_iterations, *sequence_length, *data_parallel_shard_degree,
        *tensor_parallel_degree, *pipeline_parallel_degree, *context_parallel_degree, *expert_parallel_degree,
        *activation_checkpointing, *compile, *enable_async_tensor_parallel, *precompute_float8_dynamic_scale_for_fsdp,
        *lr, *warmup_steps, *dataset, *hf_assets_path, *torchtitan_root, *nic_type;
    const Value *hf_model_name, *tokenizer_model, *tokenizer_path, *model_size, *result_dict; /* labels */
    const Value *micro_batch_size, *global_batch_size, *precision; /* labels in train_params; a job has its own */
    const Value *name;                                             /* only in a cell's body */
} TitanParams;

typedef struct {
    Common common;
    const Value *verify_network_errors;
    Paths paths;
    TitanParams train_params;
    Smoke smoke;
    Checkpoint checkpoint;
    SweepFields sweep;
} TitanFields;

extern const Field TORCHTITAN_ROOT;

/* The data_parallel_shard_degree that takes the GPUs which the other degrees leave. */
enum { DP_REST = -1 };

static inline const TitanFields *titan_fields(const Config *config) {
    return (const TitanFields *)config->training->common;
}

/* CVS pastes train_params into a TOML file as they stand, so these two read values more strictly than their types do.
 * They report a value that TorchTitan would not take, and mark it as faulty. */
void titan_read_params(const Config *config, const TitanParams *params);
void titan_read_count(const Config *config, const Value *value);

/* Marks as faulty each setting for which `object` has only Megatron's key. The user did not mean the default, so no
 * check is to rely on it. */
void titan_forget_foreign_settings(const Config *config, const Value *object, TitanParams *params);

#endif
