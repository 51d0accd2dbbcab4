#include "suites/torchtitan/fields.h"

#include <limits.h>

#include "suites/torchtitan/torchtitan.h"

#define COUNT "^[1-9][0-9]{0,9} *$"
#define ANY_CASE_SWITCH "^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]|[01])$"
#define LABEL(member)                                                                                                  \
    { FIELD(TitanParams, member), FIELD_ANY, .about = "a label, which no job uses" }
#define IGNORED(member)                                                                                                \
    { FIELD(TitanParams, member), FIELD_ANY, .about = "ignored here: CVS takes it from train_params" }

/* train_params has all but the last rows, and a cell's body all but the first. */
enum { ROWS_NOT_IN_BODY = 6, ROWS_ONLY_IN_BODY = 7 };

static const Field PARAMS_FIELDS[] = {
    {FIELD(TitanParams, training_iterations), FIELD_COUNT, 0, "30", .about = "the training steps, a multiple of 10",
     .example = "\"20\"", .pattern = COUNT},
    {FIELD(TitanParams, torchtitan_root), FIELD_STRING, FIELD_NOT_EMPTY, "/workspace/Primus/third_party/torchtitan",
     .about = "where the image has TorchTitan", .example = "\"/workspace/Primus/third_party/torchtitan\"",
     .most = PATH_MAX},
    {FIELD(TitanParams, nic_type), FIELD_STRING, 0, "thor2",
     .about = "the network card; a name with broadcom or thor gets CVS's Broadcom set-up", .example = "\"thor2\""},
    LABEL(micro_batch_size),
    LABEL(global_batch_size),
    LABEL(precision),

    {FIELD(TitanParams, model_name), FIELD_STRING, 0, DEFAULT_TITAN_MODEL, .about = "the model as CVS names it",
     .example = "\"llama3_1_8b\"", .most = NAME_MAX},
    {FIELD(TitanParams, sequence_length), FIELD_COUNT, 0, "8192", .about = "the tokens in a sample",
     .example = "\"8192\"", .pattern = COUNT},
    {FIELD(TitanParams, data_parallel_shard_degree), FIELD_STRING_OR_NUMBER, FIELD_NUMERIC, "8",
     .about = "the GPUs that share a batch (DP); -1 takes those that the other degrees leave", .example = "\"-1\"",
     .pattern = "^-1 *$|" COUNT},
    {FIELD(TitanParams, tensor_parallel_degree), FIELD_COUNT, 0, "1", .about = "the GPUs that share each layer (TP)",
     .pattern = COUNT},
    {FIELD(TitanParams, pipeline_parallel_degree), FIELD_COUNT, 0, "1", .about = "the pipeline stages (PP)",
     .pattern = COUNT},
    {FIELD(TitanParams, context_parallel_degree), FIELD_COUNT, 0, "1",
     .about = "the GPUs that share each sequence (CP)", .pattern = COUNT},
    {FIELD(TitanParams, expert_parallel_degree), FIELD_COUNT, 0, "1", .about = "the GPUs that share the experts (EP)",
     .pattern = COUNT},
    {FIELD(TitanParams, activation_checkpointing), FIELD_STRING, 0, "selective",
     .about = "which activations are recomputed to save memory",
     .choices = (const char *const[]){"selective", "full", "none", "memory_budget", NULL}},
    {FIELD(TitanParams, compile), FIELD_SCALAR, 0, "false",
     .about = "whether torch.compile is used, as a string in lower case", .example = "\"false\"",
     .pattern = "^(true|false|[01])$"},
    {FIELD(TitanParams, enable_async_tensor_parallel), FIELD_SCALAR, 0, "false",
     .about = "whether TP's communication overlaps its arithmetic; it needs compile", .example = "\"false\"",
     .pattern = ANY_CASE_SWITCH},
    {FIELD(TitanParams, precompute_float8_dynamic_scale_for_fsdp), FIELD_SCALAR, 0, "false",
     .about = "a float8 option, which has no effect under CVS", .example = "\"false\"", .pattern = ANY_CASE_SWITCH},
    {FIELD(TitanParams, lr), FIELD_STRING_OR_NUMBER, FIELD_NUMERIC, "3e-4", .about = "the learning rate",
     .example = "\"3e-4\"", .pattern = "^[+-]?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][+-]?[0-9]+)? *$"},
    {FIELD(TitanParams, warmup_steps), FIELD_STRING_OR_NUMBER, FIELD_NUMERIC, "200",
     .about = "the steps over which the learning rate rises", .example = "\"10\"", .pattern = "^0 *$|" COUNT},
    {FIELD(TitanParams, dataset), FIELD_STRING, 0, "c4", .about = "the data set: c4, c4_test or c4_validation",
     .example = "\"c4\""},
    {FIELD(TitanParams, hf_assets_path), FIELD_STRING,
     .about = "the folder of the tokenizer; without it, the one that CVS downloads to",
     .example = "\"/mnt/shared/Llama-3.1-8B\"", .most = PATH_MAX},
    LABEL(hf_model_name),
    LABEL(tokenizer_model),
    LABEL(tokenizer_path),
    LABEL(model_size),
    LABEL(result_dict),

    IGNORED(training_iterations),
    IGNORED(torchtitan_root),
    IGNORED(nic_type),
    {FIELD(TitanParams, micro_batch_size), FIELD_COUNT, .about = "the samples that a replica takes at once",
     .example = "\"1\"", .pattern = COUNT},
    {FIELD(TitanParams, global_batch_size), FIELD_COUNT, .about = "the samples in a step, over all nodes",
     .example = "\"128\"", .pattern = COUNT},
    {FIELD(TitanParams, precision), FIELD_STRING, .about = "the precision in the cell's key", .example = "\"BF16\""},
    {FIELD(TitanParams, name), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE, .about = "a label for the cell",
     .example = "\"llama3_1_8b_bf16\""},
};
static const Block TRAIN_BLOCK = {PARAMS_FIELDS, COUNT_OF(PARAMS_FIELDS) - ROWS_ONLY_IN_BODY, sizeof(TitanParams)};
static const Block BODY_BLOCK = {PARAMS_FIELDS + ROWS_NOT_IN_BODY, COUNT_OF(PARAMS_FIELDS) - ROWS_NOT_IN_BODY,
                                 sizeof(TitanParams)};

