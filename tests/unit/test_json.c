/* The scanner, the tree, splicing and the writer. */
#include <math.h>

#include "document/findings/findings.h"
#include "document/json/writer.h"
#include "support/support.h"

static JsonNode *parse(Arena *arena, Bytes text, Findings *findings) {
    Diag diag = {.arena = arena};
    JsonNode *root = json_parse(&diag, source_new(arena, "a.json", SOURCE_CONFIG, (FileRead){.content = text}));
    *findings = findings_list(&diag, (RuleList){0});
    return root;
}

static JsonNode *tree(Arena *arena, const char *text) {
    return json_parse_trusted(arena, "a.json", bytes_of(text));
}

TEST(the_grammar_is_that_of_rfc_8259) {
    const char *const good[] = {"[]", " {\r\n\t} ", "[-0, 0.5e+3, 1E-2]", "[\"\\/\\b\\uD83D\\uDE00\x7f\"]",
                                "{\"\":null}"};
    const char *const bad[] = {"",         "[",         "[1 2]",   "[,]",         "[+1]",      "[.5]",
                               "[1e]",     "[-]",       "[01]",    "[tru]",       "{\"a\" 1}", "{\"a\":}",
                               "{a:1}",    "[\"\\q\"]", "[\"a",    "[\"\\u12\"]", "[}",        "[] []",
                               "[\"\t\"]", "[\f]",      "[1] /* ", "[\xC2\xA0]",  "[0x1]",     "[\"\xC0\xAF\"]"};
    Findings findings;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        if (!parse(arena, bytes_of(good[i]), &findings) || findings.count > 0)
            fail_test("refused: %s", good[i]);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        parse(arena, bytes_of(bad[i]), &findings);
        if (findings.errors == 0)
            fail_test("accepted: %s", bad[i]);
    }
}

TEST(columns_count_code_points) {
    Findings findings;
    parse(arena, bytes_of("{\r\n\t\"é😀\": True}"), &findings);
    assert_int_equal(findings.count, 1);
    assert_int_equal(findings.items[0]->from.line, 2);
    assert_int_equal(findings.items[0]->from.column, 8);
    assert_int_equal(findings.items[0]->to.column, 12);
}

TEST(a_damaged_text_gives_a_tree_or_a_finding_inside_it) {
    static const char DAMAGE[] = "{}[]\",:\\/*'#\n 0-eTN\xEF\xFF";
    const Bytes valid = fixture_read(arena, "megatron-single").config.content;
    Random random = {3};
    Arena *scratch = arena_child(arena);
    for (int i = 0; i < 2000; i++, arena_clear(scratch)) {
        const size_t size = i % 4 ? valid.size : 1 + random_below(&random, valid.size);
        char *text = arena_copy(scratch, valid.bytes, size);
        for (int k = 0; k < i % 3; k++)
            text[random_below(&random, size)] = DAMAGE[random_below(&random, sizeof DAMAGE)];
        Findings findings;
        assert_true(parse(scratch, (Bytes){text, size}, &findings) || findings.errors > 0);
        for (size_t k = 0; k < findings.count; k++)
            assert_true(findings.items[k]->place.start <= findings.items[k]->place.end &&
                        findings.items[k]->place.end <= findings.items[k]->place.source->text.size);
    }
}

TEST(nodes_keep_their_spelling_and_place) {
    const JsonNode *root = tree(arena, "{\"a/b\": [1.0, 12345678901234567890]}"), *item = json_at(root, "/a~1b/1");
    assert_string_equal(item->text, "12345678901234567890");
    assert_int_equal(item->start, 14);
    assert_string_equal(json_place(arena, item).pointer, "/a~1b/1");
    assert_string_equal(json_dotted(arena, item), "a/b[1]");
    assert_null(json_get(root, "A/B"));
}

TEST(fingerprints_follow_the_value) {
    const uint64_t print = json_fingerprint(tree(arena, "{\"a\": [1, 2], \"b\": \"x\"}"));
    assert_true(print == json_fingerprint(tree(arena, "{\"b\": \"\\u0078\", \"a\": [1.0, 2]}")));
    assert_true(print != json_fingerprint(tree(arena, "{\"a\": [2, 1], \"b\": \"x\"}")));
    assert_true(print != json_fingerprint(tree(arena, "{\"a\": [\"1\", 2], \"b\": \"x\"}")));
}

TEST(the_writer_nests_and_escapes) {
    Text out = text_new(arena);
    JsonWriter writer = json_open_output(&out);
    json_open_inline(&writer, "list", '[');
    json_put_string(&writer, NULL, "é\"\x1b\xFF");
    json_put_number(&writer, NULL, 0.1);
    json_put_number(&writer, NULL, INFINITY);
    json_put_count(&writer, NULL, 0);
    json_put_node(&writer, NULL, tree(arena, "{\"_note\": 1, \"a\": true}"));
    json_close(&writer, ']');
    json_close(&writer, '}');
    assert_string_equal(text_string(&out),
                        "{\n  \"version\": 1,\n"
                        "  \"list\": [\"é\\\"\\u001b\\ufffd\", 0.1, null, null, {\"a\": true}]\n}\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        BENCH_TEST(the_grammar_is_that_of_rfc_8259),
        BENCH_TEST(columns_count_code_points),
        BENCH_TEST(a_damaged_text_gives_a_tree_or_a_finding_inside_it),
        BENCH_TEST(nodes_keep_their_spelling_and_place),
        BENCH_TEST(fingerprints_follow_the_value),
        BENCH_TEST(the_writer_nests_and_escapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
