/* Following a dotted path in one config, and changing what it leads to. A sweep key may hold "=" and ".", so a path is
 * matched against the keys that are there. */
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "commands/edit/changes.h"
#include "commands/edit/values.h"

/* Comparing each new key with each written one is quadratic, so an object larger than any real one is not searched. */
enum { MAX_KEYS_COMPARED = 1000 };

typedef struct {
    Arena *arena;
    const Setting *setting;
    const char *rest; /* what the path has not yet used */
    char end;         /* what follows the path */
    Target target;
} Walk;

static bool ends_step(const Walk *walk, char c) {
    return c == walk->end || c == '.' || c == '[';
}

static void advance(Walk *walk, size_t length) {
    walk->rest += length + (walk->rest[length] == '.');
}

/* The length of an index such as 2 or [2] that comes next, or 0. */
static size_t index_length(const Walk *walk, int64_t *index) {
    const bool bracket = walk->rest[0] == '[';
    const char *digits = walk->rest + bracket;
    const size_t count = strspn(digits, DIGITS);
    if ((bracket && digits[count] != ']') || !ends_step(walk, digits[count + bracket]) ||
        !parse_digits(arena_copy(walk->arena, digits, count), index))
        return 0;
    return count + (bracket ? 2 : 0);
}

/* Steps to the child that comes next: an item by its index, else the one with the longest name that fits. */
static Slot *take_written(Walk *walk, Slot *container) {
    int64_t index;
    size_t length = container->value->type == CVSCONF_ARRAY ? index_length(walk, &index) : 0;
    Slot *child = length && (size_t)index < container->count ? container->children[index] : NULL;
    walk->target.by_index |= length > 0;
    if (!length) {
        length = strnlen(walk->rest, container->longest_name);
        for (char *name = arena_copy(walk->arena, walk->rest, length); length > 0; name[--length] = '\0') {
            if (ends_step(walk, walk->rest[length]) && (child = slot_child(walk->arena, container, name)))
                break;
        }
    }
    if (!child || (child->removed && child->key && !walk->setting->removes))
        return NULL;
    advance(walk, length);
    return child;
}

static const char *nearest_written(const JsonNode *container, const char *key, bool near_misses_only) {
    Suggestion suggestion = {.word = key};
    JSON_EACH (child, container && container->count <= MAX_KEYS_COMPARED ? container : NULL) {
        const char *name = child->key ? child->key : json_string(child);
        if (name && !json_is_comment(child) && (!near_misses_only || edit_distance(key, name, 1) <= 1))
            suggestion_offer(&suggestion, name);
    }
    return suggestion.best;
}

static const JsonNode *written_container(const Target *target) {
    return target->new_count ? NULL : target->slot->value;
}

/* Where an object takes any key: the one that `key` seems to misspell. */
static const char *misspelt_key(const Target *target, const char *key) {
    const Field *object = target->field;
    if (object && object->misspelling_of)
        return object->misspelling_of(key);
    return field_is_free(object) ? NULL : nearest_written(written_container(target), key, true);
}

static bool takes_key(const Target *target, const char *key) {
    const Field *object = target->field;
    if (!object || !key[0] || field_named(object, key))
        return object && key[0];
    return (field_is_free(object) || (object->item && !object->item->block)) && !misspelt_key(target, key);
}

/* In a values file, the last key is taken whole where it can have no keys below it. */
static size_t new_key_length(const Walk *walk) {
    const JsonNode *node = walk->setting->node;
    const Field *object = walk->target.field;
    const bool holds_leaves = field_is_free(object) || (object && object->item && object->item->type < FIELD_ANY);
    if (node && holds_leaves && str_equal(walk->rest, node->key))
        return strlen(walk->rest);
    return strcspn(walk->rest, walk->end ? ".=[" : ".[");
}

static bool is_list(const Target *target) {
    const JsonNode *written = written_container(target);
    return (written && written->type == CVSCONF_ARRAY) || (target->field && target->field->type == FIELD_LIST);
}

static bool can_hold_keys(const Walk *walk) {
    const Target *target = &walk->target;
    const JsonNode *written = written_container(target);
    if (written && written->type >= CVSCONF_ARRAY)
        return true;
    if (field_is_free(target->field))
        return walk->setting->node != NULL;
    return target->field && target->field->type >= FIELD_LIST && (!written || written->type == CVSCONF_NULL);
}

