#include "commands/edit/values_tree.h"

#include "base/str.h"
#include "document/json/writer.h"

bool field_is_free(const Field *field) {
    return field && (field->type == FIELD_ANY || field->type == FIELD_STRING_OR_OBJECT);
}

const Field *field_inside(const Field *container, const char *key) {
    static const Field anything = {.type = FIELD_ANY};
    if (!container)
        return NULL;
    const Field *field = key ? field_named(container, key) : NULL;
    return field ? field : field_is_free(container) ? &anything : container->item;
}

Slot *slot_root(Arena *arena, const Draft *draft, const Field *root) {
    Slot *slot = arena_alloc(arena, sizeof *slot);
    *slot = (Slot){.field = root, .written = draft->root, .value = draft->root};
    return slot;
}

static Slot *add_child(Arena *arena, Slot *parent, const char *key, const JsonNode *value) {
    Slot *child = arena_alloc(arena, sizeof *child);
    *child = (Slot){
        .parent = parent, .key = key, .field = field_inside(parent->field, key), .value = value, .rank = parent->rank};
    ARENA_PUSH(arena, parent->children, parent->count, child);
    const char *name = key ? key : json_string(value);
    if (name) {
        /* Of two equal keys, CVS reads the last. */
        *map_slot(arena, &parent->by_name, name) = child;
        parent->longest_name = strlen(name) > parent->longest_name ? strlen(name) : parent->longest_name;
    }
    return child;
}

Slot *slot_open(Arena *arena, Slot *slot) {
    JSON_EACH (node, slot->opened ? NULL : slot->value)
        add_child(arena, slot, node->key, node)->written = slot->value == slot->written ? node : NULL;
    slot->opened = true;
    return slot;
}

Slot *slot_child(Arena *arena, Slot *slot, const char *name) {
    return slot ? map_get(&slot_open(arena, slot)->by_name, name) : NULL;
}

Slot *slot_at(Arena *arena, Slot *root, const char *pointer) {
    Slot *slot = root;
    for (char *rest = arena_string(arena, pointer + 1), *key; slot && (key = str_split(&rest, '/'));) {
        slot = slot_child(arena, slot, key);
        slot = slot && !slot->removed ? slot : NULL;
    }
    return slot;
}

static const JsonNode *parsed(Arena *arena, const char *json) {
    return json_parse_trusted(arena, "a new value", bytes_of(json));
}

void slot_set(Arena *arena, Slot *slot, const char *json, int rank) {
    *slot = (Slot){.parent = slot->parent,
                   .key = slot->key,
                   .field = slot->field,
                   .written = slot->written,
                   .value = parsed(arena, json),
                   .rank = rank};
}

Slot *slot_put(Arena *arena, Slot *container, const char *key, const char *json, int rank) {
    Slot *child = key ? slot_child(arena, container, key) : NULL;
    if (child)
        slot_set(arena, child, json, rank);
    else
        child = add_child(arena, slot_open(arena, container), key, parsed(arena, json));
    child->rank = rank;
    return child;
}

void slot_remove(Slot *slot, int rank) {
    slot->removed = true;
    slot->rank = rank;
}

static void add_json(Text *out, const Slot *slot) {
    const JsonNode *value = slot->value;
    if (!slot->count) {
        text_add_bytes(out, value->source->text.bytes + value->start, value->end - value->start);
        return;
    }
    const char *brackets = value->type == CVSCONF_OBJECT ? "{}" : "[]", *comma = "";
    text_add_char(out, brackets[0]);
    for (size_t i = 0; i < slot->count; i++) {
        const Slot *child = slot->children[i];
        if (child->removed)
            continue;
        text_printf(out, "%s%s%s", comma, child->key ? json_quoted(out->arena, child->key) : "",
                    child->key ? ": " : "");
        add_json(out, child);
        comma = ", ";
    }
    text_add_char(out, brackets[1]);
}

const char *slot_json(Arena *arena, const Slot *slot) {
    Text out = text_new(arena);
    add_json(&out, slot);
    return text_string(&out);
}

const char *slot_dotted(Arena *arena, const Slot *slot) {
    if (!slot->parent)
        return "";
    const char *above = slot_dotted(arena, slot->parent);
    return slot->key ? str_concat(arena, above, above[0] ? "." : "", slot->key)
                     : arena_format(arena, "%s[%u]", above, slot->written ? slot->written->index : 0);
}

static void queue_children(Draft *draft, const Slot *slot) {
    for (size_t i = 0; i < slot->count; i++) {
        const Slot *child = slot->children[i];
        if (child->removed && child->written)
            draft_remove(draft, child->written);
        else if (!child->removed && !child->written)
            draft_append(draft, slot->written, child->key, slot_json(draft->arena, child));
        else if (!child->removed && child->value != child->written)
            draft_replace(draft, child->written, slot_json(draft->arena, child));
        else if (!child->removed)
            queue_children(draft, child);
    }
}

void slot_write(Draft *draft, const Slot *root) {
    queue_children(draft, root);
    draft_apply(draft);
}
