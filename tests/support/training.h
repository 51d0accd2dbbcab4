/* A distributed Megatron config, made from the figures that decide how its work divides and what memory it takes. */
#ifndef CVSCONF_TESTS_TRAINING_H
#define CVSCONF_TESTS_TRAINING_H

#include "support/support.h"

typedef enum { MODEL_8B, MODEL_70B, MODEL_405B, MODEL_DEEPSEEK } TrainedModel;

typedef struct {
    TrainedModel model;
    int tp, pp, micro_batch, global_batch;
    int nodes;       /* 0 is unknown */
    int smoke_batch; /* 0 turns the smoke test off */
    int gpus_per_node;
    bool primus, fp8, fsdp, recompute, small_gpu;
} Training;

/* Valid in all but the division of GPUs and batches, and memory. Its node count is unknown. */
Training random_training(Random *random);

const char *training_text(Arena *arena, const Training *training);
cvsconf_config *load_training(Bench *bench, const Training *training);
const cvsconf_value *plan_of(Bench *bench, cvsconf_config *config);
double number_at(const cvsconf_value *value, const char *pointer);

#endif
