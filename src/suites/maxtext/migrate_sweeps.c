/* An old sweep's name was only a label, and a new key sets values. So the key is made of what the old job ran with. */
#include "base/number.h"
#include "base/str.h"
#include "config/document.h"
#include "suites/maxtext/maxtext.h"
#include "suites/maxtext/migrate.h"
#include "training/jobs/sweep.h"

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

/* The metrics have kept their names. */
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

void maxtext_migrate_sweeps(NewConfig *config, const JsonNode *training) {
    Migration *migration = config->root->migration;
    Sweeps sweeps = {migration, config, .base = json_get(training, "maxtext_config")};
    const JsonNode *enabled = old_of_type(migration, json_get(training, "enabled_sweep_list"), CVSCONF_ARRAY);
    add_cells(&sweeps, old_of_type(migration, json_get(training, "sweeps"), CVSCONF_ARRAY));
    add_runs(&sweeps, enabled);
    rename_checkpoint_sweep(&sweeps, json_at(training, "/checkpoint_resume/sweep"), !json_first(enabled));
    add_limits(&sweeps);
}
