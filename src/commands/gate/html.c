/* The report as one page, with no script and no outside resource. */
#include "base/str.h"
#include "commands/gate/chart.h"
#include "commands/gate/html_style.h"
#include "commands/gate/output.h"
#include "commands/gate/page.h"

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

static const char *grade_class(Grade grade) {
    return grade.uncalibrated ? "weak" : status_name(grade.status);
}

static const char *grade_mark(Grade grade) {
    return grade.status == STATUS_PASS   ? "<span aria-hidden=\"true\">\u2713 </span>"
           : grade.status == STATUS_FAIL ? "<span aria-hidden=\"true\">\u2715 </span>"
                                         : "";
}

static void write_badge(Grade grade, const char *after, Text *out) {
    text_printf(out, "<span class=\"badge %s\">%s%s</span>%s", grade_class(grade), grade_mark(grade), grade_word(grade),
                after);
}

static void write_heading(int level, const char *title, Grade grade, Text *out) {
    text_printf(out, "<div class=\"heading\"><h%d>", level);
    put_name(out, title, arena_format(out->arena, "</h%d>", level));
    write_badge(grade, "</div>\n", out);
}

static void write_facts(const char *classes, PageFacts facts, Text *out) {
    if (facts.count == 0)
        return;
    text_printf(out, "<dl class=\"%s\">\n", classes);
    for (const PageFact *fact = facts.items; fact < facts.items + facts.count; fact++) {
        put(out, "<div><dt>", fact->label, "</dt><dd>");
        if (fact->kind == FACT_ADVICE)
            put_advice(out, fact->value);
        else
            put_part(out, fact->value, fact->kind == FACT_LITERAL);
        text_add(out, "</dd></div>\n");
    }
    text_add(out, "</dl>\n");
}

static void write_stated_facts(PageFacts facts, Text *out) {
    text_add(out, "<div class=\"stated\"><h4>" FROM_CONFIG_TITLE "</h4>\n");
    write_facts("facts", facts, out);
    text_add(out, "</div>\n");
}

static void write_failure(const Config *config, const CellResult *cell, Text *out) {
    const Failure *failure = &cell->measured.failure;
    put(out, "<div class=\"failure\"><p><b>", cell_outcome(out->arena, config, cell), "</b></p>\n");
    write_facts("list", failure_facts(out->arena, failure), out);
    size_t count;
    const QuotedLine *lines = quoted_lines(out->arena, &failure->cause, &count);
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
    text_printf(out,
                "<table class=\"metrics\" aria-label=\"Metrics\"><thead><tr><th>Metric</th><th>Value</th><th>Limit</th>"
                "<th>Origin</th><th>Margin</th>%s<th>Verdict</th></tr></thead><tbody>\n",
                rows->has_baseline ? "<th>Baseline</th><th>Change</th>" : "");
    for (const MetricRow *row = rows->items; row < rows->items + rows->count; row++) {
        text_printf(out, "<tr class=\"%s\">", status_name(row->status));
        put(out, "<th scope=\"row\" title=\"", row->key, "\">");
        put(out, "", row->title, "</th>");
        write_figure("Value", row->value, out);
        write_figure("Limit", typeset_limit(out->arena, row->limit), out);
        write_figure("Origin", row->origin, out);
        write_figure("Margin", row->margin, out);
        if (rows->has_baseline) {
            write_figure("Baseline", row->baseline, out);
            write_figure("Change", row->change, out);
        }
        text_add(out, "<td>");
        write_badge(grade_of(row->status), "</td></tr>\n", out);
    }
    text_add(out, "</tbody></table>\n");
}

static void write_charts(const CellResult *cell, Text *out) {
    if (cell->measured.curve_count == 0)
        return;
    const Measurement *baseline = is_resized(cell) ? NULL : cell->baseline;
    text_add(out, "<div class=\"charts\">\n");
    chart_write(CHART_LOSS, &cell->measured, baseline, out);
    chart_write(CHART_STEP_TIME, &cell->measured, baseline, out);
    text_add(out, "</div>\n");
}

static void write_sources(const CellResult *cell, Text *out) {
    if (cell->cvs_remark_count > 0) {
        text_add(out, "<div class=\"note part\"><h4>Where CVS would differ</h4><ul>\n");
        for (size_t i = 0; i < cell->cvs_remark_count; i++)
            put(out, "<li>", cell->cvs_remarks[i], "</li>\n");
        text_add(out, "</ul></div>\n");
    }
    const PageFacts logs = log_facts(out->arena, cell);
    if (logs.count > 0) {
        text_add(out, "<div class=\"part\"><h4>Logs judged</h4>\n");
        write_facts("list", logs, out);
        text_add(out, "</div>\n");
    }
}

static void write_cell(const Config *config, const CellResult *cell, Text *out) {
    write_heading(3, cell->job->cell->key, cell_grade(cell), out);
    if (has_failed(&cell->measured.failure))
        write_failure(config, cell, out);
    else
        put(out, cell->passed ? "<p>" : "<p class=\"failure\">", cell_outcome(out->arena, config, cell), "</p>\n");
    write_stated_facts(cell_facts(out->arena, cell), out);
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
    write_heading(3, "Checkpoint test", grade_of(checkpoint->status), out);
    put(out, checkpoint->status == STATUS_FAIL ? "<p class=\"failure\">" : "<p>",
        checkpoint_outcome(out->arena, results), "</p>\n");
    write_facts("facts", checkpoint_facts(out->arena, checkpoint), out);
    text_add(out, "</article>\n");
}

