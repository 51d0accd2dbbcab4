/* The "carried over" part of a migration's report, with one line for the values that moved together. */
#include "base/str.h"
#include "commands/migrate/report.h"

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
} Group;

typedef struct {
    Section section;
    Arena *arena;
    Map outcomes; /* by old_value_id() */
    size_t unmoved, comments;
} Listing;

static bool keeps_its_key(const JsonNode *old, const NewValue *place) {
    if (!place->parent || !old->key != !place->key)
        return false;
    return old->key ? str_equal(old->key, place->key) : old->index == place->index;
}

static bool is_comment_at_root(const JsonNode *old, Move move) {
    return json_is_comment(old) && move.place && move.place->parent && !move.place->parent->parent;
}

static Move move_of(const Listing *listing, const JsonNode *old) {
    if (!old->child) {
        const Outcome *outcome = map_get(&listing->outcomes, old_value_id(listing->arena, old));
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

static size_t count_comments(const Listing *listing, const JsonNode *old) {
    if (json_is_comment(old) && is_comment_at_root(old, move_of(listing, old)))
        return 1;
    size_t count = 0;
    JSON_EACH (child, old)
        count += count_comments(listing, child);
    return count;
}

/* `place` and then `rest`, which names something below it. */
static const char *below(Arena *arena, const char *place, const char *rest) {
    return str_concat(arena, place, place[0] && rest[0] ? "." : "", rest);
}

static const char *old_place(const Listing *listing, const JsonNode *old, const char *rest) {
    Arena *arena = listing->arena;
    return in_file(arena, old->source->role == SOURCE_THRESHOLDS,
                   below(arena, old->parent ? json_dotted(arena, old) : "", rest));
}

static const char *new_place(const Listing *listing, Move move, const char *rest) {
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

static void list_move(Listing *listing, const JsonNode *old, Move move) {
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

static void list_group(Listing *listing, const Group *group) {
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

static void list_members(Listing *listing, const JsonNode *block) {
    Arena *arena = listing->arena;
    Map by_target = {0};
    Group **groups = NULL;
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
        Group *group = *slot;
        if (!group) {
            *slot = group = arena_alloc(arena, sizeof *group);
            *group = (Group){.first = move};
            ARENA_PUSH(arena, groups, group_count, group);
        }
        ARENA_PUSH(arena, group->members, group->count, child);
    }
    for (size_t i = 0; i < group_count; i++)
        list_group(listing, groups[i]);
    for (size_t i = 0; i < scattered_count; i++)
        list_members(listing, scattered[i]);
}

static void list_count(Listing *listing, size_t count, const char *noun, const char *where) {
    if (count)
        section_add(&listing->section, arena_format(listing->arena, "%zu %s%s", count, noun, plural(count)), " ",
                    where);
}

void report_moves(const Migration *migration, Account account, Text *out) {
    Listing listing = {{migration, out, "carried over"}, .arena = out->arena};
    for (size_t i = 0; i < account.count; i++) {
        Outcome *outcome = &account.outcomes[i];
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
