#include "commands/findings_report.h"
#include "training/jobs/plan.h"

static void begin(Report *report) {
    report->json = json_open_output(report->out);
    report->json.masks = false; /* findings_list() has done that, and a clean config is spared the search */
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

static void add(Report *report, const Config *config) {
    JsonWriter *json = &report->json;
    const size_t printed = printed_findings(config);
    json_open(json, NULL, '{');
    json_put_string(json, "path", config->sources[SOURCE_CONFIG]->path);
    json_put_string(json, "suite", config_suite_name(config));
    json_put_bool(json, "valid", config->valid);
    plan_put_node_counts(json, config);
    json_open(json, "diagnostics", '[');
    for (size_t i = 0; i < printed; i++)
        put_finding(json, report->printed[i]);
    json_close(json, ']');
    json_put_integer(json, "omitted", (int64_t)omitted_findings(config));
    json_close(json, '}');
}

static void end(Report *report) {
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

const ReportFormat JSON_REPORT = {.begin = begin, .add = add, .end = end};