static const Field BODY = {.type = FIELD_OBJECT,
                           .flags = FIELD_UNCHECKED,
                           .about = "the cell's name, and what it changes in train_params",
                           .example = "{\"name\": \"llama3_1_8b_bf16\"}",
                           .block = &BODY_BLOCK,
                           .report_unknown = titan_report_foreign_key};

static const Field SWEEP_FIELDS[] = {SWEEP_ROWS(FIELD_REQUIRED, &BODY)};
static const Block SWEEP_BLOCK = BLOCK(SweepFields, SWEEP_FIELDS);

static const Field CHECKPOINT_FIELDS[] = {
    CHECKPOINT_ROWS(FIELD_SIGNED, "whether the checkpoint test runs; it cannot pass, so leave it off")};
static const Block CHECKPOINT_BLOCK = BLOCK(Checkpoint, CHECKPOINT_FIELDS);

static const Field ROOT_FIELDS[] = {
    {FIELD(Common, gpu_name), FIELD_STRING, FIELD_REQUIRED | FIELD_NOT_EMPTY | FIELD_ANY_CASE,
     .about = "the cluster's GPU", .example = "\"MI355X\""},
    {FIELD(Common, gpus_per_node), FIELD_INT, 0, "8", .about = ABOUT_GPUS_PER_NODE, .most = MAX_GPUS_PER_NODE},
    THRESHOLD_FIELDS(0),
    {FIELD(TitanFields, paths), FIELD_OBJECT, FIELD_REQUIRED | FIELD_CLOSED,
     .about = "the files and folders in the containers", .block = &PATHS_BLOCK},
    CONTAINER_WITH_SHM_SIZE_FIELD,
    {FIELD(TitanFields, train_params), FIELD_OBJECT, FIELD_REQUIRED | FIELD_UNCHECKED,
     .about = "the model and how it is trained", .block = &TRAIN_BLOCK, .report_unknown = titan_report_foreign_key},
    {FIELD(TitanFields, verify_network_errors), FIELD_BOOL_STRING, 0, "False",
     .about = "whether network error counters are compared before and after training; only \"True\" is on"},
    {FIELD(TitanFields, smoke), FIELD_OBJECT, FIELD_CLOSED,
     .about = "a short first job; if it fails, all else is skipped", .block = &SMOKE_BLOCK},
    RESULT_FIELDS(FIELD_CLOSED),
    {FIELD(TitanFields, checkpoint), FIELD_OBJECT, FIELD_CLOSED,
     .about = "the test that saves a checkpoint and resumes", .block = &CHECKPOINT_BLOCK},
    {FIELD(TitanFields, sweep), FIELD_OBJECT, FIELD_REQUIRED | FIELD_CLOSED, .about = "the cells to measure",
     .block = &SWEEP_BLOCK,
     .example = "{\"combinations\": {\"default\": {\"name\": \"bf16\"}}, \"runs\": [\"default\"]}"},
};
static const Block ROOT_BLOCK = BLOCK(TitanFields, ROOT_FIELDS);

const Field TORCHTITAN_ROOT = {.type = FIELD_OBJECT,
                               .flags = FIELD_ROOT,
                               .about = "a config of CVS's TorchTitan training suites",
                               .block = &ROOT_BLOCK};
