#include <math.h>

#include "base/str.h"
#include "base/table.h"
#include "render/failure.h"
#include "render/results.h"

/* ROW_WITHOUT_FIGURES is the width of a row but for its name, value and limit. */
enum { INDENT = 2, ROW_WITHOUT_FIGURES = 25, PLOT_LABELS = 22 };

typedef struct {
    const char *name, *value, *limit;
    double margin;
    Status status;
} CheckRow;

static Style status_style(Status status) {
    return status == STATUS_FAIL ? RED : status == STATUS_PASS ? GREEN : DIM;
}

static const char *verdict_text(Status status) {
    return status == STATUS_FAIL ? "FAIL" : status_name(status);
}

static void write_heading(const char *name, Status status, Text *out) {
    text_say(out, BOLD, "%s", name);
    text_add(out, ": ");
    text_say(out, status_style(status), "%s", verdict_text(status));
    text_add_char(out, '\n');
}

static const char *percent_text(Arena *arena, double percent) {
    if (isnan(percent))
        return "";
    return arena_format(arena, percent > -1000 && percent < 1000 ? "%+.1f%%" : "%+.0e%%", percent);
}

static const char *short_name(const Metric *metric) {
    return metric->name + strlen(METRIC_PREFIX);
}

static const char *limit_text(Arena *arena, const Spec *spec, const CellResult *cell) {
    if (!spec)
        return "";
    const bool unjudgeable =
        spec->reference && isnan(cell->measured.metrics[metric_index(cell->metric_set, spec->reference)]);
    return str_concat(arena, spec_text(arena, spec), unjudgeable ? ", which is missing" : "", "");
}

static size_t room_for_limits(const CheckRow *rows, size_t count, size_t width) {
    if (width == 0)
        return SIZE_MAX;
    size_t name = 0, value = 0;
    for (const CheckRow *row = rows; row < rows + count; row++) {
        name = strlen(row->name) > name ? strlen(row->name) : name;
        value = strlen(row->value) > value ? strlen(row->value) : value;
    }
    const size_t least = strlen("see below"), taken = name + value + ROW_WITHOUT_FIGURES;
    /* Otherwise the name has a line to itself. */
    const size_t used = taken + least <= width ? taken : taken - name;
    return used + least < width ? width - used : least;
}

/* A limit that would make its row wrap is written below the table. */
static void write_rows(const CheckRow *rows, size_t count, Text *out) {
    const size_t room = room_for_limits(rows, count, text_width(out));
    Table table = table_new(out->arena, "metric|value|limit|margin|verdict");
    for (const CheckRow *row = rows; row < rows + count; row++) {
        const char *const columns[] = {row->name, row->value, strlen(row->limit) > room ? "see below" : row->limit,
                                       percent_text(out->arena, 100 * row->margin), verdict_text(row->status)};
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            table_add(&table, "%s", columns[i]);
        table_style(&table, status_style(row->status));
    }
    table_write(&table, INDENT, out);
    for (const CheckRow *row = rows; row < rows + count; row++) {
        if (strlen(row->limit) > room)
            text_labelled(out, INDENT, "limit: ", str_concat(out->arena, row->name, " ", row->limit));
    }
}

static void write_checks(const Config *config, const CellResult *cell, Text *out) {
    Arena *arena = out->arena;
    const Measurement *measured = &cell->measured;
    CheckRow rows[MOST_METRICS + 1];
    size_t count = 0;
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        const MetricCheck *check = &cell->checks[i];
        const Metric *metric = &cell->metric_set->metrics[i];
        if (check_is_listed(cell, i) || measured->why_missing[i])
            rows[count++] = (CheckRow){short_name(metric), metric_text(arena, cell, i),
                                       limit_text(arena, check->spec, cell), check->margin, check->status};
    }
    rows[count++] = (CheckRow){
        "loss slope per step", measured->lacks_loss ? "no loss in the logs" : figure_text(arena, measured->slope, ""),
        arena_format(arena, "%s %g",
                     slope_must_be_below(config) ? "<" : "<=", config->common->loss_curve.max_slope->number),
        NAN, cell->loss_curve};
    write_rows(rows, count, out);
}

