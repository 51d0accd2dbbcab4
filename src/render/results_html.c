/* The report as one page, with no script and no outside resource. */
#include "base/str.h"
#include "render/chart.h"
#include "render/results.h"
#include "render/results_html_style.h"
#include "render/results_page.h"

/* `before` and `after` are markup; `words` may be a user's. */
static void put(Text *out, const char *before, const char *words, const char *after) {
    Text visible = text_new(out->arena);
    text_add_visible(&visible, words, strlen(words));
    text_add(out, before);
    for (const char *c = text_string(&visible); *c; c++) {
        if (is_one_of(*c, "&<>\"'"))
            text_printf(out, "&#%d;", *c);
        else
            text_add_char(out, *c);
    }
    text_add(out, after);
}

/* A cell's key has no spaces, so it is given leave to wrap after each comma. */
static void put_name(Text *out, const char *name, const char *after) {
    char *rest = arena_string(out->arena, name);
    for (const char *part; (part = str_split(&rest, ','));)
        put(out, "", part, rest ? ",<wbr>" : after);
}

static void put_part(Text *out, const char *words, bool code) {
    put(out, code ? "<code>" : "", words, code ? "</code>" : "");
}

static void put_advice(Text *out, const char *advice) {
    char *rest = arena_string(out->arena, advice);
    for (bool code = false; rest; code = !code)
        put_part(out, str_split(&rest, '`'), code);
}

static const char *status_mark(Status status) {
    return status == STATUS_PASS   ? "<span aria-hidden=\"true\">\u2713 </span>"
           : status == STATUS_FAIL ? "<span aria-hidden=\"true\">\u2715 </span>"
                                   : "";
}

static void write_badge(Status status, const char *after, Text *out) {
    text_printf(out, "<span class=\"badge %s\">%s%s</span>%s", status_name(status), status_mark(status),
                verdict_word(status), after);
}

static void write_heading(int level, const char *title, Status status, Text *out) {
    text_printf(out, "<div class=\"heading\"><h%d>", level);
    put_name(out, title, arena_format(out->arena, "</h%d>", level));
    write_badge(status, "</div>\n", out);
}

static void write_facts(const char *classes, Facts facts, Text *out) {
    if (facts.count == 0)
        return;
    text_printf(out, "<dl class=\"%s\">\n", classes);
    for (const Fact *fact = facts.items; fact < facts.items + facts.count; fact++) {
        put(out, "<div><dt>", fact->label, "</dt><dd>");
        if (fact->kind == FACT_ADVICE)
            put_advice(out, fact->value);
        else
            put_part(out, fact->value, fact->kind == FACT_LITERAL);
        text_add(out, "</dd></div>\n");
    }
    text_add(out, "</dl>\n");
}

static void write_failure(const Config *config, const CellResult *cell, Text *out) {
    const Failure *failure = &cell->measured.failure;
    put(out, "<div class=\"failure\"><p><b>", cell_outcome(out->arena, config, cell), "</b></p>\n");
    write_facts("list", failure_facts(out->arena, config, failure), out);
    size_t count;
    const QuotedLine *lines = quoted_lines(out->arena, config, &failure->cause, &count);
    text_add(out, count ? "<pre>" : "");
    for (size_t i = 0; i < count; i++)
        put(out, lines[i].is_evidence ? "<mark>" : "<span>", lines[i].text,
            lines[i].is_evidence ? "\n</mark>" : "\n</span>");
    text_add(out, count ? "</pre></div>\n" : "</div>\n");
}

/* On a narrow screen the label takes the place of the column's head. */
static void write_figure(const char *label, const char *figure, Text *out) {
    put(out, arena_format(out->arena, "<td data-label=\"%s\">", label), figure, "</td>");
}

static void write_metrics(const MetricRows *rows, Text *out) {
    if (rows->count == 0)
        return;
    text_printf(out,
                "<table class=\"metrics\" aria-label=\"Metrics\"><thead><tr><th>Metric</th><th>Value</th><th>Limit</th>"
                "<th>Margin</th>%s<th>Verdict</th></tr></thead><tbody>\n",
                rows->has_baseline ? "<th>Baseline</th><th>Change</th>" : "");
    for (const MetricRow *row = rows->items; row < rows->items + rows->count; row++) {
        text_printf(out, "<tr class=\"%s\">", status_name(row->status));
        put(out, "<th scope=\"row\" title=\"", row->key, "\">");
        put(out, "", row->title, "</th>");
        write_figure("Value", row->value, out);
        write_figure("Limit", row->limit, out);
        write_figure("Margin", row->margin, out);
        if (rows->has_baseline) {
            write_figure("Baseline", row->baseline, out);
            write_figure("Change", row->change, out);
        }
        text_add(out, "<td>");
        write_badge(row->status, "</td></tr>\n", out);
    }
    text_add(out, "</tbody></table>\n");
}

static void write_charts(const CellResult *cell, Text *out) {
    if (cell->measured.curve_count == 0)
        return;
    text_add(out, "<div class=\"charts\">\n");
    chart_write(CHART_LOSS, &cell->measured, cell->baseline, out);
    chart_write(CHART_STEP_TIME, &cell->measured, cell->baseline, out);
    text_add(out, "</div>\n");
}

static void write_sources(const CellResult *cell, Text *out) {
    if (cell->cvs_remark_count > 0) {
        text_add(out, "<div class=\"note part\"><h4>Where CVS would differ</h4><ul>\n");
        for (size_t i = 0; i < cell->cvs_remark_count; i++)
            put(out, "<li>", cell->cvs_remarks[i], "</li>\n");
        text_add(out, "</ul></div>\n");
    }
    const Facts logs = log_facts(out->arena, cell);
    if (logs.count > 0) {
        text_add(out, "<div class=\"part\"><h4>Logs judged</h4>\n");
        write_facts("list", logs, out);
        text_add(out, "</div>\n");
    }
}

