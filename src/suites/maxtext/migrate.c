#include "suites/maxtext/migrate.h"

#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "config/document.h"
#include "suites/conversion/shared.h"
#include "suites/maxtext/jobs.h"
#include "training/jobs/sweep.h"

/* Settings that the old job wrote over in maxtext_config and in overrides. Some would now have an effect. */
static const Mapping OVERWRITTEN[] = {
    {"/steps", .dropped = "the old job used training.steps instead"},
    {"/enable_checkpointing", .dropped = "the old job used training.enable_checkpointing instead"},
    {"/tokenizer_path", .dropped = "the old job used training.tokenizer.tokenizer_path instead"},
    {"/run_name", .dropped = "CVS names the run itself"},
    {"/base_output_directory", .dropped = "CVS writes below paths.log_dir"},
    {0},
};

/* `old` if it has that type. Otherwise a null is dropped, and any other value is refused. */
static const JsonNode *old_of_type(Migration *migration, const JsonNode *old, cvsconf_type type) {
    if (!old || json_is(old, type))
        return old;
    if (old->type != CVSCONF_NULL)
        migration_refuse(migration, old, type == CVSCONF_ARRAY ? "is not a list" : "is not an object");
    migration_drop(migration, old, "it is empty");
    return NULL;
}

/* The reason for which `table` drops a member, or NULL if it has no row for it. */
static const char *reason_in(const Mapping *table, const JsonNode *member) {
    while (table->from && !str_equal(member->key, table->from + 1))
        table++;
    return table->dropped;
}

/* Drops a setting if the old job wrote over it, and returns whether it did. */
static bool drop_overwritten_setting(Migration *migration, const JsonNode *setting) {
    const char *reason = reason_in(OVERWRITTEN, setting);
    if (reason)
        migration_drop(migration, setting, reason);
    return reason;
}

/* The container. The old job exported env_vars, and then its own variables over them. */

#define SET_BY_CVS "CVS sets it for each node"
#define NOT_EXPORTED "the old job never exported it; only env_vars could set it"

/* The members of env_vars that CVS now sets itself. */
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

/* The members of the block nccl. The old job exported only those that are not empty. */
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
    if (has_xla_flags && str_equal(variable->key, "XLA_FLAGS"))
        return "xla_flags replaced it";
    if (!migration->distributed && str_equal(variable->key, "NCCL_IB_HCA"))
        return "a single job ran without RDMA, and this variable now marks a distributed one";
    return reason_in(LAUNCHER_VARIABLES, variable);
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

/* No CVS reads shm-size; those that take the setting spell it shm_size. */
static void drop_shm_size(NewConfig *config) {
    Migration *migration = config->root->migration;
    const JsonNode *old = json_at(migration->old, "/container/runtime/args/shm-size");
    if (old)
        new_at(config->root, "/container/runtime/args/shm-size")->json = NULL;
    migration_drop(migration, old, "CVS never passed it to docker");
}

