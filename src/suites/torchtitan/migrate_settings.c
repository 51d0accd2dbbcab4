/* What TorchTitan's older formats share. Each fallback is a default of both old jobs. */
#include "base/str.h"
#include "config/document.h"
#include "suites/torchtitan/migrate.h"

static const Mapping SETTINGS[] = {
    {"/training_iterations", "/train_params/training_iterations", .as_string = true},
    {"/torchtitan_root", .to = "/train_params/torchtitan_root"},
    {"/nic_type", .to = "/train_params/nic_type"},
    {"/master_address", .to = "/container/env/MASTER_ADDR"},
    {"/nnodes", .dropped = "the cluster file now gives the node count"},
    {"/distributed_training", .dropped = "the file's name now tells the mode"},
    {"/nccl_ib_hca", .dropped = "the old job never exported it; nccl_ib_hca_list chose the devices"},
    {0},
};

static const Mapping NETWORK[] = {
    {"/nccl_ib_hca_list", .to = "/container/env/NCCL_IB_HCA"},
    {"/nccl_socket_ifname", .to = "/container/env/NCCL_SOCKET_IFNAME"},
    {"/gloo_socket_ifname", .to = "/container/env/GLOO_SOCKET_IFNAME"},
    {"/nccl_ib_gid_index", "/container/env/NCCL_IB_GID_INDEX", "\"3\"", .as_string = true},
    {"/nccl_debug", "/container/env/NCCL_DEBUG", .fallback = "\"ERROR\""},
    {0},
};

static const Mapping MODEL[] = {
    {"/sequence_length", "/sequence_length", "\"8192\"", .as_string = true},
    {"/data_parallel_shard_degree", "/data_parallel_shard_degree", "\"8\"", .as_string = true},
    {"/tensor_parallel_degree", "/tensor_parallel_degree", "\"1\"", .as_string = true},
    {"/pipeline_parallel_degree", "/pipeline_parallel_degree", "\"1\"", .as_string = true},
    {"/context_parallel_degree", "/context_parallel_degree", "\"1\"", .as_string = true},
    {"/expert_parallel_degree", "/expert_parallel_degree", "\"1\"", .as_string = true},
    {"/activation_checkpointing", "/activation_checkpointing", .fallback = "\"selective\""},
    {"/compile", "/compile", "\"false\"", .as_string = true},
    {"/dataset", "/dataset", .fallback = "\"c4\""},
    {"/training_iterations", .dropped = "the old job read it from the block config alone"},
    {"/torchtitan_root", .dropped = "the old job read it from the block config alone"},
    {"/nic_type", .dropped = "the old job read it from the block config alone"},
    {0},
};

/* The old job compared its switches with this string, so JSON's true was off. */
static bool was_on(const JsonNode *old) {
    return json_string(old) && str_equal(old->text, "True");
}

/* Unless `old` is still to fill in. */
static void switch_off(NewValue *to, const JsonNode *old) {
    if (old && (holds_changeme(old->text) || str_equal_any_case(old->text, "false"))) {
        carry_as_string(to, old);
        return;
    }
    new_string(to, "False");
    migration_drop(to->migration, old, "only the string \"True\" switched it on, so it is now \"False\"");
}

bool titan_used_own_settings(const JsonNode *settings) {
    const JsonNode *generated = json_get(settings, "use_generated_config");
    return !generated || was_on(generated);
}

static void migrate_switches(NewConfig *config, const JsonNode *settings) {
    Migration *migration = config->root->migration;
    const JsonNode *verify = json_get(settings, "verify_network_errors");
    (was_on(verify) ? carry : switch_off)(new_member(config->root, "verify_network_errors"), verify);

    const JsonNode *generated = json_get(settings, "use_generated_config");
    if (titan_used_own_settings(settings)) {
        migration_drop(migration, generated, "it is still CVS's default");
        return;
    }
    migration_drop(migration, generated, "it asked for a TOML file that TorchTitan no longer ships");
    migration_note(migration,
                   "use_generated_config was off, so the old job ran a TOML file of TorchTitan's own, and not your "
                   "batches and degrees. The new job trains with yours: check them, and calibrate the limits anew");
}

static void migrate_network(NewConfig *config, const JsonNode *settings, bool distributed) {
    Migration *migration = config->root->migration;
    const JsonNode *pattern = json_get(settings, "hca_id_pattern");
    if (distributed) {
        apply_mappings(config->root, settings, NETWORK);
        carry_unless_default(new_at(config->root, "/container/env"), pattern, "bnxt_|rocep");
        return;
    }
    for (const Mapping *row = NETWORK; row->from; row++)
        migration_drop(migration, json_at(settings, row->from), ONLY_DISTRIBUTED);
    migration_drop(migration, pattern, ONLY_DISTRIBUTED);
}

/* The nested job lowered its letter case. Today's puts it into the TOML file as it is. */
static void lower_compile(NewValue *params, const JsonNode *old) {
    if (old && (str_equal_any_case(old->text, "true") || str_equal_any_case(old->text, "false")))
        new_from(new_string(new_member(params, "compile"), str_lower(params->migration->arena, old->text)), old);
}

void titan_migrate_settings(NewConfig *config, const JsonNode *model, bool distributed) {
    const JsonNode *settings = json_get(config->root->migration->old, "config");
    apply_mappings(new_member(config->root, "train_params"), model, MODEL);
    lower_compile(new_member(config->root, "train_params"), json_get(model, "compile"));
    apply_mappings(config->root, settings, SETTINGS);
    migrate_network(config, settings, distributed);
    migrate_switches(config, settings);
    switch_off_newer_tests(config);
}

void titan_keep_gpu(NewConfig *config, const char *name, const JsonNode *old) {
    NewValue *gpu = new_member(config->root, "gpu_name");
    if (gpu->needed && name && name[0])
        new_from(new_string(gpu, name), old);
}
