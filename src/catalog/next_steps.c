/* What `copy` says last: the placeholders that are left, and the command to run next. */
#include "base/quote.h"
#include "base/str.h"
#include "base/table.h"
#include "catalog/catalog.h"
#include "config/document.h"
#include "edit/spacing.h"

/* The innermost value at an offset. A finding's pointer would not do: it cuts long keys short. */
static const JsonNode *node_at(const JsonNode *node, uint32_t offset) {
    JSON_EACH (child, node) {
        if (child_start(child) <= offset && offset < child->end)
            return node_at(child, offset);
    }
    return node;
}

/* Returns how many there are. */
static size_t tell_placeholders(const Config *config, Text *out) {
    Arena *arena = out->arena;
    Table table = {.arena = arena, .columns = 3};
    for (size_t i = 0; i < config->findings.count; i++) {
        const Finding *finding = config->findings.items[i];
        if (finding->rule != &RULE_UNFILLED_PLACEHOLDER || finding->place.source != config->sources[SOURCE_CONFIG])
            continue;
        const JsonNode *node = node_at(config->root, finding->place.start);
        table_add(&table, "line %u", finding->from.line);
        table_add(&table, "%s", json_dotted(arena, node));
        table_style(&table, BOLD);
        table_add(&table, "%s", config->suite ? config_advice(arena, config, node) : "");
    }
    text_add(out,
             table.count ? "\nStill to fill in, in place of <changeme>:\n" : "\nNo placeholder is left to fill in.\n");
    table_write(&table, 2, out);
    return table.count / table.columns;
}

void tell_next_steps(const Config *config, const Options *options, const char *path, Text *out) {
    Arena *arena = out->arena;
    const size_t placeholders = tell_placeholders(config, out);
    if (config->findings.errors > placeholders) {
        const size_t others = config->findings.errors - placeholders;
        text_printf(out, "\nThe copy also has %zu error%s, which the next step shows.\n", others, plural(others));
    }
    text_add(out, "\nNext: ");
    text_line(out, "cvsconf validate --strict %s%s%s", path[0] == '-' ? "./" : "", shell_word(arena, path),
              options->nodes ? arena_format(arena, " --nodes %lld", (long long)options->nodes) : "");
}
