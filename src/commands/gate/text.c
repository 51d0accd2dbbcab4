/* Writes the results for a terminal. */
#include "base/str.h"
#include "base/table.h"
#include "commands/failure_report.h"
#include "commands/gate/output.h"
#include "commands/gate/page.h"

enum { INDENT = 2, DEEPER = 2 * INDENT, PLOT_LABELS = 22 };

static Style grade_style(Grade grade) {
    return grade.uncalibrated ? YELLOW : grade.status == STATUS_FAIL ? RED : grade.status == STATUS_PASS ? GREEN : DIM;
}

static const char *grade_text(Grade grade) {
    return grade.uncalibrated ? "pass, uncalibrated" : grade.status == STATUS_FAIL ? "FAIL" : status_name(grade.status);
}

static void write_heading(const char *name, Grade grade, Text *out) {
    text_say(out, BOLD, "%s", name);
    text_add(out, ": ");
    text_say(out, grade_style(grade), "%s", grade_text(grade));
    text_add_char(out, '\n');
}

static void add_column(Table *table, bool is_shown, const char *words) {
    if (is_shown)
        table_add(table, "%s", words);
}

static void add_grade(Table *table, Grade grade) {
    table_add(table, "%s", grade_text(grade));
    table_style(table, grade_style(grade));
}

/* The narrow table has no columns for the limits, and no unit after a baseline's figure. */
static Table metric_table(Arena *arena, const MetricRows *rows, bool wide) {
    Table table = table_new(arena, arena_format(arena, "metric|value%s%s|verdict", wide ? "|limit|origin|margin" : "",
                                                rows->has_baseline ? "|baseline|change" : ""));
    for (const MetricRow *row = rows->items; row < rows->items + rows->count; row++) {
        add_column(&table, true, row->key);
        add_column(&table, true, row->value);
        add_column(&table, wide, row->limit);
        add_column(&table, wide, row->origin);
        add_column(&table, wide, row->margin);
        add_column(&table, rows->has_baseline,
                   arena_copy(arena, row->baseline, strcspn(row->baseline, wide ? "" : " ")));
        add_column(&table, rows->has_baseline, row->change);
        add_grade(&table, grade_of(row->status));
    }
    return table;
}

static void write_limit_below(const void *data, size_t index, Text *out) {
    const MetricRow *row = &((const MetricRows *)data)->items[index];
    if (row->limit[0])
        text_labelled(out, DEEPER, "", limit_clause(out->arena, row));
}

static void write_metrics(const ConfigFacts *config, const CellResult *cell, Text *out) {
    const MetricRows rows = metric_rows(out->arena, config, cell);
    Table table = metric_table(out->arena, &rows, true);
    const bool fits = table_fits(&table, INDENT, out);
    if (!fits)
        table = metric_table(out->arena, &rows, false);
    table_write_with_notes(&table, INDENT, fits ? NULL : write_limit_below, &rows, out);
    const char *calibration = calibration_text(out->arena, cell);
    if (calibration)
        text_labelled(out, INDENT, "calibrated: ", calibration);
    if (cell->regression.status == STATUS_FAIL)
        text_labelled(out, INDENT, "regression: ", regression_outcome(out->arena, cell));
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

static void write_period(const Measurement *measured, size_t indent, Text *out) {
    const char *period = period_text(out->arena, measured);
    if (period)
        text_labelled(out, indent, "ran: ", period);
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
        text_whole_line(out, DEEPER, measured->failure.file);
    write_period(measured, DEEPER, out);
}

static void write_baseline(const CellResult *cell, Text *out) {
    const Measurement *baseline = cell->baseline;
    const char *why_none = why_no_baseline(out->arena, cell);
    if (why_none)
        text_labelled(out, INDENT, "baseline: ", why_none);
    else
        text_line(out, "  baseline: the run on %lld node%s in", (long long)baseline->nodes,
                  plural((size_t)baseline->nodes));
    if (baseline->failure.file)
        text_whole_line(out, DEEPER, baseline->failure.file);
    write_period(baseline, DEEPER, out);
}

static void write_cell(const ConfigFacts *config, const CellResult *cell, Text *out) {
    const Measurement *measured = &cell->measured;
    const Failure *failure = &measured->failure;
    write_heading(cell->job.key, cell_grade(cell), out);
    if (has_failed(failure)) {
        failure_write_text(failure, INDENT, out);
    } else {
        write_metrics(config, cell, out);
        write_plot(measured, out);
    }
    write_what_was_judged(measured, out);
    if (cell->baseline && !has_failed(failure))
        write_baseline(cell, out);
    for (size_t i = 0; i < measured->note_count; i++)
        text_labelled(out, INDENT, "note: ", measured->notes[i]);
    for (size_t i = 0; i < cell->cvs_remark_count; i++)
        text_labelled(out, INDENT, "note: ", cell->cvs_remarks[i]);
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
            write_heading("smoke test", grade_of(STATUS_FAIL), out);
            failure_write_text(&cell->measured.failure, INDENT, out);
            text_line(out, "  these cells have no later run, and fail:");
        }
        text_whole_line(out, DEEPER, cell->job.key);
    }
    if (stopped > 0)
        text_add_char(out, '\n');
}

