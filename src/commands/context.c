#include <locale.h>
#include <stdlib.h>

#include "base/str.h"
#include "base/suggest.h"
#include "commands/call.h"

const char *cvsconf_version(void) {
    return CVSCONF_VERSION;
}

cvsconf_context *cvsconf_context_new(void) {
    return calloc(1, sizeof(cvsconf_context));
}

void cvsconf_context_free(cvsconf_context *context) {
    if (context) {
        api_free_options(context);
        free(context->error);
    }
    free(context);
}

const char *cvsconf_error(const cvsconf_context *context) {
    if (context && (context->error || context->status == CVSCONF_OK))
        return context->error ? context->error : "";
    return "out of memory";
}

const char *cvsconf_suggest(const char *word, const char *const *names) {
    return word && names ? suggest(word, names) : NULL;
}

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
    if (status != CVSCONF_OK && (arena_try(arena, keep_failure, context), !context->error))
        status = CVSCONF_NO_MEMORY;
    uselocale(own);
    freelocale(plain);
    return status;
}

cvsconf_status call_run_in(cvsconf_context *context, Arena *arena, ArenaWork *work, void *data) {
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
    const cvsconf_status status = call_run_in(context, arena, work, data);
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

static void run_command(Arena *arena, void *data) {
    const WriteCall *command = data;
    Text out = text_for_people(arena, command->sink);
    if (command->format != CVSCONF_FORMAT_TEXT)
        text_for_programs(&out);
    command->run(command, &out);
    text_flush(&out);
}

cvsconf_status call_write(WriteCall command) {
    return call_run(command.context, run_command, &command, false);
}

static void write_line(const WriteCall *command, Text *out) {
    require_argument(out->arena, command->subject, "the line");
    text_line(out, "%s", (const char *)command->subject);
}

cvsconf_status cvsconf_write_line(cvsconf_context *context, const char *line, const cvsconf_sink *sink) {
    return call_write((WriteCall){write_line, context, sink, .subject = line});
}
