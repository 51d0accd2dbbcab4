/* Queued changes to a document. */
#include "document/json/writer.h"
#include "document/splice/splice.h"
#include "support/support.h"

typedef struct {
    enum { END, REPLACE, RENAME, REMOVE, APPEND } verb;
    const char *pointer, *key, *json;
} Step;

#define SPACED "{ \"a\": 1, \"b\": [ 2 ],  \"c\": 3.0 }"
#define NESTED "{\n  \"x\": {\n    \"m\": {\"v\": 1}\n  }\n}\n"

static const struct {
    const char *before;
    Step steps[4];
    const char *after;
} EXAMPLES[] = {
    {SPACED, {{REMOVE, "/a", NULL, NULL}}, "{ \"b\": [ 2 ],  \"c\": 3.0 }"},
    {SPACED, {{REMOVE, "/b/0", NULL, NULL}}, "{ \"a\": 1, \"b\": [],  \"c\": 3.0 }"},
    {SPACED, {{REMOVE, "/c", NULL, NULL}, {REMOVE, "/b", NULL, NULL}}, "{ \"a\": 1 }"},
    {SPACED, {{RENAME, "/a", "z", NULL}, {REMOVE, "/a", NULL, NULL}, {REMOVE, "/b", NULL, NULL}}, "{ \"c\": 3.0 }"},
    {"[\n\t1\n]", {{REMOVE, "/0", NULL, NULL}, {APPEND, "", NULL, "2"}, {APPEND, "", NULL, "3"}}, "[\n\t2,\n\t3\n]"},
    {"{\"a\":[1]}",
     {{APPEND, "/a", NULL, "2"}, {APPEND, "", "b", "{ \"c\": 1.0 }"}},
     "{\"a\":[1,2],\"b\":{\"c\":1.0}}"},
    {"{\r\n\t\"a\" : 1e0\r\n}",
     {{APPEND, "", "b", "{\"c\":[1,2]}"}, {RENAME, "/a", "\"", NULL}},
     "{\r\n\t\"\\\"\" : 1e0,\r\n\t\"b\" : {\r\n\t\t\"c\" : [1, 2]\r\n\t}\r\n}"},
    {NESTED,
     {{APPEND, "", "y", "{\"m\":{\"v\":2},\"n\":{\"v\":3,\"w\":4}}"}},
     "{\n  \"x\": {\n    \"m\": {\"v\": 1}\n  },\n  \"y\": {\n    \"m\": {\"v\": 2},\n    \"n\": {\"v\": 3, \"w\": "
     "4}\n  }\n}\n"},
    {NESTED,
     {{REPLACE, "/x/m/v", NULL, "5"}, {REPLACE, "/x", NULL, "{\"k\":0}"}},
     "{\n  \"x\": {\n    \"k\": 0\n  }\n}\n"},
    {"{\n   \"a\": {}\n}", {{APPEND, "/a", "b", "1"}}, "{\n   \"a\": {\n      \"b\": 1\n   }\n}"},
    {"{\n \"a\": {\"k\": 0},\n \"b\": {}\n}",
     {{APPEND, "/b", "k", "1"}},
     "{\n \"a\": {\"k\": 0},\n \"b\": {\"k\": 1}\n}"},
};

static void queue(Draft *draft, const Step *step) {
    const JsonNode *node = json_at(draft->root, step->pointer);
    if (step->verb == REPLACE)
        draft_replace(draft, node, step->json);
    else if (step->verb == RENAME)
        draft_rename(draft, node, step->key);
    else if (step->verb == REMOVE)
        draft_remove(draft, node);
    else
        draft_append(draft, node, step->key, step->json);
}

TEST(new_text_follows_the_layout_and_the_rest_stays) {
    for (size_t i = 0; i < COUNT_OF(EXAMPLES); i++) {
        Draft draft = draft_new(arena, "a.json", bytes_of(EXAMPLES[i].before));
        for (const Step *step = EXAMPLES[i].steps; step->verb != END; step++)
            queue(&draft, step);
        assert_string_equal(draft_text(&draft).bytes, EXAMPLES[i].after);
    }
}

TEST(of_overlapping_splices_the_first_is_made) {
    const Source *source = source_new(arena, "a", SOURCE_CONFIG, (FileRead){.content = bytes_of("not JSON")});
    Draft draft = draft_of_source(arena, source);
    draft_splice(&draft, 2, 5, "lost");
    draft_splice(&draft, 8, 8, "!");
    draft_splice(&draft, 0, 3, "now");
    assert_string_equal(draft_text(&draft).bytes, "now JSON!");
}

static void remove_stale_node(Arena *arena, void *data) {
    (void)data;
    Draft draft = draft_new(arena, "a.json", bytes_of("[1, 2]"));
    const JsonNode *first = draft.root->child;
    draft_remove(&draft, first);
    draft_apply(&draft);
    draft_remove(&draft, first);
}

TEST(a_node_of_an_older_tree_is_refused) {
    assert_int_equal(arena_try(arena, remove_stale_node, NULL), CVSCONF_BAD_ARGUMENT);
}

typedef struct {
    const char *line_break, *indent, *colon, *space;
} Format;

static const Format FORMATS[] = {
    {"", "", ":", ""}, {"", "", ": ", " "}, {"\n", "  ", ": ", ""}, {"\r\n", "\t", " : ", ""}, {"\n", "    ", ":", ""}};

