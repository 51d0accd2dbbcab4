#include "base/str.h"
#include "base/utf8.h"
#include "render/report.h"

/* Of a long line, so many bytes are shown before the fault, and from it on. */
enum { BYTES_BEFORE = 70, BYTES_AFTER = 110 };

static Style severity_style(cvsconf_severity severity) {
    return severity == CVSCONF_ERROR ? RED : severity == CVSCONF_WARNING ? YELLOW : CYAN;
}

static bool breaks_line(char c) {
    return c == '\n' || c == '\r';
}

/* Whether a terminal gives the code point two cells, as it does the scripts of East Asia and emoji. */
static bool is_wide(uint32_t point) {
    return (point >= 0x2E80 && point <= 0xD7A3) || (point >= 0xF900 && point <= 0xFAFF) ||
           (point >= 0xFF01 && point <= 0xFF60) || (point >= 0x1F300 && point <= 0x3FFFD);
}

/* Adds bytes of a source line, and returns how many cells they take. */
static size_t add_excerpt(Text *line, const char *from, const char *to) {
    const size_t before = line->size;
    for (const char *tab; (tab = memchr(from, '\t', (size_t)(to - from))); from = tab + 1) {
        text_add_visible(line, from, (size_t)(tab - from));
        text_add(line, "    ");
    }
    text_add_visible(line, from, (size_t)(to - from));
    size_t width = 0;
    uint32_t point;
    for (const char *c = text_string(line) + before; *c; width += is_wide(point) ? 2 : 1) {
        const size_t length = utf8_decode(c, &point);
        c += length ? length : 1;
    }
    return width;
}

static void write_excerpt(const Finding *finding, int margin, Text *out) {
    const Bytes text = finding->place.source->shown;
    const char *const text_end = text.bytes + text.size;
    const char *const start = text.bytes + finding->place.start;
    const char *from = start, *to = start;
    while (from > text.bytes && !breaks_line(from[-1]) && (start - from < BYTES_BEFORE || utf8_continues(*from)))
        from--;
    while (to < text_end && !breaks_line(*to) && (to - start < BYTES_AFTER || utf8_continues(*to)))
        to++;
    const char *end = text.bytes + finding->place.end < to ? text.bytes + finding->place.end : to;
    Text line = text_new(out->arena);
    text_add(&line, from > text.bytes && !breaks_line(from[-1]) ? "..." : "");
    const size_t cut = line.size;
    const size_t indent = cut + add_excerpt(&line, from, start);
    const size_t width = add_excerpt(&line, start, end);
    add_excerpt(&line, end, to);
    text_say(out, BLUE, "%*u |", margin, finding->from.line);
    text_line(out, " %s%s", text_string(&line), to < text_end && !breaks_line(*to) ? "..." : "");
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
    text_line(out, " %s", remark);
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
    const size_t printed = printed_findings(config);
    for (size_t i = 0; i < printed; i++)
        write_finding(config->findings.items[i], report->out);
    if (config->findings.count > printed)
        text_line(report->out, "%s: %zu more findings are not shown, past the limit of %zu", path,
                  config->findings.count - printed, printed);
    text_say(report->out, PLAIN, "%s: ", path);
    text_say(report->out,
             !config->valid              ? RED
             : config->findings.warnings ? YELLOW
                                         : GREEN,
             "%s", config_summary(report->scratch, config));
    text_add_char(report->out, '\n');
}

/* Such as "; 3 files skipped (2 inference, 1 rccl)". */
static const char *skipped_summary(const Report *report) {
    Arena *arena = report->scratch;
    Text text = text_new(arena);
    Map listed = {0};
    for (size_t i = 0; i < report->skipped_count; i++) {
        const char *kind = report->skipped[i].kind;
        void **seen = map_slot(arena, &listed, kind);
        if (*seen)
            continue;
        *seen = arena;
        size_t count = 0;
        for (size_t later = i; later < report->skipped_count; later++)
            count += str_equal(report->skipped[later].kind, kind);
        text_printf(&text, "%s%zu %s", i ? ", " : "", count, kind);
    }
    return arena_format(arena, "; %zu file%s skipped (%s)", report->skipped_count, plural(report->skipped_count),
                        text_string(&text));
}

static void end(Report *report) {
    const size_t configs = report->configs - report->unchecked;
    if (report->configs > 1 || report->skipped_count > report->skipped_with_findings)
        text_line(report->out, "%zu config%s: %zu ok, %zu not; %zu error%s, %zu warning%s%s", configs, plural(configs),
                  configs - report->invalid, report->invalid, report->errors, plural(report->errors), report->warnings,
                  plural(report->warnings), report->skipped_count ? skipped_summary(report) : "");
}

const ReportFormat TEXT_REPORT = {.add = add, .end = end};
