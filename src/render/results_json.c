#include "render/failure.h"
#include "render/results.h"

static void put_check(JsonWriter *json, const CellResult *cell, size_t metric) {
    const MetricCheck *check = &cell->checks[metric];
    json_open_inline(json, cell->metric_set->metrics[metric].name, '{');
    json_put_number(json, "value", cell->measured.metrics[metric]);
    json_put_string(json, "status", status_name(check->status));
    if (check->spec) {
        json_put_node(json, "spec", check->spec->node);
        json_put_number(json, "margin_pct", 100 * check->margin);
    }
    if (cell->baseline) {
        json_put_number(json, "baseline", baseline_figure(cell, metric));
        json_put_number(json, "change_pct", baseline_change_pct(cell, metric));
    }
    json_close(json, '}');
}

static void put_what_was_judged(JsonWriter *json, const Measurement *measured) {
    json_put_count(json, "nodes", measured->nodes);
    json_put_string(json, "log", measured->failure.file);
    json_put_string(json, "folder", measured->folder);
    json_put_integer(json, "logs_searched", (int64_t)measured->logs_searched);
    json_put_integers(json, "nodes_without_log", measured->nodes_without_log, measured->nodes_without_log_count);
    json_put_integer(json, "runs_in_log", (int64_t)measured->runs_in_log);
    json_open(json, "notes", '[');
    for (size_t i = 0; i < measured->note_count; i++)
        json_put_string(json, NULL, measured->notes[i]);
    json_close(json, ']');
    if (has_failed(&measured->failure))
        failure_put_json(json, &measured->failure);
}

static void put_cell(JsonWriter *json, const CellResult *cell) {
    json_open(json, NULL, '{');
    json_put_string(json, "key", cell->job->cell->key);
    json_put_bool(json, "passed", cell->passed);
    put_what_was_judged(json, &cell->measured);
    json_open(json, "metrics", '{');
    for (size_t i = 0; i < cell->metric_set->count; i++) {
        if (check_is_listed(cell, i))
            put_check(json, cell, i);
    }
    json_close(json, '}');
    json_open_inline(json, "loss_curve", '{');
    json_put_number(json, "slope", cell->measured.slope);
    json_put_string(json, "status", status_name(cell->loss_curve));
    json_close(json, '}');
    json_open(json, "cvs_remarks", '[');
    for (size_t i = 0; i < cell->cvs_remark_count; i++)
        json_put_string(json, NULL, cell->cvs_remarks[i]);
    json_close(json, ']');
    if (cell->baseline) {
        json_open(json, "baseline_run", '{');
        put_what_was_judged(json, cell->baseline);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void put_results(JsonWriter *json, const Results *results) {
    json_put_bool(json, "passed", results->passed);
    json_put_bool(json, "thresholds_enforced", results->config && !is_off(results->config->common->enforce_thresholds));
    json_open(json, "cells", '[');
    for (size_t i = 0; i < results->count; i++)
        put_cell(json, &results->cells[i]);
    json_close(json, ']');
    json_open(json, "checkpoint", '{');
    json_put_string(json, "status", status_name(results->checkpoint.status));
    if (results->checkpoint.times_load) {
        json_put_number(json, "first_step", results->checkpoint.first_step);
        json_put_number(json, "load_seconds", results->checkpoint.load_seconds);
    }
    json_put_number(json, "save_loss", results->checkpoint.save_loss);
    json_put_number(json, "resume_loss", results->checkpoint.resume_loss);
    json_put_string(json, "message", results->checkpoint.message);
    json_close(json, '}');
}

void results_write_json(const Results *results, Text *out) {
    JsonWriter json = json_open_output(out);
    put_results(&json, results);
    json_close(&json, '}');
}

void site_write_json(const SiteResults *site, Text *out) {
    const Results not_judged = {.checkpoint = NO_CHECKPOINT};
    JsonWriter json = json_open_output(out);
    json_put_bool(&json, "passed", site->passed);
    json_open(&json, "configs", '[');
    for (const ConfigResults *entry = site->configs; entry < site->configs + site->count; entry++) {
        json_open(&json, NULL, '{');
        json_put_string(&json, "path", entry->path);
        json_put_string(&json, "error", entry->why_not);
        put_results(&json, entry->results ? entry->results : &not_judged);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_close(&json, '}');
}
