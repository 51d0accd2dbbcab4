/* The `show` command: a loaded config's plan, as JSON or text. The suite writes its own cells. */
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "commands/config_handle.h"
#include "load/load.h"
#include "training/container/container.h"
#include "training/jobs/plan.h"

/* A block or list that is no longer than this goes on one line. */
enum { MAX_LINE_WIDTH = 84 };

static const char *const *run_commands(Arena *arena, const Config *config) {
    return config_run_commands(arena, config, config_needs_one_host_file(config, false));
}

static void put_training_plan(JsonWriter *writer, const Config *config) {
    Arena *arena = writer->out->arena;
    json_put_string(writer, "backend", config_backend(config));
    json_put_string(writer, "gpu_name", value_string(config->training->common->gpu_name));
    plan_put_node_counts(writer, config);
    value_write(writer, "config", config->self);
    if (config->suite->write_json)
        config->suite->write_json(config, writer);
    else
        jobs_write_json(config, &(PlanParts){0}, writer);
    json_put_string(writer, "container_command", container_command(arena, config, " "));
    json_put_string(writer, "run_command", run_commands(arena, config)[0]);
}

static void put_other_plan(JsonWriter *writer, const Config *config) {
    json_put_count(writer, "nodes", config->nodes);
    value_write(writer, "config", config->self);
    const Suite *part;
    for (size_t i = 0; (part = suite_part(config->suite, i)); i++) {
        if (part->write_json)
            part->write_json(config, writer);
    }
    json_open(writer, "run_commands", '[');
    for (const char *const *line = run_commands(writer->out->arena, config); *line; line++)
        json_put_string(writer, NULL, *line);
    json_close(writer, ']');
}

static void show_json(const Config *config, Text *out) {
    JsonWriter writer = json_open_output(out);
    json_put_string(&writer, "suite", config_suite_name(config));
    (is_training(config) ? put_training_plan : put_other_plan)(&writer, config);
    json_close(&writer, '}');
}

/* A block's or a list's items as one line; NULL if they need more. */
static const char *on_one_line(Arena *arena, const Value *container) {
    Text line = text_new(arena);
    VALUE_EACH (item, container) {
        if (!usable(item))
            continue;
        if (item->field->type == FIELD_OBJECT || line.size > MAX_LINE_WIDTH)
            return NULL;
        text_printf(&line, "%s%s%s%s", line.size ? "  " : "", item->key ? item->key : "", item->key ? "=" : "",
                    plan_value_text(arena, item));
    }
    return line.size <= MAX_LINE_WIDTH ? text_string(&line) : NULL;
}

static void add_setting(Table *table, const Config *config, const char *label, const Value *value) {
    Arena *arena = table->arena;
    if (!usable(value) || value == config->training->sweep->cells)
        return;
    const char *line = value->field->type < FIELD_LIST ? plan_value_text(arena, value) : on_one_line(arena, value);
    if (line && line[0])
        plan_add(table, label, line);
    for (const Value *item = line ? NULL : value->first; item; item = item->next) {
        if (item->key)
            add_setting(table, config, str_concat(arena, label, label[0] ? "." : "", item->key), item);
        else if (item->field->type == FIELD_OBJECT && item->node)
            add_setting(table, config, dotted_item(arena, label, item->node->index), item);
        else
            add_setting(table, config, item == value->first ? label : "", item);
    }
}

static void write_settings(const Config *config, Text *out) {
    Table table = plan_section(out, "Resolved config");
    add_setting(&table, config, "", config->self);
    plan_write_section(&table, out);
}

static void write_training_plan(const Config *config, Text *out) {
    const char *gpu = value_string(config->training->common->gpu_name);
    text_say(out, PLAIN, ": %s on %s, ", config_suite_name(config), config_backend(config));
    if (config->nodes)
        text_add(out, nodes_text(out->arena, config->nodes));
    else
        text_add(out, "an unknown number of nodes");
    text_line(out, " of %lld %s", (long long)value_integer(config->training->common->gpus_per_node),
              gpu && gpu[0] ? gpu : "GPUs");
    if (config->training->distributed && config->training->fits.known)
        text_line(out, "It runs on %s.", node_counts_text(out->arena, config->training->fits));
    write_settings(config, out);
    if (config->suite->write_text)
        config->suite->write_text(config, out);
    else
        jobs_write_text(config, &(PlanParts){0}, out);
    plan_section(out, config->nodes ? "Container" : "Container (N is the number of nodes)");
    char *rest = arena_format(out->arena, "  %s", container_command(out->arena, config, " \\\n    "));
    const bool has_secrets = strstr(secrets_masked_string(out->arena, rest, IN_MESSAGE), "***");
    while (rest) {
        const char *line = str_split(&rest, '\n');
        text_repeat(out, ' ', strspn(line, " "));
        text_command(out, "", line + strspn(line, " "));
    }
    if (has_secrets)
        text_line(out, "  Asterisks stand for secrets, which --reveal prints.");
}

static void write_other_plan(const Config *config, Text *out) {
    text_line(out, ": %s on %s", config_suite_name(config),
              config->nodes ? nodes_text(out->arena, config->nodes) : "an unknown number of nodes");
    write_settings(config, out);
    const Suite *part;
    for (size_t i = 0; (part = suite_part(config->suite, i)); i++) {
        if (part->write_text)
            part->write_text(config, out);
    }
}

static void show_text(const Config *config, Text *out) {
    text_say(out, BOLD, "%s", config->sources[SOURCE_CONFIG]->path);
    (is_training(config) ? write_training_plan : write_other_plan)(config, out);
    plan_section(out, "To run on the cluster");
    for (const char *const *line = run_commands(out->arena, config); *line; line++)
        text_command(out, "  ", *line);
    if (config_needs_one_host_file(config, false))
        text_line(out, "  " ONE_HOST_ADVICE);
    if (config->cluster.managed)
        text_line(out, "  " JOB_STEP_ADVICE);
}

static void write_plan(const WriteCall *call, Text *out) {
    const Config *config = config_of_handle(out->arena, call->subject);
    require_text_or_json(out->arena, call->format);
    require_loaded(out->arena, config);
    secrets_reveal(out->arena, call->context->options.reveal);
    (call->format == CVSCONF_FORMAT_JSON ? show_json : show_text)(config, out);
}

cvsconf_status cvsconf_write_plan(cvsconf_context *context, const cvsconf_config *config, cvsconf_format format,
                                  const cvsconf_sink *sink) {
    return call_write((WriteCall){write_plan, context, sink, format, .subject = config});
}

cvsconf_status cvsconf_config_plan(cvsconf_context *context, cvsconf_config *config, const cvsconf_value **plan) {
    if (!config)
        return call_refuse_null(context);
    const bool reveal = context && context->options.reveal;
    return call_tree((WriteCall){write_plan, context, .subject = config}, config->arena, &config->plans[reveal], plan);
}
