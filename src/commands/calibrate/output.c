/* Writes what a calibration found, as text or JSON. */
#include "commands/calibrate/output.h"

#include <math.h>

#include "base/quote.h"
#include "base/str.h"
#include "base/table.h"
#include "commands/calibrate/threshold_file.h"

/* Text. */

#define WARNING "cvsconf: warning: "

static const char *short_name(const Calibration *calibration, size_t row) {
    return row_metric(calibration, row)->name + strlen(METRIC_PREFIX);
}

static const char *percent_text(Arena *arena, double percent) {
    return isnan(percent) ? "-" : arena_format(arena, "%.1f%%", percent);
}

static const char *limit_text(Arena *arena, const CalibratedMetric *metric) {
    if (!metric->has_spec || metric->spec.kind == KIND_INFO)
        return metric->has_spec ? "info" : "-";
    return str_concat(arena, metric->spec.kind == KIND_MIN ? ">= " : "<= ", figure_text(arena, metric->spec.limit, ""),
                      "");
}

typedef enum { LINE_HEADING, LINE_RUN, LINE_MEDIAN, LINE_SPREAD, LINE_LIMIT } LineKind;

typedef struct {
    LineKind kind;
    const char *label;
    const CalibrationRun *run;
} TableLine;

static const char *entry_text(const Calibration *calibration, TableLine line, size_t cell, size_t row) {
    Arena *arena = calibration->config->arena;
    const CalibratedMetric *metric = calibrated_metric(calibration, cell, row);
    switch (line.kind) {
    case LINE_HEADING:
        return short_name(calibration, row);
    case LINE_RUN:
        if (run_fault(line.run, cell))
            return str_concat(arena, "failed: ", run_fault(line.run, cell), "");
        return figure_text(arena, run_figure(calibration, line.run, cell, row), "");
    case LINE_MEDIAN:
        return figure_text(arena, metric->median, "");
    case LINE_SPREAD:
        return percent_text(arena, metric->spread_pct);
    default:
        return limit_text(arena, metric);
    }
}

static size_t width_of_figures(const Calibration *calibration, size_t cell) {
    size_t width = 0;
    for (size_t row = 0; row < calibration->format->calibration_count; row++) {
        if (calibrated_metric(calibration, cell, row)->measured > 0)
            width += strlen("  ") + strlen(short_name(calibration, row));
    }
    return width;
}

/* The label comes last, so a folder's name of any length leaves the columns in line. */
static void write_line(const Calibration *calibration, size_t cell, TableLine line, Text *out) {
    const bool left_out = line.run && line.run->left_out, failed = line.run && run_fault(line.run, cell);
    const Style style = failed ? RED : left_out ? YELLOW : line.kind == LINE_HEADING ? DIM : PLAIN;
    if (failed)
        text_say(out, style, "%*s", (int)width_of_figures(calibration, cell),
                 str_concat(out->arena, "  ", entry_text(calibration, line, cell, 0), ""));
    for (size_t row = 0; !failed && row < calibration->format->calibration_count; row++) {
        if (calibrated_metric(calibration, cell, row)->measured > 0)
            text_say(out, style, "  %*s", (int)strlen(short_name(calibration, row)),
                     entry_text(calibration, line, cell, row));
    }
    text_mark(out, WRAP_NEVER);
    text_say(out, style, "  %s%s", line.label, left_out ? " (left out)" : "");
    text_add_char(out, '\n');
}

static void add_figure(Table *table, const Calibration *calibration, size_t cell, size_t row, TableLine line) {
    table_add(table, "%s", entry_text(calibration, line, cell, row));
    table_add(table, "%s%s", line.label, line.run && line.run->left_out ? " (left out)" : "");
}

/* Writes one metric as a block, for a terminal that has no room for the metrics side by side. */
static void write_metric(const Calibration *calibration, size_t cell, size_t row, Text *out) {
    Table table = {.arena = out->arena, .columns = 2};
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++)
        add_figure(&table, calibration, cell, row, (TableLine){LINE_RUN, run->logs, run});
    add_figure(&table, calibration, cell, row, (TableLine){LINE_MEDIAN, .label = "median"});
    add_figure(&table, calibration, cell, row, (TableLine){LINE_SPREAD, .label = "spread"});
    if (!calibration->refusal)
        add_figure(&table, calibration, cell, row, (TableLine){LINE_LIMIT, .label = "limit"});
    text_line(out, "  %s", short_name(calibration, row));
    table_write(&table, 4, out);
}

