#include "suites/megatron/megatron.h"
#include "training/recognition.h"

static const OlderFormat OLDER_FORMATS[] = {
    {AUGUST_FORMAT, AUGUST_CVS, .framework = "megatron", .marks = STRINGS("/gpu_arch"),
     .models = {"/model_params/model_name", "/model_params/model_name"}, .mode = "/framework"},
    {NESTED_FORMAT, "CVS 0.1.0", .models = NESTED_MODELS},
    {0},
};

const Recognition MEGATRON_RECOGNITION = {
    .title = "Megatron",
    .train_keys = STRINGS("tensor_parallelism", "pipeline_parallelism", "fsdp", "recompute"),
    /* A `sweeps` that holds combinations is a misspelt `sweep`, and not MaxText's. */
    .other_keys = STRINGS("/sweeps/combinations"),
    .models = STRINGS("llama3.1_8B", "llama3.3_70B", "llama3.1_405B"),
    .takes_the_rest = true,
    .older_formats = OLDER_FORMATS,
};
