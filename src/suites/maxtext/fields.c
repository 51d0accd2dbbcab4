#include "suites/maxtext/fields.h"

#include <limits.h>

#include "base/limits.h"
#include "suites/maxtext/known_keys.h"

static const Field PATHS_FIELDS[] = {
    {FIELD(MaxTextPaths, shared_fs), FIELD_STRING, FIELD_REQUIRED, .about = "a folder that all nodes share",
     .example = "\"/home/{user-id}\""},
    {FIELD(MaxTextPaths, models_dir), FIELD_STRING, FIELD_REQUIRED, .about = "the folder for downloaded tokenizers",
     .example = "\"{shared_fs}/cache/maxtext\""},
    {FIELD(MaxTextPaths, log_dir), FIELD_STRING, FIELD_REQUIRED, .about = ABOUT_LOG_DIR,
     .example = "\"{shared_fs}/LOGS/jaxmaxtext\""},
    {FIELD(MaxTextPaths, hf_token_file), FIELD_STRING, FIELD_REQUIRED, .about = ABOUT_TOKEN_FILE,
     .example = "\"{shared_fs}/.hf_token\""},
    {FIELD(MaxTextPaths, temp_dir), FIELD_STRING, 0, "/tmp/cvs/jaxmaxtext",
     .about = "a scratch folder for CVS's scripts"},
};
static const Block PATHS_BLOCK = BLOCK(MaxTextPaths, PATHS_FIELDS);

