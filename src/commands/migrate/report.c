#include "commands/migrate/report.h"

#include "base/limits.h"
#include "base/path.h"
#include "base/str.h"
#include "config/document.h"
#include "training/limits/thresholds.h"

typedef struct {
    const Migration *migration;
    Text *out;
    const char *heading; /* printed with the first line under it, and then NULL */
} ReportSection;

static void section_add(ReportSection *section, const char *subject, const char *separator, const char *rest) {
    if (section->heading)
        text_line(section->out, "  %s:", section->heading);
    section->heading = NULL;
    text_line(section->out, "    %s%s%s", subject, separator, rest);
    if (section->out->size > LIMIT_EXPANSION_BYTES)
        migration_refuse(section->migration, NULL, "has too many values to list; convert fewer at once");
}

/* The name of a place, which says so if it is in a threshold file. */
static const char *in_file(Arena *arena, bool thresholds, const char *place) {
    return str_concat(arena, thresholds ? "(thresholds) " : "", place, "");
}

/* What is left to fill in */

static void find_placeholders(Arena *arena, const NewValue *value, StringList *found) {
    if (value->key && value->key[0] == '_')
        return;
    if ((value->json && holds_changeme(value->json)) ||
        (value->key && new_is_set(value) && holds_changeme(value->key))) {
        const char *line =
            str_concat(arena, new_dotted(value), value->needed ? ": " : "", value->needed ? value->needed : "");
        ARENA_PUSH(arena, found->items, found->count, line);
    }
    for (const NewValue *child = value->child; child; child = child->next)
        find_placeholders(arena, child, found);
}

static const char *path_of(Arena *arena, const char *folder, const NewConfig *config, bool thresholds) {
    return path_join(arena, folder, str_concat(arena, config->name, thresholds ? "_" THRESHOLDS_SUFFIX : ".json", ""));
}

static size_t *count_of(Arena *arena, Map *counts, const char *line) {
    void **slot = map_slot(arena, counts, line);
    if (!*slot)
        *slot = arena_array(arena, 1, sizeof(size_t));
    return *slot;
}

/* Lists the placeholders of the new configs, or of their threshold files, and returns how many there are. One that all
 * of several files have is listed once. */
static size_t list_placeholders(ReportSection *section, const char *folder, bool thresholds) {
    const Migration *migration = section->migration;
    Arena *arena = section->out->arena;
    const size_t count = migration->config_count;
    StringList *files = arena_array(arena, count, sizeof *files);
    Map counts = {0};
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const NewConfig *config = migration->configs[i];
        find_placeholders(arena, thresholds ? config->thresholds : config->root, &files[i]);
        for (size_t j = 0; j < files[i].count; j++, total++)
            ++*count_of(arena, &counts, files[i].items[j]);
    }
    const size_t in_all = count > 1 ? count : 0;
    section->heading =
        arena_format(arena, "to fill in, in each of the %zu %s", count, thresholds ? "threshold files" : "configs");
    for (size_t j = 0; j < files[0].count; j++) {
        if (*count_of(arena, &counts, files[0].items[j]) == in_all)
            section_add(section, files[0].items[j], "", "");
    }
    for (size_t i = 0; i < count; i++) {
        section->heading =
            str_concat(arena, "to fill in, in ", path_of(arena, folder, migration->configs[i], thresholds), "");
        for (size_t j = 0; j < files[i].count; j++) {
            if (*count_of(arena, &counts, files[i].items[j]) != in_all)
                section_add(section, files[i].items[j], "", "");
        }
    }
    return total;
}

/* What was dropped */

static void list_outcome(ReportSection *section, const JsonNode *old, const char *reason) {
    Arena *arena = section->out->arena;
    section_add(section, in_file(arena, old->source->role == SOURCE_THRESHOLDS, json_dotted(arena, old)), ": ", reason);
}

/* Returns whether any cell or limit is lost. */
static bool list_losses(ReportSection *section, Account account) {
    section->heading = "cells and limits that were not carried over";
    for (size_t i = 0; i < section->migration->gaps.count; i++)
        section_add(section, section->migration->gaps.items[i], "", "");
    const JsonNode *last = NULL;
    for (size_t i = 0; i < account.count; i++) {
        const ValueOutcome *outcome = &account.outcomes[i];
        if (outcome->loss && outcome->loss != last)
            list_outcome(section, last = outcome->loss, outcome->reason);
    }
    return !section->heading;
}

