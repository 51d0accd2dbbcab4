/* Reads documents from standard input, each after a line with its size. For each it prints one line of JSON: the rules
 * that it breaks, and the value that was read. */
#include <stdio.h>
#include <stdlib.h>

#include "config/document.h"
#include "document/findings/findings.h"
#include "document/json/json.h"

static void print_string(const char *text) {
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        printf(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    putchar('"');
}

static void print_value(const JsonNode *node) {
    if (node->key) {
        print_string(node->key);
        putchar(':');
    }
    if (node->type == CVSCONF_STRING) {
        print_string(node->text);
    } else if (node->type == CVSCONF_ARRAY || node->type == CVSCONF_OBJECT) {
        putchar(node->type == CVSCONF_ARRAY ? '[' : '{');
        JSON_EACH (child, node) {
            print_value(child);
            printf("%s", child->next ? "," : "");
        }
        putchar(node->type == CVSCONF_ARRAY ? ']' : '}');
    } else {
        printf("%s", node->text);
    }
}

static void scan(Arena *arena, void *data) {
    const size_t size = *(size_t *)data;
    char *bytes = arena_alloc(arena, size + 1);
    if (fread(bytes, 1, size, stdin) != size)
        arena_fail(arena, CVSCONF_READ_FAILED, "the input ends early");
    Diag diag = {.arena = arena};
    const FileRead file = {.content = {bytes, size}};
    const JsonNode *root = json_parse(&diag, source_new(arena, "input.json", SOURCE_CONFIG, file));
    const Findings findings = findings_list(&diag, (RuleList){0});
    bool valid = root;
    printf("{\"rules\":[");
    for (size_t i = 0; i < findings.count; i++) {
        const cvsconf_finding *finding = findings.items[i];
        printf("%s\"%s\"", i ? "," : "", cvsconf_finding_rule(finding));
        valid = valid && finding->rule == &RULE_REPEATED_KEY;
    }
    putchar(']');
    if (valid) {
        printf(",\"value\":");
        print_value(root);
    }
    puts("}");
}

int main(void) {
    Arena *arena = arena_new();
    cvsconf_status status = CVSCONF_OK;
    for (char line[32]; status == CVSCONF_OK && fgets(line, sizeof line, stdin); arena_clear(arena)) {
        size_t size = strtoul(line, NULL, 10);
        status = arena_try(arena, scan, &size);
    }
    arena_free(arena);
    return status != CVSCONF_OK;
}
