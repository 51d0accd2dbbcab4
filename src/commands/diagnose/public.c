#include "commands/call.h"
#include "commands/diagnose/output.h"
#include "suites/registry.h"

struct cvsconf_diagnosis {
    Arena *arena;
    Diagnosis diagnosis;
    const JsonNode *tree; /* made when first asked for */
};

typedef struct {
    cvsconf_context *context;
    const char *const *paths;
    size_t count;
    cvsconf_diagnosis **result;
} DiagnoseCall;

static const LogFormat *const *log_formats(Arena *arena) {
    const LogFormat **formats = NULL;
    size_t count = 0;
    for (size_t i = 0; training_suite_at(i); i++)
        if (training_suite_at(i)->training->logs)
            ARENA_PUSH(arena, formats, count, training_suite_at(i)->training->logs);
    ARENA_PUSH(arena, formats, count, NULL);
    return formats;
}

/* Without any run, the last of them is the call's own failure. */
static void tell_unread(Arena *arena, const Diagnosis *diagnosis, const cvsconf_sink *sink) {
    Text notices = text_for_people(arena, sink);
    for (size_t i = 0; i < diagnosis->unread_count; i++) {
        const Unread *unread = &diagnosis->unread[i];
        if (diagnosis->count == 0 && i + 1 == diagnosis->unread_count)
            arena_fail(arena, CVSCONF_READ_FAILED, "cannot diagnose %s: %s", unread->path, unread->reason);
        text_line(&notices, "cvsconf: %s %s: %s", unread->hides_a_run ? "cannot diagnose" : "skipped", unread->path,
                  unread->reason);
        text_flush(&notices);
    }
}

static void run_diagnose(Arena *arena, void *data) {
    const DiagnoseCall *call = data;
    const Options *options = &call->context->options;
    require_argument(arena, call->result, "the place for the result");
    require_paths(arena, call->paths, call->count);
    cvsconf_diagnosis *handle = arena_alloc(arena, sizeof *handle);
    handle->arena = arena;
    handle->diagnosis = diagnose_paths(arena, log_formats(arena), options, call->paths, call->count);
    tell_unread(arena, &handle->diagnosis, &options->notices);
    *call->result = handle;
}

cvsconf_status cvsconf_diagnose(cvsconf_context *context, const char *const *paths, size_t count,
                                cvsconf_diagnosis **diagnosis) {
    if (diagnosis)
        *diagnosis = NULL;
    return call_run(context, run_diagnose, &(DiagnoseCall){context, paths, count, diagnosis}, true);
}

void cvsconf_diagnosis_free(cvsconf_diagnosis *diagnosis) {
    if (diagnosis)
        arena_free(diagnosis->arena);
}

size_t cvsconf_diagnosis_failed_runs(const cvsconf_diagnosis *diagnosis) {
    return diagnosis ? diagnosis->diagnosis.with_outcome[OUTCOME_FAILED] : 0;
}

bool cvsconf_diagnosis_complete(const cvsconf_diagnosis *diagnosis) {
    for (size_t i = 0; diagnosis && i < diagnosis->diagnosis.unread_count; i++)
        if (diagnosis->diagnosis.unread[i].hides_a_run)
            return false;
    return diagnosis;
}

static void build_tree(Arena *arena, void *data) {
    cvsconf_diagnosis *handle = data;
    if (handle->tree)
        return;
    Text text = text_new(arena);
    diagnosis_write_json(&handle->diagnosis, &text);
    handle->tree = json_parse_trusted(arena, "the diagnosis", text_bytes(&text));
}

cvsconf_status cvsconf_diagnosis_tree(cvsconf_context *context, cvsconf_diagnosis *diagnosis,
                                      const cvsconf_value **tree) {
    if (!diagnosis || !tree)
        return call_refuse_null(context);
    const cvsconf_status status = call_run_in(context, diagnosis->arena, build_tree, diagnosis);
    *tree = diagnosis->tree;
    return status;
}

static void write_diagnosis(const WriteCall *command, Text *out) {
    const cvsconf_diagnosis *handle = command->subject;
    require_argument(out->arena, handle, "the diagnosis");
    secrets_inherit(out->arena, handle->arena);
    require_text_or_json(out->arena, command->format);
    (command->format == CVSCONF_FORMAT_JSON ? diagnosis_write_json : diagnosis_write_text)(&handle->diagnosis, out);
}

cvsconf_status cvsconf_write_diagnosis(cvsconf_context *context, const cvsconf_diagnosis *diagnosis,
                                       cvsconf_format format, const cvsconf_sink *sink) {
    return call_write((WriteCall){write_diagnosis, context, sink, format, .subject = diagnosis});
}