static void write_plot(const Measurement *measured, Text *out) {
    static const char *const bars[] = {"\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"};
    const double *losses = measured->plot;
    if (measured->plot_count == 0)
        return;
    double low = losses[0], high = losses[0];
    for (size_t i = 1; i < measured->plot_count; i++) {
        low = losses[i] < low ? losses[i] : low;
        high = losses[i] > high ? losses[i] : high;
    }
    const size_t points = measured->plot_count, width = text_width(out);
    const size_t room = width > PLOT_LABELS + 2 ? width - PLOT_LABELS : 2;
    const size_t shown = width && room < points ? room : points;
    text_printf(out, "  loss %.4g ", losses[0]);
    for (size_t bar = 0; bar < shown; bar++) {
        const size_t i = shown > 1 ? bar * (points - 1) / (shown - 1) : 0;
        const double height = high > low ? (losses[i] / 2 - low / 2) / (high / 2 - low / 2) : 0;
        text_add(out, bars[height > 0 && height <= 1 ? (size_t)(height * 7 + 0.5) : 0]);
    }
    text_printf(out, " %.4g\n", losses[measured->plot_count - 1]);
}

static void write_what_was_judged(const Measurement *measured, Text *out) {
    if (!measured->failure.file || measured->failure.kind == FAILURE_NO_LOG)
        return;
    const size_t searched = measured->logs_searched ? measured->logs_searched : 1;
    /* A failure has named its logs already. */
    const bool finished = !has_failed(&measured->failure);
    text_line(out, "  judged: %zu log%s of %lld node%s%s", searched, plural(searched), (long long)measured->nodes,
              plural((size_t)measured->nodes), finished ? ", with the figures from" : "");
    if (finished)
        text_whole_line(out, 2 * (size_t)INDENT, measured->failure.file);
}

static void write_changes(const CellResult *cell, Text *out) {
    Arena *arena = out->arena;
    Table table = table_new(arena, "metric|value|baseline|change");
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        const Metric *metric = &cell->metric_set->metrics[i];
        if (isnan(cell->measured.metrics[i]) && isnan(baseline_figure(cell, i)))
            continue;
        table_add(&table, "%s", short_name(metric));
        table_add(&table, "%s", figure_text(arena, cell->measured.metrics[i], metric->unit));
        table_add(&table, "%s", figure_text(arena, baseline_figure(cell, i), ""));
        table_add(&table, "%s", percent_text(arena, baseline_change_pct(cell, i)));
    }
    table_write(&table, INDENT, out);
}

static void write_baseline(const CellResult *cell, Text *out) {
    const Measurement *baseline = cell->baseline;
    const Failure *failure = &baseline->failure;
    text_add_char(out, '\n');
    if (has_failed(failure))
        text_labelled(out, INDENT, "baseline: ",
                      str_concat(out->arena,
                                 failure->kind == FAILURE_NO_LOG ? "none, as " : "none, as that run failed: ",
                                 failure_headline(out->arena, failure), ""));
    else
        text_line(out, "  baseline: the run on %lld node%s in", (long long)baseline->nodes,
                  plural((size_t)baseline->nodes));
    if (failure->file)
        text_whole_line(out, 2 * (size_t)INDENT, failure->file);
    if (!has_failed(failure))
        write_changes(cell, out);
}

