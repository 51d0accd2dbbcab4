#include "render/results.h"

static void put_failure(JsonWriter *json, const Failure *failure) {
    json_open(json, "failure", '{');
    json_put_string(json, "reason", failure_reason(failure));
    json_put_string(json, "file", failure->file);
    json_put_count(json, "line", (int64_t)failure->line);
    json_put_string(json, "message", failure->message);
    json_close(json, '}');
}

static void put_check(JsonWriter *json, const CellResult *cell, size_t metric) {
    const MetricCheck *check = &cell->checks[metric];
    json_open_inline(json, cell->metric_set->metrics[metric].name, '{');
    json_put_number(json, "value", cell->measured.metrics[metric]);
    json_put_string(json, "status", status_name(check->status));
    if (check->spec) {
        json_put_node(json, "spec", check->spec->node);
        json_put_number(json, "margin_pct", 100 * check->margin);
    }
    json_close(json, '}');
}

static void put_cell(JsonWriter *json, const CellResult *cell) {
    json_open(json, NULL, '{');
    json_put_string(json, "key", cell->job->cell->key);
    json_put_bool(json, "passed", cell->passed);
    json_put_count(json, "nodes", cell->measured.nodes);
    json_put_string(json, "log", cell->measured.failure.file);
    if (has_failed(&cell->measured.failure))
        put_failure(json, &cell->measured.failure);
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
    json_close(json, '}');
}

void results_write_json(const Results *results, Text *out) {
    JsonWriter json = json_open_output(out);
    json_put_bool(&json, "passed", results->passed);
    json_open(&json, "cells", '[');
    for (size_t i = 0; i < results->count; i++)
        put_cell(&json, &results->cells[i]);
    json_close(&json, ']');
    json_open(&json, "checkpoint", '{');
    json_put_string(&json, "status", status_name(results->checkpoint.status));
    if (results->checkpoint.times_load) {
        json_put_number(&json, "first_step", results->checkpoint.first_step);
        json_put_number(&json, "load_seconds", results->checkpoint.load_seconds);
    }
    json_put_number(&json, "save_loss", results->checkpoint.save_loss);
    json_put_number(&json, "resume_loss", results->checkpoint.resume_loss);
    json_put_string(&json, "message", results->checkpoint.message);
    json_close(&json, '}');
    json_close(&json, '}');
}
