#include "training/jobs/plan.h"

#include "base/secrets.h"
#include "base/str.h"

void plan_put_node_counts(JsonWriter *writer, const Config *config) {
    json_put_count(writer, "nodes", config->nodes);
    if (config->training->fits.known)
        json_put_integers(writer, "fits_nodes", config->training->fits.counts, config->training->fits.count);
    else
        json_put_null(writer, "fits_nodes");
}

void plan_put_domains(JsonWriter *writer, const char *key, const Domains *domains) {
    json_open_inline(writer, key, '[');
    for (int64_t domain = 0; domain < domains->count; domain++) {
        json_open(writer, NULL, '[');
        for (int64_t place = 0; place < domains->axis->size; place++)
            json_put_integer(writer, NULL, domain_member(domains, domain, place));
        json_close(writer, ']');
    }
    json_close(writer, ']');
}

void plan_put_thresholds(JsonWriter *writer, const Cell *cell) {
    json_open(writer, "thresholds", '{');
    JSON_EACH (spec, cell->limits ? cell->limits->node : NULL) {
        if (!json_is_comment(spec))
            json_put_node(writer, spec->key, spec);
    }
    json_close(writer, '}');
}

Table plan_section(Text *out, const char *title) {
    text_add_char(out, '\n');
    text_say(out, BOLD, "%s", title);
    text_add_char(out, '\n');
    return (Table){.arena = out->arena, .columns = 2};
}

void plan_add(Table *table, const char *label, const char *value) {
    table_add(table, "%s", label);
    table_style(table, DIM);
    table_add(table, "%s", value);
}

void plan_write_section(const Table *table, Text *out) {
    table_write(table, 2, out);
}

void plan_add_gates(Table *table, const Config *config, const Cell *cell) {
    const char *label = is_on(config->training->common->enforce_thresholds) ? "gates" : "gates (not enforced)";
    if (!cell->limits || cell->limits->count == 0)
        plan_add(table, label, "none");
    for (size_t i = 0; cell->limits && i < cell->limits->count; i++) {
        const Spec *spec = &cell->limits->specs[i];
        const bool has_unit = spec->metric->unit[0] && (spec->kind == KIND_MIN || spec->kind == KIND_MAX);
        plan_add(table, i ? "" : label,
                 arena_format(table->arena, "%s %s%s%s%s", spec->metric->name + strlen(METRIC_PREFIX),
                              spec_text(table->arena, spec), has_unit ? " " : "", has_unit ? spec->metric->unit : "",
                              spec->optional ? " (optional)" : ""));
    }
}

const char *plan_value_text(Arena *arena, const Value *value) {
    if (value->text[0] && value->field->type != FIELD_BOOL)
        return secrets_masked_value(arena, value->key, value->text);
    Text text = text_new(arena);
    JsonWriter writer = {.out = &text, .depth = 1, .inline_depth = 1, .masks = true};
    value_write(&writer, NULL, value);
    return text_string(&text);
}

void plan_add_overrides(Table *table, const Cell *cell) {
    for (const Value *value = cell->body ? cell->body->first : NULL; value; value = value->next) {
        plan_add(table, value == cell->body->first ? "overrides" : "",
                 str_concat(table->arena, value->key, " = ", plan_value_text(table->arena, value)));
    }
}
