/* The `schema` command: the JSON Schema of a suite's config, of a threshold file or of a cluster file. */
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "commands/call.h"
#include "config/cluster.h"
#include "document/schema/export.h"
#include "load/rule_list.h"
#include "suites/registry.h"
#include "training/limits/thresholds.h"

static void put_metrics(JsonWriter *writer) {
    Arena *arena = writer->out->arena;
    Map written = {0};
    const Suite *suite;
    json_open(writer, "properties", '{');
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        const MetricSet *set = suite->training->metrics;
        for (const Metric *metric = set->metrics; metric < set->metrics + set->count; metric++) {
            void **seen = map_slot(arena, &written, metric->name);
            if (*seen)
                continue;
            *seen = writer;
            json_open_inline(writer, metric->name, '{');
            json_put_string(
                writer, "description",
                str_concat(arena, "a spec for this metric", metric->unit[0] ? ", which is in " : "", metric->unit));
            json_put_string(writer, "$ref", "#/$defs/spec");
            json_close(writer, '}');
        }
    }
    json_close(writer, '}');
}

static void write_thresholds_schema(Text *out) {
    JsonWriter writer = export_open(out, "a threshold file of CVS's training suites");
    json_put_string(&writer, "type", "object");
    export_comments(&writer);
    json_open(&writer, "additionalProperties", '{');
    json_put_string(&writer, "description", "the specs of one cell, under the cell's key");
    json_put_string(&writer, "type", "object");
    put_metrics(&writer);
    export_comments(&writer);
    json_put_bool(&writer, "additionalProperties", false);
    json_close(&writer, '}');
    json_open(&writer, "$defs", '{');
    json_open(&writer, "spec", '{');
    export_keywords(&writer, &SPEC_FIELD, &(ExportOptions){0});
    json_put_bool(&writer, "additionalProperties", false);
    json_close_all(&writer, "}}}");
}

static void write_cluster_schema(Text *out) {
    JsonWriter writer = export_open(out, CLUSTER_ROOT.about);
    export_keywords(&writer, &CLUSTER_ROOT, &(ExportOptions){0});
    json_close(&writer, '}');
}

static const char *const *model_names(Arena *arena, const Suite *suite) {
    if (!suite->training || !suite->training->add_models)
        return NULL;
    KnownModels models = {0};
    suite->training->add_models(arena, gpu_named(GPU_NAMES[0]), &models);
    const char **names = arena_array(arena, models.count + 1, sizeof *names);
    for (size_t i = 0, count = 0; i < models.count; i++) {
        if (!str_listed(models.items[i].name, names))
            names[count++] = models.items[i].name;
    }
    return names;
}

static _Noreturn void refuse_name(Arena *arena, const char *name) {
    const char **names = NULL;
    size_t count = 0;
    for (const char *choice; (choice = cvsconf_choice(CVSCONF_CHOICES_SCHEMA, count));)
        ARENA_PUSH(arena, names, count, choice);
    ARENA_PUSH(arena, names, count, NULL);
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there is no schema %s, only %s%s", quoted(arena, name),
               word_list(arena, names, "and"), did_you_mean(arena, suggest(name, names)));
}

static void write_schema(const WriteCall *call, Text *out) {
    const char *name = call->name;
    require_argument(out->arena, name, "the schema's name");
    text_for_programs(out);
    const Suite *suite = suite_named(name);
    if (suite)
        export_config(out, suite->root,
                      &(ExportOptions){suite->null_is_absent, is_bring_up(suite), all_rules(out->arena),
                                       model_names(out->arena, suite)});
    else if (str_equal(name, "thresholds"))
        write_thresholds_schema(out);
    else if (str_equal(name, "cluster"))
        write_cluster_schema(out);
    else
        refuse_name(out->arena, name);
}

cvsconf_status cvsconf_write_schema(cvsconf_context *context, const char *name, const cvsconf_sink *sink) {
    return call_write((WriteCall){write_schema, context, sink, .name = name});
}