/* Takes a step that is not written. */
static void take_new(Walk *walk) {
    Target *target = &walk->target;
    const bool list = is_list(target);
    int64_t index;
    const size_t digits = list ? index_length(walk, &index) : 0;
    const size_t length = digits ? digits : list ? strcspn(walk->rest, walk->end ? "=" : "") : new_key_length(walk);
    const char *key = arena_copy(walk->arena, walk->rest, length);
    if (!can_hold_keys(walk) || target->new_count == MAX_NEW_KEYS) {
        target->fault = arena_format(walk->arena, "%s has no keys of its own", quoted(walk->arena, target->dotted));
    } else if (list ? !digits || (size_t)index != (target->new_count ? 0 : target->slot->count)
                    : !takes_key(target, key)) {
        target->unknown_key = key;
    } else {
        target->new_keys[target->new_count++] = list ? NULL : key;
        target->field = field_inside(target->field, list ? NULL : key);
        target->dotted = str_concat(walk->arena, target->dotted, target->dotted[0] ? "." : "", key);
        advance(walk, length);
    }
}

Target target_find(Arena *arena, Slot *root, const Setting *setting) {
    Walk walk = {.arena = arena,
                 .setting = setting,
                 .rest = setting->path,
                 .end = setting->node || setting->removes ? '\0' : '=',
                 .target = {.slot = root}};
    Target *target = &walk.target;
    for (Slot *child; walk.rest[0] != walk.end && (child = take_written(&walk, slot_open(arena, target->slot)));)
        target->slot = child;
    if (!strchr(walk.rest, walk.end))
        setting_refuse(arena, setting, "write DOTTED.KEY=VALUE");
    target->field = target->slot->field;
    target->dotted = slot_dotted(arena, target->slot);
    while (target_is_known(target) && (walk.rest[0] != walk.end || !target->dotted[0]))
        take_new(&walk);
    target->text = setting->node ? setting->node->text : walk.rest + (walk.rest[0] == '=');
    return *target;
}

/* The full path of a member named `key` anywhere below `node`, or NULL. */
static const char *path_of_key(Arena *arena, const JsonNode *node, const char *key) {
    const JsonNode *member = json_get(node, key);
    const char *path = member ? json_dotted(arena, member) : NULL;
    JSON_EACH (child, node)
        path = path ? path : path_of_key(arena, child, key);
    return path;
}

static const char *key_meant(const Target *target, const char *key) {
    const Field *object = target->field;
    const char *meant = object && object->misspelling_of ? object->misspelling_of(key) : NULL;
    meant = meant || !object ? meant : field_nearest(object, key);
    return meant ? meant : nearest_written(written_container(target), key, false);
}

const char *target_fault(Arena *arena, const Slot *root, const Target *target) {
    if (target->fault)
        return target->fault;
    const bool known = target_is_known(target);
    const char *key = known ? target->new_keys[0] : target->unknown_key;
    const char *path = known ? slot_dotted(arena, target->slot) : target->dotted;
    if (!key)
        return arena_format(arena, "%s has no such item", path);
    const char *meant = known ? nearest_written(target->slot->value, key, false) : key_meant(target, key);
    meant = meant ? str_concat(arena, path, path[0] ? "." : "", meant) : path_of_key(arena, root->value, key);
    return arena_format(arena, "%s has no %s %s%s", path[0] ? path : "the config",
                        !known && is_list(target) ? "item" : "key", quoted(arena, key), did_you_mean(arena, meant));
}

void target_change(Arena *arena, const Target *target, const Setting *setting) {
    Slot *slot = target->slot;
    if (setting->removes) {
        /* A key that is not there is noted as removed all the same, since the cells' bodies may have it. */
        if (target->new_count == 1 && target->new_keys[0] && slot->value->type == CVSCONF_OBJECT)
            slot_remove(slot_put(arena, slot, target->new_keys[0], "null", setting->rank), setting->rank);
        else if (!target->new_count)
            slot_remove(slot, setting->rank);
        return;
    }
    const char *json = typed_value(arena, target, setting);
    for (size_t i = 0; i < target->new_count; i++) {
        if (slot->value->type < CVSCONF_ARRAY)
            slot_set(arena, slot, target->new_keys[i] ? "{}" : "[]", setting->rank);
        slot = slot_put(arena, slot, target->new_keys[i], "null", setting->rank);
    }
    slot_set(arena, slot, json, setting->rank);
}

void draft_assign(Draft *draft, const Field *root, const char *text) {
    draft_apply(draft);
    const Setting setting = {text, text, .rank = RANK_SET};
    Slot *tree = slot_root(draft->arena, draft, root);
    const Target target = target_find(draft->arena, tree, &setting);
    if (!target_is_known(&target))
        setting_refuse(draft->arena, &setting, target_fault(draft->arena, tree, &target));
    target_change(draft->arena, &target, &setting);
    slot_write(draft, tree);
}
