/* Writes the new threshold file, with what it carries over from the old one. */
#include "commands/calibrate/threshold_file.h"

#include "base/str.h"
#include "document/splice/splice.h"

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
    const Cell *cell = calibration->config->training->sweep->runs[index];
    bool written[MAX_METRICS] = {0};
    json_open(writer, cell->key, '{');
    for (size_t row = 0; row < format->calibration_count; row++) {
        const CalibratedMetric *calibrated = calibrated_metric(calibration, index, row);
        const size_t metric = format->calibration[row].metric;
        const char *name = row_metric(calibration, row)->name;
        const JsonNode *old = json_get(old_specs(cell), name);
        written[metric] = true;
        if (calibrated->has_spec)
            calibration_put_spec(calibration, writer, name, calibrated->spec);
        else if (old)
            json_put_as_written(writer, old);
        else if (metric < format->metrics->required)
            calibration_put_spec(calibration, writer, name, NO_FIGURE);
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
    const Sweep *sweep = calibration->config->training->sweep;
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

/* What the user wrote after a template's notice that the limits are uncalibrated; NULL for any other comment. */
static const char *after_uncalibrated_notice(Arena *arena, const JsonNode *comment) {
    const char *text = json_string(comment);
    const char *end = text && str_starts(text, UNCALIBRATED_START) ? strstr(text, UNCALIBRATED_END) : NULL;
    if (end)
        return str_trimmed(arena, end + strlen(UNCALIBRATED_END));
    return text && str_starts(text, UNCALIBRATED_START "floors") ? "" : NULL;
}

static void put_old_comment(JsonWriter *writer, const JsonNode *comment) {
    const char *rest = after_uncalibrated_notice(writer->out->arena, comment);
    if (!rest)
        json_put_as_written(writer, comment);
    else if (rest[0])
        json_put_string(writer, comment->key, rest);
}

/* The file's text, without the record of where its limits came from. */
static Bytes limits_text(const Calibration *calibration) {
    const Config *config = calibration->config;
    Text text = text_new(config->arena);
    JsonWriter writer = {.out = &text};
    json_open(&writer, NULL, '{');
    JSON_EACH (old, config->training->thresholds->root) {
        if (json_is_comment(old) && !str_equal(old->key, ORIGINS_KEY))
            put_old_comment(&writer, old);
    }
    if (calibration->format->metrics->every_declared) {
        put_declared_cells(calibration, &writer);
    } else {
        for (size_t i = 0; i < calibration->cell_count; i++) {
            if (!repeats_key(calibration, i))
                put_measured_cell(calibration, &writer, i);
        }
    }
    json_close(&writer, '}');
    return text_bytes(&text);
}

static NewLimits new_limits(const Calibration *calibration, size_t index) {
    const Config *config = calibration->config;
    const Cell *cell = config->training->sweep->runs[index];
    CellRecord record = {.job = job_facts(config, cell, calibration->runs[0].cells[index].measured.nodes),
                         .runs = (int64_t)calibration->kept_count,
                         .date = calibration_date(calibration, index),
                         .margin_pct = calibration->margin_pct};
    for (const CalibrationRun *run = calibration->runs; run < calibration->runs + calibration->run_count; run++) {
        const int64_t unseen = run->left_out ? 0 : (int64_t)run->cells[index].measured.nodes_without_log_count;
        record.unseen_nodes = unseen > record.unseen_nodes ? unseen : record.unseen_nodes;
    }
    StringList kept = {0};
    JSON_EACH (old, old_specs(cell)) {
        if (old->key && !new_spec_for(calibration, index, metric_named(calibration->format->metrics, old->key)))
            ARENA_PUSH(config->arena, kept.items, kept.count, old->key);
    }
    ARENA_PUSH(config->arena, kept.items, kept.count, NULL);
    return (NewLimits){cell->key, ORIGIN_MEASURED, record, kept.items};
}

static Bytes with_record(const Calibration *calibration, Bytes text) {
    NewLimits *cells = NULL;
    size_t count = 0;
    for (size_t i = 0; i < calibration->cell_count; i++) {
        if (!repeats_key(calibration, i))
            ARENA_PUSH(calibration->config->arena, cells, count, new_limits(calibration, i));
    }
    return with_origins(calibration->config, text, cells, count);
}

Bytes calibration_file(const Calibration *calibration) {
    return with_record(calibration, limits_text(calibration));
}

static void splice_comment(Draft *file, const JsonNode *comment) {
    const char *rest = comment->parent == file->root ? after_uncalibrated_notice(file->arena, comment) : NULL;
    if (rest && rest[0])
        draft_replace(file, comment, json_quoted(file->arena, rest));
    else if (rest)
        draft_remove(file, comment);
}

/* Queues the fewest changes that give the object `old` the members of `wanted`, comments aside. */
static void splice_members(Draft *file, const JsonNode *old, Draft *new_file, const JsonNode *wanted) {
    JSON_EACH (member, old) {
        const JsonNode *counterpart = draft_member(new_file, wanted, member->key);
        if (json_is_comment(member))
            splice_comment(file, member);
        else if (!counterpart)
            draft_remove(file, member);
        else if (member->type == CVSCONF_OBJECT && counterpart->type == CVSCONF_OBJECT && member->child)
            splice_members(file, member, new_file, counterpart);
        else if (json_fingerprint(counterpart) != json_fingerprint(member))
            draft_replace(file, member, json_written(file->arena, counterpart));
    }
    JSON_EACH (counterpart, wanted) {
        if (!draft_member(file, old, counterpart->key))
            draft_append(file, old, counterpart->key, json_written(file->arena, counterpart));
    }
}

Bytes calibration_file_in_place(const Calibration *calibration) {
    const Config *config = calibration->config;
    const JsonNode *root = config->training->thresholds->root;
    if (!json_is(root, CVSCONF_OBJECT) || !root->child)
        return calibration_file(calibration);
    Draft file = draft_new(config->arena, "the old limits", root->source->text);
    if (json_fingerprint(file.root) != json_fingerprint(root))
        return (Bytes){0};
    Draft new_file = draft_new(config->arena, "the new limits", limits_text(calibration));
    splice_members(&file, file.root, &new_file, new_file.root);
    return with_record(calibration, draft_text(&file));
}
