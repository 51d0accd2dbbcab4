#include "commands/calibrate/output.h"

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
