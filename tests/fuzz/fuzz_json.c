/* cJSON decodes whatever string the scanner lets through, and a valid document survives being written and read again.
 */
#include "config/document.h"
#include "document/findings/findings.h"
#include "fuzz.h"

static void drop_comments(JsonNode *node) {
    json_remove_if(node, json_is_comment);
    JSON_EACH (child, node)
        drop_comments(child);
}

void fuzz(Arena *arena, Bytes input) {
    Diag diag = {.arena = arena};
    JsonNode *root = json_parse(&diag, source_new(arena, "input.json", SOURCE_CONFIG, (FileRead){.content = input}));
    const Findings findings = findings_list(&diag, (RuleList){0});
    REQUIRE(root || findings.errors > 0);
    if (findings.count > 0)
        return;
    Text text = text_new(arena);
    drop_comments(root);
    json_put_node(&(JsonWriter){.out = &text}, NULL, root);
    REQUIRE(json_fingerprint(json_parse_trusted(arena, "again", text_bytes(&text))) == json_fingerprint(root));
}