static void write_table(const Calibration *calibration, size_t cell, Text *out) {
    const size_t width = width_of_figures(calibration, cell);
    text_say(out, BOLD, "%s", cell_key(calibration, cell));
    text_line(out, ": %zu runs%s", calibration->run_count,
              calibration->refusal
                  ? ""
                  : str_concat(out->arena, " on ",
                               nodes_text(out->arena, calibration->runs[0].cells[cell].measured.nodes), ""));
    if (text_width(out) && width + strlen("  median") > text_width(out)) {
        for (size_t row = 0; row < calibration->format->calibration_count; row++) {
            if (calibrated_metric(calibration, cell, row)->measured > 0)
                write_metric(calibration, cell, row, out);
        }
        text_add_char(out, '\n');
        return;
    }
    if (width > 0)
        write_line(calibration, cell, (TableLine){LINE_HEADING, .label = "run"}, out);
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++)
        write_line(calibration, cell, (TableLine){LINE_RUN, run->logs, run}, out);
    if (width > 0) {
        write_line(calibration, cell, (TableLine){LINE_MEDIAN, .label = "median"}, out);
        write_line(calibration, cell, (TableLine){LINE_SPREAD, .label = "spread"}, out);
    }
    if (width > 0 && !calibration->refusal)
        write_line(calibration, cell, (TableLine){LINE_LIMIT, .label = "limit"}, out);
    text_add_char(out, '\n');
}

static void add_limit(Table *table, const Calibration *calibration, size_t index, const Metric *metric,
                      const CellRecord *record) {
    Arena *arena = table->arena;
    const ThresholdCell *limits = calibration->config->training->sweep->runs[index]->limits;
    const Spec *old = spec_for(limits, metric);
    const CalibratedMetric *set = new_spec_for(calibration, index, metric);
    const bool is_faulty = !old && limits && json_get(limits->node, metric->name),
               gates = old && old->kind != KIND_INFO;
    if (!gates && !is_faulty && (!set || set->spec.kind == KIND_INFO))
        return;
    table_add(table, "%s", metric->name + strlen(METRIC_PREFIX));
    table_add(table, "%s", old ? spec_text(arena, old) : is_faulty ? "invalid" : "none");
    table_add(table, "%s", gates ? origin_name(limit_origin(arena, record, old->node).origin) : "");
    table_add(table, "%s%s%s", set ? limit_text(arena, set) : "kept",
              set && gates && set->spec.optional && !old->optional ? ", optional" : "",
              set && set->loosens ? " (looser)" : "");
    table_style(table, set && set->loosens ? YELLOW : PLAIN);
}

static void write_old_and_new(const Calibration *calibration, size_t cell, Text *out) {
    const MetricSet *set = calibration->format->metrics;
    const CellRecord record = cell_record(calibration->config, calibration->config->training->sweep->runs[cell]);
    Table table = table_new(calibration->config->arena, "limit|old|origin|new");
    for (size_t i = 0; i < set->count; i++)
        add_limit(&table, calibration, cell, &set->metrics[i], &record);
    text_say(out, BOLD, "%s", cell_key(calibration, cell));
    text_line(out, ", on %s", nodes_text(table.arena, calibration->runs[0].cells[cell].measured.nodes));
    table_write(&table, 2, out);
}

static void tell_failure(const char *key, const Failure *failure, Text *out) {
    const Cause *cause = &failure->cause;
    text_line(out, "cvsconf: %s failed (%s): %s", key, failure_reason(failure), failure_text(out->arena, failure));
    if (cause->summary && cause->evidence.text)
        text_line(out, "  cause: %s; see %s:%llu", cause->summary, cause->evidence.file,
                  (unsigned long long)cause->evidence.line);
}

static void tell_failures(const Calibration *calibration, const CalibrationRun *run, Text *out) {
    for (const CellResult *cell = run->cells; cell < run->cells + calibration->cell_count; cell++) {
        const Measurement *measured = &cell->measured;
        if (has_failed(&measured->failure))
            tell_failure(cell->job.key, &measured->failure, out);
        else if (cell->loss_curve == STATUS_FAIL)
            text_line(out, "cvsconf: the loss curve of %s fails in %s, with %s", cell->job.key, run->logs,
                      measured->lacks_loss ? "no loss in the logs"
                                           : arena_format(out->arena, "a slope of %g", measured->slope));
    }
    if (run->checkpoint.status == STATUS_FAIL)
        text_line(out, "cvsconf: the checkpoint test failed: %s", run->checkpoint.message);
}

