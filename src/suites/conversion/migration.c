#include "suites/conversion/migration.h"

#include "base/limits.h"
#include "base/path.h"
#include "base/str.h"
#include "config/document.h"
#include "training/limits/thresholds.h"

enum { MAX_CONFIGS = 1000, MAX_NAME_PART_BYTES = 60, MAX_KEPT_NAME_BYTES = 200, BYTES_PER_VALUE = 128 };

const Converter *converter_for(const Suite *suite, const OlderFormat *format) {
    for (const Converter *converter = suite->training->converters; converter && converter->format; converter++) {
        if (str_equal(converter->format, format->name))
            return converter;
    }
    return NULL;
}

/* Refusals, notes and reasons */

const char *old_value_id(Arena *arena, const JsonNode *old) {
    return arena_format(arena, "%d:%u", (int)old->source->role, (unsigned)old->start);
}

void migration_refuse(const Migration *migration, const JsonNode *old, const char *why) {
    old = old ? old : migration->old;
    arena_fail(migration->arena, CVSCONF_BAD_INPUT, "cannot migrate %s: %s %s; nothing was written", old->source->path,
               old->parent ? json_dotted(migration->arena, old) : "it", why);
}

static PRINTF_LIKE(3, 0) void add_line(Migration *migration, StringList *lines, const char *format, va_list arguments) {
    char *line = arena_vformat(migration->arena, format, arguments);
    void **seen = map_slot(migration->arena, &migration->noted, line);
    if (!*seen)
        ARENA_PUSH(migration->arena, lines->items, lines->count, line);
    *seen = line;
}

void migration_note(Migration *migration, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(migration, &migration->notes, format, arguments);
    va_end(arguments);
}

void migration_gap(Migration *migration, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_line(migration, &migration->gaps, format, arguments);
    va_end(arguments);
}

void migration_drop(Migration *migration, const JsonNode *old, const char *reason) {
    void **slot = old ? map_slot(migration->arena, &migration->reasons, old_value_id(migration->arena, old)) : NULL;
    if (slot && !*slot)
        *slot = arena_string(migration->arena, reason);
}

void migration_lose(Migration *migration, const JsonNode *old, const char *reason) {
    migration_drop(migration, old, reason);
    if (old)
        *map_slot(migration->arena, &migration->losses, old_value_id(migration->arena, old)) = migration;
}

/* The new configs and their names */

/* A user's text as part of a file's name, or `otherwise` if the name would then seem to tell a mode. */
static const char *name_part(Arena *arena, const char *text, const char *otherwise) {
    if (!text || !is_alphanumeric(text[0]) || str_contains_any_case(text, "single") ||
        str_contains_any_case(text, "distributed"))
        return otherwise;
    char *part = str_lower(arena, arena_format(arena, "%.*s", MAX_NAME_PART_BYTES, text));
    for (char *c = part; *c; c++) {
        if (!is_alphanumeric(*c) && !is_one_of(*c, "._-"))
            *c = '-';
    }
    return part;
}

/* 0 while a name is free, and then the last number that was tried in its place. Letter case does not tell names apart
 * on every file system. */
static size_t *uses_of_name(Migration *migration, const char *name) {
    Arena *arena = arena_root(migration->arena);
    void **slot = map_slot(arena, migration->names, str_lower(arena, name));
    return *slot = *slot ? *slot : arena_alloc(arena, sizeof(size_t));
}

static bool take_name(Migration *migration, const char *name) {
    size_t *uses = uses_of_name(migration, name);
    const bool is_free = *uses == 0;
    *uses += is_free;
    return is_free;
}

/* The old file's name without its ending, or NULL if it would mislead. */
static const char *kept_name(const Migration *migration, const char *gpu, bool distributed) {
    const char *name = path_name(migration->old->source->path);
    const Gpu *named = gpu_of_file(name);
    if (!str_ends(name, ".json") || str_ends(name, THRESHOLDS_SUFFIX) || strlen(name) > MAX_KEPT_NAME_BYTES ||
        !strstr(name, migration->suite->name) || strchr(name, '{') || is_space(name[0]) ||
        mode_of_file_name(name) != (distributed ? MODE_DISTRIBUTED : MODE_SINGLE) ||
        (named && gpu && !str_equal_any_case(named->name, gpu)))
        return NULL;
    return arena_copy(migration->arena, name, strlen(name) - strlen(".json"));
}

static const char *made_name(Migration *migration, const char *gpu, const char *model, bool distributed) {
    Arena *arena = migration->arena;
    const char *prefix = name_part(arena, gpu, NULL);
    const char *start = arena_format(arena, "%s%s%s_%s", prefix ? prefix : "", prefix ? "_" : "",
                                     migration->suite->name, name_part(arena, model, "model"));
    const char *mode = distributed ? "distributed" : "single";
    const char *name = str_concat(arena, start, "_", mode);
    for (size_t *number = uses_of_name(migration, name); (*number)++ > 0;) {
        name = arena_format(arena, "%s_%zu_%s", start, *number, mode);
        if (take_name(migration, name))
            break;
    }
    return name;
}

