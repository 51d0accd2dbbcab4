/* The new threshold file, with what it carries over from the old one. */
#include "base/str.h"
#include "calibrate/calibration.h"
#include "training/calibrated.h"

/* How a template says that its limits were not measured. */
#define UNCALIBRATED_START "Uncalibrated "
#define UNCALIBRATED_END "from a good run."

static const CalibratedSpec NO_FIGURE = {.kind = KIND_INFO};

void calibration_put_spec(const Calibration *calibration, JsonWriter *writer, const char *key, CalibratedSpec spec) {
    json_open_inline(writer, key, '{');
    json_put_string(writer, "kind", spec.kind == KIND_MIN ? "min" : spec.kind == KIND_MAX ? "max" : "info");
    if (spec.kind != KIND_INFO || calibration->format->info_has_value)
        json_put_number(writer, "value", spec.limit);
    if (spec.optional)
        json_put_bool(writer, "optional", true);
    json_close(writer, '}');
}

static const JsonNode *old_specs(const Cell *cell) {
    return cell->limits ? cell->limits->node : NULL;
}

static void put_measured_cell(const Calibration *calibration, JsonWriter *writer, size_t index) {
    const LogFormat *format = calibration->format;
    const Cell *cell = calibration->config->sweep->runs[index];
    bool written[MOST_METRICS] = {0};
    json_open(writer, cell->key, '{');
    for (size_t row = 0; row < format->calibration_count; row++) {
        const CalibratedMetric *calibrated = calibrated_metric(calibration, index, row);
        const size_t metric = format->calibration[row].metric;
        written[metric] = calibrated->has_spec || metric < format->metrics->required;
        if (written[metric])
            calibration_put_spec(calibration, writer, row_metric(calibration, row)->name,
                                 calibrated->has_spec ? calibrated->spec : NO_FIGURE);
    }
    JSON_EACH (old, old_specs(cell)) {
        const Metric *metric = old->key ? metric_named(format->metrics, old->key) : NULL;
        if (old->key && !(metric && written[metric_index(format->metrics, metric)]))
            json_put_as_written(writer, old);
    }
    json_close(writer, '}');
}

static void put_idle_cell(const Calibration *calibration, JsonWriter *writer, const Cell *cell) {
    const MetricSet *set = calibration->format->metrics;
    json_open(writer, cell->key, '{');
    JSON_EACH (old, old_specs(cell)) {
        if (old->key)
            json_put_as_written(writer, old);
    }
    for (size_t i = 0; i < set->required; i++) {
        if (!json_get(old_specs(cell), set->metrics[i].name))
            calibration_put_spec(calibration, writer, set->metrics[i].name, NO_FIGURE);
    }
    json_close(writer, '}');
}

static void put_declared_cells(const Calibration *calibration, JsonWriter *writer) {
    const Sweep *sweep = calibration->config->sweep;
    size_t *run_index = arena_array(writer->out->arena, sweep->declared_count, sizeof *run_index);
    for (size_t i = 0; i < sweep->run_count; i++)
        run_index[sweep->runs[i] - sweep->declared] = i;
    for (size_t i = 0; i < sweep->declared_count; i++) {
        if (sweep->declared[i].runs)
            put_measured_cell(calibration, writer, run_index[i]);
        else
            put_idle_cell(calibration, writer, &sweep->declared[i]);
    }
}

/* A template's word that the limits are uncalibrated goes; what the user wrote after it stays. */
static void put_old_comment(JsonWriter *writer, const JsonNode *comment) {
    const char *text = json_string(comment);
    const char *end = text && str_starts(text, UNCALIBRATED_START) ? strstr(text, UNCALIBRATED_END) : NULL;
    if (end) {
        const char *rest = str_trimmed(writer->out->arena, end + strlen(UNCALIBRATED_END));
        if (rest[0])
            json_put_string(writer, comment->key, rest);
    } else if (!text || !str_starts(text, UNCALIBRATED_START "floors")) {
        json_put_as_written(writer, comment);
    }
}

void calibration_write_file(const Calibration *calibration, Text *out) {
    const Config *config = calibration->config;
    const Value *gpu = config->common->gpu_name;
    JsonWriter writer = {.out = out};
    json_open(&writer, NULL, '{');
    json_put_string(&writer, CALIBRATION_KEY,
                    calibration_sentence(out->arena, calibration->kept_count, usable(gpu) ? gpu->text : "",
                                         calibration->runs[0].cells[0].measured.nodes, calibration->margin_pct));
    JSON_EACH (old, config->thresholds->root) {
        if (json_is_comment(old) && !str_equal(old->key, CALIBRATION_KEY))
            put_old_comment(&writer, old);
    }
    if (calibration->format->metrics->every_declared) {
        put_declared_cells(calibration, &writer);
    } else {
        for (size_t i = 0; i < calibration->cell_count; i++)
            put_measured_cell(calibration, &writer, i);
    }
    json_close(&writer, '}');
}
