/* The block `config` of the older formats that have one. */
#include "base/str.h"
#include "suites/conversion/shared.h"

static const Mapping PATHS[] = {
    {"/hf_token_file", "/paths/hf_token_file", .needed = "the file that holds your Hugging Face token"},
    {"/log_dir", "/paths/log_dir", .fallback = "\"/home/{user-id}/LOGS\""},
    {"/scripts_dir", "/paths/scripts_dir", .fallback = "\"/home/{user-id}/SCRIPTS\""},
    {"/data_cache_dir", "/paths/data_cache_dir", .fallback = "\"/home/{user-id}/cache\""},
    {"/rocm_dir", .to = "/paths/rocm_dir"},
    {0},
};

void migrate_paths(NewConfig *config, const JsonNode *settings) {
    if (!json_is(settings, CVSCONF_OBJECT))
        migration_refuse(config->root->migration, settings, settings ? "is not an object" : "has no block `config`");
    apply_mappings(config->root, settings, PATHS);
}

void carry_unless_default(NewValue *env, const JsonNode *old, const char *usual) {
    if (old && str_equal(old->text, usual))
        migration_drop(env->migration, old, "it is still CVS's default");
    else if (old)
        carry(new_member(env, old->key), old);
}

static bool has_broadcom_card(const JsonNode *settings) {
    const char *card = json_string(json_get(settings, "nic_type"));
    return !card || str_contains_any_case(card, "thor") || str_contains_any_case(card, "broadcom");
}

void keep_broadcom_gid_index(NewValue *env, const JsonNode *settings) {
    const JsonNode *index = json_get(settings, "nccl_ib_gid_index");
    if (!index || str_equal(index->text, "3") || !has_broadcom_card(settings))
        return;
    new_string(new_member(env, "NCCL_IB_GID_INDEX"), "3");
    migration_drop(env->migration, index, "with a Broadcom nic_type, the old job used 3 instead");
}

void switch_off_newer_tests(NewConfig *config) {
    new_json(new_at(config->root, "/smoke/enabled"), "false");
    new_json(new_at(config->root, "/loss_curve/enforce"), "false");
    migration_note(config->root->migration,
                   "smoke.enabled and loss_curve.enforce are false, as the old job had neither test");
}
