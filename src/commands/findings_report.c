/* Writes findings as text, JSON, GitHub's annotations or SARIF. */
#include "commands/findings_report.h"

#include "base/limits.h"
#include "base/str.h"
#include "base/utf8.h"
#include "load/rule_list.h"
#include "training/jobs/checks.h"
#include "training/jobs/plan.h"
#include "training/jobs/sweep.h"

/* What the formats share. */

size_t printed_findings(const Config *config) {
    return config->findings.count < LIMIT_PRINTED_FINDINGS ? config->findings.count : LIMIT_PRINTED_FINDINGS;
}

/* How many findings are not printed, at least. */
static size_t omitted_findings(const Config *config) {
    return config->findings.count - printed_findings(config) + config->findings.incomplete;
}

Finding *const *findings_to_print(Arena *arena, const Config *config) {
    const Findings *all = &config->findings;
    if (all->count <= LIMIT_PRINTED_FINDINGS)
        return all->items;
    size_t places[CVSCONF_ERROR + 1] = {0}, left = LIMIT_PRINTED_FINDINGS;
    for (int severity = CVSCONF_ERROR; severity >= CVSCONF_NOTE; left -= places[severity--]) {
        for (size_t i = 0; i < all->count && places[severity] < left; i++)
            places[severity] += (int)all->items[i]->severity == severity;
    }
    Finding **printed = (Finding **)arena_array(arena, LIMIT_PRINTED_FINDINGS, sizeof(Finding *));
    for (size_t i = 0, count = 0; i < all->count; i++) {
        if (places[all->items[i]->severity] > 0) {
            places[all->items[i]->severity]--;
            printed[count++] = all->items[i];
        }
    }
    return printed;
}

static bool is_cluster_file(const Config *config) {
    return config->sources[SOURCE_CONFIG]->role == SOURCE_CLUSTER;
}

static bool is_unchecked(const Config *config) {
    return config->valid && !config->suite && !is_cluster_file(config);
}

/* Such as " (megatron_distributed, 2 cells, on 4 nodes)". */
static void add_scope(Text *text, const Config *config) {
    const TrainingConfig *training = config->training;
    text_printf(text, " (%s", config_suite_name(config));
    if (is_training(config))
        text_printf(text, ", %zu cell%s", training->sweep->run_count, plural(training->sweep->run_count));
    if (config->nodes && (training->distributed || !is_training(config)))
        text_printf(text, ", on %s", nodes_text(text->arena, config->nodes));
    else if (training->distributed && training->fits.known && (training->fits.count || config->findings.count))
        text_printf(text, "; runs on %s", node_counts_text(text->arena, training->fits));
    if (training->skipped)
        text_printf(text, "; %s not checked", training->skipped);
    text_add_char(text, ')');
}

const char *config_summary(Arena *arena, const Config *config) {
    const Findings *findings = &config->findings;
    if (is_unchecked(config))
        return "not checked";
    Text text = text_new(arena);
    if (config->valid)
        text_add(&text, findings->warnings ? "ok, with " : "ok");
    const char *at_least = findings->incomplete ? "at least " : "";
    if (findings->errors || findings->warnings)
        text_add(&text, at_least);
    if (findings->errors)
        text_printf(&text, "%zu error%s%s", findings->errors, plural(findings->errors), findings->warnings ? ", " : "");
    if (findings->warnings)
        text_printf(&text, "%zu warning%s%s", findings->warnings, plural(findings->warnings),
                    config->valid || findings->errors ? "" : ", which --strict counts");
    if (config->suite && findings->format_errors == 0)
        add_scope(&text, config);
    else if (is_cluster_file(config) && config->cluster.nodes)
        text_printf(&text, " (cluster file, %s)", nodes_text(arena, config->cluster.nodes));
    else if (is_cluster_file(config) && config->cluster.managed)
        text_add(&text, " (cluster file of a job step)");
    if (findings->fixable)
        text_printf(&text, "; --fix would correct %s%zu finding%s", at_least, findings->fixable,
                    plural(findings->fixable));
    return text_string(&text);
}

