/* Pairs the scanner's spans with the tree that cJSON builds from the same text. */
#include <cJSON.h>
#include <string.h>

#include "base/limits.h"
#include "base/number.h"
#include "document/json/json.h"
#include "document/json/scanner.h"

/* A larger tree of cJSON's is freed while ours is built, so that both are never held whole. */
enum { MAX_VALUES_HELD_TWICE = 4096, NODES_AT_ONCE = 64 };

typedef struct {
    const Scanner *scanner;
    Arena *arena;
    JsonNode *nodes; /* those allocated and not yet used */
    size_t count;
    bool frees_items;
} Pairing;

static void take_number(JsonNode *node, Arena *arena) {
    static const char digits[10][2] = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
    const char *text = node->source->text.bytes + node->start;
    const size_t size = node->end - node->start;
    node->type = CVSCONF_NUMBER;
    node->text = size == 1 && !node->faulty ? digits[*text - '0'] : arena_copy(arena, text, size);
    if (!node->faulty)
        scan_number(node->text, &node->number);
}

static void take_plain_string(JsonNode *node, const Scanner *scanner) {
    node->type = CVSCONF_STRING;
    const size_t size = node->end - node->start - 2;
    node->text = size ? arena_copy(scanner->diag->arena, scanner->text + node->start + 1, size) : "";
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
    const size_t left = pairing->scanner->count - pairing->count;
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
    const JsonSpan *span = &pairing->scanner->spans[pairing->count];
    JsonNode *node = new_node(pairing);
    *node = (JsonNode){.source = pairing->scanner->source,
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
        take_plain_string(node, pairing->scanner);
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
static Bytes text_for_cjson(const Scanner *scanner, Arena *arena) {
    static const char stand_in[] = "null";
    const JsonSpan *const spans_end = scanner->spans + scanner->count;
    const char *text = scanner->corrected ? scanner->corrected : scanner->text;
    size_t stand_ins = 0, copied = 0;
    for (const JsonSpan *span = scanner->spans; span < spans_end; span++)
        stand_ins += is_read_from_source(span);
    char *const start = arena_grow(arena, NULL, 0, scanner->size + stand_ins * strlen(stand_in) + 1);
    char *end = start;
    for (const JsonSpan *span = scanner->spans; span < spans_end; span++) {
        if (!is_read_from_source(span))
            continue;
        memcpy(end, text + copied, span->start - copied);
        end = stpcpy(end + (span->start - copied), stand_in);
        copied = span->end;
    }
    memcpy(end, text + copied, scanner->size - copied + 1);
    return (Bytes){start, (size_t)(end - start) + scanner->size - copied};
}

static JsonNode *build_tree(const Scanner *scanner) {
    Arena *arena = scanner->diag->arena;
    void **tree = arena_defer(arena, release_tree);
    const bool large = scanner->count > MAX_VALUES_HELD_TWICE;
    Arena *scratch = large ? arena_child(arena) : arena;
    const Bytes text = text_for_cjson(scanner, scratch);
    *tree = cJSON_ParseWithLength(text.bytes, text.size + 1);
    /* The scanner has passed the text, so only memory can be lacking. */
    if (!*tree)
        arena_exhausted(arena);
    if (large)
        arena_clear(scratch);
    Pairing pairing = {.scanner = scanner, .arena = arena, .frees_items = large};
    return pair(&pairing, *tree, NULL);
}

JsonNode *json_parse(Diag *diag, Source *source) {
    Scanner scanner = {.diag = diag, .source = source};
    if (source->too_large) {
        finding_help(scanner_report(&scanner, &RULE_LIMIT, 0, 0, "the file is larger than the limit of %d MiB",
                                    LIMIT_FILE_BYTES >> 20),
                     "check that this is the right file; a config is a few kilobytes");
        return NULL;
    }
    scan_encoding(&scanner);
    if (!scanner.stopped)
        scan_document(&scanner);
    JsonNode *root = scanner.stopped ? NULL : build_tree(&scanner);
    /* The array may have room for more, but if this much is large, so is the whole. */
    arena_release(scanner.spans, scanner.count * sizeof *scanner.spans);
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
