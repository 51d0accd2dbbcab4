#include "commands/call.h"
#include "commands/findings_report.h"
#include "commands/show/show.h"
#include "load/load.h"

typedef struct {
    cvsconf_context *context;
    const char *name;
    bool in_memory;
    Bytes bytes, thresholds;
    cvsconf_config **result;
} LoadCall;

static Load load_from_memory(Arena *arena, const LoadCall *call) {
    require_argument(arena, call->bytes.bytes, "the config's text");
    Load load = {.files = {{call->name, file_from_memory(arena, call->bytes.bytes, call->bytes.size)}}};
    if (call->thresholds.bytes)
        load.files[SOURCE_THRESHOLDS].file = file_from_memory(arena, call->thresholds.bytes, call->thresholds.size);
    return load;
}

static void run_load(Arena *arena, void *data) {
    const LoadCall *call = data;
    require_argument(arena, call->name, "the config's name");
    require_argument(arena, call->result, "the place for the result");
    Load load = call->in_memory ? load_from_memory(arena, call) : load_from_path(arena, call->name);
    cvsconf_config *config = arena_alloc(arena, sizeof *config);
    config->arena = arena;
    config->loaded = load_config(arena, &call->context->options, &load);
    *call->result = config;
}

static cvsconf_status start_load(LoadCall call) {
    if (call.result)
        *call.result = NULL;
    return call_run(call.context, run_load, &call, true);
}

cvsconf_status cvsconf_load(cvsconf_context *context, const char *path, cvsconf_config **config) {
    return start_load((LoadCall){context, path, .result = config});
}

cvsconf_status cvsconf_load_memory(cvsconf_context *context, const char *name, const char *bytes, size_t size,
                                   const char *thresholds, size_t thresholds_size, cvsconf_config **config) {
    return start_load((LoadCall){.context = context,
                                 .name = name,
                                 .in_memory = true,
                                 .bytes = {bytes, size},
                                 .thresholds = {thresholds, thresholds_size},
                                 .result = config});
}

void cvsconf_config_free(cvsconf_config *config) {
    if (config)
        arena_free(config->arena);
}

bool cvsconf_config_valid(const cvsconf_config *config) {
    return config && config->loaded->valid;
}

const char *cvsconf_config_suite(const cvsconf_config *config) {
    return config ? config_suite_name(config->loaded) : NULL;
}

typedef struct {
    cvsconf_config *config;
    bool reveal;
} PlanCall;

static void build_plan(Arena *arena, void *data) {
    const PlanCall *call = data;
    cvsconf_config *config = call->config;
    if (config->plans[call->reveal])
        return;
    require_loaded(arena, config->loaded);
    secrets_reveal(arena, call->reveal);
    Text text = text_new(arena);
    show_json(config->loaded, &text);
    config->plans[call->reveal] = json_parse_trusted(arena, "the plan", text_bytes(&text));
}

cvsconf_status cvsconf_config_plan(cvsconf_context *context, cvsconf_config *config, const cvsconf_value **plan) {
    if (!config || !plan)
        return call_refuse_null(context);
    PlanCall call = {config, context && context->options.reveal};
    const cvsconf_status status = call_run_in(context, config->arena, build_plan, &call);
    *plan = config->plans[call.reveal];
    return status;
}

const Config *config_of_handle(Arena *arena, const cvsconf_config *config) {
    require_argument(arena, config, "the config");
    secrets_inherit(arena, config->arena);
    Config *copy = arena_alloc(arena, sizeof *copy);
    *copy = *config->loaded;
    copy->arena = arena;
    return copy;
}

static void write_findings(const WriteCall *command, Text *out) {
    const Config *config = config_of_handle(out->arena, command->subject);
    Report report = report_begin(out, command->format);
    report_add(&report, config);
    report_end(&report, true);
}

cvsconf_status cvsconf_write_findings(cvsconf_context *context, const cvsconf_config *config, cvsconf_format format,
                                      const cvsconf_sink *sink) {
    return call_write((WriteCall){write_findings, context, sink, format, .subject = config});
}

static void write_plan(const WriteCall *command, Text *out) {
    const Config *config = config_of_handle(out->arena, command->subject);
    require_text_or_json(out->arena, command->format);
    require_loaded(out->arena, config);
    secrets_reveal(out->arena, command->context->options.reveal);
    (command->format == CVSCONF_FORMAT_JSON ? show_json : show_text)(config, out);
}

cvsconf_status cvsconf_write_plan(cvsconf_context *context, const cvsconf_config *config, cvsconf_format format,
                                  const cvsconf_sink *sink) {
    return call_write((WriteCall){write_plan, context, sink, format, .subject = config});
}
