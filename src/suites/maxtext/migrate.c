/* MaxText's August format had nearly everything in one block, `training`. Each fallback is what the old job used. */
#include "suites/maxtext/migrate.h"

#include "base/str.h"

static const Mapping ROOT[] = {
    {"/training/gpus_per_node", .to = "/gpus_per_node"},
    {"/paths/shared_fs", "/paths/shared_fs", .needed = "a folder that all nodes share"},
    {"/paths/models_dir", "/paths/models_dir", .needed = "a folder for models and tokenizers"},
    {"/paths/log_dir", "/paths/log_dir", .needed = "a folder for the logs"},
    {"/paths/hf_token_file", "/paths/hf_token_file", .needed = "the file that holds your Hugging Face token"},
    /* The old job had a scratch folder for each user, and today's default is one for all. */
    {NULL, "/paths/temp_dir", .fallback = "\"/tmp/{user-id}/jaxmaxtext\""},
    {"/model/remote", .dropped = "CVS never had remote models"},
    {"/model/precision", .dropped = "the old job never read it; dtype and quantization set the precision"},
    {"/training/verify_dmesg", .dropped = "the current format has no switch for the dmesg scan"},
    {0},
};

static const Mapping PARAMS[] = {
    {"/model/id", .to = "/model_id"},
    {"/training/tokenizer/hf_model_id", .to = "/hf_model_id"},
    {"/training/train_script_paths", .to = "/train_script_paths"},
    {"/training/xla_flags", .to = "/xla_flags"},
    /* These, and training.smoke, are not in dddd9143. They keep the meaning that they have today. */
    {"/training/maxtext_branch", .to = "/maxtext_branch"},
    {"/training/maxtext_install_cmd", .to = "/maxtext_install_cmd"},
    {"/training/maxtext_root", .to = "/maxtext_root"},
    {0},
};

static const Mapping SETTINGS[] = {
    {"/steps", "/steps", .fallback = "30"},
    {"/enable_checkpointing", "/enable_checkpointing", .fallback = "false"},
    {"/tokenizer/tokenizer_path", "/tokenizer_path", .needed = "a folder for the tokenizer"},
    {0},
};

static const Mapping TESTS[] = {
    {"/smoke", .to = "/smoke"},
    {"/smoke/steps", "/smoke/steps", .fallback = "10"},
    {"/scaling_baseline", .to = "/scaling_baseline"},
    {"/convergence", .to = "/convergence"},
    {"/loss_curve", .to = "/loss_curve"},
    {"/checkpoint_resume", .to = "/checkpoint_resume"},
    {"/error_patterns", .to = "/error_patterns"},
    {0},
};

/* In maxtext_config and in overrides these had no effect, and some now would. */
static const Mapping OVERWRITTEN[] = {
    {"/steps", .dropped = "the old job used training.steps instead"},
    {"/enable_checkpointing", .dropped = "the old job used training.enable_checkpointing instead"},
    {"/tokenizer_path", .dropped = "the old job used training.tokenizer.tokenizer_path instead"},
    {"/run_name", .dropped = "CVS names the run itself"},
    {"/base_output_directory", .dropped = "CVS writes below paths.log_dir"},
    {0},
};

static const char *const USUAL_SCRIPTS[] = {"/workspace/maxtext/src/maxtext/trainers/pre_train/train.py",
                                            "/workspace/maxtext/src/MaxText/train.py", NULL};

const JsonNode *old_of_type(Migration *migration, const JsonNode *old, cvsconf_type type) {
    if (!old || json_is(old, type))
        return old;
    if (old->type != CVSCONF_NULL)
        migration_refuse(migration, old, type == CVSCONF_ARRAY ? "is not a list" : "is not an object");
    migration_drop(migration, old, "it is empty");
    return NULL;
}

bool drop_overwritten_setting(Migration *migration, const JsonNode *setting) {
    for (const Mapping *row = OVERWRITTEN; row->from; row++) {
        if (str_equal(setting->key, row->from + 1)) {
            migration_drop(migration, setting, row->dropped);
            return true;
        }
    }
    return false;
}

/* The old loader read a switch from any of these words. */
static bool was_false(const JsonNode *old) {
    return old && str_find_any_case(old->text, STRINGS("false", "0", "off", "f", "n", "no"));
}

static void migrate_settings(NewValue *settings, const JsonNode *training) {
    Migration *migration = settings->migration;
    JSON_EACH (setting, old_of_type(migration, json_get(training, "maxtext_config"), CVSCONF_OBJECT)) {
        if (!drop_overwritten_setting(migration, setting))
            carry(new_member(settings, setting->key), setting);
    }
    apply_mappings(settings, training, SETTINGS);
    const JsonNode *checkpoints = json_get(training, "enable_checkpointing");
    if (was_false(checkpoints)) /* today any string is true */
        new_from(new_json(new_member(settings, "enable_checkpointing"), "false"), checkpoints);
}

/* The old job tried train_script after the list. */
static void append_train_script(NewValue *scripts, const JsonNode *training) {
    Migration *migration = scripts->migration;
    const JsonNode *list = old_of_type(migration, json_get(training, "train_script_paths"), CVSCONF_ARRAY);
    const JsonNode *script = json_get(training, "train_script");
    if (list && !list->child && !script)
        new_string(new_item(scripts), USUAL_SCRIPTS[1]);
    if (!json_is(script, CVSCONF_STRING) || !script->text[0]) {
        migration_drop(migration, script, "it names no script");
        return;
    }
    bool listed = !list && str_listed(script->text, USUAL_SCRIPTS);
    JSON_EACH (item, list)
        listed = listed || str_equal(item->text, script->text);
    if (listed) {
        migration_drop(migration, script, "train_script_paths has it already");
        return;
    }
    for (size_t i = 0; !list && USUAL_SCRIPTS[i]; i++)
        new_string(new_item(scripts), USUAL_SCRIPTS[i]);
    carry(new_item(scripts), script);
}

void maxtext_convert_august(Migration *migration) {
    const JsonNode *training = old_of_type(migration, json_get(migration->old, "training"), CVSCONF_OBJECT);
    if (!training)
        migration_refuse(migration, NULL, "has no block `training`");
    migration->distributed = !was_false(json_get(training, "distributed")); /* whatever the file's name */
    NewConfig *config = august_add_config(migration, json_string(json_at(migration->old, "/model/id")));
    /* This suite takes any text for a GPU's name. */
    NewValue *gpu = new_member(config->root, "gpu_name");
    if (gpu->needed && json_string(json_get(migration->old, "gpu_arch")))
        carry(gpu, json_get(migration->old, "gpu_arch"));
    apply_mappings(config->root, migration->old, ROOT);
    maxtext_migrate_container(config, training);

    NewValue *params = new_member(config->root, "train_params");
    apply_mappings(params, migration->old, PARAMS);
    append_train_script(new_member(params, "train_script_paths"), training);
    migrate_settings(new_member(params, "maxtext_config"), training);
    apply_mappings(config->root, training, TESTS);
    maxtext_migrate_sweeps(config, training);

    if (was_false(json_get(training, "verify_dmesg")))
        migration_note(migration, "verify_dmesg was false, and the current format has no such switch");
}
