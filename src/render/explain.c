#include "render/explain.h"

#include "base/str.h"
#include "base/table.h"

static void write_example(const char *example, Text *out) {
    for (char *rest = arena_string(out->arena, example); rest;)
        text_line(out, "    %s", str_split(&rest, '\n'));
}

static void write_body(const RuleInfo *info, const char *gap, Text *out) {
    text_add_char(out, '\n');
    text_paragraph(out, 0, info->why);
    text_add_char(out, '\n');
    text_say(out, RED, "Wrong:");
    text_add(out, gap);
    write_example(info->wrong, out);
    text_add_char(out, '\n');
    text_say(out, GREEN, "Right:");
    text_add(out, gap);
    write_example(info->right, out);
}

void explain_rule(Rule rule, Text *out) {
    const RuleInfo *info = rule_info(rule);
    text_say(out, BOLD, "%s", info->name);
    text_line(out, " (%s): %s", severity_name(info->severity), info->summary);
    write_body(info, "\n", out);
}

void explain_list(Text *out) {
    Table table = table_new(out->arena, "rule|usually|finds");
    for (size_t i = 0; i < RULE_COUNT; i++) {
        const RuleInfo *info = rule_info((Rule)i);
        table_add(&table, "%s", info->name);
        table_add(&table, "%s", severity_name(info->severity));
        table_add(&table, "%s", info->summary);
    }
    table_write(&table, 0, out);
    text_add(out, "\n`cvsconf explain RULE` says why a rule exists, with examples.\n");
}

void explain_markdown(Text *out) {
    text_add(out, "# Rules\n\n");
    text_paragraph(out, 0,
                   "`cvsconf explain --format markdown` prints this page, and `cvsconf explain RULE` "
                   "one entry. The severity is the usual one; an entry says where it differs.");
    text_add(out, "\n| Rule | Severity | Finds |\n|---|---|---|\n");
    for (size_t i = 0; i < RULE_COUNT; i++) {
        const RuleInfo *info = rule_info((Rule)i);
        text_line(out, "| [%s](#%s) | %s | %s |", info->name, info->name, severity_name(info->severity), info->summary);
    }
    for (size_t i = 0; i < RULE_COUNT; i++) {
        text_printf(out, "\n## %s\n", rule_info((Rule)i)->name);
        write_body(rule_info((Rule)i), "\n\n", out);
    }
}