static NewValue *new_file(Migration *migration) {
    NewValue *root = new_root(migration->arena, NULL);
    root->migration = migration;
    return root;
}

NewConfig *migration_add_config(Migration *migration, const JsonNode *part, const char *gpu, const char *model,
                                bool distributed) {
    if (migration->config_count == MAX_CONFIGS)
        migration_refuse(migration, NULL, arena_format(migration->arena, "holds over %d configs", MAX_CONFIGS));
    const char *name = part ? NULL : kept_name(migration, gpu, distributed);
    if (!name || !take_name(migration, name))
        name = made_name(migration, gpu, model, distributed);
    NewConfig *config = arena_alloc(migration->arena, sizeof *config);
    *config = (NewConfig){name, new_file(migration), new_file(migration), .part = part};
    /* These come first in the file, whenever they get their values. */
    new_member(config->root, "gpu_name");
    new_member(config->root, "enforce_thresholds");
    new_member(config->root, "threshold_json");
    ARENA_PUSH(migration->arena, migration->configs, migration->config_count, config);
    return config;
}

/* Values of the new files */

/* A nested config repeats its shared part in every new one, so the result can be far larger than the input. */
NewValue *new_json(NewValue *to, const char *json) {
    Migration *migration = to->migration;
    migration->bytes += BYTES_PER_VALUE + (to->key ? strlen(to->key) : 0) + strlen(json);
    if (migration->bytes > 4 * (size_t)LIMIT_EXPANSION_BYTES)
        migration_refuse(migration, NULL, "is too large to convert; split it");
    new_set_text(to, json);
    return to;
}

NewValue *new_string(NewValue *to, const char *text) {
    return new_json(to, json_quoted(to->arena, text));
}

NewValue *new_changeme(NewValue *to, const char *needed) {
    new_string(to, CHANGEME)->needed = needed;
    return to;
}

void new_from(NewValue *to, const JsonNode *old) {
    if (old)
        ARENA_PUSH(to->arena, to->origins, to->origin_count, old);
}

static void copy_value(NewValue *to, const JsonNode *old, bool with_comments) {
    if (!old)
        return;
    if (old->type == CVSCONF_ARRAY)
        new_json(to, "[]");
    else if (old->type != CVSCONF_OBJECT)
        new_json(to, json_written(to->arena, old));
    else if (to->bracket != '{')
        new_json(to, "{}");
    if (!old->child)
        new_from(to, old);
    JSON_EACH (child, old) {
        if (with_comments || !json_is_comment(child))
            copy_value(child->key ? new_member(to, child->key) : new_item(to), child, with_comments);
    }
}

void carry(NewValue *to, const JsonNode *old) {
    copy_value(to, old, true);
}

void carry_without_comments(NewValue *to, const JsonNode *old) {
    copy_value(to, old, false);
}

void carry_as_string(NewValue *to, const JsonNode *old) {
    if (json_is(old, CVSCONF_NUMBER))
        new_from(new_string(to, old->text), old);
    else if (json_is(old, CVSCONF_BOOL))
        new_from(new_string(to, str_equal(old->text, "true") ? "True" : "False"), old);
    else
        carry(to, old);
}

void apply_mappings(NewValue *to, const JsonNode *from, const Mapping *rows) {
    for (const Mapping *row = rows; row->from || row->to; row++) {
        const JsonNode *old = row->from ? json_at(from, row->from) : NULL;
        if (!row->to)
            migration_drop(to->migration, old, row->dropped);
        else if (old && row->as_string)
            carry_as_string(new_at(to, row->to), old);
        else if (old)
            carry(new_at(to, row->to), old);
        else if (row->fallback)
            new_json(new_at(to, row->to), row->fallback);
        else if (row->needed)
            new_changeme(new_at(to, row->to), row->needed);
    }
}

/* The account of the old values */

typedef struct {
    Migration *migration;
    Arena *arena;
    Map carried; /* a ValueOutcome for each old value that is in a new file */
    Map parts;   /* the NewConfig of each `part` */
    Account account;
} Accounting;

static void *look_up(const Accounting *accounting, const Map *map, const JsonNode *old) {
    return map_get(map, old_value_id(accounting->arena, old));
}

static void mark_carried(Accounting *accounting, const JsonNode *old, const NewValue *place, const NewConfig *config) {
    JSON_EACH (child, old) {
        if (!json_is_comment(child))
            mark_carried(accounting, child, place, config);
    }
    if (old->child)
        return;
    void **slot = map_slot(accounting->arena, &accounting->carried, old_value_id(accounting->arena, old));
    ValueOutcome *outcome = *slot;
    if (!outcome) {
        *slot = outcome = arena_alloc(accounting->arena, sizeof *outcome);
        *outcome = (ValueOutcome){old, place, .config = config};
    } else if (outcome->config != config) {
        outcome->config = NULL;
    }
}

