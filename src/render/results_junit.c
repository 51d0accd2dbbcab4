#include <math.h>

#include "base/str.h"
#include "render/failure.h"
#include "render/results.h"

typedef struct {
    const char *name;
    Status status;
    const char *message;
    const char *details; /* whole lines to follow the message, or NULL */
} Case;

/* Where cases belong. GitLab tells them apart by their classname and name alone, so that holds both of these. */
typedef struct {
    const char *config;
    const char *name; /* a cell's key, or "checkpoint" */
    bool in_site;
} Group;

/* XML 1.0 cannot hold control characters even as references, so they are spelt out first. */
static void add_escaped(Text *out, const char *value) {
    Text visible = text_new(out->arena);
    text_add_visible(&visible, value, strlen(value));
    for (const char *c = text_string(&visible); *c; c++)
        text_printf(out, is_one_of(*c, "&<>\"") ? "&#%d;" : "%c", *c);
}

static void add_attribute(Text *out, const char *name, const char *value) {
    text_printf(out, " %s=\"", name);
    add_escaped(out, value);
    text_add_char(out, '"');
}

/* GitLab shows this text, and not the attribute `message`. */
static void write_body(const char *element, const Case *test, Text *out) {
    text_add_char(out, '>');
    add_escaped(out, test->message);
    char *rest = arena_string(out->arena, test->details ? test->details : "");
    for (const char *line; (line = str_split(&rest, '\n')) && *line;) {
        text_add_char(out, '\n');
        add_escaped(out, line);
    }
    text_printf(out, "</%s>", element);
}

static void write_case(const Group *group, const Case *test, Text *out) {
    const char *element = test->status == STATUS_FAIL ? "failure" : test->status == STATUS_SKIPPED ? "skipped" : NULL;
    text_add(out, "    <testcase");
    add_attribute(out, "classname", str_concat(out->arena, group->config, ": ", group->name));
    add_attribute(out, "name", test->name);
    text_printf(out, "><%s", element ? element : "system-out");
    if (element)
        add_attribute(out, "message", test->message);
    write_body(element ? element : "system-out", test, out);
    text_add(out, "</testcase>\n");
}

static void write_suite(const Group *group, const Case *cases, size_t count, Text *out) {
    size_t failures = 0, skipped = 0;
    for (size_t i = 0; i < count; i++) {
        failures += cases[i].status == STATUS_FAIL;
        skipped += cases[i].status == STATUS_SKIPPED;
    }
    text_add(out, "  <testsuite");
    add_attribute(out, "name", group->in_site ? str_concat(out->arena, group->config, ": ", group->name) : group->name);
    text_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n", count, failures, skipped);
    for (size_t i = 0; i < count; i++)
        write_case(group, &cases[i], out);
    text_add(out, "  </testsuite>\n");
}

static Case metric_case(Arena *arena, const CellResult *cell, size_t id) {
    const Metric *metric = &cell->metric_set->metrics[id];
    const MetricCheck *check = &cell->checks[id];
    const double change = baseline_change_pct(cell, id);
    Text text = text_new(arena);
    text_add(&text, figure_text(arena, cell->measured.metrics[id], metric->unit));
    if (check->spec)
        text_printf(&text, "; the limit is %s", spec_text(arena, check->spec));
    if (cell->baseline)
        text_printf(&text, "; the baseline is %s", figure_text(arena, baseline_figure(cell, id), metric->unit));
    if (!isnan(change))
        text_printf(&text, ", so the change is %+.1f%%", change);
    return (Case){metric->name, check->status, .message = text_string(&text)};
}

static Case run_case(Arena *arena, const Config *config, const CellResult *cell) {
    const Failure *failure = &cell->measured.failure;
    Text details = text_new(arena);
    if (has_failed(failure))
        failure_write_text(failure, 0, &details);
    if (is_off(config->common->enforce_thresholds))
        text_line(&details, "note: thresholds are not enforced");
    for (size_t i = 0; i < cell->measured.note_count; i++)
        text_labelled(&details, 0, "note: ", cell->measured.notes[i]);
    for (size_t i = 0; i < cell->cvs_remark_count; i++)
        text_labelled(&details, 0, "note: ", cell->cvs_remarks[i]);
    if (!has_failed(failure))
        return (Case){"run", STATUS_PASS, "finished", text_string(&details)};
    return (Case){"run", STATUS_FAIL, str_concat(arena, failure_reason(failure), ": ", failure_text(arena, failure)),
                  text_string(&details)};
}

static void write_cell(const Group *group, const Config *config, const CellResult *cell, Text *out) {
    Arena *arena = out->arena;
    Case cases[MOST_METRICS + 2];
    size_t count = 0;
    cases[count++] = run_case(arena, config, cell);
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        if (check_is_listed(cell, i))
            cases[count++] = metric_case(arena, cell, i);
    }
    cases[count++] =
        (Case){"loss_curve", cell->loss_curve,
               .message = str_concat(arena, "slope ", figure_text(arena, cell->measured.slope, "per step"), "")};
    write_suite(group, cases, count, out);
}

static void write_config(const char *path, const Results *results, bool in_site, Text *out) {
    const CheckpointResult *checkpoint = &results->checkpoint;
    for (const CellResult *cell = results->cells; cell < results->cells + results->count; cell++)
        write_cell(&(Group){path, cell->job->cell->key, in_site}, results->config, cell, out);
    if (checkpoint->status != STATUS_SKIPPED)
        write_suite(&(Group){path, "checkpoint", in_site},
                    &(Case){"continuity", checkpoint->status, .message = checkpoint->message}, 1, out);
}

static void open_document(const char *name, Text *out) {
    text_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    add_attribute(out, "name", name);
    text_add(out, ">\n");
}

void results_write_junit(const Results *results, Text *out) {
    const char *path = results->config->sources[SOURCE_CONFIG]->path;
    open_document(path, out);
    write_config(path, results, false, out);
    text_add(out, "</testsuites>\n");
}

void site_write_junit(const SiteResults *site, Text *out) {
    open_document("cvsconf gate", out);
    for (const ConfigResults *entry = site->configs; entry < site->configs + site->count; entry++) {
        if (entry->results)
            write_config(entry->path, entry->results, true, out);
        else
            write_suite(&(Group){entry->path, "config", true},
                        &(Case){"judged", STATUS_FAIL, .message = entry->why_not}, 1, out);
    }
    text_add(out, "</testsuites>\n");
}