/* The warning names only the run's first outlier, since the table shows the rest. */
static void warn_left_out(const Calibration *calibration, const CalibrationRun *run, Text *out) {
    Arena *arena = out->arena;
    const Outlier first = run->outliers[0];
    const char *unit = row_metric(calibration, first.row)->unit;
    const double worse_pct = outlier_worse_pct(calibration, run, first);
    text_line(out, WARNING "%s is left out: in %s its %s of %s is %s%sworse than the median of %s", run->logs,
              cell_key(calibration, first.cell), short_name(calibration, first.row),
              figure_text(arena, run_figure(calibration, run, first.cell, first.row), unit),
              isnan(worse_pct) ? "" : arena_format(arena, "%.3g%%", worse_pct), isnan(worse_pct) ? "" : " ",
              figure_text(arena, calibrated_metric(calibration, first.cell, first.row)->median, unit));
}

static void warn_of_log(const Calibration *calibration, const CalibrationRun *run, size_t cell, Text *out) {
    const Measurement *measured = &run->cells[cell].measured;
    const char *name = cell_key(calibration, cell);
    if (calibration->run_count > 1)
        name = str_concat(out->arena, name, " in ", run->logs);
    for (size_t i = 0; i < measured->note_count; i++)
        text_line(out, "cvsconf: note: of %s, %s", name, measured->notes[i]);
    if (!isnan(measured->slope) &&
        !slope_passes(calibration->format, calibration->config->training->common->loss_curve.max_slope->number,
                      measured->slope))
        text_line(out, WARNING "the loss curve of %s fails, with a slope of %g; this may not be a good run", name,
                  measured->slope);
    if (measured->cvs_misreading)
        text_line(out, WARNING "the log of %s %s", name, measured->cvs_misreading);
    for (size_t row = 0; row < calibration->format->calibration_count; row++) {
        const double figure = run_figure(calibration, run, cell, row);
        const char *warning = figure > 0 ? spec_of_run(calibration, run, cell, row).warning : NULL;
        if (figure <= 0)
            text_line(out, WARNING "the log of %s gives %g for %s, which sets no limit; this may not be a good run",
                      name, figure, short_name(calibration, row));
        if (warning)
            text_line(out, WARNING "the log of %s %s", name, warning);
    }
}

static void warn_of_runs(const Calibration *calibration, Text *out) {
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        if (run->left_out)
            warn_left_out(calibration, run, out);
        for (size_t cell = 0; !run->left_out && cell < calibration->cell_count; cell++)
            warn_of_log(calibration, run, cell, out);
    }
    if (!calibration->runs[0].left_out && calibration->runs[0].outlier_count > 0)
        text_line(out,
                  WARNING "each run has a figure that is worse than the median by more than %g%%, so none is left out; "
                          "a larger --margin would single out the worst",
                  calibration->margin_pct);
}

/* Two runs have no outlier, so a slow one sets the limit. */
static void warn_of_unlike_pair(const Calibration *calibration, size_t cell, Text *out) {
    for (size_t row = 0; row < calibration->format->calibration_count; row++) {
        const CalibratedMetric *metric = calibrated_metric(calibration, cell, row);
        if (metric->measured != 2 || !metric->has_spec || metric->spec.kind == KIND_INFO || isnan(metric->spread_pct) ||
            at_most(metric->spread_pct, 2 * calibration->margin_pct))
            continue;
        text_line(out,
                  WARNING "two runs of %s differ by %.3g%% in %s, and the worse sets the limit; a third would show "
                          "which is typical",
                  cell_key(calibration, cell), metric->spread_pct, short_name(calibration, row));
        return;
    }
}

