/* The public functions that load a config and read its findings. */
#include "commands/config_handle.h"

#include "commands/findings_report.h"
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

const Config *config_of_handle(Arena *arena, const cvsconf_config *config) {
    require_argument(arena, config, "the config");
    secrets_inherit(arena, config->arena);
    Config *copy = arena_alloc(arena, sizeof *copy);
    *copy = *config->loaded;
    copy->arena = arena;
    return copy;
}

static void write_findings(const WriteCall *call, Text *out) {
    const Config *config = config_of_handle(out->arena, call->subject);
    Report report = report_begin(out, call->format);
    report_add(&report, config);
    report_end(&report, true);
}

cvsconf_status cvsconf_write_findings(cvsconf_context *context, const cvsconf_config *config, cvsconf_format format,
                                      const cvsconf_sink *sink) {
    return call_write((WriteCall){write_findings, context, sink, format, .subject = config});
}

size_t cvsconf_finding_count(const cvsconf_config *config) {
    return config ? config->loaded->findings.count : 0;
}

const cvsconf_finding *cvsconf_finding_at(const cvsconf_config *config, size_t index) {
    return index < cvsconf_finding_count(config) ? config->loaded->findings.items[index] : NULL;
}

cvsconf_severity cvsconf_finding_severity(const cvsconf_finding *finding) {
    return finding ? finding->severity : CVSCONF_NOTE;
}

const char *cvsconf_finding_rule(const cvsconf_finding *finding) {
    return finding ? finding->rule->name : NULL;
}

const char *cvsconf_finding_file(const cvsconf_finding *finding) {
    return finding ? finding->place.source->path : NULL;
}

const char *cvsconf_finding_pointer(const cvsconf_finding *finding) {
    return finding ? finding->place.pointer : NULL;
}

const char *cvsconf_finding_message(const cvsconf_finding *finding) {
    return finding ? finding->message : NULL;
}

const char *cvsconf_finding_note(const cvsconf_finding *finding) {
    return finding ? finding->note : NULL;
}

const char *cvsconf_finding_help(const cvsconf_finding *finding) {
    return finding ? finding->help : NULL;
}

size_t cvsconf_finding_line(const cvsconf_finding *finding) {
    return finding ? finding->from.line : 0;
}

size_t cvsconf_finding_column(const cvsconf_finding *finding) {
    return finding ? finding->from.column : 0;
}

size_t cvsconf_finding_end_line(const cvsconf_finding *finding) {
    return finding ? finding->to.line : 0;
}

size_t cvsconf_finding_end_column(const cvsconf_finding *finding) {
    return finding ? finding->to.column : 0;
}

bool cvsconf_finding_fixable(const cvsconf_finding *finding) {
    return finding && finding->edits;
}

bool cvsconf_finding_refused(const cvsconf_finding *finding) {
    return finding && finding->refused;
}

const cvsconf_fix_edit *cvsconf_finding_first_edit(const cvsconf_finding *finding) {
    return finding ? finding->edits : NULL;
}

const cvsconf_fix_edit *cvsconf_fix_edit_next(const cvsconf_fix_edit *edit) {
    return edit ? edit->next : NULL;
}

const char *cvsconf_fix_edit_file(const cvsconf_fix_edit *edit) {
    return edit ? edit->source->path : NULL;
}

size_t cvsconf_fix_edit_start(const cvsconf_fix_edit *edit) {
    return edit ? edit->start : 0;
}

size_t cvsconf_fix_edit_end(const cvsconf_fix_edit *edit) {
    return edit ? edit->end : 0;
}

const char *cvsconf_fix_edit_text(const cvsconf_fix_edit *edit) {
    return edit ? edit->text : NULL;
}
