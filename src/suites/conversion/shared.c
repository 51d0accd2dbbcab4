#include "suites/conversion/shared.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "config/document.h"
#include "training/container/network.h"
#include "training/limits/thresholds.h"

/* The nested formats call the MI325X "mi325". */
static const Gpu *gpu_meant(Arena *arena, const char *name) {
    const Gpu *gpu = name ? gpu_named(str_upper(arena, name)) : NULL;
    return gpu || !name ? gpu : gpu_named(str_concat(arena, str_upper(arena, name), "X", ""));
}

static void ask_for_gpu(NewConfig *config) {
    Arena *arena = config->root->migration->arena;
    new_changeme(new_member(config->root, "gpu_name"),
                 str_concat(arena, "the old config names none of ", word_list(arena, GPU_NAMES, "or"), ""));
}

/* The August formats */

NewConfig *august_add_config(Migration *migration, const char *model) {
    static const Mapping ROWS[] = {
        {"/schema_version", .dropped = "the current format has no version"},
        {"/framework", .dropped = "the file's name now tells the suite"},
        {"/gpu_arch", .dropped = "the current format has no such GPU"},
        {"/enforce_thresholds", "/enforce_thresholds", .fallback = "true"},
        {0},
    };
    const JsonNode *arch = json_get(migration->old, "gpu_arch");
    const Gpu *gpu = gpu_meant(migration->arena, json_string(arch));
    NewConfig *config = migration_add_config(migration, NULL, gpu ? gpu->name : NULL, model, migration->distributed);
    if (gpu)
        new_from(new_string(new_member(config->root, "gpu_name"), gpu->name), arch);
    else
        ask_for_gpu(config);
    apply_mappings(config->root, migration->old, ROWS);
    return config;
}

void august_container(NewConfig *config) {
    const JsonNode *old = json_get(config->root->migration->old, "container");
    NewValue *container = new_member(config->root, "container");
    carry_without_comments(container, json_is(old, CVSCONF_OBJECT) ? old : NULL);
    if (!json_get(old, "name"))
        new_changeme(new_member(container, "name"), "a name for the container");
    if (!json_get(old, "image"))
        new_changeme(new_member(container, "image"), "the image to train in");
    if (!json_at(old, "/runtime/name"))
        new_string(new_at(container, "/runtime/name"), "docker");
}

void note_cell_without_limits(Migration *migration, const char *key) {
    if (migration->old_thresholds)
        migration_gap(migration, "the cell %s has no limits. Write them, or " SET_LIMITS_ANEW,
                      quoted(migration->arena, key));
}

/* The nested formats */

static bool is_block(const JsonNode *node) {
    return node->key && !json_is_comment(node) && json_is(node, CVSCONF_OBJECT);
}

static NewConfig *add_nested_config(Migration *migration, const JsonNode *part, bool distributed) {
    const Gpu *gpu = gpu_meant(migration->arena, part->key);
    NewConfig *config =
        migration_add_config(migration, part, gpu ? gpu->name : part->key, part->parent->key, distributed);
    if (gpu)
        new_string(new_member(config->root, "gpu_name"), gpu->name);
    else
        ask_for_gpu(config);
    new_json(new_member(config->root, "enforce_thresholds"), "true");
    return config;
}

/* The nested formats had more placeholders than {user-id}. Some came from the cluster file. */
static void rewrite_placeholders(NewValue *value) {
    static const struct {
        char old[20], current[20];
    } PLACEHOLDERS[] = {{"{user}", "{user-id}"},
                        {"{home}", "/home/{user-id}"},
                        {"{home-mount-dir}", CHANGEME},
                        {"{node-dir-name}", CHANGEME},
                        {"{run_dir}", CHANGEME}};
    Migration *migration = value->migration;
    for (size_t i = 0; value->json && i < COUNT_OF(PLACEHOLDERS); i++) {
        const char *old = PLACEHOLDERS[i].old, *rest = value->json;
        if (!strstr(rest, old))
            continue;
        Text text = text_new(migration->arena);
        for (const char *at; (at = strstr(rest, old)); rest = at + strlen(old)) {
            text_add_bytes(&text, rest, (size_t)(at - rest));
            text_add(&text, PLACEHOLDERS[i].current);
        }
        text_add(&text, rest);
        value->json = text_string(&text);
        migration_note(migration, "CVS no longer fills in %s, so it is now %s", old, PLACEHOLDERS[i].current);
    }
    for (NewValue *child = value->child; child; child = child->next)
        rewrite_placeholders(child);
}