static void migrate_container(NewConfig *config, const JsonNode *training) {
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

/* The sweeps and their limits. An old sweep's name was only a label, while a new key sets values. So the key is made
 * of what the old job ran with. */

typedef struct {
    const JsonNode *old;
    const char *key;
    bool runs;
} OldSweep;

typedef struct {
    Migration *migration;
    NewConfig *config;
    const JsonNode *base; /* maxtext_config */
    Map by_name;          /* of OldSweep */
    Map keys;
} Sweeps;

enum { PART_BATCH, PART_PRECISION, PART_LENGTH, PART_COUNT };

static const struct {
    char name[12], setting[24];
} PARTS[PART_COUNT] = {{"BS", "per_device_batch_size"}, {"PRECISION", "quantization"}, {"SL", "max_target_length"}};

static const JsonNode *setting_used(const Sweeps *sweeps, const JsonNode *overrides, const char *key) {
    const JsonNode *own = json_get(overrides, key);
    return own ? own : json_get(sweeps->base, key);
}

/* How a key spells the value of that part; NULL if it cannot. */
static const char *part_text(const Sweeps *sweeps, const JsonNode *overrides, int part) {
    const JsonNode *value = setting_used(sweeps, overrides, PARTS[part].setting);
    int64_t count;
    if (part != PART_PRECISION)
        return value && parse_count(value->text, &count) ? value->text : NULL;
    const char *gpu = json_string(json_get(sweeps->migration->old, "gpu_arch"));
    const char *dtype = json_string(setting_used(sweeps, overrides, "dtype"));
    if (!json_string(value))
        return NULL;
    if (!value->text[0])
        return !dtype || str_equal(dtype, "bfloat16") ? "BF16" : NULL;
    return gpu && !holds_changeme(gpu) && str_equal(value->text, maxtext_fp8_of_key(gpu)) ? "FP8" : NULL;
}

/* A part without "=" is a label, which tells apart sweeps that differ only in their bodies. */
static const char *free_key(Sweeps *sweeps, const JsonNode *sweep, const char *const *texts) {
    Arena *arena = sweeps->migration->arena;
    const char *key = "";
    for (int part = 0; part < PART_COUNT; part++) {
        if (texts[part])
            key = arena_format(arena, "%s%s%s=%s", key, key[0] ? "," : "", PARTS[part].name, texts[part]);
    }
    if (!key[0] || map_get(&sweeps->keys, key))
        key = arena_format(arena, "%s%ssweep%u", key, key[0] ? "," : "", (unsigned)sweep->index + 1);
    *map_slot(arena, &sweeps->keys, key) = sweeps;
    return key;
}

static const char *add_cell(Sweeps *sweeps, const JsonNode *sweep) {
    Migration *migration = sweeps->migration;
    const JsonNode *overrides = old_of_type(migration, json_get(sweep, "maxtext_overrides"), CVSCONF_OBJECT);
    const char *texts[PART_COUNT];
    for (int part = 0; part < PART_COUNT; part++)
        texts[part] = part_text(sweeps, overrides, part);
    const char *key = free_key(sweeps, sweep, texts);
    NewValue *cell = new_json(new_member(new_member(sweeps->config->root, "sweeps"), key), "{}");
    new_from(cell, json_get(sweep, "name"));
    JSON_EACH (setting, overrides) {
        bool in_key = false;
        for (int part = 0; part < PART_COUNT; part++)
            in_key = in_key || (texts[part] && str_equal(setting->key, PARTS[part].setting));
        if (in_key)
            new_from(cell, setting);
        else if (!drop_overwritten_setting(migration, setting))
            carry(new_member(cell, setting->key), setting);
    }
    JSON_EACH (member, sweep) {
        if (json_is_comment(member))
            carry(new_member(cell, member->key), member);
    }
    return key;
}

static void add_cells(Sweeps *sweeps, const JsonNode *list) {
    Migration *migration = sweeps->migration;
    JSON_EACH (sweep, list) {
        const char *name = json_string(json_get(sweep, "name"));
        if (!name)
            migration_refuse(migration, sweep, "needs a name, which ties it to its limits");
        void **slot = map_slot(migration->arena, &sweeps->by_name, name);
        if (!*slot)
            *slot = arena_alloc(migration->arena, sizeof(OldSweep));
        ((OldSweep *)*slot)->old = sweep;
    }
    JSON_EACH (sweep, list) {
        OldSweep *named = map_get(&sweeps->by_name, json_get(sweep, "name")->text);
        if (named->old == sweep)
            named->key = add_cell(sweeps, sweep);
        else
            migration_lose(migration, sweep, "a later sweep has this name, and ran in its place");
    }
}

static void add_runs(const Sweeps *sweeps, const JsonNode *enabled) {
    NewValue *runs = new_member(sweeps->config->root, "runs");
    JSON_EACH (name, enabled) {
        OldSweep *sweep = map_get(&sweeps->by_name, name->text);
        if (!sweep || sweep->runs) {
            (sweep ? migration_drop : migration_lose)(sweeps->migration, name,
                                                      sweep ? "it is listed twice" : "it names no sweep");
            continue;
        }
        sweep->runs = true;
        new_from(new_string(new_item(runs), sweep->key), name);
    }
    if (json_first(enabled) && sweeps->by_name.count && !new_is_set(runs))
        new_changeme(new_item(runs), "the key of a sweep to run; enabled_sweep_list names none that exists");
}

static void rename_checkpoint_sweep(const Sweeps *sweeps, const JsonNode *name, bool all_run) {
    if (!json_string(name) || !name->text[0])
        return;
    const OldSweep *sweep = map_get(&sweeps->by_name, name->text);
    NewValue *place = new_string(new_at(sweeps->config->root, "/checkpoint_resume/sweep"), "");
    if (sweep && (all_run || sweep->runs))
        new_from(new_string(place, sweep->key), name);
    else
        migration_drop(sweeps->migration, name, "it names no enabled sweep, so the old job took the first");
}

/* Carries the limits over under the cells' new keys. The metrics have kept their names. */
static void add_limits(const Sweeps *sweeps) {
    const JsonNode *file = sweeps->migration->old_thresholds;
    JSON_EACH (cell, json_is(file, CVSCONF_OBJECT) ? file : NULL) {
        const OldSweep *sweep = map_get(&sweeps->by_name, cell->key);
        if (sweep || (!sweeps->by_name.count && str_equal(cell->key, DEFAULT_CELL)))
            carry(new_member(sweeps->config->thresholds, sweep ? sweep->key : DEFAULT_CELL), cell);
        else if (!json_is_comment(cell))
            migration_drop(sweeps->migration, cell, "no sweep has this cell's name");
    }
    const NewValue *cells = new_member(sweeps->config->root, "sweeps");
    for (const NewValue *cell = cells->child; cell; cell = cell->next) {
        if (!map_get(&sweeps->config->thresholds->members, cell->key))
            note_cell_without_limits(sweeps->migration, cell->key);
    }
    if (!cells->child && !map_get(&sweeps->config->thresholds->members, DEFAULT_CELL))
        note_cell_without_limits(sweeps->migration, DEFAULT_CELL);
}

static void migrate_sweeps(NewConfig *config, const JsonNode *training) {
    Migration *migration = config->root->migration;
    Sweeps sweeps = {migration, config, .base = json_get(training, "maxtext_config")};
    const JsonNode *enabled = old_of_type(migration, json_get(training, "enabled_sweep_list"), CVSCONF_ARRAY);
    add_cells(&sweeps, old_of_type(migration, json_get(training, "sweeps"), CVSCONF_ARRAY));
    add_runs(&sweeps, enabled);
    rename_checkpoint_sweep(&sweeps, json_at(training, "/checkpoint_resume/sweep"), !json_first(enabled));
    add_limits(&sweeps);
}

/* The rest of the config. */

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

static const char *const USUAL_SCRIPTS[] = {"/workspace/maxtext/src/maxtext/trainers/pre_train/train.py",
                                            "/workspace/maxtext/src/MaxText/train.py", NULL};

/* The old loader read a switch from words such as "off" too. */
static bool was_false(const JsonNode *old) {
    return old && str_find_any_case(old->text, FALSE_WORDS);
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

static void convert_august(Migration *migration) {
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
    migrate_container(config, training);

    NewValue *params = new_member(config->root, "train_params");
    apply_mappings(params, migration->old, PARAMS);
    append_train_script(new_member(params, "train_script_paths"), training);
    migrate_settings(new_member(params, "maxtext_config"), training);
    apply_mappings(config->root, training, TESTS);
    migrate_sweeps(config, training);

    if (was_false(json_get(training, "verify_dmesg")))
        migration_note(migration, "verify_dmesg was false, and the current format has no such switch");
}

const Converter MAXTEXT_CONVERTERS[] = {{AUGUST_FORMAT, convert_august}, {0}};
