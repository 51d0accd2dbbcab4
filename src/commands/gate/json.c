/* Writes the results as JSON. */
#include "commands/failure_report.h"
#include "commands/gate/output.h"
#include "commands/gate/page.h"

static void put_grade(JsonWriter *json, Grade grade) {
    json_put_bool(json, "passed", grade.status == STATUS_PASS);
    if (grade.uncalibrated)
        json_put_bool(json, "uncalibrated", true);
}

static void put_check(JsonWriter *json, const CellResult *cell, size_t metric) {
    const MetricCheck *check = &cell->checks[metric];
    json_open_inline(json, cell->metric_set->metrics[metric].name, '{');
    json_put_number(json, "value", cell->measured.metrics[metric]);
    json_put_string(json, "status", status_name(check->status));
    if (check->spec) {
        json_put_node(json, "spec", check->spec->node);
        json_put_string(json, "limit_origin", has_limit(check) ? origin_name(check->origin.origin) : NULL);
        json_put_number(json, "margin_pct", 100 * check->margin);
    }
    if (cell->baseline) {
        json_put_number(json, "baseline", baseline_figure(cell, metric));
        json_put_number(json, "change_pct", baseline_change_pct(cell, metric));
    }
    json_close(json, '}');
}

static void put_what_was_judged(JsonWriter *json, const Measurement *measured) {
    const RunPeriod period = run_period(json->out->arena, measured);
    json_put_count(json, "nodes", measured->nodes);
    json_put_string(json, "log", measured->failure.file);
    json_put_string(json, "folder", measured->folder);
    json_put_integer(json, "logs_searched", (int64_t)measured->logs_searched);
    json_put_integers(json, "nodes_without_log", measured->nodes_without_log, measured->nodes_without_log_count);
    json_put_integer(json, "runs_in_log", (int64_t)measured->runs_in_log);
    json_put_string(json, "began", period.began);
    json_put_string(json, "ended", period.ended);
    json_put_string(json, "times_from", !period.ended ? NULL : period.from_text ? "text" : "files");
    json_open(json, "notes", '[');
    for (size_t i = 0; i < measured->note_count; i++)
        json_put_string(json, NULL, measured->notes[i]);
    json_close(json, ']');
    if (has_failed(&measured->failure))
        failure_put_json(json, &measured->failure);
}

static void put_regression(JsonWriter *json, const Regression *regression) {
    json_open_inline(json, "regression", '{');
    json_put_string(json, "metric", regression->metric ? regression->metric->name : NULL);
    json_put_number(json, "worse_pct", regression->worse_pct);
    json_put_number(json, "max_pct", regression->limit.value);
    json_put_string(json, "status", status_name(regression->status));
    json_close(json, '}');
}

static void put_speed(JsonWriter *json, const CellResult *cell, bool among_runs) {
    if (!cell) {
        json_put_null(json, "speed");
        return;
    }
    json_open_inline(json, "speed", '{');
    json_put_string(json, "cell", cell->job.key);
    json_put_string(json, "metric", cell->speed->name);
    json_put_number(json, "value", cell_speed(cell));
    if (cell->baseline)
        json_put_number(json, "change_pct", speed_change_pct(cell));
    if (among_runs)
        json_put_number(json, "from_median_pct", cell->from_median_pct);
    json_close(json, '}');
}

static void put_cell(JsonWriter *json, const CellResult *cell) {
    json_open(json, NULL, '{');
    json_put_string(json, "key", cell->job.key);
    put_grade(json, cell_grade(cell));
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
    if (cell->regression.limit.given)
        put_regression(json, &cell->regression);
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

static void put_setup(JsonWriter *json, const Results *results) {
    const StatedSetup setup = results->config ? stated_setup(results) : (StatedSetup){0};
    json_open(json, "from_config", '{');
    json_put_string(json, "model", setup.model);
    json_put_string(json, "gpu", setup.gpu);
    json_put_string(json, "trainer", setup.trainer);
    json_put_string(json, "image", setup.image);
    json_close(json, '}');
    if (results->config && results->config->hosts)
        json_put_strings(json, "hosts", results->config->hosts);
    else
        json_put_null(json, "hosts");
}

static void put_config(JsonWriter *json, const ConfigResults *entry) {
    const Results not_judged = {.checkpoint = NO_CHECKPOINT}, *results = entry->results ? entry->results : &not_judged;
    put_grade(json, config_grade(entry));
    json_put_bool(json, "thresholds_enforced", results->config && results->config->enforces_thresholds);
    put_setup(json, results);
    put_speed(json, slowest_cell(results), entry->logs != NULL);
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

/* Writes the results of a single run of each config. */
static void put_run(JsonWriter *json, const SiteResults *site) {
    if (site->one_config) {
        put_config(json, site->configs);
        return;
    }
    put_grade(json, site_grade(site));
    json_open(json, "configs", '[');
    Text *out = json->out;
    Arena *scratch = arena_child(out->arena);
    for (const ConfigResults *entry = site->configs; entry < site->configs + site->count; entry++) {
        Text part = text_part_of(out, scratch);
        json->out = &part;
        json_open(json, NULL, '{');
        json_put_string(json, "path", entry->path);
        json_put_string(json, "error", entry->why_not);
        put_config(json, entry);
        json_close(json, '}');
        json->out = out;
        text_add_text(out, &part);
        arena_clear(scratch);
    }
    arena_drop(scratch);
    json_close(json, ']');
}

static void put_runs(JsonWriter *json, const SiteResults *site) {
    SiteResults one = {.count = site->count / site->run_count, .one_config = site->one_config};
    one.configs = arena_array(json->out->arena, one.count, sizeof *one.configs);
    put_grade(json, site_grade(site));
    json_open(json, "runs", '[');
    for (size_t run = 0; run < site->run_count; run++) {
        one.passed = true;
        for (size_t i = 0; i < one.count; i++) {
            one.configs[i] = site->configs[i * site->run_count + run];
            one.passed &= config_grade(&one.configs[i]).status == STATUS_PASS;
        }
        json_open(json, NULL, '{');
        json_put_string(json, "logs", site->configs[run].logs);
        put_run(json, &one);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void results_write_json(const SiteResults *site, Text *out) {
    JsonWriter json = json_open_output(out);
    (site->run_count ? put_runs : put_run)(&json, site);
    json_close(&json, '}');
}
