#include <math.h>

#include "base/str.h"
#include "base/table.h"
#include "render/results.h"

static Style status_style(Status status) {
    return status == STATUS_FAIL ? RED : status == STATUS_PASS ? GREEN : DIM;
}

static void add_verdict(Table *table, Status status) {
    table_add(table, "%s", status == STATUS_FAIL ? "FAIL" : status_name(status));
    table_style(table, status_style(status));
}

static void add_row(Table *table, const char *cell, const char *metric, const char *value, const char *limit,
                    double margin, Status status) {
    const char *const columns[] = {cell, metric, value, limit};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add(table, "%s", columns[i]);
    table_add(table, "%s", isnan(margin) ? "" : arena_format(table->arena, "%+.1f%%", 100 * margin));
    add_verdict(table, status);
}

static const char *limit_text(Arena *arena, const Spec *spec, const CellResult *cell) {
    const Measurement *measured = &cell->measured;
    if (!spec)
        return "";
    const bool unjudgeable = spec->reference && !has_failed(&measured->failure) &&
                             isnan(measured->metrics[metric_index(cell->metric_set, spec->reference)]);
    return str_concat(arena, spec_text(arena, spec), unjudgeable ? ", which is missing" : "", "");
}

static void add_cell(Table *table, const Config *config, const CellResult *cell) {
    Arena *arena = table->arena;
    const Measurement *measured = &cell->measured;
    const bool finished = !has_failed(&measured->failure);
    add_row(table, cell->job->cell->key, "run", finished ? "finished" : failure_reason(&measured->failure), "", NAN,
            finished ? STATUS_PASS : STATUS_FAIL);
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        const MetricCheck *check = &cell->checks[i];
        const Metric *metric = &cell->metric_set->metrics[i];
        if (check_is_listed(cell, i))
            add_row(table, "", metric->name + strlen(METRIC_PREFIX),
                    figure_text(arena, measured->metrics[i], metric->unit), limit_text(arena, check->spec, cell),
                    check->margin, check->status);
    }
    add_row(table, "", "loss slope", figure_text(arena, measured->slope, "per step"),
            arena_format(arena, "<= %g", config->common->loss_curve.max_slope->number), NAN, cell->loss_curve);
}

static void write_plot(const Measurement *measured, Text *out) {
    static const char *const bars[] = {"\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"};
    const double *losses = measured->plot;
    double low = losses[0], high = losses[0];
    for (size_t i = 1; i < measured->plot_count; i++) {
        low = losses[i] < low ? losses[i] : low;
        high = losses[i] > high ? losses[i] : high;
    }
    text_printf(out, "  loss %.4g ", losses[0]);
    for (size_t i = 0; i < measured->plot_count; i++) {
        const double height = high > low ? (losses[i] / 2 - low / 2) / (high / 2 - low / 2) : 0;
        text_add(out, bars[height > 0 && height <= 1 ? (size_t)(height * 7 + 0.5) : 0]);
    }
    text_printf(out, " %.4g\n", losses[measured->plot_count - 1]);
}

static void write_remarks(const CellResult *cell, Text *out) {
    const Measurement *measured = &cell->measured;
    if (!has_failed(&measured->failure) && measured->plot_count == 0)
        return;
    text_add_char(out, '\n');
    text_line(out, "%s", cell->job->cell->key);
    if (!has_failed(&measured->failure))
        write_plot(measured, out);
    else
        text_line(out, "  %s", failure_text(out->arena, &measured->failure));
    if (measured->failure.kind == FAILURE_NO_LOG)
        text_add(out, "  help: if the logs are elsewhere, pass --logs with the folder that stands for paths.log_dir\n");
}

void results_write_text(const Results *results, Text *out) {
    const CheckpointResult *checkpoint = &results->checkpoint;
    Table table = table_new(out->arena, "cell|metric|value|limit|margin|verdict");
    size_t passed = 0;
    for (size_t i = 0; i < results->count; i++) {
        add_cell(&table, results->config, &results->cells[i]);
        passed += results->cells[i].passed;
    }
    if (checkpoint->status != STATUS_SKIPPED)
        add_row(&table, "checkpoint", "resumed loss", figure_text(out->arena, checkpoint->resume_loss, ""), "", NAN,
                checkpoint->status);
    table_write(&table, 0, out);
    for (size_t i = 0; i < results->count; i++)
        write_remarks(&results->cells[i], out);
    if (checkpoint->status != STATUS_SKIPPED) {
        text_add(out, "\ncheckpoint\n");
        text_line(out, "  %s", checkpoint->message);
    }
    text_add_char(out, '\n');
    text_say(out, results->passed ? GREEN : RED, "%s", results->passed ? "passed" : "FAILED");
    text_line(out, ": %zu of %zu cell%s passed%s%s", passed, results->count, plural(results->count),
              checkpoint->status == STATUS_FAIL ? ", and the checkpoint test failed" : "",
              is_off(results->config->common->enforce_thresholds) ? "; thresholds are not enforced" : "");
}
