/* The `explain` command: one rule, the list of all, or all of them as Markdown. */
#include "base/str.h"
#include "base/table.h"
#include "commands/call.h"
#include "load/rule_list.h"
#include "suites/registry.h"

static void write_example(const char *example, Text *out) {
    for (char *rest = arena_string(out->arena, example); rest;)
        text_whole_line(out, 4, str_split(&rest, '\n'));
}

/* "error, sometimes warning" and the like. */
static const char *severities_text(Arena *arena, const Rule *rule) {
    const char *others[4] = {0};
    size_t count = 0;
    for (int severity = CVSCONF_ERROR; severity >= CVSCONF_NOTE; severity--) {
        if (rule->sometimes & 1U << severity)
            others[count++] = severity_name((cvsconf_severity)severity);
    }
    return str_concat(arena, severity_name(rule->severity), count ? ", sometimes " : "",
                      count ? word_list(arena, others, "or") : "");
}

static const char *suites_text(Arena *arena, const Rule *rule) {
    Text names = text_new(arena);
    const Suite *suite;
    for (size_t i = 0; (suite = suite_at(i)); i++) {
        if (rule_serves(rule, suite))
            text_printf(&names, "%s%s", names.size ? ", " : "", suite->name);
    }
    return text_string(&names);
}

static void write_facts(const Rule *rule, const char *bullet, Text *out) {
    text_add_char(out, '\n');
    text_line(out, "%sSeverity: %s", bullet, severities_text(out->arena, rule));
    text_line(out, "%sSuites: %s", bullet, suites_text(out->arena, rule));
    if (!rule->evidence[0].repository)
        text_line(out, "%sEvidence: none is needed; the rule is about cvsconf itself", bullet);
    for (const Evidence *at = rule->evidence; at < rule->evidence + COUNT_OF(rule->evidence) && at->repository; at++)
        text_line(out, "%sEvidence: %s %s, %s (%s)", bullet, at->repository, at->commit, at->file,
                  at->kind == WAS_RUN ? "run without a GPU" : "only read");
}

static void write_body(const Rule *rule, const char *gap, Text *out) {
    text_add_char(out, '\n');
    if (out->for_people)
        text_labelled(out, 0, "", rule->why);
    else
        text_paragraph(out, 0, rule->why);
    text_add_char(out, '\n');
    text_say(out, RED, "Wrong:");
    text_add(out, gap);
    write_example(rule->wrong, out);
    text_add_char(out, '\n');
    text_say(out, GREEN, "Right:");
    text_add(out, gap);
    write_example(rule->right, out);
}

static void explain_rule(const Rule *rule, Text *out) {
    text_say(out, BOLD, "%s", rule->name);
    text_line(out, " (%s): %s", severity_name(rule->severity), rule->summary);
    write_body(rule, "\n", out);
    write_facts(rule, "", out);
}

static void explain_list(Text *out) {
    const RuleList rules = all_rules(out->arena);
    Table table = table_new(out->arena, "rule|usually|finds");
    for (size_t i = 0; i < rules.count; i++) {
        const Rule *rule = rules.items[i];
        table_add(&table, "%s", rule->name);
        table_add(&table, "%s", severity_name(rule->severity));
        table_add(&table, "%s", rule->summary);
    }
    table_write(&table, 0, out);
    text_add(out, "\n`cvsconf explain RULE` says why a rule exists, with examples.\n");
}

/* This is docs/reference/rules.md. */
static void explain_markdown(Text *out) {
    const RuleList rules = all_rules(out->arena);
    text_add(out, "# Rules\n\n");
    text_paragraph(out, 0,
                   "`cvsconf explain --format markdown` prints this page, and `cvsconf explain RULE` "
                   "one entry. The severity is the usual one; an entry says where it differs.");
    text_add(out, "\n| Rule | Severity | Finds |\n|---|---|---|\n");
    for (size_t i = 0; i < rules.count; i++) {
        const Rule *rule = rules.items[i];
        text_line(out, "| [%s](#%s) | %s | %s |", rule->name, rule->name, severity_name(rule->severity), rule->summary);
    }
    for (size_t i = 0; i < rules.count; i++) {
        text_printf(out, "\n## %s\n", rules.items[i]->name);
        write_body(rules.items[i], "\n\n", out);
        write_facts(rules.items[i], "- ", out);
    }
}

static void explain(const WriteCall *call, Text *out) {
    if (call->format == CVSCONF_FORMAT_MARKDOWN && !call->name)
        explain_markdown(out);
    else if (call->format != CVSCONF_FORMAT_TEXT)
        arena_fail(out->arena, CVSCONF_BAD_ARGUMENT, "a rule is explained as text; all of them, also as Markdown");
    else if (call->name)
        explain_rule(rule_require(out->arena, call->name), out);
    else
        explain_list(out);
}

cvsconf_status cvsconf_explain(cvsconf_context *context, const char *rule, cvsconf_format format,
                               const cvsconf_sink *sink) {
    return call_write((WriteCall){explain, context, sink, format, .name = rule});
}

const char *cvsconf_rule_name(size_t index) {
    const Rule *rule = rule_at(index);
    return rule ? rule->name : NULL;
}
