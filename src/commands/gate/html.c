/* Writes the results as one HTML page, with no script and no outside resource. */
#include "base/str.h"
#include "commands/gate/chart.h"
#include "commands/gate/output.h"
#include "commands/gate/page.h"

/* The style sheet. */

static const char COLORS[] =
    ":root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--ink:#1a2029;--dim:#566070;--rule:#dcdfe5;\n"
    "--pass:#14692f;--pass-fill:#e6f4ea;--fail:#b0201a;--fail-fill:#fdedeb;--note:#8a5a00;--note-fill:#fff6dd;\n"
    "--accent:#1559c2}\n"
    "@media screen and (prefers-color-scheme:dark){:root{--page:#101318;--card:#191d24;--ink:#e6e9ee;--dim:#a2abb9;\n"
    "--rule:#333a46;--pass:#6fd68d;--pass-fill:#15301e;--fail:#ff9a90;--fail-fill:#381c1b;--note:#e8bd55;\n"
    "--note-fill:#332a12;--accent:#7db3ff}}\n";

static const char LAYOUT[] =
    "*{box-sizing:border-box}\n"
    "body{max-width:62rem;margin:0 auto;padding:2rem 1.25rem;background:var(--page);color:var(--ink);\n"
    "font:.9375rem/1.5 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1,h2,h3,h4,p,dl,dd,ul,figure{margin:0}\n"
    "h1{font-size:1.6rem;line-height:1.25}h2{font-size:1.25rem}h3{font-size:1.05rem}\n"
    "h4,dt,thead th{font-size:.8125rem;font-weight:600;color:var(--dim)}\n"
    "a{color:var(--accent)}code,pre{font-family:ui-monospace,Menlo,Consolas,monospace;font-size:.9em}\n"
    "section{margin-top:2.25rem}\n"
    "header>*+*,section>*+*,article>*+*,.failure>*+*{margin-top:1rem}.part>*+*{margin-top:.3rem}\n"
    "article,.card{padding:1.1rem 1.25rem;background:var(--card);border:1px solid var(--rule);border-radius:8px}\n"
    ".heading{display:flex;gap:1rem;justify-content:space-between;align-items:baseline}\n"
    ".verdict,.failure,.note{padding:.9rem 1.1rem;border-left:5px solid;border-radius:4px}\n"
    ".verdict strong{display:block;font-size:1.75rem;line-height:1.3}\n"
    ".verdict.pass{border-color:var(--pass);background:var(--pass-fill)}.verdict.pass strong{color:var(--pass)}\n"
    ".verdict.fail,.failure{border-color:var(--fail);background:var(--fail-fill)}.verdict.fail "
    "strong{color:var(--fail)}\n"
    ".verdict.weak{border-color:var(--note);background:var(--note-fill)}.verdict.weak strong{color:var(--note)}\n"
    ".badge.weak{color:var(--note);background:var(--note-fill);font-weight:600}\n"
    ".stated h4{margin-bottom:.3rem;font-style:italic;font-weight:400}\n"
    ".setup .stated{margin-top:.9rem;padding-top:.7rem;border-top:1px solid var(--rule)}\n"
    ".note{padding-block:.6rem;border-color:var(--note);background:var(--note-fill)}\n"
    ".note h4,.failure dt{color:inherit}ul{padding-left:1.1rem}\n"
    ".badge{flex:none;padding:.1rem .55rem;border-radius:1rem;font-size:.8125rem;white-space:nowrap;color:var(--dim)}\n"
    ".badge.pass{color:var(--pass);background:var(--pass-fill);font-weight:600}\n"
    ".badge.fail{color:var(--card);background:var(--fail);font-weight:600}\n"
    ".facts{display:flex;flex-wrap:wrap;gap:.6rem 2.25rem}\n"
    ".list div{display:grid;grid-template-columns:10rem minmax(0,1fr);gap:0 .75rem;align-items:baseline;padding:.1rem "
    "0}\n"
    ".failure .list div{grid-template-columns:6rem minmax(0,1fr)}.part{font-size:.875rem}.part .list "
    "dt{font-weight:400}\n"
    "pre{margin:0;padding:.5rem 0;background:var(--card);border:1px solid var(--rule);border-radius:4px;\n"
    "font-size:.78rem;white-space:pre-wrap}\n"
    "pre>*{display:block;padding:0 .6rem 0 9ch;text-indent:-8ch;color:var(--dim);background:none}\n"
    "pre mark{color:var(--fail);font-weight:700}\n"
    "footer{margin-top:2rem;font-size:.8125rem;color:var(--dim)}\n";