static void write_outcome(Grade grade, Text *out) {
    text_say(out, grade_style(grade), "%s",
             grade.status == STATUS_FAIL ? "FAILED"
             : grade.uncalibrated        ? "passed, uncalibrated"
                                         : "passed");
}

static void write_config(const SiteResults *site, const ConfigResults *entry, Text *out) {
    const Results *results = entry->results;
    const CheckpointResult *checkpoint = &results->checkpoint;
    write_smoke_test(results, out);
    for (size_t i = 0; i < results->count; i++) {
        if (!stopped_by_smoke_test(&results->cells[i]))
            write_cell(results->config, &results->cells[i], out);
    }
    if (checkpoint->status != STATUS_SKIPPED) {
        write_heading("checkpoint", grade_of(checkpoint->status), out);
        text_labelled(out, INDENT, "", checkpoint->message);
        text_add_char(out, '\n');
    }
    if (is_first_run(site, entry))
        write_config_lines(results, out);
    const CellResult *slowest = slowest_cell(results);
    const char *speed = speed_comparison(out->arena, slowest);
    if (speed)
        text_labelled(out, 0,
                      "speed: ", results->count > 1 ? str_concat(out->arena, speed, ", in ", slowest->job.key) : speed);
    if (config_grade(entry).uncalibrated && is_first_run(site, entry))
        text_labelled(out, 0, "help: ",
                      "nobody measured a template's limits; take them from a good run with `cvsconf calibrate`");
    write_outcome(config_grade(entry), out);
    text_line(out, ": %zu of %zu cell%s passed%s%s", passed_cells(results), results->count, plural(results->count),
              checkpoint->status == STATUS_FAIL ? ", and the checkpoint test failed" : "",
              !results->config->enforces_thresholds ? "; thresholds are not enforced" : "");
}

static void write_path_heading(const char *label, const char *path, Text *out) {
    text_mark(out, WRAP_NEVER);
    text_say(out, BOLD, "== %s%s", label, path);
    text_add_char(out, '\n');
}

static void write_entry(const SiteResults *site, const ConfigResults *entry, Text *out) {
    if (!site->one_config)
        write_path_heading("", entry->path, out);
    if (entry->logs)
        write_path_heading("--logs ", entry->logs, out);
    text_add_char(out, '\n');
    if (entry->results)
        write_config(site, entry, out);
    else
        text_labelled(out, 0, "not judged: ", entry->why_not);
    text_add_char(out, '\n');
}

typedef struct {
    Summary summary;
    const ConfigResults *entries;
    bool has_paths; /* in a column; else each stands under its row */
} SummaryLayout;

static Table summary_table(Arena *arena, const SummaryLayout *layout) {
    const Summary *summary = &layout->summary;
    Table table = table_new(
        arena, arena_format(arena, "verdict|cells%s%s%s%s%s", shows_speed(summary) ? "|speed per GPU" : "",
                            summary->has_baseline ? "|change" : "", summary->has_median ? "|from median" : "",
                            layout->has_paths ? "|" : "", layout->has_paths ? str_lower(arena, summary->subject) : ""));
    for (size_t i = 0; i < summary->count; i++) {
        const SummaryRow *row = &summary->rows[i];
        const Results *results = layout->entries[i].results;
        add_grade(&table, row->grade);
        add_column(&table, true,
                   results ? arena_format(arena, "%zu of %zu", passed_cells(results), results->count) : "not judged");
        add_column(&table, shows_speed(summary), row->speed);
        add_column(&table, summary->has_baseline, row->change);
        add_column(&table, summary->has_median, row->from_median);
        add_column(&table, layout->has_paths, row->name);
    }
    return table;
}

static void write_below_summary_row(const void *data, size_t index, Text *out) {
    const SummaryLayout *layout = data;
    const SummaryRow *row = &layout->summary.rows[index];
    if (!layout->has_paths)
        text_whole_line(out, INDENT, row->name);
    if (layout->entries[index].logs && row->grade.status == STATUS_FAIL)
        text_labelled(out, INDENT, "", row->detail[0] ? row->detail : row->outcome);
    if (shows_speed(&layout->summary) && row->speed_of[0])
        text_labelled(out, INDENT, "the speed is that of ", row->speed_of);
}

/* Returns how many entries it covers. */
static size_t write_summary(const SiteResults *site, const ConfigResults *first, Text *out) {
    SummaryLayout layout = {site_summary(out->arena, site, first), first, .has_paths = true};
    Table table = summary_table(out->arena, &layout);
    layout.has_paths = table_fits(&table, 0, out);
    if (!layout.has_paths)
        table = summary_table(out->arena, &layout);
    if (site->run_count && !site->one_config)
        text_whole_line(out, 0, first->path);
    table_write_with_notes(&table, 0, write_below_summary_row, &layout, out);
    text_add_char(out, '\n');
    return layout.summary.count;
}

void results_write_text(const SiteResults *site, Text *out) {
    if (site->one_config && site->run_count == 0) {
        write_config(site, site->configs, out);
        return;
    }
    write_entries(site, write_entry, out);
    for (size_t i = 0; i < site->count;)
        i += write_summary(site, &site->configs[i], out);
    write_outcome(site_grade(site), out);
    text_line(out, ": %s", site_count(out->arena, site));
}