static void list_dropped(ReportSection *section, Account account) {
    section->heading = "dropped";
    for (size_t i = 0; i < account.count; i++) {
        if (!account.outcomes[i].place && !account.outcomes[i].loss)
            list_outcome(section, account.outcomes[i].old, account.outcomes[i].reason);
    }
}

/* What was carried over, with one line for the values that moved together */

/* Where an old value or block went. Its dropped values, and comments that left it, are not counted. */
typedef struct {
    const NewValue *place; /* NULL if nothing in it was carried over, or if it is `scattered` */
    const NewConfig *config;
    size_t count;
    bool scattered; /* its values do not lie in one new block as they lay in it */
} Move;

/* Members of one old block that went into one new block under their own keys, or into one and the same place. */
typedef struct {
    const JsonNode **members;
    size_t count;
    Move first;
} MovedMembers;

typedef struct {
    ReportSection section;
    Arena *arena;
    Map outcomes; /* by old_value_id() */
    size_t unmoved, comments;
} MoveListing;

static bool keeps_its_key(const JsonNode *old, const NewValue *place) {
    if (!place->parent || !old->key != !place->key)
        return false;
    return old->key ? str_equal(old->key, place->key) : old->index == place->index;
}

static bool is_comment_at_root(const JsonNode *old, Move move) {
    return json_is_comment(old) && move.place && move.place->parent && !move.place->parent->parent;
}

static Move move_of(const MoveListing *listing, const JsonNode *old) {
    if (!old->child) {
        const ValueOutcome *outcome = map_get(&listing->outcomes, old_value_id(listing->arena, old));
        return outcome ? (Move){outcome->place, outcome->config, .count = 1} : (Move){0};
    }
    Move whole = {0};
    JSON_EACH (child, old) {
        const Move part = move_of(listing, child);
        if (!part.scattered && (!part.place || is_comment_at_root(child, part)))
            continue;
        if (part.scattered || !keeps_its_key(child, part.place) ||
            (whole.place && (whole.place != part.place->parent || whole.config != part.config)))
            return (Move){.scattered = true};
        whole = (Move){part.place->parent, part.config, .count = whole.count + part.count};
    }
    return whole;
}

static size_t count_comments(const MoveListing *listing, const JsonNode *old) {
    if (json_is_comment(old) && is_comment_at_root(old, move_of(listing, old)))
        return 1;
    size_t count = 0;
    JSON_EACH (child, old)
        count += count_comments(listing, child);
    return count;
}

/* `place` and then `rest`, which names something below it. */
static const char *below(Arena *arena, const char *place, const char *rest) {
    return rest[0] ? dotted_key(arena, place, rest) : place;
}

static const char *old_place(const MoveListing *listing, const JsonNode *old, const char *rest) {
    Arena *arena = listing->arena;
    return in_file(arena, old->source->role == SOURCE_THRESHOLDS, below(arena, json_dotted(arena, old), rest));
}

static const char *new_place(const MoveListing *listing, Move move, const char *rest) {
    const Migration *migration = listing->section.migration;
    const NewValue *root = move.place;
    while (root->parent)
        root = root->parent;
    bool thresholds = false;
    for (size_t i = 0; i < migration->config_count; i++)
        thresholds |= root == migration->configs[i]->thresholds;
    const char *name = in_file(listing->arena, thresholds,
                               move.place->parent ? below(listing->arena, new_dotted(move.place), rest) : "the root");
    if (migration->config_count == 1 || !move.config)
        return name;
    return str_concat(listing->arena, name, " in ", move.config->name);
}

static void list_move(MoveListing *listing, const JsonNode *old, Move move) {
    /* A block with one value is named by that value. */
    for (const JsonNode *child = old->child; child && move.count == 1;) {
        const Move part = move_of(listing, child);
        const bool is_the_one = part.place && !is_comment_at_root(child, part);
        old = is_the_one ? child : old;
        move = is_the_one ? part : move;
        child = is_the_one ? child->child : child->next;
    }
    const char *all = old->child ? "*" : "";
    const char *count = old->child ? arena_format(listing->arena, " (%zu values)", move.count) : "";
    section_add(&listing->section, old_place(listing, old, all), " -> ",
                str_concat(listing->arena, new_place(listing, move, all), count, ""));
}

