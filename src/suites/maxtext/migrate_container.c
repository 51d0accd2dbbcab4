/* The container of MaxText's August format. The old job exported env_vars, and then its own variables over them. */
#include "base/quote.h"
#include "base/str.h"
#include "config/document.h"
#include "suites/maxtext/migrate.h"

#define SET_BY_CVS "CVS sets it for each node"
#define NOT_EXPORTED "the old job never exported it; only env_vars could set it"

/* Below env_vars. */
static const Mapping LAUNCHER_VARIABLES[] = {
    {"/NNODES", .dropped = SET_BY_CVS},
    {"/NODE_RANK", .dropped = SET_BY_CVS},
    {"/JAX_PROCESS_INDEX", .dropped = SET_BY_CVS},
    {"/JAX_COORDINATOR_IP", .dropped = SET_BY_CVS},
    {"/HF_TOKEN", .dropped = "CVS now always takes it from paths.hf_token_file"},
    {"/HF_HOME", .dropped = "CVS now always sets it to paths.models_dir"},
    {0},
};

static const Mapping SINGLE[] = {
    {NULL, "/NCCL_IB_DISABLE", .fallback = "\"1\""},
    {NULL, "/NCCL_SHM_DISABLE", .fallback = "\"0\""},
    {NULL, "/NCCL_P2P_DISABLE", .fallback = "\"0\""},
    {NULL, "/JAX_COORDINATOR_PORT", .fallback = "\"12346\""},
    {"/nccl", .dropped = ONLY_DISTRIBUTED},
    {"/jax_distributed", .dropped = ONLY_DISTRIBUTED},
    {"/nic_type", .dropped = ONLY_DISTRIBUTED},
    {"/rdma_lib", .dropped = ONLY_DISTRIBUTED},
    {0},
};

static const Mapping DISTRIBUTED[] = {
    {"/jax_distributed/coordinator_port", "/JAX_COORDINATOR_PORT", "\"12346\"", .as_string = true},
    {"/jax_distributed/initialization_timeout_seconds", "/JAX_DISTRIBUTED_INITIALIZATION_TIMEOUT_SECONDS", "\"1800\"",
     .as_string = true},
    {"/jax_distributed/heartbeat_timeout_seconds", "/JAX_DISTRIBUTED_HEARTBEAT_TIMEOUT_SECONDS", "\"900\"",
     .as_string = true},
    {"/jax_distributed/coordinator_ip", .dropped = "the cluster file's first host is now always the coordinator"},
    {"/nccl/ib_hca_list", .dropped = "it became NCCL_IB_HCA_LIST, which RCCL does not read"},
    {"/nccl/ib_tc", .dropped = NOT_EXPORTED},
    {"/nccl/ib_sl", .dropped = NOT_EXPORTED},
    {"/nccl/ib_gid_index", .dropped = NOT_EXPORTED},
    {"/nic_type", .dropped = "it only switched on the copy of rdma_lib"},
    {"/rdma_lib/host_source_file", .dropped = "the old job never read it; a volume names the host's file"},
    {"/rdma_lib", .dropped = "the old job copied no driver from a volume"},
    {0},
};

/* Below nccl. The old job exported only those that are not empty. */
static const Mapping DEVICES[] = {
    {"/ib_hca", "/NCCL_IB_HCA", .needed = "the RDMA devices, as `ibv_devices` names them; they mark a distributed job"},
    {"/socket_ifname", .to = "/NCCL_SOCKET_IFNAME"},
    {"/gloo_socket_ifname", .to = "/GLOO_SOCKET_IFNAME"},
    {0},
};

/* The old job quoted each value for the shell. Today the config must. */
static void carry_variable(NewValue *to, const JsonNode *old) {
    if (json_string(old) && strpbrk(old->text, " \t\n\"'`$\\;&|<>()*?[#~") && !holds_changeme(old->text))
        new_from(new_string(to, shell_word(to->migration->arena, old->text)), old);
    else
        carry_as_string(to, old);
}

/* NULL for a variable that is to be carried over. */
static const char *reason_to_drop(const Migration *migration, const JsonNode *variable, bool has_xla_flags) {
    for (const Mapping *row = LAUNCHER_VARIABLES; row->from; row++) {
        if (str_equal(variable->key, row->from + 1))
            return row->dropped;
    }
    if (has_xla_flags && str_equal(variable->key, "XLA_FLAGS"))
        return "xla_flags replaced it";
    if (!migration->distributed && str_equal(variable->key, "NCCL_IB_HCA"))
        return "a single job ran without RDMA, and this variable now marks a distributed one";
    return NULL;
}