/* The line that stands for the notes of the single-node configs. */
static const char *single_node_line(const Report *report) {
    const bool one = report->singles == 1;
    return arena_format(report->scratch, "%zu single-node config%s checked for one node, and need%s %s [%s]",
                        report->singles, one ? " was" : "s were", one ? "s" : "",
                        report->singles_managed ? "a job step on one node" : "a cluster file with one host",
                        RULE_SINGLE_ON_CLUSTER.name);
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

/* The line that counts a report's configs, findings and skipped files. */
static const char *report_counts(const Report *report) {
    const size_t configs = report->configs - report->unchecked;
    return arena_format(report->scratch, "%zu config%s: %zu ok, %zu not; %s%zu error%s, %zu warning%s%s", configs,
                        plural(configs), configs - report->invalid, report->invalid,
                        report->incomplete ? "at least " : "", report->errors, plural(report->errors), report->warnings,
                        plural(report->warnings), report->skipped_count ? skipped_summary(report) : "");
}

/* A finding's message, note and help, each on a line. */
static const char *finding_in_full(Arena *arena, const Finding *finding) {
    return arena_format(arena, "%s%s%s\nhelp: %s", finding->message, finding->note[0] ? "\nnote: " : "", finding->note,
                        finding->help);
}

/* Text. */

/* A long source line is cut to BYTES_BEFORE before the fault, and BYTES_AFTER from it on. */
enum { BYTES_BEFORE = 70, BYTES_AFTER = 110, TAB_WIDTH = 4, ELLIPSIS = sizeof "..." - 1 };

/* The part of a source line that is shown, with the fault from `start`. */
typedef struct {
    const char *from, *start, *to;
} ShownSource;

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
static void narrow_excerpt(Arena *arena, Bytes text, ShownSource *part, size_t room) {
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

static ShownSource find_excerpt(Bytes text, const char *start) {
    const char *from = start, *to = start;
    while (is_cut_before(text, from) && (start - from < BYTES_BEFORE || utf8_continues(*from)))
        from--;
    while (is_cut_after(text, to) && (to - start < BYTES_AFTER || utf8_continues(*to)))
        to++;
    return (ShownSource){from, start, to};
}

static void write_excerpt(const Finding *finding, int margin, Text *out) {
    const Bytes text = finding->place.source->shown;
    ShownSource part = find_excerpt(text, text.bytes + finding->place.start);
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

static void add_config_text(Report *report, const Config *config) {
    const char *path = config->sources[SOURCE_CONFIG]->path;
    for (size_t i = 0; i < report->printed_count; i++)
        write_finding(report->printed[i], report->out);
    if (omitted_findings(config))
        text_line(report->out, "%s: more findings are not shown, past the limit of %d", path, LIMIT_PRINTED_FINDINGS);
    /* A path and a summary hold no secret. Leaving them unmasked spares a clean config the search for secrets. */
    text_add_escaped(report->out, path, strlen(path));
    text_add(report->out, ": ");
    const Style style = config->findings.warnings ? YELLOW : GREEN;
    text_add_styled(report->out, config->valid ? style : RED, config_summary(report->scratch, config));
    text_add_char(report->out, '\n');
}

static void end_text(Report *report) {
    if (report->singles)
        text_line(report->out, "note: %s", single_node_line(report));
    if (report->configs > 1 || report->skipped_count > report->skipped_with_findings)
        text_line(report->out, "%s", report_counts(report));
}

/* JSON. */

static void begin_json(Report *report) {
    report->json = json_open_output(report->out);
    report->json.masks = false; /* findings are masked already, and a clean config is spared the search */
    json_open(&report->json, "files", '[');
}

static void put_edits(JsonWriter *json, const Edit *edit) {
    json_open(json, "edits", '[');
    for (; edit; edit = edit->next) {
        json_open_inline(json, NULL, '{');
        json_put_string(json, "file", edit->source->path);
        json_put_integer(json, "start", edit->start);
        json_put_integer(json, "end", edit->end);
        json_put_string(json, "text", edit->text);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void put_finding(JsonWriter *json, const Finding *finding) {
    json_open(json, NULL, '{');
    json_put_string(json, "severity", severity_name(finding->severity));
    json_put_string(json, "rule", finding->rule->name);
    json_put_string(json, "file", finding->place.source->path);
    json_put_integer(json, "line", finding->from.line);
    json_put_integer(json, "column", finding->from.column);
    json_put_integer(json, "end_line", finding->to.line);
    json_put_integer(json, "end_column", finding->to.column);
    json_put_string(json, "pointer", finding->place.pointer);
    json_put_string(json, "message", finding->message);
    if (finding->note[0])
        json_put_string(json, "note", finding->note);
    json_put_string(json, "help", finding->help);
    json_put_bool(json, "ignorable", !finding->refused);
    json_put_bool(json, "fixable", finding->edits);
    if (finding->edits)
        put_edits(json, finding->edits);
    json_close(json, '}');
}

static void add_config_json(Report *report, const Config *config) {
    JsonWriter *json = &report->json;
    json_open(json, NULL, '{');
    json_put_string(json, "path", config->sources[SOURCE_CONFIG]->path);
    json_put_string(json, "suite", config_suite_name(config));
    json_put_bool(json, "valid", config->valid);
    plan_put_node_counts(json, config);
    json_open(json, "diagnostics", '[');
    for (size_t i = 0; i < report->printed_count; i++)
        put_finding(json, report->printed[i]);
    json_close(json, ']');
    json_put_integer(json, "omitted", (int64_t)omitted_findings(config));
    json_close(json, '}');
}

static void end_json(Report *report) {
    json_close(&report->json, ']');
    json_open(&report->json, "skipped", '[');
    for (size_t i = 0; i < report->skipped_count; i++) {
        json_open_inline(&report->json, NULL, '{');
        json_put_string(&report->json, "path", report->skipped[i].path);
        json_put_string(&report->json, "kind", report->skipped[i].kind);
        json_close(&report->json, '}');
    }
    json_close(&report->json, ']');
    json_put_integer(&report->json, "errors", (int64_t)report->errors);
    json_put_integer(&report->json, "warnings", (int64_t)report->warnings);
    json_close(&report->json, '}');
}

/* GitHub Actions' workflow commands. A user's text appears only inside one, and escaped, so it cannot start another. */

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

static void add_config_github(Report *report, const Config *config) {
    for (size_t i = 0; i < report->printed_count; i++)
        write_annotation(report->scratch, report->printed[i], report->out);
    if (omitted_findings(config)) {
        open_annotation("notice", config->sources[SOURCE_CONFIG]->path, report->out);
        text_add(report->out, "::more findings are not shown\n");
    }
}

/* GitHub shows only ten annotations of a kind, so a run with findings gets their count as a notice. */
static void end_github(Report *report) {
    if (report->singles)
        text_line(report->out, "::notice::%s", single_node_line(report));
    text_line(report->out, "%s%s", report->errors + report->warnings ? "::notice title=cvsconf::" : "",
              report_counts(report));
}

/* SARIF 2.1.0. */

static void put_text(JsonWriter *json, const char *key, const char *text) {
    json_open_inline(json, key, '{');
    json_put_string(json, "text", text);
    json_close(json, '}');
}

/* In a message {0} is a placeholder, so a literal brace is doubled (section 3.11.5). A file's content is no message. */
static void put_message(JsonWriter *json, Arena *arena, const char *key, const char *message) {
    Text text = text_new(arena);
    for (const char *c = message; *c;) {
        const size_t plain = strcspn(c, "{}");
        text_printf(&text, "%.*s", (int)plain, c);
        c += plain;
        if (*c)
            text_add(&text, *c++ == '{' ? "{{" : "}}");
    }
    put_text(json, key, text_string(&text));
}

static void put_rule(JsonWriter *json, const Rule *rule) {
    Arena *arena = json->out->arena;
    json_open(json, NULL, '{');
    json_put_string(json, "id", rule->name);
    put_message(json, arena, "shortDescription", rule->summary);
    put_message(json, arena, "fullDescription", rule->why);
    put_message(json, arena, "help", arena_format(arena, "Wrong:\n%s\n\nRight:\n%s", rule->wrong, rule->right));
    json_open_inline(json, "defaultConfiguration", '{');
    json_put_string(json, "level", severity_name(rule->severity));
    json_close(json, '}');
    json_close(json, '}');
}

static int64_t index_of(RuleList rules, const Rule *rule) {
    int64_t index = 0;
    while (rules.items[index] != rule)
        index++;
    return index;
}

static void begin_sarif(Report *report) {
    const RuleList rules = report->rules = all_rules(report->out->arena);
    JsonWriter *json = &report->json;
    *json = (JsonWriter){.out = report->out};
    json_open(json, NULL, '{');
    json_put_string(json, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    json_put_string(json, "version", "2.1.0");
    json_open(json, "runs", '[');
    json_open(json, NULL, '{');
    json_open(json, "tool", '{');
    json_open(json, "driver", '{');
    json_put_string(json, "name", "cvsconf");
    json_put_string(json, "version", CVSCONF_VERSION);
    json_open(json, "rules", '[');
    for (size_t i = 0; i < rules.count; i++)
        put_rule(json, rules.items[i]);
    json_close_all(json, "]}}");
    json_put_string(json, "columnKind", "unicodeCodePoints");
    json_open(json, "results", '[');
}

static void put_artifact(JsonWriter *json, Arena *arena, const Source *source) {
    Text uri = text_new(arena);
    text_add(&uri, source->path[0] == '/' ? "file://" : "");
    for (const char *c = source->path; *c; c++)
        text_printf(&uri, is_alphanumeric(*c) || is_one_of(*c, "/-._~") ? "%c" : "%%%02X", (unsigned char)*c);
    json_open_inline(json, "artifactLocation", '{');
    json_put_string(json, "uri", text_string(&uri));
    json_close(json, '}');
}

static void put_region(JsonWriter *json, const char *key, Position from, Position to) {
    json_open_inline(json, key, '{');
    json_put_integer(json, "startLine", from.line);
    json_put_integer(json, "startColumn", from.column);
    json_put_integer(json, "endLine", to.line);
    json_put_integer(json, "endColumn", to.column);
    json_close(json, '}');
}

static void put_replacement(JsonWriter *json, const Finding *finding, const Edit *edit) {
    json_open(json, NULL, '{');
    if (finding->rule == &RULE_ENCODING) { /* a byte order mark has no column */
        json_open_inline(json, "deletedRegion", '{');
        json_put_integer(json, "byteOffset", edit->start);
        json_put_integer(json, "byteLength", edit->end - edit->start);
        json_close(json, '}');
    } else {
        put_region(json, "deletedRegion", source_position(edit->source, edit->start),
                   source_position(edit->source, edit->end));
    }
    put_text(json, "insertedContent", edit->text);
    json_close(json, '}');
}

static void put_change(JsonWriter *json, Arena *arena, const Finding *finding, const Source *source) {
    const Edit *edit = finding->edits;
    while (edit && edit->source != source)
        edit = edit->next;
    if (!edit)
        return;
    json_open(json, NULL, '{');
    put_artifact(json, arena, source);
    json_open(json, "replacements", '[');
    for (; edit; edit = edit->next) {
        if (edit->source == source)
            put_replacement(json, finding, edit);
    }
    json_close_all(json, "]}");
}

static void put_fix(JsonWriter *json, Arena *arena, const Config *config, const Finding *finding) {
    /* Saving a file in another encoding is no replacement of a region. */
    if (!finding->edits || (finding->rule == &RULE_ENCODING && finding->edits->end == 0))
        return;
    json_open(json, "fixes", '[');
    json_open(json, NULL, '{');
    put_message(json, arena, "description", finding->help);
    json_open(json, "artifactChanges", '[');
    for (size_t role = 0; role < SOURCE_ROLES; role++)
        put_change(json, arena, finding, config->sources[role]);
    json_close_all(json, "]}]");
}

static void add_config_sarif(Report *report, const Config *config) {
    JsonWriter *json = &report->json;
    for (size_t i = 0; i < report->printed_count; i++) {
        const Finding *finding = report->printed[i];
        json_open(json, NULL, '{');
        json_put_string(json, "ruleId", finding->rule->name);
        json_put_integer(json, "ruleIndex", index_of(report->rules, finding->rule));
        json_put_string(json, "level", severity_name(finding->severity));
        put_message(json, report->scratch, "message", finding_in_full(report->scratch, finding));
        json_open(json, "locations", '[');
        json_open(json, NULL, '{');
        json_open(json, "physicalLocation", '{');
        put_artifact(json, report->scratch, finding->place.source);
        put_region(json, "region", finding->from, finding->to);
        json_close_all(json, "}}]");
        put_fix(json, report->scratch, config, finding);
        json_close(json, '}');
    }
}

static void end_sarif(Report *report) {
    json_close(&report->json, ']');
    json_open_inline(&report->json, "properties", '{');
    json_put_integer(&report->json, "omitted", (int64_t)report->omitted);
    json_close_all(&report->json, "}}]}");
}

/* The report. */

typedef struct ReportFormat {
    void (*begin)(Report *report); /* optional */
    void (*add)(Report *report, const Config *config);
    void (*end)(Report *report);
    bool folds_notes; /* a note that many configs share is written once */
} ReportFormat;

static const ReportFormat FORMATS[] = {
    [CVSCONF_FORMAT_TEXT] = {NULL, add_config_text, end_text, true},
    [CVSCONF_FORMAT_JSON] = {begin_json, add_config_json, end_json, false},
    [CVSCONF_FORMAT_GITHUB] = {NULL, add_config_github, end_github, true},
    [CVSCONF_FORMAT_SARIF] = {begin_sarif, add_config_sarif, end_sarif, false},
};

Report report_begin(Text *out, cvsconf_format format) {
    if ((size_t)format >= COUNT_OF(FORMATS))
        arena_fail(out->arena, CVSCONF_BAD_ARGUMENT, "findings cannot be written in that format");
    if (format != CVSCONF_FORMAT_TEXT)
        text_for_programs(out);
    return (Report){.format = &FORMATS[format], .out = out, .scratch = arena_child(out->arena)};
}

/* Takes out of `printed` the notes that the report gives once for all its configs. */
static void fold_notes(Report *report, const Config *config) {
    Finding **kept = (Finding **)arena_array(report->scratch, report->printed_count, sizeof(Finding *));
    size_t count = 0;
    for (size_t i = 0; i < report->printed_count; i++) {
        Finding *finding = report->printed[i];
        const Rule *noted = finding->severity == CVSCONF_NOTE ? finding->rule : NULL;
        if (noted == &RULE_SINGLE_ON_CLUSTER) {
            report->singles++;
            report->singles_managed = config->cluster.managed;
        } else if (noted != &RULE_MANAGED_RUN || !report->told_managed_run) {
            kept[count++] = finding;
        }
        report->told_managed_run |= noted == &RULE_MANAGED_RUN;
    }
    report->printed = kept;
    report->printed_count = count;
}

void report_add(Report *report, const Config *config) {
    if (report->configs++ == 0 && report->format->begin)
        report->format->begin(report);
    report->invalid += !config->valid;
    report->unchecked += is_unchecked(config);
    if (report->skipped_count > 0 &&
        str_equal(report->skipped[report->skipped_count - 1].path, config->sources[SOURCE_CONFIG]->path))
        report->skipped_with_findings++;
    report->errors += config->findings.errors;
    report->warnings += config->findings.warnings;
    report->omitted += omitted_findings(config);
    report->incomplete |= config->findings.incomplete;
    report->printed = findings_to_print(report->scratch, config);
    report->printed_count = printed_findings(config);
    if (report->format->folds_notes && report->printed_count > 0)
        fold_notes(report, config);
    report->format->add(report, config);
    arena_clear(report->scratch);
    if (text_on_terminal(report->out))
        text_flush(report->out);
}

void report_skip(Report *report, const char *path, const char *kind) {
    Arena *arena = report->out->arena;
    ARENA_PUSH(arena, report->skipped, report->skipped_count, ((Skipped){arena_string(arena, path), kind}));
}

void report_end(Report *report, bool complete) {
    const bool written = complete || report->configs > 0 || report->skipped_count > 0;
    if (written && report->configs == 0 && report->format->begin)
        report->format->begin(report);
    if (written)
        report->format->end(report);
    text_flush(report->out);
}

/* Copies that outlast their load, for a report that is written once all of a site is loaded. */

static void *copy_of(Arena *arena, const void *memory, size_t size) {
    return size ? memcpy(arena_alloc(arena, size), memory, size) : NULL;
}

/* The copy of `source` in `kept`, which gets the file's text when a finding first points into it. */
static Source *kept_source(Config *kept, const Config *config, const Source *source) {
    size_t role = 0;
    while (config->sources[role] != source)
        role++;
    Source *copy = kept->sources[role];
    if (!copy->text.bytes) {
        copy->text = bytes_copy(kept->arena, source->text);
        const bool masked = source->shown.bytes && source->shown.bytes != source->text.bytes;
        copy->shown = masked ? bytes_copy(kept->arena, source->shown) : copy->text;
    }
    return copy;
}

static Finding *kept_finding(Config *kept, const Config *config, const Finding *finding) {
    Arena *arena = kept->arena;
    const Place place = finding->place;
    Finding *copy = arena_alloc(arena, sizeof *copy);
    *copy = (Finding){
        .rule = finding->rule,
        .severity = finding->severity,
        .place = {kept_source(kept, config, place.source), place.start, place.end, arena_string(arena, place.pointer)},
        .from = finding->from,
        .to = finding->to,
        .message = arena_string(arena, finding->message),
        .note = arena_string(arena, finding->note),
        .help = arena_string(arena, finding->help),
        .refused = finding->refused};
    Edit **tail = &copy->edits;
    for (const Edit *edit = finding->edits; edit; edit = edit->next, tail = &(*tail)->next) {
        Source *source = kept_source(kept, config, edit->source);
        source_index(arena, source);
        *tail = arena_alloc(arena, sizeof **tail);
        **tail = (Edit){source, edit->start, edit->end, arena_string(arena, edit->text), NULL};
    }
    return copy;
}

/* A config that runs on any number of nodes lists a thousand, so the longest list so far is shared where it can be. */
static NodeCounts kept_fits(KeptTotals *totals, Arena *arena, NodeCounts fits) {
    const size_t size = fits.count * sizeof *fits.counts;
    const NodeCounts longest = totals->longest_fits;
    const bool is_shared = size > 0 && fits.count <= longest.count && memcmp(fits.counts, longest.counts, size) == 0;
    fits.counts = is_shared ? longest.counts : copy_of(arena, fits.counts, size);
    if (fits.count > longest.count)
        totals->longest_fits = fits;
    return fits;
}

static TrainingConfig *kept_training(KeptTotals *totals, Arena *arena, const TrainingConfig *training) {
    const TrainingConfig kept = {.distributed = training->distributed,
                                 .sweep =
                                     copy_of(arena, &(Sweep){.run_count = training->sweep->run_count}, sizeof(Sweep)),
                                 .fits = kept_fits(totals, arena, training->fits),
                                 .skipped = training->skipped ? arena_string(arena, training->skipped) : NULL};
    return copy_of(arena, &kept, sizeof kept);
}

const Config *report_keep(KeptTotals *totals, Arena *arena, const Config *config) {
    enum { MAX_KEPT_BYTES = 16 << 20, BYTES_PER_FINDING = 512 };
    const Findings *findings = &config->findings;
    size_t bytes = findings->count * BYTES_PER_FINDING;
    for (size_t role = 0; findings->count > 0 && role < SOURCE_ROLES; role++)
        bytes += config->sources[role] ? config->sources[role]->text.size : 0;
    /* A joined suite is in the memory of the load. */
    if (totals->bytes + bytes > MAX_KEPT_BYTES || (config->suite && config->suite->parts))
        return NULL;
    totals->bytes += bytes;
    Config *kept = arena_alloc(arena, sizeof *kept);
    *kept = (Config){arena,
                     .findings = *findings,
                     .valid = config->valid,
                     .suite = config->suite,
                     .run_name = config->run_name,
                     .cluster = {.nodes = config->cluster.nodes, .managed = config->cluster.managed},
                     .nodes = config->nodes,
                     .training = kept_training(totals, arena, config->training)};
    for (size_t role = 0; role < SOURCE_ROLES; role++) {
        const Source *source = config->sources[role];
        if (source && (role == SOURCE_CONFIG || findings->count > 0))
            kept->sources[role] = source_new(arena, source->path, source->role, (FileRead){0});
    }
    kept->findings.items = kept->findings.all = (Finding **)arena_array(arena, findings->count, sizeof(Finding *));
    kept->findings.all_count = findings->count;
    for (size_t i = 0; i < findings->count; i++)
        kept->findings.items[i] = kept_finding(kept, config, findings->items[i]);
    return kept;
}
