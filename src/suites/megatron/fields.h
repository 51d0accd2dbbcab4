/* The fields of a Megatron config. */
#ifndef CVSCONF_SUITES_MEGATRON_FIELDS_H
#define CVSCONF_SUITES_MEGATRON_FIELDS_H

#include "suites/megatron/script_variables.h"
#include "training/jobs/blocks.h"

typedef struct {
    const Value *self, *model_name, *tokenizer_model, *model_size, *sequence_length, *tensor_parallelism,
        *pipeline_parallelism, *training_iterations, *fsdp, *recompute, *micro_batch_size, *global_batch_size,
        *precision, *primus_cli_overrides;
    const Value *name; /* of a combination's body alone */
} TrainParams;

typedef struct {
    Common common;
    const Value *verify_network_errors;
    Paths paths;
    TrainParams train_params;
    Smoke smoke;
    Checkpoint checkpoint;
    SweepFields sweep;
    ScriptVariable script_variables[SCRIPT_VARIABLE_COUNT]; /* picked out of container.env once, for all jobs */
} MegatronFields;

extern const Field MEGATRON_ROOT;

#endif
