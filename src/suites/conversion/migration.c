/* A migration's new configs and their names, its notes and its reasons. */
#include "suites/conversion/migration.h"

#include "base/path.h"
#include "base/str.h"
#include "suites/conversion/account.h"
#include "training/limits/thresholds.h"
#include "training/training.h"

enum { MAX_CONFIGS = 1000, LONGEST_NAME_PART = 60, LONGEST_KEPT_NAME = 200 };

const Converter *converter_for(const Suite *suite, const OlderFormat *format) {
    for (const Converter *converter = suite->training->converters; converter && converter->format; converter++) {
        if (str_equal(converter->format, format->name))
            return converter;
    }
    return NULL;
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

/* A user's text as part of a file's name. It must not seem to tell the mode. */
static const char *name_part(Arena *arena, const char *text, const char *otherwise) {
    if (!text || !is_alphanumeric(text[0]) || str_contains_any_case(text, "single") ||
        str_contains_any_case(text, "distributed"))
        return otherwise;
    char *part = str_lower(arena, arena_format(arena, "%.*s", LONGEST_NAME_PART, text));
    for (char *c = part; *c; c++) {
        if (!is_alphanumeric(*c) && !is_one_of(*c, "._-"))
            *c = '-';
    }
    return part;
}

/* Letter case does not tell names apart on every file system. */
static bool take_name(Migration *migration, const char *name) {
    void **slot = map_slot(migration->arena, migration->names, str_lower(migration->arena, name));
    const bool is_free = !*slot;
    *slot = migration;
    return is_free;
}

/* The old file's name without its ending, or NULL if it would mislead. */
static const char *kept_name(const Migration *migration, const char *gpu, bool distributed) {
    const char *name = path_name(migration->old->source->path);
    const Gpu *named = gpu_of_file(name);
    if (!str_ends(name, ".json") || str_ends(name, THRESHOLDS_SUFFIX) || strlen(name) > LONGEST_KEPT_NAME ||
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
    for (size_t number = 2; !take_name(migration, name); number++)
        name = arena_format(arena, "%s_%zu_%s", start, number, mode);
    return name;
}

static NewValue *new_file(Migration *migration) {
    NewValue *root = arena_alloc(migration->arena, sizeof *root);
    *root = (NewValue){migration, .bracket = '{'};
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
