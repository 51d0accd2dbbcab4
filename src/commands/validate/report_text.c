#include "base/limits.h"
#include "base/str.h"
#include "base/utf8.h"
#include "commands/findings_report.h"

/* Of a long line, so many bytes at most are shown before the fault, and from it on. */
enum { BYTES_BEFORE = 70, BYTES_AFTER = 110, TAB_WIDTH = 4, ELLIPSIS = sizeof "..." - 1 };

/* The part of a source line that is shown, with the fault from `start`. */
typedef struct {
    const char *from, *start, *to;
} Excerpt;

static Style severity_style(cvsconf_severity severity) {
    return severity == CVSCONF_ERROR ? RED : severity == CVSCONF_WARNING ? YELLOW : CYAN;
}

static bool breaks_line(char c) {
    return c == '\n' || c == '\r';
}

/* Adds bytes of a source line, and returns how many cells they take. */
static size_t add_excerpt(Text *line, const char *from, const char *to) {
    const size_t before = line->size;
    for (const char *tab; (tab = memchr(from, '\t', (size_t)(to - from))); from = tab + 1) {
        text_add_escaped(line, from, (size_t)(tab - from));
        text_repeat(line, ' ', TAB_WIDTH);
    }
    text_add_escaped(line, from, (size_t)(to - from));
    return display_width(text_string(line) + before, line->size - before);
}

static size_t excerpt_width(Text *scratch, const char *from, const char *to) {
    scratch->size = 0;
    return add_excerpt(scratch, from, to);
}

static bool is_cut_before(Bytes text, const char *from) {
    return from > text.bytes && !breaks_line(from[-1]);
}

static bool is_cut_after(Bytes text, const char *to) {
    return to < text.bytes + text.size && !breaks_line(*to);
}

/* Drops characters until the rest fits in `room`, keeping twice as much from the fault on as before it. */
static void narrow_excerpt(Arena *arena, Bytes text, Excerpt *part, size_t room) {
    Text scratch = text_new(arena);
    while (part->from < part->to) {
        const size_t before = excerpt_width(&scratch, part->from, part->start);
        const size_t after = excerpt_width(&scratch, part->start, part->to);
        const size_t cuts = (size_t)is_cut_before(text, part->from) + (size_t)is_cut_after(text, part->to);
        if (before + (after ? after : 1) + cuts * ELLIPSIS <= room)
            return;
        if (before > after / 2) {
            while (++part->from < part->start && utf8_continues(*part->from))
                continue;
        } else {
            while (--part->to > part->start && utf8_continues(*part->to))
                continue;
        }
    }
}

static Excerpt find_excerpt(Bytes text, const char *start) {
    const char *from = start, *to = start;
    while (is_cut_before(text, from) && (start - from < BYTES_BEFORE || utf8_continues(*from)))
        from--;
    while (is_cut_after(text, to) && (to - start < BYTES_AFTER || utf8_continues(*to)))
        to++;
    return (Excerpt){from, start, to};
}

static void write_excerpt(const Finding *finding, int margin, Text *out) {
    const Bytes text = finding->place.source->shown;
    Excerpt part = find_excerpt(text, text.bytes + finding->place.start);
    if (text_width(out))
        narrow_excerpt(out->arena, text, &part, text_width(out) - (size_t)margin - strlen(" | "));
    const char *const from = part.from, *const start = part.start, *const to = part.to;
    const char *end = text.bytes + finding->place.end < to ? text.bytes + finding->place.end : to;
    Text line = text_new(out->arena);
    text_add(&line, is_cut_before(text, from) ? "..." : "");
    const size_t cut = line.size;
    const size_t indent = cut + add_excerpt(&line, from, start);
    const size_t width = add_excerpt(&line, start, end);
    add_excerpt(&line, end, to);
    text_say(out, BLUE, "%*u |", margin, finding->from.line);
    text_mark(out, WRAP_NEVER);
    text_printf(out, " %s%s\n", text_string(&line), is_cut_after(text, to) ? "..." : "");
    Text caret = text_new(out->arena);
    text_add_char(&caret, '^');
    text_repeat(&caret, '~', width ? width - 1 : 0);
    text_say(out, BLUE, "%*s |", margin, "");
    text_say(out, severity_style(finding->severity), " %*s%s", (int)indent, "", text_string(&caret));
    text_add_char(out, '\n');
}

static void write_remark(const char *label, const char *remark, int margin, Text *out) {
    if (!remark[0])
        return;
    text_say(out, BLUE, "%*s =", margin, "");
    text_say(out, BOLD, " %s:", label);
    text_labelled(out, 1, "", remark);
}

void write_finding(const Finding *finding, Text *out) {
    const int margin = finding->from.line < 100000 ? 5 : 8;
    text_say(out, BOLD, "%s:%u:%u: ", finding->place.source->path, finding->from.line, finding->from.column);
    text_say(out, severity_style(finding->severity), "%s: ", severity_name(finding->severity));
    text_say(out, BOLD, "%s", finding->message);
    text_line(out, " [%s]", finding->rule->name);
    if (finding->place.source->text.size > 0)
        write_excerpt(finding, margin, out);
    write_remark("note", finding->note, margin, out);
    write_remark("help", finding->help, margin, out);
    text_add_char(out, '\n');
}

static void add(Report *report, const Config *config) {
    const char *path = config->sources[SOURCE_CONFIG]->path;
    for (size_t i = 0; i < report->printed_count; i++)
        write_finding(report->printed[i], report->out);
    if (omitted_findings(config))
        text_line(report->out, "%s: more findings are not shown, past the limit of %d", path, LIMIT_PRINTED_FINDINGS);
    /* A path and a summary hold no secret, and this is all that a clean config prints. */
    text_add_escaped(report->out, path, strlen(path));
    text_add(report->out, ": ");
    text_add_styled(report->out,
                    !config->valid              ? RED
                    : config->findings.warnings ? YELLOW
                                                : GREEN,
                    config_summary(report->scratch, config));
    text_add_char(report->out, '\n');
}

static void end(Report *report) {
    if (report->singles)
        text_line(report->out, "note: %s", single_node_line(report));
    if (report->configs > 1 || report->skipped_count > report->skipped_with_findings)
        text_line(report->out, "%s", report_counts(report));
}

const ReportFormat TEXT_REPORT = {.add = add, .end = end, .folds_notes = true};
