/* SARIF 2.1.0 */
#include "base/str.h"
#include "commands/findings_report.h"
#include "load/rule_list.h"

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

static void begin(Report *report) {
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

static void add(Report *report, const Config *config) {
    JsonWriter *json = &report->json;
    for (size_t i = 0; i < printed_findings(config); i++) {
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

static void end(Report *report) {
    json_close(&report->json, ']');
    json_open_inline(&report->json, "properties", '{');
    json_put_integer(&report->json, "omitted", (int64_t)report->omitted);
    json_close_all(&report->json, "}}]}");
}

const ReportFormat SARIF_REPORT = {.begin = begin, .add = add, .end = end};