static void list_group(MoveListing *listing, const MovedMembers *group) {
    if (group->count == 1) {
        list_move(listing, group->members[0], group->first);
        return;
    }
    Text keys = text_new(listing->arena);
    for (size_t i = 0; i < group->count; i++) {
        text_add(&keys, i ? ", " : "{");
        text_add(&keys, group->members[i]->key);
    }
    text_add_char(&keys, '}');
    const bool keep_keys = keeps_its_key(group->members[0], group->first.place);
    const Move block = {group->first.place->parent, .config = group->first.config};
    section_add(&listing->section, old_place(listing, group->members[0]->parent, text_string(&keys)), " -> ",
                keep_keys ? new_place(listing, block, "*") : new_place(listing, group->first, ""));
}

static const char *group_key(Arena *arena, const JsonNode *old, Move move) {
    const bool keeps_key = keeps_its_key(old, move.place);
    const NewValue *target = keeps_key ? move.place->parent : move.place;
    /* A block that was renamed needs a line of its own. */
    return arena_format(arena, "%d %p %p %s", keeps_key, (const void *)target, (const void *)move.config,
                        old->child && !keeps_key ? old->key : "");
}

static void list_members(MoveListing *listing, const JsonNode *block) {
    Arena *arena = listing->arena;
    Map by_target = {0};
    MovedMembers **groups = NULL;
    const JsonNode **scattered = NULL;
    size_t group_count = 0;
    size_t scattered_count = 0;
    JSON_EACH (child, block) {
        const Move move = move_of(listing, child);
        if (move.scattered)
            ARENA_PUSH(arena, scattered, scattered_count, child);
        if (!move.place || is_comment_at_root(child, move))
            continue;
        if (str_equal(old_place(listing, child, ""), new_place(listing, move, ""))) {
            listing->unmoved += move.count;
            continue;
        }
        void *alone = NULL;
        void **slot = child->key ? map_slot(arena, &by_target, group_key(arena, child, move)) : &alone;
        MovedMembers *group = *slot;
        if (!group) {
            *slot = group = arena_alloc(arena, sizeof *group);
            *group = (MovedMembers){.first = move};
            ARENA_PUSH(arena, groups, group_count, group);
        }
        ARENA_PUSH(arena, group->members, group->count, child);
    }
    for (size_t i = 0; i < group_count; i++)
        list_group(listing, groups[i]);
    for (size_t i = 0; i < scattered_count; i++)
        list_members(listing, scattered[i]);
}

static void list_count(MoveListing *listing, size_t count, const char *noun, const char *where) {
    if (count)
        section_add(&listing->section, arena_format(listing->arena, "%zu %s%s", count, noun, plural(count)), " ",
                    where);
}

static void report_moves(const Migration *migration, Account account, Text *out) {
    MoveListing listing = {{migration, out, "carried over"}, .arena = out->arena};
    for (size_t i = 0; i < account.count; i++) {
        ValueOutcome *outcome = &account.outcomes[i];
        if (outcome->place)
            *map_slot(listing.arena, &listing.outcomes, old_value_id(listing.arena, outcome->old)) = outcome;
    }
    const JsonNode *const files[] = {migration->old, migration->old_thresholds};
    for (size_t i = 0; i < COUNT_OF(files) && files[i]; i++) {
        list_members(&listing, files[i]);
        listing.comments += count_comments(&listing, files[i]);
    }
    list_count(&listing, listing.unmoved, "value", "in the same place");
    list_count(&listing, listing.comments, "comment", "at the root");
}

void report_migration(const Migration *migration, Account account, const char *folder, LeftToDo *left, Text *out) {
    Arena *arena = out->arena;
    text_line(out, "%s: %s, in %s", migration->old->source->path, migration->suite->training->recognition->title,
              migration->format->name);
    for (size_t i = 0; i < migration->config_count; i++) {
        text_line(out, "  wrote %s", path_of(arena, folder, migration->configs[i], false));
        text_line(out, "  wrote %s", path_of(arena, folder, migration->configs[i], true));
    }
    ReportSection section = {migration, .out = out};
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