static void find_carried(Accounting *accounting, const NewValue *value, const NewConfig *config) {
    for (size_t i = 0; new_is_set(value) && i < value->origin_count; i++)
        mark_carried(accounting, value->origins[i], value, config);
    for (const NewValue *child = value->child; child; child = child->next)
        find_carried(accounting, child, config);
}

static bool is_partly_carried(const Accounting *accounting, const JsonNode *old) {
    JSON_EACH (child, old) {
        if (is_partly_carried(accounting, child))
            return true;
    }
    return look_up(accounting, &accounting->carried, old);
}

static void move_comment(Accounting *accounting, const JsonNode *comment, const NewConfig *config) {
    NewValue *root = comment->source->role == SOURCE_THRESHOLDS ? config->thresholds : config->root;
    const char *key = comment->key;
    while (map_get(&root->members, key))
        key = arena_format(accounting->arena, "%s_%zu", key, root->members.count);
    NewValue *place = new_member(root, key);
    carry(place, comment);
    find_carried(accounting, place, config);
}

/* Moves each comment that the suite did not place. `owner` is NULL in what all the new configs share. */
static void move_comments(Accounting *accounting, const JsonNode *old, const NewConfig *owner) {
    const Migration *migration = accounting->migration;
    const NewConfig *own = look_up(accounting, &accounting->parts, old);
    owner = own ? own : owner;
    if (!json_is_comment(old)) {
        JSON_EACH (child, old)
            move_comments(accounting, child, owner);
    } else if (!look_up(accounting, &migration->reasons, old) && !is_partly_carried(accounting, old)) {
        for (size_t i = 0; i < migration->config_count; i++) {
            if (!owner || owner == migration->configs[i])
                move_comment(accounting, old, migration->configs[i]);
        }
    }
}

/* Comments do not count: they move to the root, whatever becomes of the block that they were in. */
static bool keeps_a_value(const Accounting *accounting, const JsonNode *old) {
    JSON_EACH (child, old) {
        if (!json_is_comment(child) && keeps_a_value(accounting, child))
            return true;
    }
    return look_up(accounting, &accounting->carried, old);
}

/* Whether `old` is a lost cell or limit, as is any part of a threshold file that is dropped whole. */
static bool is_loss(const Accounting *accounting, const JsonNode *old) {
    return look_up(accounting, &accounting->migration->losses, old) ||
           (old->source->role == SOURCE_THRESHOLDS && old->parent && !json_is_comment(old) &&
            !keeps_a_value(accounting, old));
}

static void list_outcomes(Accounting *accounting, const JsonNode *old, const char *reason, const JsonNode *loss) {
    const char *own = look_up(accounting, &accounting->migration->reasons, old);
    reason = own ? own : reason;
    loss = !loss && is_loss(accounting, old) ? old : loss;
    JSON_EACH (child, old)
        list_outcomes(accounting, child, reason, loss);
    if (old->child || !old->parent)
        return;
    const ValueOutcome *carried = look_up(accounting, &accounting->carried, old);
    const bool empty = old->type == CVSCONF_OBJECT || old->type == CVSCONF_ARRAY;
    const ValueOutcome dropped = {old, .reason = empty && !own && !loss ? "it is empty" : reason, .loss = loss};
    ARENA_PUSH(accounting->arena, accounting->account.outcomes, accounting->account.count,
               carried ? *carried : dropped);
}

static bool holds_cells_or_limits(const JsonNode *object) {
    return object->key && str_listed(object->key, STRINGS("combinations", "result_dict"));
}

Account migration_account(Migration *migration, const JsonNode *const *repeated, size_t repeated_count) {
    Accounting accounting = {.migration = migration, .arena = migration->arena};
    for (size_t i = 0; i < migration->config_count; i++) {
        NewConfig *config = migration->configs[i];
        find_carried(&accounting, config->root, config);
        find_carried(&accounting, config->thresholds, config);
        if (config->part)
            *map_slot(accounting.arena, &accounting.parts, old_value_id(accounting.arena, config->part)) = config;
    }
    const JsonNode *const files[] = {migration->old, migration->old_thresholds};
    for (size_t i = 0; i < COUNT_OF(files) && files[i]; i++) {
        move_comments(&accounting, files[i], NULL);
        list_outcomes(&accounting, files[i], "the current format has no such key", NULL);
    }
    for (size_t i = 0; i < repeated_count; i++)
        list_outcomes(&accounting, repeated[i], "its key is written again, and CVS read only the last",
                      holds_cells_or_limits(repeated[i]->parent) ? repeated[i] : NULL);
    return accounting.account;
}
