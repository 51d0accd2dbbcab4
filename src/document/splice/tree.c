#include "document/splice/tree.h"

#include "base/path.h"
#include "base/str.h"
#include "document/json/writer.h"

static void clear(NewValue *value, char bracket) {
    *value = (NewValue){.arena = value->arena,
                        .parent = value->parent,
                        .next = value->next,
                        .key = value->key,
                        .index = value->index,
                        .bracket = bracket,
                        .written = value->written,
                        .migration = value->migration};
}

static void set_node(NewValue *value, const JsonNode *node, int rank) {
    clear(value, (char)(node->type == CVSCONF_OBJECT ? '{' : node->type == CVSCONF_ARRAY ? '[' : 0));
    value->node = node;
    value->rank = rank;
}

NewValue *new_root(Arena *arena, const JsonNode *written) {
    NewValue *root = arena_alloc(arena, sizeof *root);
    *root = (NewValue){arena, .bracket = '{', .written = written};
    if (written)
        set_node(root, written, 0);
    return root;
}

/* `name` is what new_child() finds it by, or NULL. Of two equal names the last counts, as it does for CVS. */
static NewValue *append(NewValue *parent, const char *key, const char *name) {
    NewValue *value = arena_alloc(parent->arena, sizeof *value);
    *value = (NewValue){parent->arena, parent, .key = key, .index = parent->count, .migration = parent->migration};
    *(parent->count ? &parent->children[parent->count - 1]->next : &parent->child) = value;
    ARENA_PUSH(parent->arena, parent->children, parent->count, value);
    if (name) {
        *map_slot(parent->arena, &parent->members, name) = value;
        parent->longest_name = strlen(name) > parent->longest_name ? strlen(name) : parent->longest_name;
    }
    return value;
}

NewValue *new_open(NewValue *value) {
    JSON_EACH (node, value->opened ? NULL : value->node) {
        NewValue *child = append(value, node->key, node->key ? node->key : json_string(node));
        child->written = value->node == value->written ? node : NULL;
        set_node(child, node, value->rank);
    }
    value->opened = true;
    return value;
}

NewValue *new_child(NewValue *container, const char *name) {
    return container ? map_get(&new_open(container)->members, name) : NULL;
}

/* Goes down a pointer with `step`, which may end the walk with NULL. */
static NewValue *follow(NewValue *value, const char *pointer, NewValue *(*step)(NewValue *, const char *)) {
    for (char *rest = pointer[0] ? arena_string(value->arena, pointer + 1) : NULL; value && rest;)
        value = step(value, str_split(&rest, '/'));
    return value;
}

static NewValue *present_child(NewValue *container, const char *name) {
    NewValue *child = new_child(container, name);
    return child && !child->removed ? child : NULL;
}

NewValue *new_find(NewValue *object, const char *pointer) {
    return follow(object, pointer, present_child);
}

NewValue *new_at(NewValue *object, const char *pointer) {
    return follow(object, pointer, new_member);
}

NewValue *new_member(NewValue *object, const char *key) {
    if (object->bracket != '{')
        clear(object, '{');
    NewValue *member = new_child(object, key);
    return member ? member : append(object, key, key);
}

NewValue *new_item(NewValue *list) {
    if (list->bracket != '[')
        clear(list, '[');
    return append(new_open(list), NULL, NULL);
}

bool new_is_set(const NewValue *value) {
    return value->bracket || value->json || value->node;
}

void new_set_text(NewValue *value, const char *json) {
    const bool opens = str_equal(json, "{}") || str_equal(json, "[]");
    clear(value, (char)(opens ? json[0] : 0));
    value->json = opens ? NULL : json;
}

void new_set_parsed(NewValue *value, const char *json, int rank) {
    set_node(value, json_parse_trusted(value->arena, "a new value", bytes_of(json)), rank);
}

void new_remove(NewValue *value, int rank) {
    value->removed = true;
    value->rank = rank;
}

static bool holds_only_numbers(const NewValue *value) {
    const NewValue *child = value->child;
    while (child && !child->key && child->json && is_digit(child->json[0]))
        child = child->next;
    return !child;
}

static void write_value(JsonWriter *writer, const char *key, const NewValue *value) {
    if (value->removed || !new_is_set(value))
        return;
    if (value->json || (value->node && !value->count)) {
        json_put_raw(writer, key, value->json ? value->json : json_written(value->arena, value->node));
        return;
    }
    (holds_only_numbers(value) ? json_open_inline : json_open)(writer, key, value->bracket);
    /* The first pass writes the root's comments. */
    for (int comments = 1; comments >= 0; comments--) {
        for (const NewValue *child = value->child; child; child = child->next) {
            if ((!value->parent && child->key && child->key[0] == '_') == comments)
                write_value(writer, child->key, child);
        }
    }
    json_close(writer, value->bracket == '{' ? '}' : ']');
}

const char *new_text(const NewValue *value) {
    Text text = text_new(value->arena);
    write_value(&(JsonWriter){.out = &text, .depth = 1, .inline_depth = 1}, NULL, value);
    return text_string(&text);
}

Bytes new_file_text(const NewValue *root) {
    Text text = text_new(root->arena);
    write_value(&(JsonWriter){.out = &text}, NULL, root);
    return text_bytes(&text);
}

const char *new_dotted(const NewValue *value) {
    if (!value->parent)
        return "";
    Arena *arena = value->arena;
    const char *above = new_dotted(value->parent);
    return value->key ? dotted_key(arena, above, arena_format(arena, "%.*s", MAX_DOTTED_KEY_BYTES, value->key))
                      : dotted_item(arena, above, value->index);
}

static void queue_changes(const NewValue *container, Draft *draft) {
    for (const NewValue *child = container->child; child; child = child->next) {
        if (child->removed && child->written)
            draft_remove(draft, child->written);
        else if (!child->removed && !child->written)
            draft_append(draft, container->written, child->key, new_text(child));
        else if (!child->removed && child->node != child->written)
            draft_replace(draft, child->written, new_text(child));
        else if (!child->removed)
            queue_changes(child, draft);
    }
}

void new_apply(const NewValue *root, Draft *draft) {
    queue_changes(root, draft);
    draft_apply(draft);
}