static const char TABLES_AND_CHARTS[] =
    "table{width:100%;border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.4rem .5rem;text-align:left;vertical-align:baseline;font-weight:400}\n"
    "tr>:first-child{padding-left:0}tr>:last-child{padding-right:0;text-align:right}\n"
    "tbody tr{border-top:1px solid var(--rule)}thead th{white-space:nowrap}\n"
    ".metrics{font-size:.875rem;overflow-wrap:normal}.metrics tr>*+*{text-align:right}\n"
    ".metrics td[data-label=Value],.metrics td[data-label=Baseline]{white-space:nowrap}\n"
    ".metrics td[data-label=Value],.metrics .fail th{font-weight:600}\n"
    ".metrics .fail td:is(:nth-child(-n+3),[data-label=Margin]){color:var(--fail)}\n"
    ".summary td[data-label]{white-space:nowrap}.summary tr>:nth-child(n+3){text-align:right}\n"
    ".summary tbody th{width:30%}.summary small{display:block;color:var(--dim);font-size:.8125rem;font-weight:400}\n"
    ".charts{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(19rem,100%),1fr));gap:1rem 1.5rem}\n"
    "figure{max-width:30rem}figure p,.key{font-size:.8125rem;color:var(--dim)}figure p span{display:block}\n"
    ".key{margin-left:.75rem;white-space:nowrap}.chart{display:block;width:100%;text-anchor:middle}\n"
    ".chart text{font-size:12px;fill:var(--dim)}.grid{stroke:var(--rule)}.axis{stroke:var(--dim)}\n"
    ".run{fill:var(--accent);stroke:var(--accent)}.baseline{fill:none;stroke:var(--dim)}\n"
    ".line{fill:none;stroke-width:1.8;stroke-linejoin:round}.baseline .line{stroke-width:1.5;stroke-dasharray:5 4}\n";

static const char NARROW_AND_PRINT[] =
    "@media screen and (max-width:46rem){body{padding:1rem .6rem}article,.card,.failure{padding:.8rem .7rem}\n"
    "h1{font-size:1.3rem}.facts{gap:.5rem 1.4rem}.chart text{font-size:13px}\n"
    ".list div{display:block}pre>*{padding-left:3ch;text-indent:-2.5ch}\n"
    "thead{position:absolute;clip-path:inset(50%);width:1px;height:1px;overflow:hidden}\n"
    "tbody tr{display:grid;grid-template-columns:repeat(6,1fr);gap:.15rem .5rem;padding:.5rem 0}\n"
    ".summary tbody tr:first-child{border:0}tbody th,.summary tbody th{grid-area:1/1/2/5;width:auto;font-weight:600}\n"
    "tbody tr>*{padding:0}td{grid-column:1/7}td:empty{display:none}td:last-child{grid-area:1/5/2/7}\n"
    ".metrics td[data-label]{grid-column:span 3;text-align:left;white-space:normal}\n"
    "td[data-label]::before{content:attr(data-label) ' ';font-size:.75rem;font-weight:400;color:var(--dim)}\n"
    ".metrics td[data-label=Value],.metrics td[data-label=Limit]{grid-column:1/7}\n"
    ".metrics td[data-label=Baseline],.metrics td[data-label=Origin]{grid-column:1/4}\n"
    ".metrics td[data-label=Margin],.metrics td[data-label=Change]{grid-column:4/7;text-align:right}\n"
    ".summary tr>td[data-label]{grid-column:span 3;text-align:left}.heading{flex-wrap:wrap;gap:.3rem 1rem}\n"
    "td .badge.weak{display:inline-block;padding-inline:.4rem;white-space:normal;font-size:.75rem;text-align:center}}\n"
    "@page{margin:14mm}\n"
    "@media print{html{font-size:12.5px}body{max-width:none;padding:0;background:none}\n"
    "*{print-color-adjust:exact;-webkit-print-color-adjust:exact}a{color:inherit;text-decoration:none}\n"
    "article,tr,figure,.verdict,.note,.part,.facts,footer{break-inside:avoid}\n"
    ".heading,h2,h4,.setup,section>.note{break-after:avoid}}\n";

static void write_style(Text *out) {
    text_printf(out, "<style>\n%s%s%s%s</style>\n", COLORS, LAYOUT, TABLES_AND_CHARTS, NARROW_AND_PRINT);
}

/* The page. */

/* `before` and `after` are markup; `words` may be a user's. */
static void put(Text *out, const char *before, const char *words, const char *after) {
    text_add(out, before);
    add_as_markup(out, words, "&<>\"'");
    text_add(out, after);
}

/* A cell's key has no spaces, so it may wrap after each comma. */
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

static void write_failure(const ConfigFacts *config, const CellResult *cell, Text *out) {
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

static void write_cell(const ConfigFacts *config, const CellResult *cell, Text *out) {
    write_heading(3, cell->job.key, cell_grade(cell), out);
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
    write_style(out);
    text_printf(out, "</head><body><header><h1>" PAGE_TITLE "</h1>\n<p class=\"verdict %s\"><strong>%s%s</strong> ",
                grade_class(grade), grade_mark(grade), grade_word(grade));
    put(out, "", site_outcome(out->arena, site), "</p></header>\n");
}

void results_write_html(const SiteResults *site, Text *out) {
    write_head(site, out);
    text_add(out, "<main>\n");
    if (has_summary(site))
        write_site_summaries(site, out);
    write_entries(site, write_config, out);
    text_add(out, "</main>\n<footer><p>" PAGE_LEGEND " Written by cvsconf " CVSCONF_VERSION
                  ".</p></footer></body></html>\n");
}
