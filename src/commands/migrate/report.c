/* What `migrate` says of one old config, starting with what the user must do. It names places and never values, which
 * may be secrets. */
#include "commands/migrate/report.h"

#include "base/limits.h"
#include "base/path.h"
#include "base/str.h"
#include "config/document.h"
#include "training/limits/thresholds.h"

/* The lines for the placeholders of one new file. */
typedef struct {
    const char **lines;
    size_t count;
} Placeholders;

void section_add(Section *section, const char *subject, const char *separator, const char *rest) {
    if (section->heading)
        text_line(section->out, "  %s:", section->heading);
    section->heading = NULL;
    text_line(section->out, "    %s%s%s", subject, separator, rest);
    if (section->out->size > LIMIT_EXPANSION_BYTES)
        migration_refuse(section->migration, NULL, "has too many values to list; convert fewer at once");
}

const char *in_file(Arena *arena, bool thresholds, const char *place) {
    return str_concat(arena, thresholds ? "(thresholds) " : "", place, "");
}

static void find_placeholders(Arena *arena, const NewValue *value, Placeholders *found) {
    if (value->key && value->key[0] == '_')
        return;
    if ((value->json && holds_changeme(value->json)) ||
        (value->key && new_is_set(value) && holds_changeme(value->key))) {
        const char *line =
            str_concat(arena, new_dotted(value), value->needed ? ": " : "", value->needed ? value->needed : "");
        ARENA_PUSH(arena, found->lines, found->count, line);
    }
    for (const NewValue *child = value->child; child; child = child->next)
        find_placeholders(arena, child, found);
}

static const char *path_of(Arena *arena, const char *folder, const NewConfig *config, bool thresholds) {
    return path_join(arena, folder, str_concat(arena, config->name, thresholds ? "_" THRESHOLDS_SUFFIX : ".json", ""));
}

static size_t *tally_of(Arena *arena, Map *tallies, const char *line) {
    void **slot = map_slot(arena, tallies, line);
    if (!*slot)
        *slot = arena_array(arena, 1, sizeof(size_t));
    return *slot;
}

/* Of the new configs, or of their threshold files. One that all of several have is listed once. Returns how many. */
static size_t list_placeholders(Section *section, const char *folder, bool thresholds) {
    const Migration *migration = section->migration;
    Arena *arena = section->out->arena;
    const size_t count = migration->config_count;
    Placeholders *files = arena_array(arena, count, sizeof *files);
    Map tallies = {0};
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const NewConfig *config = migration->configs[i];
        find_placeholders(arena, thresholds ? config->thresholds : config->root, &files[i]);
        for (size_t j = 0; j < files[i].count; j++, total++)
            ++*tally_of(arena, &tallies, files[i].lines[j]);
    }
    const size_t in_all = count > 1 ? count : 0;
    section->heading =
        arena_format(arena, "to fill in, in each of the %zu %s", count, thresholds ? "threshold files" : "configs");
    for (size_t j = 0; j < files[0].count; j++) {
        if (*tally_of(arena, &tallies, files[0].lines[j]) == in_all)
            section_add(section, files[0].lines[j], "", "");
    }
    for (size_t i = 0; i < count; i++) {
        section->heading =
            str_concat(arena, "to fill in, in ", path_of(arena, folder, migration->configs[i], thresholds), "");
        for (size_t j = 0; j < files[i].count; j++) {
            if (*tally_of(arena, &tallies, files[i].lines[j]) != in_all)
                section_add(section, files[i].lines[j], "", "");
        }
    }
    return total;
}

static void list_outcome(Section *section, const JsonNode *old, const char *reason) {
    Arena *arena = section->out->arena;
    section_add(section, in_file(arena, old->source->role == SOURCE_THRESHOLDS, json_dotted(arena, old)), ": ", reason);
}

/* Returns whether there are any. */
static bool list_losses(Section *section, Account account) {
    section->heading = "cells and limits that were not carried over";
    for (size_t i = 0; i < section->migration->gaps.count; i++)
        section_add(section, section->migration->gaps.items[i], "", "");
    const JsonNode *last = NULL;
    for (size_t i = 0; i < account.count; i++) {
        const Outcome *outcome = &account.outcomes[i];
        if (outcome->loss && outcome->loss != last)
            list_outcome(section, last = outcome->loss, outcome->reason);
    }
    return !section->heading;
}

static void list_dropped(Section *section, Account account) {
    section->heading = "dropped";
    for (size_t i = 0; i < account.count; i++) {
        if (!account.outcomes[i].place && !account.outcomes[i].loss)
            list_outcome(section, account.outcomes[i].old, account.outcomes[i].reason);
    }
}

void report_migration(const Migration *migration, Account account, const char *folder, LeftToDo *left, Text *out) {
    Arena *arena = out->arena;
    text_line(out, "%s: %s, in %s", migration->old->source->path, migration->suite->training->recognition->title,
              migration->format->name);
    for (size_t i = 0; i < migration->config_count; i++) {
        text_line(out, "  wrote %s", path_of(arena, folder, migration->configs[i], false));
        text_line(out, "  wrote %s", path_of(arena, folder, migration->configs[i], true));
    }
    Section section = {migration, .out = out};
    left->with_losses += list_losses(&section, account);
    left->placeholders += list_placeholders(&section, folder, false);
    left->placeholders += list_placeholders(&section, folder, true);
    section.heading = "note";
    for (size_t i = 0; i < migration->notes.count; i++)
        section_add(&section, migration->notes.items[i], "", "");
    list_dropped(&section, account);
    report_moves(migration, account, out);
    text_add_char(out, '\n');
}
