#include "document/json/json.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "base/utf8.h"

JsonNode *json_parse_trusted(Arena *arena, const char *name, Bytes text) {
    Diag diag = {.arena = arena};
    JsonNode *root = NULL;
    if (text.size < UINT32_MAX)
        root = json_parse(&diag, source_new(arena, name, SOURCE_CONFIG, (FileRead){.content = text}));
    if (!root)
        arena_fail(arena, CVSCONF_UNSUPPORTED, "%s is too large or too deeply nested to hold as a tree", name);
    return root;
}

JsonNode *json_get(const JsonNode *object, const char *key) {
    JSON_EACH (member, object) {
        if (member->key && str_equal(member->key, key))
            return member;
    }
    return NULL;
}

static bool step_names(const char *step, const char *key) {
    for (; *step && *step != '/'; step++, key++) {
        char c = *step;
        if (c == '~' && is_one_of(step[1], "01"))
            c = *++step == '0' ? '~' : '/';
        if (c != *key)
            return false;
    }
    return *key == '\0';
}

static JsonNode *take_step(const JsonNode *container, const char *step) {
    char *end;
    const unsigned long index = strtoul(step, &end, 10);
    const bool is_index = is_digit(step[0]) && (*end == '\0' || *end == '/');
    JSON_EACH (child, container) {
        if (child->key ? step_names(step, child->key) : is_index && child->index == index)
            return child;
    }
    return NULL;
}

JsonNode *json_at(const JsonNode *node, const char *pointer) {
    for (; node && *pointer == '/'; pointer += 1 + strcspn(pointer + 1, "/"))
        node = take_step(node, pointer + 1);
    return *pointer ? NULL : (JsonNode *)node;
}

const char *json_string(const JsonNode *node) {
    return json_is(node, CVSCONF_STRING) ? node->text : NULL;
}

void json_remove_if(JsonNode *container, bool (*unwanted)(const JsonNode *)) {
    for (JsonNode **link = &container->child; *link;) {
        if (unwanted(*link)) {
            *link = (*link)->next;
            container->count--;
        } else {
            link = &(*link)->next;
        }
    }
}

uint64_t json_fingerprint(const JsonNode *node) {
    uint64_t parts[3] = {node->type, hash_bytes(node->text, strlen(node->text))};
    double number;
    if (node->type == CVSCONF_NUMBER && parse_number(node->text, &number))
        memcpy(&parts[1], &number, sizeof number);
    JSON_EACH (child, node) {
        const uint64_t pair[2] = {child->key ? hash_bytes(child->key, strlen(child->key)) : child->index,
                                  json_fingerprint(child)};
        parts[2] += hash_bytes((const char *)pair, sizeof pair);
    }
    return hash_bytes((const char *)parts, sizeof parts);
}

const char *json_type_name(const JsonNode *node) {
    static const char *const names[] = {
        [CVSCONF_NULL] = "null",       [CVSCONF_BOOL] = "a boolean", [CVSCONF_NUMBER] = "a number",
        [CVSCONF_STRING] = "a string", [CVSCONF_ARRAY] = "a list",   [CVSCONF_OBJECT] = "an object"};
    return names[node->type];
}

const char *json_dotted(Arena *arena, const JsonNode *node) {
    if (!node->parent)
        return "";
    const char *above = json_dotted(arena, node->parent);
    if (!node->key)
        return dotted_item(arena, above, node->index);
    Text key = text_new(arena);
    text_say(&key, PLAIN, "%.*s", MAX_DOTTED_KEY_BYTES, node->key);
    return dotted_key(arena, above, text_string(&key));
}

/* Every finding below a key repeats it, so an absurdly long one is cut. */
static void add_step(Text *out, const char *key) {
    text_add_char(out, '/');
    for (size_t i = 0; key[i] && (i < LIMIT_POINTER_KEY_BYTES || utf8_continues(key[i])); i++) {
        if (key[i] == '~' || key[i] == '/')
            text_add(out, key[i] == '~' ? "~0" : "~1");
        else
            text_add_char(out, key[i]);
    }
}

static void add_pointer(Text *out, const JsonNode *node) {
    if (!node->parent)
        return;
    add_pointer(out, node->parent);
    if (node->key)
        add_step(out, node->key);
    else
        text_printf(out, "/%u", node->index);
}

static Place place_of(Arena *arena, const JsonNode *node, bool key) {
    Text pointer = text_new(arena);
    add_pointer(&pointer, node);
    const bool container = node->type >= CVSCONF_ARRAY;
    if (node->key && (key || container))
        return (Place){node->source, node->key_start, node->key_end, text_string(&pointer)};
    return (Place){node->source, node->start, container ? node->start + 1 : node->end, text_string(&pointer)};
}

Place json_place(Arena *arena, const JsonNode *node) {
    return place_of(arena, node, false);
}

Place json_key_place(Arena *arena, const JsonNode *node) {
    return place_of(arena, node, true);
}

Place json_place_below(Arena *arena, Place place, const char *key) {
    Text pointer = text_new(arena);
    text_add(&pointer, place.pointer);
    add_step(&pointer, key);
    place.pointer = text_string(&pointer);
    return place;
}

const char **json_keys(Arena *arena, const JsonNode *object) {
    const char **keys = NULL;
    size_t count = 0;
    JSON_EACH (member, object)
        ARENA_PUSH(arena, keys, count, member->key);
    ARENA_PUSH(arena, keys, count, NULL);
    return keys;
}

JsonNode *json_copy(Arena *arena, const JsonNode *node) {
    JsonNode *copy = memcpy(arena_alloc(arena, sizeof *copy), node, sizeof *copy), **tail = &copy->child;
    copy->source = NULL;
    copy->parent = copy->next = NULL;
    copy->key = node->key ? arena_string(arena, node->key) : NULL;
    copy->text = arena_string(arena, node->text);
    JSON_EACH (child, node) {
        *tail = json_copy(arena, child);
        (*tail)->parent = copy;
        tail = &(*tail)->next;
    }
    return copy;
}

bool json_has_faulty_key(const JsonNode *object) {
    JSON_EACH (member, object) {
        if (member->faulty_key)
            return true;
    }
    return false;
}
