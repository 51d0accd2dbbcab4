#include "suites/maxtext/fields.h"

#include <limits.h>

#include "base/limits.h"
#include "base/str.h"
#include "suites/maxtext/known_settings.h"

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
     .offset = offsetof(MaxTextSettings, list[AXIS_##name]),                                                           \
     FIELD_INT,                                                                                                        \
     FIELD_SIGNED,                                                                                                     \
     .about = "the size of the axis " #name " " where ", or -1 for what is left"},
#define AXIS_FIELDS(name, spelling)                                                                                    \
    SIZE_FIELD(ici, name, spelling, "inside a node") SIZE_FIELD(dcn, name, spelling, "across nodes")
#define SHAPE_FIELD(name)                                                                                              \
    {.key = #name,                                                                                                     \
     .offset = offsetof(MaxTextSettings, shape[SHAPE_##name]),                                                         \
     FIELD_ANY,                                                                                                        \
     .about = "part of the model's shape; model_name overrules it"},

/* MaxText's own defaults are not written here, since CVS does not write them to its YAML file. */
static const Field SETTINGS_FIELDS[] = {
    {FIELD(MaxTextSettings, base_config), FIELD_STRING, .about = "the YAML file that holds MaxText's defaults",
     .example = "\"base.yml\""},
    {FIELD(MaxTextSettings, hardware), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE, .about = "the kind of accelerator",
     .example = "\"gpu\""},
    {FIELD(MaxTextSettings, model_name), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE,
     .about = "the model as MaxText names it", .example = "\"llama3.3-70b\"", .most = NAME_MAX},
    {FIELD(MaxTextSettings, steps), FIELD_INT, FIELD_SIGNED | FIELD_CHECKED, "30",
     .about = "the number of training steps"},
    {FIELD(MaxTextSettings, per_device_batch_size), FIELD_NUMBER, FIELD_NOT_NEGATIVE | FIELD_SUITE_REPORTS_TYPE,
     .about = "the samples on each GPU in a step"},
    {FIELD(MaxTextSettings, max_target_length), FIELD_INT, FIELD_SUITE_REPORTS_TYPE, .about = "the tokens in a sample"},
    {FIELD(MaxTextSettings, attention), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE, .about = "the attention kernel"},
    {FIELD(MaxTextSettings, packing), FIELD_BOOL, FIELD_SUITE_REPORTS_TYPE,
     .about = "whether several samples share a sequence"},
    {FIELD(MaxTextSettings, max_segments_per_seq), FIELD_INT, FIELD_SIGNED | FIELD_SUITE_REPORTS_TYPE,
     .about = "the most samples in a packed sequence", .example = "32"},
    {FIELD(MaxTextSettings, custom_mesh_and_rule), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE,
     .about = "a preset of mesh axes and sharding rules"},
    {FIELD(MaxTextSettings, custom_mesh_and_rule_for_eval), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE,
     .about = "the preset whose rules eval uses"},
    {FIELD(MaxTextSettings, mesh_axes), FIELD_ANY, .about = "mesh axes of your own"},
    {FIELD(MaxTextSettings, num_slices), FIELD_INT, FIELD_SIGNED | FIELD_SUITE_REPORTS_TYPE,
     .about = "the slices that DCN axes span"},
    {FIELD(MaxTextSettings, logical_axis_rules), FIELD_ANY, .about = "sharding rules of your own"},
    {FIELD(MaxTextSettings, global_parameter_scale), FIELD_NUMBER, FIELD_SUITE_REPORTS_TYPE,
     .about = "a factor on the model's size"},
    {FIELD(MaxTextSettings, shard_exp_on_fsdp), FIELD_BOOL, FIELD_SUITE_REPORTS_TYPE,
     .about = "whether experts are sharded on fsdp"},
    {FIELD(MaxTextSettings, use_2d_fsdp_sharding), FIELD_BOOL, FIELD_SUITE_REPORTS_TYPE,
     .about = "whether experts are sharded on both FSDP axes"},
    {FIELD(MaxTextSettings, use_batch_split_schedule), FIELD_BOOL, FIELD_SUITE_REPORTS_TYPE,
     .about = "whether the batch is split to overlap communication"},
    {FIELD(MaxTextSettings, eval_interval), FIELD_INT, FIELD_SIGNED | FIELD_SUITE_REPORTS_TYPE,
     .about = "the steps between evaluations; eval is on above 0"},
    {FIELD(MaxTextSettings, eval_steps), FIELD_INT, FIELD_SIGNED | FIELD_SUITE_REPORTS_TYPE,
     .about = "the batches in an evaluation; 0 or less is all"},
    {FIELD(MaxTextSettings, eval_start_step), FIELD_INT, FIELD_SIGNED | FIELD_SUITE_REPORTS_TYPE,
     .about = "the step from which evaluations run"},
    {FIELD(MaxTextSettings, dataset_type), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE, .about = "the input pipeline",
     .example = "\"synthetic\""},
    {FIELD(MaxTextSettings, compiled_trainstep_file), FIELD_STRING, FIELD_SUITE_REPORTS_TYPE,
     .about = "a training step that was compiled beforehand"},
    {FIELD(MaxTextSettings, warm_eval_input_reshard_before_run_start), FIELD_BOOL,
     .about = "whether the eval batch's reshard is compiled before the clock starts"},
    {FIELD(MaxTextSettings, eval_cache_prefill_in_background), FIELD_BOOL,
     .about = "whether a thread reads the eval data once, to fill its cache"},
    {FIELD(MaxTextSettings, ici_sequence_parallelism), FIELD_INT, FIELD_SIGNED,
     .about = "an axis that MaxText e591f30c no longer has"},
    {FIELD(MaxTextSettings, dcn_sequence_parallelism), FIELD_INT, FIELD_SIGNED, .about = "the same axis across nodes"},
    AXIS_ROWS(AXIS_FIELDS) SHAPE_ROWS(SHAPE_FIELD)};
static const Block SETTINGS_BLOCK = BLOCK(MaxTextSettings, SETTINGS_FIELDS);

static const Field SETTING = {.type = FIELD_ANY, .about = "the value of this MaxText setting for your site"};
static const Field FLAG = {.type = FIELD_SCALAR};

static const Field PARAMS_FIELDS[] = {
    {FIELD(MaxTextParams, maxtext_config), FIELD_OBJECT,
     FIELD_FALSY_LOADS | FIELD_CHECKED | FIELD_UNCHECKED | FIELD_PASSES_COMMENTS,
     .about = "the settings that CVS writes to MaxText's YAML file", .block = &SETTINGS_BLOCK, .item = &SETTING,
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
    {FIELD(MaxTextResume, enabled), FIELD_BOOL, 0, "false", .about = "whether the checkpoint test runs"},
    {FIELD(MaxTextResume, sweep), FIELD_STRING, 0, "", .about = "the key of the cell that it uses"},
    {FIELD(MaxTextResume, steps_before_ckpt), FIELD_INT, 0, "6", .about = "the steps of the saving run",
     .used_if = "enabled"},
    {FIELD(MaxTextResume, steps_after_resume), FIELD_INT, 0, "6", .about = "the steps of the resumed run",
     .used_if = "enabled"},
    {FIELD(MaxTextResume, checkpoint_period), FIELD_INT, 0, "5", .about = "the steps between checkpoints",
     .used_if = "enabled"},
    {FIELD(MaxTextResume, loss_tolerance), FIELD_NUMBER, FIELD_NOT_NEGATIVE, "0.1",
     .about = "how far the loss may move on resuming", .used_if = "enabled"},
    {FIELD(MaxTextResume, max_save_seconds), FIELD_NUMBER, FIELD_NOT_NEGATIVE, "0",
     .about = "the longest save that passes; 0 only records it", .used_if = "enabled"},
    {FIELD(MaxTextResume, max_load_seconds), FIELD_NUMBER, FIELD_NOT_NEGATIVE, "0",
     .about = "the longest load that passes; 0 only records it", .used_if = "enabled"},
    {FIELD(MaxTextResume, delete_ckpt_dir), FIELD_BOOL, 0, "true",
     .about = "whether the checkpoints are deleted afterwards"},
    {FIELD(MaxTextResume, smoke_model_overrides), FIELD_OBJECT,
     FIELD_NEVER_NULL | FIELD_UNCHECKED | FIELD_PASSES_COMMENTS, .about = "MaxText settings for this test alone",
     .block = &SETTINGS_BLOCK, .item = &SETTING, .misspelling_of = maxtext_key_meant, .other_key = maxtext_key_at},
};
static const Block RESUME_BLOCK = BLOCK(MaxTextResume, RESUME_FIELDS);

static const Field PATTERN = {.type = FIELD_STRING, .flags = FIELD_FREE_BRACES, .about = "a regular expression"};
static const Field BODY = {.type = FIELD_OBJECT,
                           .flags = FIELD_UNCHECKED | FIELD_FALSY_LOADS,
                           .about = "what this cell changes in maxtext_config",
                           .example = "{}",
                           .block = &SETTINGS_BLOCK,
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

/* Whether CVS's loader never reads this member of train_params, so that a wrong type in it does no harm. */
static bool is_passed_over(const JsonNode *member) {
    if (member->type == CVSCONF_STRING || member->faulty)
        return false;
    if (str_equal(member->key, "tokenizer_path"))
        return json_is_truthy(json_at(member->parent, "/maxtext_config/tokenizer_path"));
    return str_equal(member->key, "model_id") && !json_is_truthy(member);
}

static bool is_blank_env(const JsonNode *member) {
    return str_equal(member->key, "env") && member->type != CVSCONF_OBJECT && !json_is_truthy(member);
}

void maxtext_settle_blanks(Config *config) {
    JsonNode *enforce = json_get(config->root, "enforce_thresholds"), *params = json_get(config->root, "train_params");
    if (json_is(enforce, CVSCONF_NULL)) {
        enforce->type = CVSCONF_BOOL;
        enforce->text = "false";
    }
    if (json_is(params, CVSCONF_OBJECT))
        json_remove_if(params, is_passed_over);
    JsonNode *container = json_get(config->root, "container");
    if (json_is(container, CVSCONF_OBJECT))
        json_remove_if(container, is_blank_env);
}

static void visit_object(const Config *config, const Value *object, bool is_body, SettingVisitor *visit) {
    VALUE_EACH (setting, object) {
        if (setting->node && !setting->field->key)
            visit(config, setting, is_body);
    }
}

void maxtext_visit_other_settings(const Config *config, SettingVisitor *visit) {
    const MaxTextFields *fields = maxtext_fields(config);
    visit_object(config, fields->train_params.maxtext_config.self, false, visit);
    VALUE_EACH (body, fields->sweeps)
        visit_object(config, body, true, visit);
    if (is_on(fields->checkpoint_resume.enabled))
        visit_object(config, fields->checkpoint_resume.smoke_model_overrides.self, true, visit);
}