static void put_small(Text *out, const char *words) {
    if (words[0]) {
        text_add(out, " <small>");
        put_name(out, words, "</small>");
    }
}

/* The rows link to the elements whose ids are `prefix` and a number, from `first_number` on. */
static void write_summary(const Summary *summary, const char *prefix, size_t first_number, Text *out) {
    text_printf(out,
                "<div class=\"card\"><table class=\"summary\" aria-label=\"Summary\"><thead><tr><th>%s</th>"
                "<th>Result</th>%s%s%s<th>Verdict</th></tr></thead><tbody>\n",
                summary->subject, shows_speed(summary) ? "<th>Speed per GPU</th>" : "",
                summary->has_baseline ? "<th>Change</th>" : "", summary->has_median ? "<th>From median</th>" : "");
    for (size_t i = 0; i < summary->count; i++) {
        const SummaryRow *row = &summary->rows[i];
        text_printf(out, "<tr><th scope=\"row\"><a href=\"#%s%zu\">", prefix, first_number + i);
        put_name(out, row->title[0] ? row->title : row->name, "</a>");
        put_small(out, row->title[0] ? row->name : "");
        put(out, "</th><td>", row->outcome, "");
        put_small(out, row->detail);
        put_small(out, shows_speed(summary) && row->speed_of[0]
                           ? str_concat(out->arena, "The speed is that of ", row->speed_of, ".")
                           : "");
        text_add(out, "</td>");
        if (shows_speed(summary))
            write_figure("Speed", row->speed, out);
        if (summary->has_baseline)
            write_figure("Change", row->change, out);
        if (summary->has_median)
            write_figure("From median", row->from_median, out);
        text_add(out, "<td>");
        write_badge(row->grade, "</td></tr>\n", out);
    }
    text_add(out, "</tbody></table></div>\n");
}

static void write_config(const SiteResults *site, const ConfigResults *entry, Text *out) {
    Arena *arena = out->arena;
    const Results *results = entry->results;
    const size_t number = (size_t)(entry - site->configs) + 1;
    const char *title = results ? config_headline(arena, results) : entry->path;
    text_printf(out, "<section id=\"config-%zu\">", number);
    write_heading(2, entry->logs ? str_concat(arena, entry->logs, ": ", title) : title, config_grade(entry), out);
    if (!results) {
        put(out, "<p class=\"failure\">", config_outcome(arena, entry), "</p></section>\n");
        return;
    }
    const char *caveat = config_caveat(arena, results);
    if (caveat[0])
        put(out, "<p class=\"note\">", caveat, "</p>\n");
    if (is_first_run(site, entry)) {
        text_add(out, "<div class=\"card setup\">");
        write_facts("facts", run_facts(arena, entry), out);
        write_stated_facts(config_facts(arena, results), out);
        text_add(out, "</div>\n");
    }
    if (results->count > 1) {
        const Summary cells = cell_summary(arena, results);
        write_summary(&cells, arena_format(arena, "cell-%zu-", number), 1, out);
    }
    for (size_t i = 0; i < results->count; i++) {
        text_printf(out, "<article id=\"cell-%zu-%zu\">", number, i + 1);
        write_cell(results->config, &results->cells[i], out);
        text_add(out, "</article>\n");
    }
    write_checkpoint(results, out);
    text_add(out, "</section>\n");
}

static void write_site_summaries(const SiteResults *site, Text *out) {
    for (size_t first = 0; first < site->count;) {
        const Summary summary = site_summary(out->arena, site, &site->configs[first]);
        put(out, "<section><h2>",
            site->run_count ? str_concat(out->arena, "Runs of ", site->configs[first].path, "") : "Summary", "</h2>\n");
        write_summary(&summary, "config-", first + 1, out);
        text_add(out, "</section>\n");
        first += summary.count;
    }
}

static void write_head(const SiteResults *site, Text *out) {
    const Grade grade = site_grade(site);
    const Results *only = site->count == 1 ? site->configs[0].results : NULL;
    text_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';style-src 'unsafe-inline'\">\n"
        "<title>%s: ",
        grade_word(grade));
    put(out, "", only ? config_headline(out->arena, only) : PAGE_TITLE, "</title>\n");
    html_write_style(out);
    text_printf(out, "</head><body><header><h1>" PAGE_TITLE "</h1>\n<p class=\"verdict %s\"><strong>%s%s</strong> ",
                grade_class(grade), grade_mark(grade), grade_word(grade));
    put(out, "", site_outcome(out->arena, site), "</p></header>\n");
}

void results_write_html(const SiteResults *site, Text *out) {
    write_head(site, out);
    text_add(out, "<main>\n");
    if (has_summary(site))
        write_site_summaries(site, out);
    for (size_t i = 0; i < site->count; i++)
        write_config(site, &site->configs[i], out);
    text_add(out, "</main>\n<footer><p>" PAGE_LEGEND " Written by cvsconf " CVSCONF_VERSION
                  ".</p></footer></body></html>\n");
}
