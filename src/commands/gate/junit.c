/* Writes the results as JUnit XML. */
#include "base/str.h"
#include "commands/failure_report.h"
#include "commands/gate/output.h"
#include "commands/gate/page.h"

typedef struct {
    const char *name;
    Status status;
    const char *message;
    const char *details; /* whole lines to follow the message, or NULL */
} JunitCase;

/* A <testsuite>. GitLab tells cases apart by classname and name alone, so the classname holds `config` and `name`. */
typedef struct {
    const char *config; /* its path, and in a table of runs the logs */
    const char *name;   /* a cell's key, or "checkpoint" */
    bool in_site;
} JunitSuite;

/* XML 1.0 cannot hold control characters even as references, so they are spelt out first. */
static void add_escaped(Text *out, const char *value) {
    add_as_markup(out, value, "&<>\"");
}

static void add_attribute(Text *out, const char *name, const char *value) {
    text_printf(out, " %s=\"", name);
    add_escaped(out, value);
    text_add_char(out, '"');
}

/* GitLab shows this text, and not the attribute `message`. */
static void write_body(const char *element, const JunitCase *test, Text *out) {
    text_add_char(out, '>');
    add_escaped(out, test->message);
    char *rest = arena_string(out->arena, test->details ? test->details : "");
    for (const char *line; (line = str_split(&rest, '\n')) && *line;) {
        text_add_char(out, '\n');
        add_escaped(out, line);
    }
    text_printf(out, "</%s>", element);
}

static void write_case(const JunitSuite *suite, const JunitCase *test, Text *out) {
    const char *element = test->status == STATUS_FAIL ? "failure" : test->status == STATUS_SKIPPED ? "skipped" : NULL;
    text_add(out, "    <testcase");
    add_attribute(out, "classname", str_concat(out->arena, suite->config, ": ", suite->name));
    add_attribute(out, "name", test->name);
    text_printf(out, "><%s", element ? element : "system-out");
    if (element)
        add_attribute(out, "message", test->message);
    write_body(element ? element : "system-out", test, out);
    text_add(out, "</testcase>\n");
}

static void write_suite(const JunitSuite *suite, const JunitCase *cases, size_t count, Text *out) {
    size_t failures = 0, skipped = 0;
    for (size_t i = 0; i < count; i++) {
        failures += cases[i].status == STATUS_FAIL;
        skipped += cases[i].status == STATUS_SKIPPED;
    }
    text_add(out, "  <testsuite");
    add_attribute(out, "name", suite->in_site ? str_concat(out->arena, suite->config, ": ", suite->name) : suite->name);
    text_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n", count, failures, skipped);
    for (size_t i = 0; i < count; i++)
        write_case(suite, &cases[i], out);
    text_add(out, "  </testsuite>\n");
}

static JunitCase metric_case(Arena *arena, const CellResult *cell, const MetricRow *row) {
    Text text = text_new(arena), details = text_new(arena);
    text_add(&text, row->value);
    if (row->limit[0])
        text_printf(&text, "; %s", limit_clause(arena, row));
    if (row->baseline[0])
        text_printf(&text, "; the baseline is %s", row->baseline);
    if (row->change[0])
        text_printf(&text, ", so the change is %s", row->change);
    if (str_equal(row->name, "regression") && row->status != STATUS_SKIPPED)
        text_line(&details, "%s", regression_outcome(arena, cell));
    return (JunitCase){row->name, row->status, text_string(&text), text_string(&details)};
}

static void add_detail(Text *details, const char *label, const char *words) {
    if (words)
        text_labelled(details, 0, label, words);
}

static JunitCase run_case(Arena *arena, const Results *results, const CellResult *cell) {
    const Failure *failure = &cell->measured.failure;
    Text details = text_new(arena);
    if (has_failed(failure))
        failure_write_text(failure, 0, &details);
    if (!results->config->enforces_thresholds)
        add_detail(&details, "note: ", "thresholds are not enforced");
    for (size_t i = 0; i < cell->measured.note_count; i++)
        add_detail(&details, "note: ", cell->measured.notes[i]);
    for (size_t i = 0; i < cell->cvs_remark_count; i++)
        add_detail(&details, "note: ", cell->cvs_remarks[i]);
    add_detail(&details, "speed: ", speed_comparison(arena, cell));
    add_detail(&details, "baseline: ", why_no_baseline(arena, cell));
    add_detail(&details, "calibrated: ", calibration_text(arena, cell));
    add_detail(&details, "ran: ", period_text(arena, &cell->measured));
    write_config_lines(results, &details);
    if (!has_failed(failure))
        return (JunitCase){"run", STATUS_PASS,
                           cell_grade(cell).uncalibrated ? "finished and passed, uncalibrated" : "finished",
                           text_string(&details)};
    return (JunitCase){"run", STATUS_FAIL,
                       str_concat(arena, failure_reason(failure), ": ", failure_text(arena, failure)),
                       text_string(&details)};
}

static void write_cell(const JunitSuite *suite, const Results *results, const CellResult *cell, Text *out) {
    const MetricRows rows = metric_rows(out->arena, results->config, cell);
    JunitCase cases[1 + COUNT_OF(rows.items)] = {run_case(out->arena, results, cell)};
    for (size_t i = 0; i < rows.count; i++)
        cases[1 + i] = metric_case(out->arena, cell, &rows.items[i]);
    write_suite(suite, cases, 1 + rows.count, out);
}

static void write_config(const SiteResults *site, const ConfigResults *entry, Text *out) {
    const bool in_site = !site->one_config || site->run_count > 0;
    const Results *results = entry->results;
    const char *name = entry->logs ? str_concat(out->arena, entry->path, ": ", entry->logs) : entry->path;
    if (!results) {
        write_suite(&(JunitSuite){name, "config", in_site},
                    &(JunitCase){"judged", STATUS_FAIL, .message = entry->why_not}, 1, out);
        return;
    }
    const CheckpointResult *checkpoint = &results->checkpoint;
    for (const CellResult *cell = results->cells; cell < results->cells + results->count; cell++)
        write_cell(&(JunitSuite){name, cell->job.key, in_site}, results, cell, out);
    if (checkpoint->status != STATUS_SKIPPED)
        write_suite(&(JunitSuite){name, "checkpoint", in_site},
                    &(JunitCase){"continuity", checkpoint->status, .message = checkpoint->message}, 1, out);
}

void results_write_junit(const SiteResults *site, Text *out) {
    text_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    add_attribute(out, "name", site->one_config ? site->configs->path : "cvsconf gate");
    text_add(out, ">\n");
    write_entries(site, write_config, out);
    text_add(out, "</testsuites>\n");
}