static void write_cell(const Config *config, const CellResult *cell, Text *out) {
    write_heading(3, cell->job->cell->key, pass_if(cell->passed), out);
    if (has_failed(&cell->measured.failure))
        write_failure(config, cell, out);
    else
        put(out, cell->passed ? "<p>" : "<p class=\"failure\">", cell_outcome(out->arena, config, cell), "</p>\n");
    write_facts("facts", cell_facts(out->arena, cell), out);
    const MetricRows rows = metric_rows(out->arena, config, cell);
    write_metrics(&rows, out);
    write_charts(cell, out);
    write_sources(cell, out);
}

static void write_checkpoint(const Results *results, Text *out) {
    const CheckpointResult *checkpoint = &results->checkpoint;
    if (checkpoint->status == STATUS_SKIPPED)
        return;
    text_add(out, "<article>");
    write_heading(3, "Checkpoint test", checkpoint->status, out);
    put(out, checkpoint->status == STATUS_FAIL ? "<p class=\"failure\">" : "<p>",
        checkpoint_outcome(out->arena, results), "</p>\n");
    write_facts("facts", checkpoint_facts(out->arena, checkpoint), out);
    text_add(out, "</article>\n");
}

static void open_summary(const char *subject, Text *out) {
    text_printf(out,
                "<div class=\"card\"><table class=\"summary\" aria-label=\"Summary\"><thead><tr><th>%s</th>"
                "<th>Result</th><th>Verdict</th></tr></thead><tbody>\n",
                subject);
}

static void write_cell_summary(const Results *results, size_t number, Text *out) {
    open_summary("Cell", out);
    for (size_t i = 0; i < results->count; i++) {
        const CellResult *cell = &results->cells[i];
        text_printf(out, "<tr><th scope=\"row\"><a href=\"#cell-%zu-%zu\">", number, i + 1);
        put_name(out, cell->job->cell->key, "</a></th>");
        put(out, "<td>", cell_outcome(out->arena, results->config, cell), "</td><td>");
        write_badge(pass_if(cell->passed), "</td></tr>\n", out);
    }
    text_add(out, "</tbody></table></div>\n");
}

static void write_config(const ConfigResults *entry, size_t number, Text *out) {
    const Results *results = entry->results;
    text_printf(out, "<section id=\"config-%zu\">", number);
    write_heading(2, results ? config_headline(out->arena, results) : entry->path, config_status(entry), out);
    if (!results) {
        put(out, "<p class=\"failure\">", config_outcome(out->arena, entry), "</p></section>\n");
        return;
    }
    const char *caveat = config_caveat(results);
    if (caveat)
        put(out, "<p class=\"note\">", caveat, "</p>\n");
    write_facts("facts card", config_facts(out->arena, results), out);
    if (results->count > 1)
        write_cell_summary(results, number, out);
    for (size_t i = 0; i < results->count; i++) {
        text_printf(out, "<article id=\"cell-%zu-%zu\">", number, i + 1);
        write_cell(results->config, &results->cells[i], out);
        text_add(out, "</article>\n");
    }
    write_checkpoint(results, out);
    text_add(out, "</section>\n");
}

static void write_site_summary(const SiteResults *site, Text *out) {
    text_add(out, "<section><h2>Summary</h2>\n");
    open_summary("Config", out);
    for (size_t i = 0; i < site->count; i++) {
        const ConfigResults *entry = &site->configs[i];
        const char *failure = first_failure(out->arena, entry->results), *caveat = config_caveat(entry->results);
        text_printf(out, "<tr><th scope=\"row\"><a href=\"#config-%zu\">", i + 1);
        put(out, "", entry->results ? config_headline(out->arena, entry->results) : entry->path, "</a>");
        if (entry->results)
            put(out, "<small>", entry->path, "</small>");
        put(out, "</th><td>", config_outcome(out->arena, entry), "");
        if (failure || caveat)
            put(out, " <small>", failure ? failure : caveat, "</small>");
        text_add(out, "</td><td>");
        write_badge(config_status(entry), "</td></tr>\n", out);
    }
    text_add(out, "</tbody></table></div></section>\n");
}

static void write_head(const SiteResults *site, Text *out) {
    const Status status = pass_if(site->passed);
    const Results *only = site->count == 1 ? site->configs[0].results : NULL;
    text_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';style-src 'unsafe-inline'\">\n"
        "<title>%s: ",
        verdict_word(status));
    put(out, "", only ? config_headline(out->arena, only) : PAGE_TITLE, "</title>\n");
    html_write_style(out);
    text_printf(out, "</head><body><header><h1>" PAGE_TITLE "</h1>\n<p class=\"verdict %s\"><strong>%s%s</strong> ",
                status_name(status), status_mark(status), verdict_word(status));
    put(out, "", site_outcome(out->arena, site), "</p></header>\n");
}

void results_write_html(const SiteResults *site, Text *out) {
    write_head(site, out);
    text_add(out, "<main>\n");
    if (site->count > 1)
        write_site_summary(site, out);
    for (size_t i = 0; i < site->count; i++)
        write_config(&site->configs[i], i + 1, out);
    text_add(out, "</main>\n<footer><p>" PAGE_LEGEND " Written by cvsconf " CVSCONF_VERSION
                  ".</p></footer></body></html>\n");
}
