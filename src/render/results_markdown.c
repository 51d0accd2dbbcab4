/* The report for a CI job's summary: GitHub's Markdown, with no HTML in it. */
#include "render/results.h"
#include "render/results_markdown_text.h"
#include "render/results_page.h"

static const char *verdict(Status status) {
    return status == STATUS_PASS ? "\u2705 Passed" : status == STATUS_FAIL ? "\u274c **Failed**" : verdict_word(status);
}

/* `before` and `after` are markup; `words` may be a user's. */
static void put(Text *out, const char *before, const char *words, const char *after) {
    text_add(out, before);
    markdown_prose(out, words, IN_PARAGRAPH);
    text_add(out, after);
}

static void put_column(Text *out, const char *words) {
    text_add_char(out, ' ');
    markdown_prose(out, words, IN_TABLE);
    text_add(out, " |");
}

static void start_row(Text *out, Status status, const char *name) {
    text_printf(out, "| %s | ", verdict(status));
    markdown_code(out, name, IN_TABLE);
    text_add(out, " |");
}

static void write_facts(Facts facts, Text *out) {
    for (size_t i = 0; i < facts.count; i++) {
        const Fact *fact = &facts.items[i];
        text_printf(out, "%s- **%s:** ", i ? "" : "\n", fact->label);
        if (fact->kind == FACT_ADVICE)
            markdown_advice(out, fact->value);
        else
            (fact->kind == FACT_LITERAL ? markdown_code : markdown_prose)(out, fact->value, IN_PARAGRAPH);
        text_add_char(out, '\n');
    }
}

/* Each line starts with its number, so none can close the block. */
static void write_failure(const Config *config, const Failure *failure, Text *out) {
    write_facts(failure_facts(out->arena, config, failure), out);
    size_t count;
    const QuotedLine *lines = quoted_lines(out->arena, config, &failure->cause, &count);
    text_add(out, count ? "\n```text\n" : "");
    for (size_t i = 0; i < count; i++)
        text_line(out, "%s", lines[i].text);
    text_add(out, count ? "```\n" : "");
}

static void write_metrics(const MetricRows *rows, Text *out) {
    if (rows->count == 0)
        return;
    text_printf(out, "\n| Verdict | Metric | Value | Limit | Margin |%s\n|:--|:--|--:|--:|--:|%s\n",
                rows->has_baseline ? " Baseline | Change |" : "", rows->has_baseline ? "--:|--:|" : "");
    for (const MetricRow *row = rows->items; row < rows->items + rows->count; row++) {
        start_row(out, row->status, row->key);
        put_column(out, row->value);
        put_column(out, row->limit);
        put_column(out, row->margin);
        if (rows->has_baseline) {
            put_column(out, row->baseline);
            put_column(out, row->change);
        }
        text_add_char(out, '\n');
    }
}

static void write_cell(const Config *config, const CellResult *cell, Text *out) {
    text_printf(out, "\n### %s: ", verdict(pass_if(cell->passed)));
    markdown_code(out, cell->job->cell->key, IN_PARAGRAPH);
    put(out, "\n\n", cell_outcome(out->arena, config, cell), "\n");
    if (has_failed(&cell->measured.failure))
        write_failure(config, &cell->measured.failure, out);
    const MetricRows rows = metric_rows(out->arena, config, cell);
    write_metrics(&rows, out);
    for (size_t i = 0; i < cell->cvs_remark_count; i++)
        put(out, "\n> **Where CVS would differ:** ", cell->cvs_remarks[i], "\n");
    write_facts(log_facts(out->arena, cell), out);
}

static void write_config(const ConfigResults *entry, Text *out) {
    const Results *results = entry->results;
    text_printf(out, "\n## %s: ", verdict(config_status(entry)));
    if (!results) {
        markdown_code(out, entry->path, IN_PARAGRAPH);
        put(out, "\n\n", config_outcome(out->arena, entry), "\n");
        return;
    }
    put(out, "", config_headline(out->arena, results), "\n");
    const char *caveat = config_caveat(results);
    if (caveat)
        put(out, "\n> **Note:** ", caveat, "\n");
    write_facts(config_facts(out->arena, results), out);
    text_add(out, results->count > 1 ? "\n| Verdict | Cell | Result |\n|:--|:--|:--|\n" : "");
    for (size_t i = 0; results->count > 1 && i < results->count; i++) {
        const CellResult *cell = &results->cells[i];
        start_row(out, pass_if(cell->passed), cell->job->cell->key);
        put_column(out, cell_outcome(out->arena, results->config, cell));
        text_add_char(out, '\n');
    }
    for (size_t i = 0; i < results->count; i++)
        write_cell(results->config, &results->cells[i], out);
    if (results->checkpoint.status != STATUS_SKIPPED) {
        text_printf(out, "\n### %s: checkpoint test\n\n", verdict(results->checkpoint.status));
        put(out, "", checkpoint_outcome(out->arena, results), "\n");
        write_facts(checkpoint_facts(out->arena, &results->checkpoint), out);
    }
}

static void write_site_summary(const SiteResults *site, Text *out) {
    text_add(out, "\n| Verdict | Config | Result |\n|:--|:--|:--|\n");
    for (const ConfigResults *entry = site->configs; entry < site->configs + site->count; entry++) {
        const char *failure = first_failure(out->arena, entry->results);
        const char *detail = failure ? failure : config_caveat(entry->results);
        start_row(out, config_status(entry), entry->path);
        put_column(out, arena_format(out->arena, "%s%s%s", config_outcome(out->arena, entry), detail ? " " : "",
                                     detail ? detail : ""));
        text_add_char(out, '\n');
    }
}

void results_write_markdown(const SiteResults *site, Text *out) {
    text_printf(out, "# " PAGE_TITLE "\n\n%s: ", verdict(pass_if(site->passed)));
    put(out, "", site_outcome(out->arena, site), "\n");
    if (site->count > 1)
        write_site_summary(site, out);
    for (size_t i = 0; i < site->count; i++)
        write_config(&site->configs[i], out);
}
