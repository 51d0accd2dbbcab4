/* The fields of a TorchTitan config. */
#ifndef CVSCONF_SUITES_TORCHTITAN_FIELDS_H
#define CVSCONF_SUITES_TORCHTITAN_FIELDS_H

#include "training/jobs/blocks.h"

/* Once values.c has read them, the counts and switches have their `integer`, and lr its `number`. */
typedef struct {
    const Value *self, *model_name, *training_iterations, *sequence_length, *data_parallel_shard_degree,
        *tensor_parallel_degree, *pipeline_parallel_degree, *context_parallel_degree, *expert_parallel_degree,
        *activation_checkpointing, *compile, *enable_async_tensor_parallel, *precompute_float8_dynamic_scale_for_fsdp,
        *lr, *warmup_steps, *dataset, *hf_assets_path, *torchtitan_root, *nic_type;
    const Value *hf_model_name, *tokenizer_model, *tokenizer_path, *model_size, *result_dict; /* labels */
    const Value *micro_batch_size, *global_batch_size, *precision; /* labels too, but for a job's */
    const Value *name;                                             /* of a combination's body alone */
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

#endif
