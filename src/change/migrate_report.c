/* What `migrate` says of one old config. It names places and never values, which may be secrets. */
#include "change/migrate.h"

#include "base/limits.h"
#include "base/path.h"
#include "base/str.h"
#include "config/document.h"

typedef struct {
    const Migration *migration;
    Text *out;
    const char *heading; /* until the first line under it */
} Section;

static void add_line(Section *section, const char *subject, const char *separator, const char *rest) {
    if (section->heading)
        text_line(section->out, "  %s:", section->heading);
    section->heading = NULL;
    text_line(section->out, "    %s%s%s", subject, separator, rest);
    if (section->out->size > LIMIT_EXPANSION_BYTES)
        migration_refuse(section->migration, NULL, "has too many values to list; convert fewer at once");
}

static const char *in_file(Arena *arena, bool thresholds, const char *place) {
    return str_concat(arena, thresholds ? "(thresholds) " : "", place, "");
}

static const char *old_name(Arena *arena, const JsonNode *old) {
    return in_file(arena, old->source->role == SOURCE_THRESHOLDS, json_dotted(arena, old));
}

static const char *new_name(const Migration *migration, const Outcome *outcome) {
    const NewValue *root = outcome->place;
    while (root->parent)
        root = root->parent;
    bool thresholds = false;
    for (size_t i = 0; i < migration->config_count; i++)
        thresholds |= root == migration->configs[i]->thresholds;
    const char *name = in_file(migration->arena, thresholds, new_dotted(outcome->place));
    if (migration->config_count == 1 || !outcome->config)
        return name;
    return str_concat(migration->arena, name, " in ", outcome->config->name);
}

static void list_carried(const Migration *migration, Account account, Text *out) {
    Section section = {migration, out, "carried over"};
    size_t unmoved = 0;
    for (const Outcome *outcome = account.outcomes; outcome < account.outcomes + account.count; outcome++) {
        if (!outcome->place)
            continue;
        const char *from = old_name(out->arena, outcome->old);
        const char *to = new_name(migration, outcome);
        if (str_equal(from, to))
            unmoved++;
        else
            add_line(&section, from, " -> ", to);
    }
    if (unmoved)
        add_line(&section, arena_format(out->arena, "%zu value%s", unmoved, plural(unmoved)), " ", "in the same place");
}

static void list_placeholders(Section *section, const NewValue *value) {
    if (value->key && value->key[0] == '_')
        return;
    if (value->json && holds_changeme(value->json))
        add_line(section, new_dotted(value), ": ", value->needed ? value->needed : "it was not filled in before");
    for (const NewValue *child = value->child; child; child = child->next)
        list_placeholders(section, child);
}

static const char *path_of(Arena *arena, const char *folder, const NewConfig *config, const char *ending) {
    return path_join(arena, folder, str_concat(arena, config->name, ending, ""));
}

void report_migration(const Migration *migration, Account account, const char *folder, Text *out) {
    Arena *arena = out->arena;
    text_line(out, "%s: %s, in %s", migration->old->source->path, migration->suite->recognition->title,
              migration->format->name);
    for (size_t i = 0; i < migration->config_count; i++) {
        text_line(out, "  wrote %s", path_of(arena, folder, migration->configs[i], ".json"));
        text_line(out, "  wrote %s", path_of(arena, folder, migration->configs[i], "_threshold.json"));
    }
    list_carried(migration, account, out);
    Section section = {migration, out, "dropped"};
    for (size_t i = 0; i < account.count; i++) {
        if (!account.outcomes[i].place)
            add_line(&section, old_name(arena, account.outcomes[i].old), ": ", account.outcomes[i].reason);
    }
    section.heading = "note";
    for (size_t i = 0; i < migration->note_count; i++)
        add_line(&section, migration->notes[i], "", "");
    for (size_t i = 0; i < migration->config_count; i++) {
        const NewConfig *config = migration->configs[i];
        section.heading = str_concat(arena, "to fill in, in ", path_of(arena, folder, config, ".json"), "");
        list_placeholders(&section, config->root);
        section.heading = str_concat(arena, "to fill in, in ", path_of(arena, folder, config, "_threshold.json"), "");
        list_placeholders(&section, config->thresholds);
    }
    text_add_char(out, '\n');
}
