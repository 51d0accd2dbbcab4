#include "suites/conversion/account.h"

#include "base/str.h"

typedef struct {
    Migration *migration;
    Arena *arena;
    Map carried; /* an Outcome for each old value that is in a new file */
    Map parts;   /* the NewConfig of each `part` */
    Account account;
} Audit;

const char *old_value_id(Arena *arena, const JsonNode *old) {
    return arena_format(arena, "%d:%u", (int)old->source->role, (unsigned)old->start);
}

static void *look_up(const Audit *audit, const Map *map, const JsonNode *old) {
    return map_get(map, old_value_id(audit->arena, old));
}

static void mark_carried(Audit *audit, const JsonNode *old, const NewValue *place, const NewConfig *config) {
    JSON_EACH (child, old) {
        if (!json_is_comment(child))
            mark_carried(audit, child, place, config);
    }
    if (old->child)
        return;
    void **slot = map_slot(audit->arena, &audit->carried, old_value_id(audit->arena, old));
    Outcome *outcome = *slot;
    if (!outcome) {
        *slot = outcome = arena_alloc(audit->arena, sizeof *outcome);
        *outcome = (Outcome){old, place, .config = config};
    } else if (outcome->config != config) {
        outcome->config = NULL;
    }
}

static void find_carried(Audit *audit, const NewValue *value, const NewConfig *config) {
    for (size_t i = 0; new_is_set(value) && i < value->origin_count; i++)
        mark_carried(audit, value->origins[i], value, config);
    for (const NewValue *child = value->child; child; child = child->next)
        find_carried(audit, child, config);
}

static bool is_partly_carried(const Audit *audit, const JsonNode *old) {
    JSON_EACH (child, old) {
        if (is_partly_carried(audit, child))
            return true;
    }
    return look_up(audit, &audit->carried, old);
}

static void move_comment(Audit *audit, const JsonNode *comment, const NewConfig *config) {
    NewValue *root = comment->source->role == SOURCE_THRESHOLDS ? config->thresholds : config->root;
    const char *key = comment->key;
    while (map_get(&root->members, key))
        key = arena_format(audit->arena, "%s_%zu", key, root->members.count);
    NewValue *place = new_member(root, key);
    carry(place, comment);
    find_carried(audit, place, config);
}

/* `owner` is NULL in what all the new configs share. */
static void move_comments(Audit *audit, const JsonNode *old, const NewConfig *owner) {
    const Migration *migration = audit->migration;
    const NewConfig *own = look_up(audit, &audit->parts, old);
    owner = own ? own : owner;
    if (!json_is_comment(old)) {
        JSON_EACH (child, old)
            move_comments(audit, child, owner);
    } else if (!look_up(audit, &migration->reasons, old) && !is_partly_carried(audit, old)) {
        for (size_t i = 0; i < migration->config_count; i++) {
            if (!owner || owner == migration->configs[i])
                move_comment(audit, old, migration->configs[i]);
        }
    }
}

/* A comment has moved to the root, whatever became of the block that it was in. */
static bool keeps_a_value(const Audit *audit, const JsonNode *old) {
    JSON_EACH (child, old) {
        if (!json_is_comment(child) && keeps_a_value(audit, child))
            return true;
    }
    return look_up(audit, &audit->carried, old);
}

/* Any part of a threshold file that is dropped whole is a loss. */
static bool is_loss(const Audit *audit, const JsonNode *old) {
    return look_up(audit, &audit->migration->losses, old) || (old->source->role == SOURCE_THRESHOLDS && old->parent &&
                                                              !json_is_comment(old) && !keeps_a_value(audit, old));
}

static void list_outcomes(Audit *audit, const JsonNode *old, const char *reason, const JsonNode *loss) {
    const char *own = look_up(audit, &audit->migration->reasons, old);
    reason = own ? own : reason;
    loss = !loss && is_loss(audit, old) ? old : loss;
    JSON_EACH (child, old)
        list_outcomes(audit, child, reason, loss);
    if (old->child || !old->parent)
        return;
    const Outcome *carried = look_up(audit, &audit->carried, old);
    const bool empty = old->type == CVSCONF_OBJECT || old->type == CVSCONF_ARRAY;
    const Outcome dropped = {old, .reason = empty && !own && !loss ? "it is empty" : reason, .loss = loss};
    ARENA_PUSH(audit->arena, audit->account.outcomes, audit->account.count, carried ? *carried : dropped);
}

static bool holds_cells_or_limits(const JsonNode *object) {
    return object->key && str_listed(object->key, STRINGS("combinations", "result_dict"));
}

Account migration_account(Migration *migration, const JsonNode *const *repeated, size_t repeated_count) {
    Audit audit = {.migration = migration, .arena = migration->arena};
    for (size_t i = 0; i < migration->config_count; i++) {
        NewConfig *config = migration->configs[i];
        find_carried(&audit, config->root, config);
        find_carried(&audit, config->thresholds, config);
        if (config->part)
            *map_slot(audit.arena, &audit.parts, old_value_id(audit.arena, config->part)) = config;
    }
    const JsonNode *const files[] = {migration->old, migration->old_thresholds};
    for (size_t i = 0; i < COUNT_OF(files) && files[i]; i++) {
        move_comments(&audit, files[i], NULL);
        list_outcomes(&audit, files[i], "the current format has no such key", NULL);
    }
    for (size_t i = 0; i < repeated_count; i++)
        list_outcomes(&audit, repeated[i], "its key is written again, and CVS read only the last",
                      holds_cells_or_limits(repeated[i]->parent) ? repeated[i] : NULL);
    return audit.account;
}

static bool holds_only_numbers(const NewValue *value) {
    const NewValue *child = value->child;
    while (child && !child->key && child->json && is_digit(child->json[0]))
        child = child->next;
    return !child;
}

static void write_value(JsonWriter *writer, const NewValue *value) {
    if (value->json)
        json_put_raw(writer, value->key, value->json);
    if (!value->bracket)
        return;
    (holds_only_numbers(value) ? json_open_inline : json_open)(writer, value->key, value->bracket);
    /* The root's comments go to the top. */
    for (int comments = 1; comments >= 0; comments--) {
        for (const NewValue *child = value->child; child; child = child->next) {
            if ((!value->parent && child->key && child->key[0] == '_') == comments)
                write_value(writer, child);
        }
    }
    json_close(writer, value->bracket == '{' ? '}' : ']');
}

Bytes new_file_text(const NewValue *root) {
    Text text = text_new(root->migration->arena);
    write_value(&(JsonWriter){.out = &text}, root);
    return text_bytes(&text);
}

const char *new_dotted(const NewValue *value) {
    if (!value->parent)
        return "";
    Arena *arena = value->migration->arena;
    const char *above = new_dotted(value->parent);
    return value->key ? arena_format(arena, "%s%s%.120s", above, above[0] ? "." : "", value->key)
                      : arena_format(arena, "%s[%zu]", above, value->index);
}
