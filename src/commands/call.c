/* Runs the work of a public function: in an arena, under the C locale, and with its failure kept in the context. */
#include "commands/call.h"

#include <locale.h>
#include <stdlib.h>

#include "base/str.h"

static void keep_failure(Arena *arena, void *data) {
    cvsconf_context *context = data;
    Text text = text_new(arena);
    text_add_visible(&text, arena_failure(arena), strlen(arena_failure(arena)));
    context->error = strdup(text_string(&text));
}

static cvsconf_status run_in_c_locale(cvsconf_context *context, Arena *arena, ArenaWork *work, void *data) {
    const locale_t plain = arena ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
    if (!plain)
        return CVSCONF_NO_MEMORY;
    const locale_t own = uselocale(plain);
    cvsconf_status status = arena_try(arena, work, data);
    /* A sink may have made a call of its own that failed. */
    free(context->error);
    context->error = NULL;
    if (status != CVSCONF_OK) {
        (void)arena_try(arena, keep_failure, context);
        status = context->error ? status : CVSCONF_NO_MEMORY;
    }
    uselocale(own);
    freelocale(plain);
    return status;
}

static cvsconf_status run_in_arena(cvsconf_context *context, Arena *arena, ArenaWork *work, void *data) {
    if (!context)
        return CVSCONF_BAD_ARGUMENT;
    /* The last error outlasts the work, since it may be one of the call's arguments. */
    char *last_error = context->error;
    context->error = NULL;
    context->status = CVSCONF_OK;
    context->status = run_in_c_locale(context, arena, work, data);
    free(last_error);
    return context->status;
}

cvsconf_status call_run(cvsconf_context *context, ArenaWork *work, void *data, bool keep) {
    Arena *arena = arena_new();
    const cvsconf_status status = run_in_arena(context, arena, work, data);
    if (status != CVSCONF_OK || !keep)
        arena_free(arena);
    return status;
}

void require_paths(Arena *arena, const char *const *paths, size_t count) {
    require_argument(arena, count ? paths : NULL, "the list of paths");
    for (size_t i = 0; i < count; i++)
        require_argument(arena, paths[i], "a path");
}

static void refuse_null(Arena *arena, void *data) {
    require_argument(arena, data, "an argument");
}

cvsconf_status call_refuse_null(cvsconf_context *context) {
    return call_run(context, refuse_null, NULL, false);
}

void require_text_or_json(Arena *arena, cvsconf_format format) {
    if (format != CVSCONF_FORMAT_TEXT && format != CVSCONF_FORMAT_JSON)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "the format must be text or JSON");
}

static void write_to_sink(Arena *arena, void *data) {
    const WriteCall *call = data;
    Text out = text_for_people(arena, call->sink);
    if (call->format != CVSCONF_FORMAT_TEXT)
        text_for_programs(&out);
    call->run(call, &out);
    text_flush(&out);
}

cvsconf_status call_write(WriteCall call) {
    return call_run(call.context, write_to_sink, &call, false);
}

const JsonNode *output_as_tree(Arena *arena, WriteCall call) {
    Text text = text_new(arena);
    call.format = CVSCONF_FORMAT_JSON;
    call.run(&call, &text);
    return json_parse_trusted(arena, "the output", text_bytes(&text));
}

typedef struct {
    WriteCall output;
    const JsonNode **cached;
} TreeCall;

static void build_tree(Arena *arena, void *data) {
    const TreeCall *call = data;
    if (!*call->cached)
        *call->cached = output_as_tree(arena, call->output);
}

cvsconf_status call_tree(WriteCall call, Arena *arena, const JsonNode **cached, const cvsconf_value **tree) {
    if (!tree)
        return call_refuse_null(call.context);
    const cvsconf_status status = run_in_arena(call.context, arena, build_tree, &(TreeCall){call, cached});
    *tree = *cached;
    return status;
}

static void write_line(const WriteCall *call, Text *out) {
    require_argument(out->arena, call->subject, "the line");
    text_line(out, "%s", (const char *)call->subject);
}

cvsconf_status cvsconf_write_line(cvsconf_context *context, const char *line, const cvsconf_sink *sink) {
    return call_write((WriteCall){write_line, context, sink, .subject = line});
}
