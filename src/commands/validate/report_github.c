/* GitHub Actions' workflow commands. A user's text appears only inside one, and escaped, so it cannot start another. */
#include "base/str.h"
#include "commands/findings_report.h"

static void add_escaped(Text *out, const char *text, const char *special) {
    while (*text) {
        const size_t plain = strcspn(text, special);
        text_add_escaped(out, text, plain);
        text += plain;
        if (*text)
            text_printf(out, "%%%02X", *text++);
    }
}

static void open_annotation(const char *level, const char *path, Text *out) {
    text_printf(out, "::%s file=", level);
    add_escaped(out, path, "%\r\n:,");
}

static void write_annotation(Arena *arena, const Finding *finding, Text *out) {
    open_annotation(finding->severity == CVSCONF_NOTE ? "notice" : severity_name(finding->severity),
                    finding->place.source->path, out);
    text_printf(out, ",line=%u,endLine=%u", finding->from.line, finding->to.line);
    if (finding->from.line == finding->to.line)
        text_printf(out, ",col=%u,endColumn=%u", finding->from.column, finding->to.column);
    text_printf(out, ",title=%s::", finding->rule->name);
    add_escaped(out, finding_in_full(arena, finding), "%\r\n");
    text_add_char(out, '\n');
}

static void add(Report *report, const Config *config) {
    for (size_t i = 0; i < report->printed_count; i++)
        write_annotation(report->scratch, report->printed[i], report->out);
    if (omitted_findings(config)) {
        open_annotation("notice", config->sources[SOURCE_CONFIG]->path, report->out);
        text_add(report->out, "::more findings are not shown\n");
    }
}

/* GitHub shows only ten annotations of a kind, so a run with findings gets their count as a notice. */
static void end(Report *report) {
    if (report->singles)
        text_line(report->out, "::notice::%s", single_node_line(report));
    text_line(report->out, "%s%s", report->errors + report->warnings ? "::notice title=cvsconf::" : "",
              report_counts(report));
}

const ReportFormat GITHUB_REPORT = {.add = add, .end = end, .folds_notes = true};