static void migrate_own_variables(NewValue *env, const JsonNode *training) {
    Migration *migration = env->migration;
    const JsonNode *variables = old_of_type(migration, json_get(training, "env_vars"), CVSCONF_OBJECT);
    const bool has_xla_flags = json_first(json_get(training, "xla_flags"));
    JSON_EACH (variable, variables) {
        if (json_is_comment(variable))
            continue;
        const char *reason = reason_to_drop(migration, variable, has_xla_flags);
        migration_drop(migration, variable, reason ? reason : "the old job set this variable again, to the new value");
        if (!reason)
            carry_variable(new_member(env, variable->key), variable);
    }
}

/* A variable that the old job set again to the same value has lost nothing. */
static void keep_repeated_variables(NewValue *env, const JsonNode *variables) {
    JSON_EACH (variable, variables) {
        NewValue *now = json_string(variable) && variable->key ? map_get(&env->members, variable->key) : NULL;
        if (now && now->json && str_equal(now->json, json_quoted(env->migration->arena, variable->text)))
            new_from(now, variable);
    }
}

static void migrate_network(NewValue *env, const JsonNode *training) {
    Migration *migration = env->migration;
    for (const Mapping *row = DEVICES; row->from; row++) {
        const JsonNode *old = json_at(json_get(training, "nccl"), row->from);
        NewValue *variable = new_at(env, row->to);
        if (old && !(json_string(old) && !old->text[0]))
            carry_variable(variable, old);
        else if (row->needed && (!variable->json || str_equal(variable->json, "\"\"")))
            new_changeme(variable, row->needed);
        migration_drop(migration, old, "it is empty");
    }
    apply_mappings(env, training, DISTRIBUTED);
    const char *address = json_string(json_at(training, "/jax_distributed/coordinator_ip"));
    address = str_trimmed(migration->arena, address ? address : "");
    if (address[0] && !str_equal_any_case(address, "auto"))
        migration_note(migration, "to keep %s as the coordinator, put that host first in the cluster file",
                       quoted(migration->arena, address));
}

/* On Broadcom cards the old job copied a mounted driver over the image's. A volume in that place does the same. */
static void mount_driver(NewConfig *config, const JsonNode *training) {
    Migration *migration = config->root->migration;
    const char *card = json_string(json_get(training, "nic_type"));
    const JsonNode *mounted = json_at(training, "/rdma_lib/container_mount_file");
    const JsonNode *target = json_at(training, "/rdma_lib/container_dest_file");
    if ((card && !str_contains_any_case(card, "thor")) || !json_string(mounted) || !json_string(target) ||
        !mounted->text[0] || !target->text[0])
        return;
    const JsonNode *old = json_first(json_at(migration->old, "/container/runtime/args/volumes"));
    NewValue *volume = new_at(config->root, "/container/runtime/args/volumes")->child;
    for (; old && volume; old = old->next, volume = volume->next) {
        char *rest = arena_string(migration->arena, old->text);
        const char *source = str_split(&rest, ':');
        if (!rest || !str_equal(str_split(&rest, ':'), mounted->text))
            continue;
        new_from(new_string(volume, arena_format(migration->arena, "%s:%s:ro", source, target->text)), old);
        new_from(volume, mounted);
        new_from(volume, target);
        migration_note(migration, "the RDMA driver that the old job copied into place is now mounted there, read-only");
        return;
    }
    migration_note(migration, "the old job copied %s to %s; mount the driver there instead",
                   quoted(migration->arena, mounted->text), quoted(migration->arena, target->text));
}

/* A CVS that has learnt to read it spells it shm_size. */
static void drop_shm_size(NewConfig *config) {
    Migration *migration = config->root->migration;
    const JsonNode *old = json_at(migration->old, "/container/runtime/args/shm-size");
    if (old)
        new_at(config->root, "/container/runtime/args/shm-size")->json = NULL;
    migration_drop(migration, old, "CVS never passed it to docker");
}

void maxtext_migrate_container(NewConfig *config, const JsonNode *training) {
    Migration *migration = config->root->migration;
    august_container(config);
    drop_shm_size(config);
    NewValue *env = new_at(config->root, "/container/env");
    migrate_own_variables(env, training);
    if (migration->distributed) {
        migrate_network(env, training);
        mount_driver(config, training);
    } else {
        apply_mappings(env, training, SINGLE);
    }
    keep_repeated_variables(env, json_get(training, "env_vars"));
    migration_drop(migration, json_get(training, "distributed"), "NCCL_IB_HCA, or its absence, now tells the mode");
}
