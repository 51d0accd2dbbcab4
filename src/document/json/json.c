#include "document/json/json.h"

#include <cJSON.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "base/utf8.h"

/* Building the tree: one walk pairs the scanner's spans with the tree that cJSON builds from the same text. */

/* A larger tree of cJSON's is freed while ours is built, so that both are never held whole. */
enum { MAX_VALUES_HELD_TWICE = 4096, NODES_AT_ONCE = 64 };

typedef struct {
    const JsonScan *scan;
    Source *source;
    Arena *arena;
    JsonNode *nodes; /* those allocated and not yet used */
    size_t count;
    bool frees_items;
} Pairing;

/* A number of one digit shares its text, which saves memory in a file that is dense with values. */
static void take_number(JsonNode *node, Arena *arena) {
    static const char digits[10][2] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
    const char *text = node->source->text.bytes + node->start;
    const size_t size = node->end - node->start;
    node->type = CVSCONF_NUMBER;
    node->text = size == 1 && !node->faulty ? digits[*text - '0'] : arena_copy(arena, text, size);
    if (!node->faulty)
        scan_number(node->text, &node->number);
}

static void take_plain_string(JsonNode *node, Arena *arena) {
    node->type = CVSCONF_STRING;
    const size_t size = node->end - node->start - 2;
    node->text = size ? arena_copy(arena, node->source->text.bytes + node->start + 1, size) : "";
}

static void take_value(JsonNode *node, const cJSON *item) {
    node->text = "";
    if (item->type == cJSON_String) {
        node->type = CVSCONF_STRING;
        node->text = item->valuestring;
    } else if (item->type == cJSON_True || item->type == cJSON_False) {
        node->type = CVSCONF_BOOL;
        node->number = item->type == cJSON_True;
        node->text = item->type == cJSON_True ? "true" : "false";
    } else if (item->type == cJSON_NULL) {
        node->text = "null";
    } else {
        node->type = item->type == cJSON_Array ? CVSCONF_ARRAY : CVSCONF_OBJECT;
    }
}

static JsonNode *new_node(Pairing *pairing) {
    const size_t left = pairing->scan->count - pairing->count;
    if (pairing->count++ % NODES_AT_ONCE == 0)
        pairing->nodes =
            arena_grow(pairing->arena, NULL, 0, (left < NODES_AT_ONCE ? left : NODES_AT_ONCE) * sizeof(JsonNode));
    return pairing->nodes++;
}

static void copy_strings(Arena *arena, JsonNode *node, const cJSON *item) {
    if (item->string)
        node->key = arena_string(arena, item->string);
    if (item->valuestring)
        node->text = arena_string(arena, item->valuestring);
}

static JsonNode *pair(Pairing *pairing, cJSON *item, JsonNode *parent) {
    const JsonSpan *span = &pairing->scan->spans[pairing->count];
    JsonNode *node = new_node(pairing);
    *node = (JsonNode){.source = pairing->source,
                       .parent = parent,
                       .key = item->string,
                       .key_start = span->key_start,
                       .key_end = span->key_end,
                       .start = span->start,
                       .end = span->end,
                       .index = parent ? parent->count++ : 0,
                       .faulty = span->faulty,
                       .faulty_key = span->faulty_key};
    if (span->is_number)
        take_number(node, pairing->arena);
    else if (span->is_plain_string)
        take_plain_string(node, pairing->arena);
    else
        take_value(node, item);
    if (pairing->frees_items)
        copy_strings(pairing->arena, node, item);
    JsonNode **link = &node->child;
    for (cJSON *child = item->child, *next; child; child = next) {
        next = child->next;
        *link = pair(pairing, child, node);
        link = &(*link)->next;
        if (pairing->frees_items)
            cJSON_Delete(cJSON_DetachItemViaPointer(item, child));
    }
    return node;
}

static void release_tree(void *tree) {
    cJSON_Delete(tree);
}

/* To read a number cJSON asks localeconv() for the decimal point, and that answer is shared by all threads: one under
 * another locale would make the parse fail. A plain string has nothing to decode, and would cost cJSON a malloc(). */
static bool is_read_from_source(const JsonSpan *span) {
    return span->is_number || span->is_plain_string;
}

/* The corrected text, with null for each value that is read from the source. */
static Bytes text_for_cjson(Arena *arena, const JsonScan *scan, size_t size) {
    static const char stand_in[] = "null";
    const JsonSpan *const spans_end = scan->spans + scan->count;
    const char *text = scan->corrected;
    size_t stand_ins = 0, copied = 0;
    for (const JsonSpan *span = scan->spans; span < spans_end; span++)
        stand_ins += is_read_from_source(span);
    char *const start = arena_grow(arena, NULL, 0, size + stand_ins * strlen(stand_in) + 1);
    char *end = start;
    for (const JsonSpan *span = scan->spans; span < spans_end; span++) {
        if (!is_read_from_source(span))
            continue;
        memcpy(end, text + copied, span->start - copied);
        end = stpcpy(end + (span->start - copied), stand_in);
        copied = span->end;
    }
    memcpy(end, text + copied, size - copied + 1);
    return (Bytes){start, (size_t)(end - start) + size - copied};
}

static JsonNode *build_tree(const Diag *diag, Source *source, const JsonScan *scan) {
    Arena *arena = diag->arena;
    void **tree = arena_defer(arena, release_tree);
    const bool large = scan->count > MAX_VALUES_HELD_TWICE;
    Arena *scratch = large ? arena_child(arena) : diag->scratch ? diag->scratch : arena;
    const Bytes text = text_for_cjson(scratch, scan, source->text.size);
    *tree = cJSON_ParseWithLength(text.bytes, text.size + 1);
    /* The scanner has passed the text, so only memory can be lacking. */
    if (!*tree)
        arena_exhausted(arena);
    if (large)
        arena_drop(scratch);
    Pairing pairing = {.scan = scan, .source = source, .arena = arena, .frees_items = large || diag->scratch};
    return pair(&pairing, *tree, NULL);
}

JsonNode *json_parse(Diag *diag, Source *source) {
    const JsonScan scan = json_scan(diag, source);
    JsonNode *root = scan.corrected ? build_tree(diag, source, &scan) : NULL;
    /* The array may have room for more, but if this much is large, so is the whole. */
    arena_release(scan.spans, scan.count * sizeof *scan.spans);
    return root;
}

JsonNode *json_parse_trusted(Arena *arena, const char *name, Bytes text) {
    Diag diag = {.arena = arena};
    JsonNode *root = NULL;
    if (text.size < UINT32_MAX)
        root = json_parse(&diag, source_new(arena, name, SOURCE_CONFIG, (FileRead){.content = text}));
    if (!root)
        arena_fail(arena, CVSCONF_UNSUPPORTED, "%s is too large or too deeply nested to hold as a tree", name);
    return root;
}

/* Reading the tree */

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

bool json_has_faulty_key(const JsonNode *object) {
    JSON_EACH (member, object) {
        if (member->faulty_key)
            return true;
    }
    return false;
}
