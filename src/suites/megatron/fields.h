/* The fields of a Megatron config, and the facts that follow from them alone. */
#ifndef CVSCONF_SUITES_MEGATRON_FIELDS_H
#define CVSCONF_SUITES_MEGATRON_FIELDS_H

#include "training/jobs/blocks.h"
#include "training/training.h"

typedef struct {
    const Value *self, *model_name, *tokenizer_model, *model_size, *sequence_length, *tensor_parallelism,
        *pipeline_parallelism, *training_iterations, *fsdp, *recompute, *micro_batch_size, *global_batch_size,
        *precision, *primus_cli_overrides;
    const Value *name; /* only in a cell's body */
} TrainParams;

typedef struct {
    Common common;
    const Value *verify_network_errors;
    Paths paths;
    TrainParams train_params;
    Smoke smoke;
    Checkpoint checkpoint;
    SweepFields sweep;
    const struct ScriptVariable *script_variables; /* picked out of container.env once, for all jobs */
} MegatronFields;

extern const Field MEGATRON_ROOT;

static inline const MegatronFields *megatron_fields(const Config *config) {
    return (const MegatronFields *)config->training->common;
}

typedef enum { BACKEND_UNKNOWN, BACKEND_MEGATRON_LM, BACKEND_PRIMUS } Backend;

/* CVS picks the backend by the image's name. */
Backend megatron_backend(const Config *config);

/* The step of the last checkpoint that the saving run writes. */
int64_t last_checkpoint(const Checkpoint *checkpoint);

bool checkpoint_test_runs(const Config *config);

#endif