static void name_cells_that_do_not_run(const Calibration *calibration, Text *out) {
    const Sweep *sweep = calibration->config->training->sweep;
    const Thresholds *old = calibration->config->training->thresholds;
    bool *carried = arena_array(out->arena, old->count, sizeof *carried);
    for (const Cell *cell = sweep->declared; cell < sweep->declared + sweep->declared_count; cell++) {
        if (!cell->runs && !calibration->format->metrics->every_declared)
            continue;
        if (cell->limits)
            carried[cell->limits - old->cells] = true;
        if (!cell->runs)
            text_line(out, "cvsconf: note: the config does not run the cell %s, so its limits are not calibrated",
                      quoted(out->arena, cell->key));
    }
    for (size_t i = 0; i < old->count; i++) {
        if (!carried[i] && old->cells[i].node->key)
            text_line(out,
                      "cvsconf: note: the old file's cell %s is dropped, because the config does not run it; any "
                      "measured or hand-set limits of it stay under \"" ORIGINS_KEY "\"",
                      quoted(out->arena, old->cells[i].node->key));
    }
}

void calibration_write_text(const Calibration *calibration, Text *out) {
    for (size_t cell = 0; calibration->run_count > 1 && cell < calibration->cell_count; cell++)
        write_table(calibration, cell, out);
    for (size_t run = 0; run < calibration->run_count; run++)
        tell_failures(calibration, &calibration->runs[run], out);
    if (calibration->refusal)
        return;
    for (size_t cell = 0; cell < calibration->cell_count; cell++) {
        if (!repeats_key(calibration, cell))
            write_old_and_new(calibration, cell, out);
    }
    warn_of_runs(calibration, out);
    for (size_t cell = 0; cell < calibration->cell_count; cell++)
        warn_of_unlike_pair(calibration, cell, out);
    name_cells_that_do_not_run(calibration, out);
}

/* JSON. */

static void put_run(const Calibration *calibration, JsonWriter *json, const CalibrationRun *run) {
    json_open(json, NULL, '{');
    json_put_string(json, "logs", run->logs);
    json_put_bool(json, "kept", !run->left_out);
    json_open(json, "outliers", '[');
    for (size_t i = 0; i < run->outlier_count; i++) {
        const Outlier outlier = run->outliers[i];
        json_open(json, NULL, '{');
        json_put_string(json, "cell", cell_key(calibration, outlier.cell));
        json_put_string(json, "metric", row_metric(calibration, outlier.row)->name);
        json_put_number(json, "value", run_figure(calibration, run, outlier.cell, outlier.row));
        json_put_number(json, "worse_pct", outlier_worse_pct(calibration, run, outlier));
        json_close(json, '}');
    }
    json_close_all(json, "]}");
}

static void put_metric(const Calibration *calibration, JsonWriter *json, size_t cell, size_t row) {
    const CalibratedMetric *metric = calibrated_metric(calibration, cell, row);
    json_open(json, row_metric(calibration, row)->name, '{');
    json_open_inline(json, "values", '[');
    for (size_t i = 0; i < calibration->run_count; i++)
        json_put_number(json, NULL, run_figure(calibration, &calibration->runs[i], cell, row));
    json_close(json, ']');
    json_put_number(json, "median", metric->median);
    json_put_number(json, "spread_pct", metric->spread_pct);
    if (metric->has_spec)
        calibration_put_spec(calibration, json, "spec", metric->spec);
    else
        json_put_null(json, "spec");
    json_close(json, '}');
}

static void put_cell(const Calibration *calibration, JsonWriter *json, size_t cell) {
    json_open(json, NULL, '{');
    json_put_string(json, "key", cell_key(calibration, cell));
    json_put_count(json, "nodes", calibration->runs[0].cells[cell].measured.nodes);
    json_open(json, "metrics", '{');
    for (size_t row = 0; row < calibration->format->calibration_count; row++) {
        if (calibrated_metric(calibration, cell, row)->measured > 0)
            put_metric(calibration, json, cell, row);
    }
    json_close_all(json, "}}");
}

void calibration_write_json(const Calibration *calibration, Text *out) {
    JsonWriter json = json_open_output(out);
    json_put_number(&json, "margin_pct", calibration->margin_pct);
    json_open(&json, "runs", '[');
    for (size_t i = 0; i < calibration->run_count; i++)
        put_run(calibration, &json, &calibration->runs[i]);
    json_close(&json, ']');
    json_open(&json, "cells", '[');
    for (size_t cell = 0; cell < calibration->cell_count; cell++)
        put_cell(calibration, &json, cell);
    json_close_all(&json, "]}");
}
