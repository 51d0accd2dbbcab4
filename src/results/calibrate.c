/* A threshold file whose limits stand a margin beyond a good run. */
#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/save.h"
#include "base/str.h"
#include "results/format.h"

#define CALIBRATION_KEY "_calibration"

enum { DEFAULT_MARGIN_PCT = 5 };

/* Noise in the last bits is dropped first, or 5% above 100 would round up to 105.1. */
static double limit_for(Arena *arena, double value, double margin_pct, bool upwards) {
    const double exact = value + magnitude(value) * (upwards ? margin_pct : -margin_pct) / 100;
    return round_outwards(strtod(arena_format(arena, "%.14g", exact), NULL), upwards);
}

static CalibratedSpec calibrated_spec(Arena *arena, const Config *config, const CalibrationRow *row,
                                      const Measurement *measured, double margin_pct) {
    /* CVS would fail a spec that it has no value for, so that of a derived figure is optional. */
    CalibratedSpec spec = {row->kind,
                           limit_for(arena, measured->metrics[row->metric], margin_pct, row->kind == KIND_MAX),
                           row->optional || measured->derived[row->metric], NULL};
    if (row->adjust)
        row->adjust(&spec, config, measured);
    return spec;
}

static void put_spec(JsonWriter *writer, const char *name, CalibratedSpec spec) {
    json_open_inline(writer, name, '{');
    json_put_string(writer, "kind", spec.kind == KIND_MIN ? "min" : spec.kind == KIND_MAX ? "max" : "info");
    if (spec.kind != KIND_INFO)
        json_put_number(writer, "value", spec.limit);
    if (spec.optional)
        json_put_bool(writer, "optional", true);
    json_close(writer, '}');
}

static bool is_replaced(const LogFormat *format, const char *name, const Measurement *measured) {
    for (size_t i = 0; i < format->calibration_count; i++) {
        const size_t metric = format->calibration[i].metric;
        if (str_equal(name, format->metrics->metrics[metric].name))
            return !isnan(measured->metrics[metric]);
    }
    return false;
}

static void put_cell(JsonWriter *writer, const Config *config, const CellResult *result, double margin_pct) {
    const LogFormat *format = config->suite->logs;
    const Measurement *measured = &result->measured;
    const Cell *cell = result->job->cell;
    json_open(writer, cell->key, '{');
    for (size_t i = 0; i < format->calibration_count; i++) {
        const CalibrationRow *row = &format->calibration[i];
        if (!isnan(measured->metrics[row->metric]))
            put_spec(writer, format->metrics->metrics[row->metric].name,
                     calibrated_spec(writer->out->arena, config, row, measured, margin_pct));
    }
    JSON_EACH (old, cell->limits ? cell->limits->node : NULL) {
        if (old->key && !is_replaced(format, old->key, measured))
            json_put_as_written(writer, old);
    }
    json_close(writer, '}');
}

static void warn(const Config *config, const CellResult *result, Text *notices) {
    const char *key = result->job->cell->key;
    const Measurement *measured = &result->measured;
    if (!isnan(measured->slope) && !at_most(measured->slope, config->common->loss_curve.max_slope->number))
        text_line(notices,
                  "cvsconf: warning: the loss curve of %s fails, with a slope of %g; this may not be a good run", key,
                  measured->slope);
    if (measured->cvs_misreading)
        text_line(notices, "cvsconf: warning: the log of %s %s", key, measured->cvs_misreading);
}

static void write_calibration(const Config *config, const CellResult *cells, double margin_pct, Text *out,
                              Text *notices) {
    Arena *arena = out->arena;
    JsonWriter writer = {.out = out};
    json_open(&writer, NULL, '{');
    json_put_string(&writer, CALIBRATION_KEY,
                    arena_format(arena, "Calibrated by cvsconf from a run on %s, %s, with a margin of %g%%.",
                                 config->common->gpu_name->text, nodes_text(arena, cells[0].measured.nodes),
                                 margin_pct));
    JSON_EACH (old, config->thresholds->root) {
        if (json_is_comment(old) && !str_equal(old->key, CALIBRATION_KEY))
            json_put_as_written(&writer, old);
    }
    for (size_t i = 0; i < config->sweep->run_count; i++) {
        put_cell(&writer, config, &cells[i], margin_pct);
        warn(config, &cells[i], notices);
    }
    json_close(&writer, '}');
}

static void require_good_runs(Arena *arena, const CellResult *cells, size_t count, Text *notices) {
    size_t failed = 0;
    for (const CellResult *cell = cells; cell < cells + count; cell++) {
        if (!has_failed(&cell->measured.failure))
            continue;
        text_line(notices, "cvsconf: %s failed (%s): %s", cell->job->cell->key, failure_reason(&cell->measured.failure),
                  failure_text(arena, &cell->measured.failure));
        failed++;
    }
    text_flush(notices);
    if (failed > 0)
        arena_fail(arena, CVSCONF_BAD_INPUT, "limits cannot be taken from a failed run; nothing was written");
}

static void check_target(Arena *arena, const Config *config, const char *path, bool force) {
    for (size_t role = 0; role < SOURCE_ROLES; role++) {
        if (role != SOURCE_THRESHOLDS && config->sources[role] && file_is_same(path, config->sources[role]->path))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                       "%s is the config or its cluster file, not a threshold file; choose another name", path);
    }
    if (file_is_folder(path))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is a folder; name the threshold file itself", path);
    if (!force && file_exists(path))
        refuse_to_replace(arena, path);
}

void calibrate_thresholds(const Config *config, const Options *options, const char *path, Text *out) {
    Arena *arena = out->arena;
    Text notices = text_to_sink(arena, &options->notices);
    Text file = text_new(arena);
    if (path)
        check_target(arena, config, path, options->force);
    const CellResult *cells = gate_cells(arena, config, options);
    require_good_runs(arena, cells, config->sweep->run_count, &notices);
    write_calibration(config, cells, options->has_margin ? options->margin_pct : DEFAULT_MARGIN_PCT, path ? &file : out,
                      &notices);
    if (path) {
        Text told = text_held_for(&notices);
        text_line(&told, "wrote %s", path);
        save_commit(save_prepare(arena, &(SavedFile){path, text_bytes(&file), false}, 1, options->force));
        text_release(&told, &notices);
    }
    text_flush(&notices);
}
