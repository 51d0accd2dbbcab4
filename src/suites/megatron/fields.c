#include "suites/megatron/fields.h"

#include <limits.h>

#include "base/limits.h"
#include "model/gpu.h"

enum { NEEDED = FIELD_REQUIRED | FIELD_NOT_EMPTY };

static const Field PATHS_FIELDS[] = {
    {FIELD(Paths, hf_token_file), FIELD_STRING, NEEDED, .about = ABOUT_TOKEN_FILE,
     .example = "\"/home/{user-id}/.hf_token\""},
    {FIELD(Paths, log_dir), FIELD_STRING, NEEDED, .about = ABOUT_LOG_DIR,
     .example = "\"/home/{user-id}/LOGS/megatron\""},
    {FIELD(Paths, scripts_dir), FIELD_STRING, NEEDED,
     .about = "a folder for CVS's scripts alone, which every job deletes",
     .example = "\"/home/{user-id}/SCRIPTS/megatron\""},
    {FIELD(Paths, data_cache_dir), FIELD_STRING, NEEDED, .about = "a folder for the data cache that all nodes share",
     .example = "\"/home/{user-id}/cache\""},
    {FIELD(Paths, rocm_dir), FIELD_STRING, 0, "", .about = "where ROCm is installed; empty lets CVS find it"},
};
static const Block PATHS_BLOCK = BLOCK(Paths, PATHS_FIELDS);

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
     .about = "further arguments for Primus, in CVS versions after e846de8d"},
    /* Last, since train_params itself does not have it. */
    {FIELD(TrainParams, name), FIELD_STRING, .about = "a label for the cell"},
};
static const Block TRAIN_BLOCK = {TRAIN_FIELDS, COUNT_OF(TRAIN_FIELDS) - 1, sizeof(TrainParams)};
static const Block BODY_BLOCK = BLOCK(TrainParams, TRAIN_FIELDS);

static const Field SMOKE_FIELDS[] = {
    {FIELD(Smoke, enabled), FIELD_BOOL, 0, "true", .about = "whether the smoke test runs"},
    {FIELD(Smoke, iters), FIELD_INT, 0, "10", .about = "the smoke test's steps"},
    {FIELD(Smoke, micro_batch_size), FIELD_COUNT_STRING, FIELD_EMPTY_IS_DEFAULT, "1",
     .about = "the smoke and checkpoint tests' micro batch"},
    {FIELD(Smoke, global_batch_size), FIELD_COUNT_STRING, FIELD_MAY_BE_EMPTY, "",
     .about = "their global batch; empty is 8 in a single config and 16 in a distributed one"},
    {FIELD(Smoke, precision), FIELD_STRING, FIELD_EMPTY_IS_DEFAULT, "BF16", .about = "their precision"},
};
static const Block SMOKE_BLOCK = BLOCK(Smoke, SMOKE_FIELDS);

static const Field CHECKPOINT_FIELDS[] = {
    {FIELD(Checkpoint, enforce), FIELD_BOOL, 0, "false", .about = "whether the checkpoint test runs; it needs Primus"},
    {FIELD(Checkpoint, save_interval), FIELD_INT, 0, "20", .about = "the steps between checkpoints"},
    {FIELD(Checkpoint, save_iters), FIELD_INT, 0, "21", .about = "the step at which the saving run stops"},
    {FIELD(Checkpoint, resume_iters), FIELD_INT, 0, "25", .about = "the step at which the resumed run stops"},
    {FIELD(Checkpoint, loss_rtol), FIELD_NUMBER, FIELD_NOT_NEGATIVE, "0.05",
     .about = "the share by which the loss may rise on resuming"},
    {FIELD(Checkpoint, checkpoint_dir), FIELD_STRING, 0, "", .about = "a folder for checkpoints that all nodes share",
     .example = "\"/mnt/shared/checkpoints\""},
};
static const Block CHECKPOINT_BLOCK = BLOCK(Checkpoint, CHECKPOINT_FIELDS);

static const Field BODY = {.type = FIELD_OBJECT,
                           .flags = FIELD_UNCHECKED,
                           .about = "what this cell changes in train_params",
                           .example = "{}",
                           .block = &BODY_BLOCK};

static const Field SWEEP_FIELDS[] = {
    {FIELD(SweepFields, combinations), FIELD_OBJECT, FIELD_NO_COMMENTS,
     .about = "the cells, each under a key MBS=<count>,GBS=<count>,PRECISION=<word>", .most = LIMIT_CELLS,
     .item = &BODY, .key_pattern = "^(MBS=[0-9]+,GBS=[0-9]+,PRECISION=[A-Za-z0-9_.-]+|default)$"},
    {FIELD(SweepFields, runs), FIELD_LIST, 0, "", .about = "the keys of the cells to run, in order",
     .most = LIMIT_CELLS, .item = &STRING_ITEM},
};
static const Block SWEEP_BLOCK = BLOCK(SweepFields, SWEEP_FIELDS);

static const Field ROOT_FIELDS[] = {
    {FIELD(Common, gpu_name), FIELD_STRING, FIELD_REQUIRED | FIELD_ANY_CASE, .about = "the cluster's GPU",
     .choices = GPU_NAMES, .later_choice = "MI455X", .later_cvs = "9853f809"},
    {FIELD(Common, gpus_per_node), FIELD_INT, 0, "8", .about = ABOUT_GPUS_PER_NODE, .most = MOST_GPUS_PER_NODE},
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
    {FIELD(MegatronFields, sweep), FIELD_OBJECT, FIELD_CLOSED,
     .about = "the cells to measure; without it, train_params is one", .block = &SWEEP_BLOCK},
};
static const Block ROOT_BLOCK = BLOCK(MegatronFields, ROOT_FIELDS);

const Field MEGATRON_ROOT = {.type = FIELD_OBJECT,
                             .flags = FIELD_ROOT,
                             .about = "a config of CVS's Megatron training suites",
                             .block = &ROOT_BLOCK};