static void write_cell(const Config *config, const CellResult *cell, Text *out) {
    const Measurement *measured = &cell->measured;
    const Failure *failure = &measured->failure;
    write_heading(cell->job->cell->key, cell->passed ? STATUS_PASS : STATUS_FAIL, out);
    if (has_failed(failure)) {
        failure_write_text(failure, INDENT, out);
    } else {
        write_checks(config, cell, out);
        write_plot(measured, out);
    }
    write_what_was_judged(measured, out);
    for (size_t i = 0; i < measured->note_count; i++)
        text_labelled(out, INDENT, "note: ", measured->notes[i]);
    for (size_t i = 0; i < cell->cvs_remark_count; i++)
        text_labelled(out, INDENT, "note: ", cell->cvs_remarks[i]);
    if (cell->baseline && !has_failed(failure))
        write_baseline(cell, out);
    text_add_char(out, '\n');
}

static bool stopped_by_smoke_test(const CellResult *cell) {
    return has_failed(&cell->measured.failure) && cell->measured.failure.cause.of_smoke_test;
}

static void write_smoke_test(const Results *results, Text *out) {
    size_t stopped = 0;
    for (const CellResult *cell = results->cells; cell < results->cells + results->count; cell++) {
        if (!stopped_by_smoke_test(cell))
            continue;
        if (stopped++ == 0) {
            write_heading("smoke test", STATUS_FAIL, out);
            failure_write_text(&cell->measured.failure, INDENT, out);
            text_line(out, "  these cells have no later run, and fail:");
        }
        text_whole_line(out, 2 * (size_t)INDENT, cell->job->cell->key);
    }
    if (stopped > 0)
        text_add_char(out, '\n');
}

static size_t passed_cells(const Results *results) {
    size_t passed = 0;
    for (size_t i = 0; i < results->count; i++)
        passed += results->cells[i].passed;
    return passed;
}

static void write_outcome(bool passed, Text *out) {
    text_say(out, passed ? GREEN : RED, "%s", passed ? "passed" : "FAILED");
}

void results_write_text(const Results *results, Text *out) {
    const CheckpointResult *checkpoint = &results->checkpoint;
    write_smoke_test(results, out);
    for (size_t i = 0; i < results->count; i++) {
        if (!stopped_by_smoke_test(&results->cells[i]))
            write_cell(results->config, &results->cells[i], out);
    }
    if (checkpoint->status != STATUS_SKIPPED) {
        write_heading("checkpoint", checkpoint->status, out);
        text_labelled(out, INDENT, "", checkpoint->message);
        text_add_char(out, '\n');
    }
    write_outcome(results->passed, out);
    text_line(out, ": %zu of %zu cell%s passed%s%s", passed_cells(results), results->count, plural(results->count),
              checkpoint->status == STATUS_FAIL ? ", and the checkpoint test failed" : "",
              is_off(results->config->common->enforce_thresholds) ? "; thresholds are not enforced" : "");
}

static void write_config(const ConfigResults *entry, Text *out) {
    text_say(out, BOLD, "== %s", entry->path);
    text_add(out, "\n\n");
    if (entry->results)
        results_write_text(entry->results, out);
    else
        text_labelled(out, 0, "not judged: ", entry->why_not);
    text_add_char(out, '\n');
}

void site_write_text(const SiteResults *site, Text *out) {
    Table table = table_new(out->arena, "verdict|cells|config");
    size_t passed = 0;
    for (const ConfigResults *entry = site->configs; entry < site->configs + site->count; entry++) {
        const Results *results = entry->results;
        const Status status = results && results->passed ? STATUS_PASS : STATUS_FAIL;
        write_config(entry, out);
        table_add(&table, "%s", verdict_text(status));
        table_style(&table, status_style(status));
        if (results)
            table_add(&table, "%zu of %zu", passed_cells(results), results->count);
        else
            table_add(&table, "not judged");
        table_add(&table, "%s", entry->path);
        passed += status == STATUS_PASS;
    }
    table_write(&table, 0, out);
    text_add_char(out, '\n');
    write_outcome(site->passed, out);
    text_line(out, ": %zu of %zu config%s passed", passed, site->count, plural(site->count));
}
