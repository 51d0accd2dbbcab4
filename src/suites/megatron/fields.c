/* The tables of a Megatron config's fields. */
#include "suites/megatron/fields.h"

#include <limits.h>

#include "base/limits.h"
#include "base/str.h"
#include "training/model/gpu.h"

enum { NEEDED = FIELD_REQUIRED | FIELD_NOT_EMPTY };

static const Field TRAIN_FIELDS[] = {
    {FIELD(TrainParams, model_name), FIELD_STRING, NEEDED, .about = "the model as Primus names it",
     .example = "\"llama3.1_8B\"", .most = NAME_MAX},
    {FIELD(TrainParams, tokenizer_model), FIELD_STRING, FIELD_REQUIRED, .example = "\"meta-llama/Llama-3.1-8B\"",
     .about = "the Hugging Face tokenizer, from which Megatron-LM takes the model family", .most = PATH_MAX},
    {FIELD(TrainParams, model_size), FIELD_STRING_OR_NUMBER, 0, "70",
     .about = "the size as Megatron-LM's script spells it, such as 70, 1.5, 14B or 8x7B", .most = NAME_MAX,
     .example = "\"8\""},
    {FIELD(TrainParams, sequence_length), FIELD_COUNT, 0, "8192", .about = "the tokens in a sample",
     .example = "\"8192\""},
    {FIELD(TrainParams, tensor_parallelism), FIELD_COUNT, 0, "1", .about = "the GPUs that share each layer (TP)"},
    {FIELD(TrainParams, pipeline_parallelism), FIELD_COUNT, 0, "1", .about = "the pipeline stages (PP)"},
    {FIELD(TrainParams, training_iterations), FIELD_COUNT, 0, "10", .about = "the number of training steps",
     .example = "\"20\""},
    {FIELD(TrainParams, fsdp), FIELD_SWITCH, 0, "0", .about = "1 shards the weights over the replicas"},
    {FIELD(TrainParams, recompute), FIELD_SWITCH, 0, "0", .about = "1 recomputes activations to save memory"},
    {FIELD(TrainParams, micro_batch_size), FIELD_COUNT, .about = "the samples that a replica takes at once",
     .example = "\"1\""},
    {FIELD(TrainParams, global_batch_size), FIELD_COUNT, .about = "the samples in a step, over all nodes",
     .example = "\"128\""},
    {FIELD(TrainParams, precision), FIELD_STRING, .about = "the precision to train in", .example = "\"BF16\""},
    {FIELD(TrainParams, primus_cli_overrides), FIELD_STRING_OR_OBJECT,
     .about = "further arguments for Primus, from CVS 0.3.0"},
    /* name stays last: only a cell's body has it, so TRAIN_BLOCK stops before it. */
    {FIELD(TrainParams, name), FIELD_STRING, FIELD_CHECKED, .about = "a label for the cell"},
};
static const Block TRAIN_BLOCK = {TRAIN_FIELDS, COUNT_OF(TRAIN_FIELDS) - 1, sizeof(TrainParams)};
static const Block BODY_BLOCK = BLOCK(TrainParams, TRAIN_FIELDS);

static const Field CHECKPOINT_FIELDS[] = {CHECKPOINT_ROWS(0, "whether the checkpoint test runs; it needs Primus")};
static const Block CHECKPOINT_BLOCK = BLOCK(Checkpoint, CHECKPOINT_FIELDS);

static const Field BODY = {.type = FIELD_OBJECT,
                           .flags = FIELD_UNCHECKED | FIELD_CHECKED | FIELD_FALSY_LOADS,
                           .about = "what this cell changes in train_params",
                           .example = "{}",
                           .block = &BODY_BLOCK};

static const Field SWEEP_FIELDS[] = {SWEEP_ROWS(FIELD_FALSY_LOADS, &BODY)};
static const Block SWEEP_BLOCK = BLOCK(SweepFields, SWEEP_FIELDS);

static const Field ROOT_FIELDS[] = {
    {FIELD(Common, gpu_name), FIELD_STRING, FIELD_REQUIRED | FIELD_ANY_CASE, .about = "the cluster's GPU",
     .choices = GPU_NAMES, .later_choices = LATER_GPU_NAMES},
    {FIELD(Common, gpus_per_node), FIELD_INT, 0, "8", .about = ABOUT_GPUS_PER_NODE, .most = MAX_GPUS_PER_NODE,
     .since = "0.3.0"},
    THRESHOLD_FIELDS(0),
    {FIELD(MegatronFields, paths), FIELD_OBJECT, FIELD_REQUIRED | FIELD_CLOSED,
     .about = "the files and folders on the nodes", .block = &PATHS_BLOCK},
    CONTAINER_FIELD,
    {FIELD(MegatronFields, train_params), FIELD_OBJECT, FIELD_REQUIRED | FIELD_UNCHECKED,
     .about = "the model and how it is trained", .block = &TRAIN_BLOCK},
    {FIELD(MegatronFields, verify_network_errors), FIELD_BOOL_STRING, 0, "False",
     .about = "whether network error counters are compared before and after training"},
    {FIELD(MegatronFields, smoke), FIELD_OBJECT, FIELD_CLOSED,
     .about = "a short first job; if it fails, all else is skipped", .block = &SMOKE_BLOCK},
    RESULT_FIELDS(FIELD_CLOSED),
    {FIELD(MegatronFields, checkpoint), FIELD_OBJECT, FIELD_CLOSED,
     .about = "the test that saves a checkpoint and resumes", .block = &CHECKPOINT_BLOCK},
    {FIELD(MegatronFields, sweep), FIELD_OBJECT, FIELD_CLOSED | FIELD_FALSY_LOADS,
     .about = "the cells to measure; without it, train_params is one", .block = &SWEEP_BLOCK},
};
static const Block ROOT_BLOCK = BLOCK(MegatronFields, ROOT_FIELDS);

const Field MEGATRON_ROOT = {.type = FIELD_OBJECT,
                             .flags = FIELD_ROOT,
                             .about = "a config of CVS's Megatron training suites",
                             .block = &ROOT_BLOCK};

Backend megatron_backend(const Config *config) {
    const Value *image = config->training->common->container.image;
    const char *name = usable(image) ? image->text : config->training->assumed_backend;
    if (!name)
        return BACKEND_UNKNOWN;
    return str_contains_any_case(name, "primus") ? BACKEND_PRIMUS : BACKEND_MEGATRON_LM;
}

int64_t last_checkpoint(const Checkpoint *checkpoint) {
    return checkpoint->save_iters->integer / checkpoint->save_interval->integer * checkpoint->save_interval->integer;
}

bool checkpoint_test_runs(const Config *config) {
    return is_on(megatron_fields(config)->checkpoint.enforce) && megatron_backend(config) == BACKEND_PRIMUS;
}
