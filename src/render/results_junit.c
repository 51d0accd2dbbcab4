#include "base/str.h"
#include "render/results.h"

typedef struct {
    const char *name;
    Status status;
    const char *message;
} Case;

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

static void write_case(const char *suite, const Case *test, Text *out) {
    text_add(out, "    <testcase");
    add_attribute(out, "classname", suite);
    add_attribute(out, "name", test->name);
    if (test->status == STATUS_FAIL || test->status == STATUS_SKIPPED) {
        text_add(out, test->status == STATUS_FAIL ? "><failure" : "><skipped");
        add_attribute(out, "message", test->message);
        text_add(out, "/></testcase>\n");
    } else {
        text_add(out, "><system-out>");
        add_escaped(out, test->message);
        text_add(out, "</system-out></testcase>\n");
    }
}

static void write_suite(const char *name, const Case *cases, size_t count, Text *out) {
    size_t failures = 0, skipped = 0;
    for (size_t i = 0; i < count; i++) {
        failures += cases[i].status == STATUS_FAIL;
        skipped += cases[i].status == STATUS_SKIPPED;
    }
    text_add(out, "  <testsuite");
    add_attribute(out, "name", name);
    text_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\">\n", count, failures, skipped);
    for (size_t i = 0; i < count; i++)
        write_case(name, &cases[i], out);
    text_add(out, "  </testsuite>\n");
}

static Case metric_case(Arena *arena, const CellResult *cell, size_t id) {
    const Metric *metric = &cell->metric_set->metrics[id];
    const MetricCheck *check = &cell->checks[id];
    return (Case){metric->name, check->status,
                  str_concat(arena, figure_text(arena, cell->measured.metrics[id], metric->unit),
                             check->spec ? "; the limit is " : "", check->spec ? spec_text(arena, check->spec) : "")};
}

static void write_cell(const CellResult *cell, Text *out) {
    Arena *arena = out->arena;
    const Failure *failure = &cell->measured.failure;
    Case cases[MOST_METRICS + 2] = {{"run", STATUS_PASS, "finished"}};
    size_t count = 1;
    if (has_failed(failure))
        cases[0] =
            (Case){"run", STATUS_FAIL, str_concat(arena, failure_reason(failure), ": ", failure_text(arena, failure))};
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        if (check_is_listed(cell, i))
            cases[count++] = metric_case(arena, cell, i);
    }
    cases[count++] = (Case){"loss_curve", cell->loss_curve,
                            str_concat(arena, "slope ", figure_text(arena, cell->measured.slope, "per step"), "")};
    write_suite(cell->job->cell->key, cases, count, out);
}

void results_write_junit(const Results *results, Text *out) {
    const CheckpointResult *checkpoint = &results->checkpoint;
    text_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    add_attribute(out, "name", results->config->sources[SOURCE_CONFIG]->path);
    text_add(out, ">\n");
    for (size_t i = 0; i < results->count; i++)
        write_cell(&results->cells[i], out);
    if (checkpoint->status != STATUS_SKIPPED)
        write_suite("checkpoint", &(Case){"continuity", checkpoint->status, checkpoint->message}, 1, out);
    text_add(out, "</testsuites>\n");
}