static const char *random_key(Arena *arena, Random *random) {
    return arena_format(arena, "k%llx", (unsigned long long)random_next(random));
}

static const char *random_value(Arena *arena, Random *random, size_t depth) {
    const size_t kind = depth ? random_below(random, 3) : 0;
    if (kind == 0)
        return arena_format(arena, random_below(random, 2) ? "%zu.0" : "\"%zu, ]}\"", random_below(random, 100));
    Text out = text_new(arena);
    for (size_t left = random_below(random, 5); left > 0; left--) {
        if (kind == 1)
            text_printf(&out, "\"%s\":", random_key(arena, random));
        text_printf(&out, "%s%s", random_value(arena, random, depth - 1), left > 1 ? "," : "");
    }
    return arena_format(arena, kind == 1 ? "{%s}" : "[%s]", text_string(&out));
}

static void new_line(const Format *format, size_t depth, Text *out) {
    text_add(out, format->line_break);
    for (size_t i = 0; i < depth; i++)
        text_add(out, format->indent);
}

/* Objects take a line for each member, and lists stay on one line with all that they hold. */
static void print(const JsonNode *node, const Format *format, size_t depth, Text *out) {
    if (!node->child) {
        text_add(out, json_written(out->arena, node));
        return;
    }
    const Format flat = {"", "", format->colon, str_ends(format->colon, " ") ? " " : ""};
    format = node->type == CVSCONF_ARRAY ? &flat : format;
    text_add(out, node->type == CVSCONF_ARRAY ? "[" : "{");
    JSON_EACH (child, node) {
        if (child->index)
            text_printf(out, ",%s", format->space);
        new_line(format, depth + 1, out);
        if (child->key)
            text_printf(out, "\"%s\"%s", child->key, format->colon);
        print(child, format, depth + 1, out);
    }
    new_line(format, depth, out);
    text_add(out, node->type == CVSCONF_ARRAY ? "]" : "}");
}

static const char *formatted(Arena *arena, const char *json, const Format *format) {
    Text out = text_new(arena);
    print(json_parse_trusted(arena, "a.json", bytes_of(json)), format, 0, &out);
    return text_string(&out);
}

static const char *with_child(Arena *arena, const char *children, const char *key, const char *json) {
    return arena_format(arena, "%s%s%s%s%s", children, children[0] ? "," : "", key ? json_quoted(arena, key) : "",
                        key ? ":" : "", json);
}

/* Queues random changes at and below `node`, and returns the JSON that they should give. */
static const char *change_at_random(Draft *draft, const JsonNode *node, Random *random) {
    Arena *arena = draft->arena;
    const char *children = "";
    JSON_EACH (child, node) {
        const char *json = change_at_random(draft, child, random), *key = child->key;
        if (key && random_below(random, 4) == 0)
            draft_rename(draft, child, key = random_key(arena, random));
        if (random_below(random, 6) == 0)
            draft_replace(draft, child, json = random_value(arena, random, 2));
        if (random_below(random, 3) == 0)
            draft_remove(draft, child);
        else
            children = with_child(arena, children, key, json);
    }
    if (node->type < CVSCONF_ARRAY)
        return json_written(arena, node);
    while (random_below(random, 3) == 0) {
        const char *key = node->type == CVSCONF_OBJECT ? random_key(arena, random) : NULL;
        const char *json = random_value(arena, random, 2);
        draft_append(draft, node, key, json);
        children = with_child(arena, children, key, json);
    }
    return arena_format(arena, node->type == CVSCONF_OBJECT ? "{%s}" : "[%s]", children);
}

TEST(random_changes_give_what_the_files_own_formatter_would) {
    Random random = {1};
    Arena *scratch = arena_child(arena);
    for (size_t i = 0; i < 3000; i++) {
        const Format *format = &FORMATS[i % COUNT_OF(FORMATS)];
        const char *json = arena_format(scratch, "{\"a\":%s,\"b\":%s}", random_value(scratch, &random, 3),
                                        random_value(scratch, &random, 3));
        Draft draft = draft_new(scratch, "a.json", bytes_of(formatted(scratch, json, format)));
        const char *expected = formatted(scratch, change_at_random(&draft, draft.root, &random), format);
        assert_string_equal(draft_text(&draft).bytes, expected);
        arena_clear(scratch);
    }
}

/* With a parse for each change, this would need hundreds of gigabytes. */
TEST(many_changes_are_one_pass) {
    enum { CELLS = 20000 };
    Draft draft = draft_new(arena, "a.json", bytes_of("{\n  \"0\": {\"v\": 0}\n}"));
    for (int i = 1; i <= CELLS; i++)
        draft_append(&draft, draft.root, arena_format(arena, "%d", i), "{\"v\":1}");
    draft_apply(&draft);
    assert_int_equal(draft.root->count, CELLS + 1);
    assert_null(draft_member(&draft, draft.root, "none"));
    for (int i = 0; i < CELLS; i++)
        draft_remove(&draft, draft_member(&draft, draft.root, arena_format(arena, "%d", i)));
    assert_string_equal(draft_text(&draft).bytes, "{\n  \"20000\": {\"v\": 1}\n}");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(new_text_follows_the_layout_and_the_rest_stays),
        BENCH_TEST(of_overlapping_splices_the_first_is_made),
        BENCH_TEST(a_node_of_an_older_tree_is_refused),
        BENCH_TEST(random_changes_give_what_the_files_own_formatter_would),
        BENCH_TEST(many_changes_are_one_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