/* Notes which job the old limits were for. A limit that is still to fill in may come from any job, so then no trainer
 * is recorded. config.nnodes was shared with the single jobs, which ran on one node. */
static void find_job_of_limits(NewConfig *config, bool distributed) {
    const NewValue *cell = config->thresholds->child;
    bool all_set = cell->child && !cell->needed;
    for (const NewValue *spec = cell->child; spec; spec = spec->next)
        all_set = all_set && !spec->children[spec->count - 1]->needed;
    if (!all_set)
        config->limits_trainer = NULL;
    const JsonNode *written = json_at(config->root->migration->old, "/config/nnodes");
    int64_t nodes;
    if (!distributed)
        config->limits_nodes = 1;
    else if (written && parse_count(written->text, &nodes) && nodes > 1 && nodes <= LIMIT_NODES)
        config->limits_nodes = nodes;
}

void nested_each_config(Migration *migration, void (*convert)(NewConfig *config, bool distributed)) {
    for (int distributed = 0; distributed < 2; distributed++) {
        JSON_EACH (model, json_at(migration->old, migration->format->models[distributed])) {
            JSON_EACH (part, is_block(model) ? model : NULL) {
                if (!is_block(part))
                    continue;
                NewConfig *config = add_nested_config(migration, part, distributed);
                convert(config, distributed);
                rewrite_placeholders(config->root);
                find_job_of_limits(config, distributed);
            }
        }
    }
}

void nested_container(NewConfig *config, const JsonNode *settings, const char *name, const char *image) {
    const Mapping rows[] = {
        {NULL, "/lifetime", .fallback = "\"per_run\""},
        {"/container_name", "/name", .fallback = name, .needed = "a name for the container"},
        {"/container_image", "/image", .fallback = image, .needed = "the image to train in"},
        {NULL, "/runtime/name", .fallback = "\"docker\""},
        {NULL, "/runtime/args/network", .fallback = "\"host\""},
        {NULL, "/runtime/args/ipc", .fallback = "\"host\""},
        {NULL, "/runtime/args/privileged", .fallback = "true"},
        {"/container_config/device_list", .to = "/runtime/args/devices"},
        {"/shm_size", .dropped = "the container shares the host's /dev/shm, through ipc"},
        {0},
    };
    NewValue *container = new_member(config->root, "container");
    apply_mappings(container, settings, rows);
    JSON_EACH (volume, json_at(settings, "/container_config/volume_dict")) {
        if (!volume->key || json_is_comment(volume) || !json_string(volume))
            continue;
        const char *text = str_concat(container->migration->arena, volume->key, ":", volume->text);
        new_from(new_string(new_item(new_at(container, "/runtime/args/volumes")), text), volume);
    }
}

/* An old limit may be a number in a string. */
static void carry_limit(NewValue *cell, const JsonNode *old) {
    Arena *arena = cell->migration->arena;
    NewValue *spec = new_member(cell, str_concat(arena, METRIC_PREFIX, old->key, ""));
    new_string(new_member(spec, "kind"), "min");
    NewValue *value = new_member(spec, "value");
    double number;
    if (parse_number(str_trimmed(arena, old->text), &number)) {
        new_from(new_json(value, number_text(arena, number)), old);
    } else if (holds_changeme(old->text)) {
        new_from(new_changeme(value, "the limit, as a number without quotes"), old);
    } else {
        new_changeme(value, "the limit, as a number without quotes");
        migration_lose(cell->migration, old, "it is not a number");
    }
}

void nested_limits(const NewConfig *config, NewValue *cell, const char *const *speeds, const char *const *costs) {
    Migration *migration = cell->migration;
    const JsonNode *limits = json_get(config->part, "result_dict");
    if (!json_is(limits, CVSCONF_OBJECT))
        migration_lose(migration, limits, "it is not an object");
    JSON_EACH (limit, json_is(limits, CVSCONF_OBJECT) ? limits : NULL) {
        const bool is_cost = str_listed(limit->key, costs);
        if (is_cost || str_listed(limit->key, speeds))
            carry_limit(cell, limit);
        else if (!json_is_comment(limit))
            migration_lose(migration, limit, "the old job measured no such figure");
        if (is_cost)
            migration_note(
                migration,
                "the old job failed a run whose %s was below its limit, so that is a min; you may want a max",
                limit->key);
    }
    if (!cell->child)
        migration_gap(migration, "%s.json has no limits, so any speed passes. Run it, and calibrate", config->name);
}

/* The block `config`, in the formats that have one */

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