#define SIZE_FIELD(list, name, spelling, where)                                                                        \
    {.key = #list "_" #spelling "_parallelism",                                                                        \
     .offset = offsetof(Training, list[AXIS_##name]),                                                                  \
     FIELD_INT,                                                                                                        \
     FIELD_SIGNED,                                                                                                     \
     .about = "the size of the axis " #name " " where ", or -1 for what is left"},
#define AXIS_FIELDS(name, spelling)                                                                                    \
    SIZE_FIELD(ici, name, spelling, "inside a node") SIZE_FIELD(dcn, name, spelling, "across nodes")
#define SHAPE_FIELD(name)                                                                                              \
    {.key = #name,                                                                                                     \
     .offset = offsetof(Training, shape[SHAPE_##name]),                                                                \
     FIELD_ANY,                                                                                                        \
     .about = "part of the model's shape; model_name overrules it"},

/* MaxText's own defaults are not written here, since CVS does not write them to its YAML file. */
static const Field TRAINING_FIELDS[] = {
    {FIELD(Training, base_config), FIELD_STRING, .about = "the YAML file that holds MaxText's defaults",
     .example = "\"base.yml\""},
    {FIELD(Training, hardware), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE, .about = "the kind of accelerator",
     .example = "\"gpu\""},
    {FIELD(Training, model_name), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE, .about = "the model as MaxText names it",
     .example = "\"llama3.3-70b\"", .most = NAME_MAX},
    {FIELD(Training, steps), FIELD_INT, FIELD_SIGNED | FIELD_CHECKED, "30", .about = "the number of training steps"},
    {FIELD(Training, per_device_batch_size), FIELD_NUMBER, FIELD_NOT_NEGATIVE | FIELD_SUITE_REPORTS_TYPE,
     .about = "the samples on each GPU in a step"},
    {FIELD(Training, max_target_length), FIELD_INT, FIELD_SUITE_REPORTS_TYPE, .about = "the tokens in a sample"},
    {FIELD(Training, attention), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE, .about = "the attention kernel"},
    {FIELD(Training, packing), FIELD_BOOL, FIELD_SUITE_REPORTS_TYPE,
     .about = "whether several samples share a sequence"},
    {FIELD(Training, max_segments_per_seq), FIELD_INT, FIELD_SIGNED | FIELD_SUITE_REPORTS_TYPE,
     .about = "the most samples in a packed sequence", .example = "32"},
    {FIELD(Training, custom_mesh_and_rule), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE,
     .about = "a preset of mesh axes and sharding rules"},
    {FIELD(Training, custom_mesh_and_rule_for_eval), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE,
     .about = "the preset whose rules eval uses"},
    {FIELD(Training, mesh_axes), FIELD_ANY, .about = "mesh axes of your own"},
    {FIELD(Training, num_slices), FIELD_INT, FIELD_SIGNED | FIELD_SUITE_REPORTS_TYPE,
     .about = "the slices that DCN axes span"},
    {FIELD(Training, logical_axis_rules), FIELD_ANY, .about = "sharding rules of your own"},
    {FIELD(Training, global_parameter_scale), FIELD_NUMBER, FIELD_SUITE_REPORTS_TYPE,
     .about = "a factor on the model's size"},
    {FIELD(Training, shard_exp_on_fsdp), FIELD_BOOL, FIELD_SUITE_REPORTS_TYPE,
     .about = "whether experts are sharded on fsdp"},
    {FIELD(Training, use_2d_fsdp_sharding), FIELD_BOOL, FIELD_SUITE_REPORTS_TYPE,
     .about = "whether experts are sharded on both FSDP axes"},
    {FIELD(Training, use_batch_split_schedule), FIELD_BOOL, FIELD_SUITE_REPORTS_TYPE,
     .about = "whether the batch is split to overlap communication"},
    {FIELD(Training, eval_interval), FIELD_INT, FIELD_SIGNED | FIELD_SUITE_REPORTS_TYPE,
     .about = "the steps between evaluations; eval is on above 0"},
    {FIELD(Training, eval_steps), FIELD_INT, FIELD_SIGNED | FIELD_SUITE_REPORTS_TYPE,
     .about = "the batches in an evaluation; 0 or less is all"},
    {FIELD(Training, eval_start_step), FIELD_INT, FIELD_SIGNED | FIELD_SUITE_REPORTS_TYPE,
     .about = "the step from which evaluations run"},
    {FIELD(Training, dataset_type), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE, .about = "the input pipeline",
     .example = "\"synthetic\""},
    {FIELD(Training, compiled_trainstep_file), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE,
     .about = "a training step that was compiled beforehand"},
    {FIELD(Training, warm_eval_input_reshard_before_run_start), FIELD_BOOL,
     .about = "whether the eval batch's reshard is compiled before the clock starts"},
    {FIELD(Training, eval_cache_prefill_in_background), FIELD_BOOL,
     .about = "whether a thread reads the eval data once, to fill its cache"},
    {FIELD(Training, ici_sequence_parallelism), FIELD_INT, FIELD_SIGNED,
     .about = "an axis that MaxText e591f30c no longer has"},
    {FIELD(Training, dcn_sequence_parallelism), FIELD_INT, FIELD_SIGNED, .about = "the same axis across nodes"},
    AXIS_ROWS(AXIS_FIELDS) SHAPE_ROWS(SHAPE_FIELD)};
static const Block TRAINING_BLOCK = BLOCK(Training, TRAINING_FIELDS);

static const Field SETTING = {.type = FIELD_ANY, .about = "the value of this MaxText setting for your site"};
static const Field FLAG = {.type = FIELD_SCALAR};

static const Field PARAMS_FIELDS[] = {
    {FIELD(MaxTextParams, maxtext_config), FIELD_OBJECT,
     FIELD_FALSY_LOADS | FIELD_CHECKED | FIELD_UNCHECKED | FIELD_PASSES_COMMENTS,
     .about = "the settings that CVS writes to MaxText's YAML file", .block = &TRAINING_BLOCK, .item = &SETTING,
     .misspelling_of = maxtext_key_meant, .other_key = maxtext_key_at},
    {FIELD(MaxTextParams, xla_flags), FIELD_OBJECT, FIELD_FALSY_LOADS | FIELD_UNCHECKED | FIELD_PASSES_COMMENTS,
     .about = "the flags that CVS joins into XLA_FLAGS", .item = &FLAG},
    {FIELD(MaxTextParams, model_id), FIELD_STRING, 0, "", .about = "a label for reports"},
    {FIELD(MaxTextParams, hf_model_id), FIELD_STRING, 0, "",
     .about = "the Hugging Face model whose tokenizer is downloaded"},
    {FIELD(MaxTextParams, tokenizer_path), FIELD_STRING, 0, "", .about = "where the tokenizer is kept"},
    {FIELD(MaxTextParams, maxtext_branch), FIELD_STRING, 0, "",
     .about = "a MaxText branch to check out in the container"},
    {FIELD(MaxTextParams, maxtext_install_cmd), FIELD_STRING, FIELD_FREE_BRACES, "",
     .about = "the command that installs it"},
    {FIELD(MaxTextParams, maxtext_root), FIELD_STRING, 0, "/workspace/maxtext",
     .about = "MaxText's folder in the container"},
    {FIELD(MaxTextParams, train_script_paths), FIELD_LIST, FIELD_FALSY_LOADS,
     "/workspace/maxtext/src/maxtext/trainers/pre_train/train.py,/workspace/maxtext/src/MaxText/train.py",
     .about = "where to look for the training script, in order", .item = &STRING_ITEM},
};
static const Block PARAMS_BLOCK = BLOCK(MaxTextParams, PARAMS_FIELDS);

static const Field SMOKE_FIELDS[] = {
    {FIELD(MaxTextSmoke, enabled), FIELD_BOOL, 0, "true", .about = "whether the smoke test runs"},
    {FIELD(MaxTextSmoke, steps), FIELD_INT, 0, "5", .about = "the smoke test's steps", .used_if = "enabled"},
    {FIELD(MaxTextSmoke, per_device_batch_size), FIELD_INT, 0, "1", .about = "its samples on each GPU",
     .used_if = "enabled"},
    {FIELD(MaxTextSmoke, max_target_length), FIELD_INT, 0, "2048", .about = "its tokens in a sample",
     .used_if = "enabled"},
};
static const Block SMOKE_BLOCK = BLOCK(MaxTextSmoke, SMOKE_FIELDS);

static const Field RESUME_FIELDS[] = {
    {FIELD(Resume, enabled), FIELD_BOOL, 0, "false", .about = "whether the checkpoint test runs"},
    {FIELD(Resume, sweep), FIELD_STRING, 0, "", .about = "the key of the cell that it uses"},
    {FIELD(Resume, steps_before_ckpt), FIELD_INT, 0, "6", .about = "the steps of the saving run", .used_if = "enabled"},
    {FIELD(Resume, steps_after_resume), FIELD_INT, 0, "6", .about = "the steps of the resumed run",
     .used_if = "enabled"},
    {FIELD(Resume, checkpoint_period), FIELD_INT, 0, "5", .about = "the steps between checkpoints",
     .used_if = "enabled"},
    {FIELD(Resume, loss_tolerance), FIELD_NUMBER, FIELD_NOT_NEGATIVE, "0.1",
     .about = "how far the loss may move on resuming", .used_if = "enabled"},
    {FIELD(Resume, max_save_seconds), FIELD_NUMBER, FIELD_NOT_NEGATIVE, "0",
     .about = "the longest save that passes; 0 only records it", .used_if = "enabled"},
    {FIELD(Resume, max_load_seconds), FIELD_NUMBER, FIELD_NOT_NEGATIVE, "0",
     .about = "the longest load that passes; 0 only records it", .used_if = "enabled"},
    {FIELD(Resume, delete_ckpt_dir), FIELD_BOOL, 0, "true", .about = "whether the checkpoints are deleted afterwards"},
    {FIELD(Resume, smoke_model_overrides), FIELD_OBJECT, FIELD_NEVER_NULL | FIELD_UNCHECKED | FIELD_PASSES_COMMENTS,
     .about = "MaxText settings for this test alone", .block = &TRAINING_BLOCK, .item = &SETTING,
     .misspelling_of = maxtext_key_meant, .other_key = maxtext_key_at},
};
static const Block RESUME_BLOCK = BLOCK(Resume, RESUME_FIELDS);

static const Field PATTERN = {.type = FIELD_STRING, .flags = FIELD_FREE_BRACES, .about = "a regular expression"};
static const Field BODY = {.type = FIELD_OBJECT,
                           .flags = FIELD_UNCHECKED | FIELD_FALSY_LOADS,
                           .about = "what this cell changes in maxtext_config",
                           .example = "{}",
                           .block = &TRAINING_BLOCK,
                           .item = &SETTING,
                           .misspelling_of = maxtext_key_meant,
                           .other_key = maxtext_key_at};

static const Field ROOT_FIELDS[] = {
    {FIELD(Common, gpu_name), FIELD_STRING, 0, "", .about = "the cluster's GPU", .example = "\"MI325X\""},
    {FIELD(Common, gpus_per_node), FIELD_INT, 0, "8", .about = ABOUT_GPUS_PER_NODE},
    THRESHOLD_FIELDS(FIELD_TRUTHY),
    {FIELD(MaxTextFields, paths), FIELD_OBJECT, FIELD_REQUIRED | FIELD_CLOSED | FIELD_PASSES_COMMENTS,
     .about = "the files and folders on the nodes", .block = &PATHS_BLOCK},
    CONTAINER_FIELD,
    {FIELD(MaxTextFields, train_params), FIELD_OBJECT, FIELD_REQUIRED | FIELD_FALSY_LOADS,
     .about = "the model and how it is trained", .block = &PARAMS_BLOCK},
    RESULT_FIELDS(FIELD_FALSY_LOADS),
    {FIELD(MaxTextFields, smoke), FIELD_OBJECT, FIELD_FALSY_LOADS,
     .about = "a short first job; if it fails, all else is skipped", .block = &SMOKE_BLOCK},
    {FIELD(MaxTextFields, checkpoint_resume), FIELD_OBJECT, FIELD_FALSY_LOADS,
     .about = "the test that saves a checkpoint and resumes", .block = &RESUME_BLOCK},
    {FIELD(MaxTextFields, error_patterns), FIELD_OBJECT, FIELD_FALSY_LOADS | FIELD_PASSES_COMMENTS,
     .about = "named patterns that fail a run whose log matches one", .item = &PATTERN},
    {FIELD(MaxTextFields, sweeps), FIELD_OBJECT, FIELD_FALSY_LOADS,
     .about = "the cells, each under a key such as BS=3,PRECISION=FP8,SL=8192", .most = LIMIT_CELLS, .item = &BODY},
    {FIELD(MaxTextFields, runs), FIELD_LIST, FIELD_UNCHECKED, "",
     .about = "the keys of the cells to run, in order; empty runs all", .most = LIMIT_CELLS, .item = &STRING_ITEM},
};
static const Block ROOT_BLOCK = BLOCK(MaxTextFields, ROOT_FIELDS);

const Field MAXTEXT_ROOT = {.type = FIELD_OBJECT,
                            .flags = FIELD_ROOT,
                            .about = "a config of CVS's JAX MaxText training suites",
                            .block = &ROOT_BLOCK};
