#include "commands/call.h"
#include "commands/list/catalog.h"

const char *cvsconf_template_path(size_t index) {
    const Entry *entry = CATALOG;
    while (entry->file && index-- > 0)
        entry++;
    return entry->file ? entry->file->path : NULL;
}

static void list(const Command *command, Text *out) {
    api_require_plain_format(out->arena, command->format);
    catalog_list(command->path, command->format, out);
}

cvsconf_status cvsconf_list(cvsconf_context *context, const char *filter, cvsconf_format format,
                            const cvsconf_sink *sink) {
    return api_write((Command){list, context, sink, format, .path = filter});
}

static void list_models(const Command *command, Text *out) {
    api_require_plain_format(out->arena, command->format);
    catalog_list_models(command->path, command->format, out);
}

cvsconf_status cvsconf_list_models(cvsconf_context *context, const char *filter, cvsconf_format format,
                                   const cvsconf_sink *sink) {
    return api_write((Command){list_models, context, sink, format, .path = filter});
}

static void list_dirs(const Command *command, Text *out) {
    catalog_list_dirs(command->path, out);
}

cvsconf_status cvsconf_list_dirs(cvsconf_context *context, const char *folder, const cvsconf_sink *sink) {
    return api_write((Command){list_dirs, context, sink, .path = folder});
}

typedef struct {
    const char *const *names;
    size_t count;
} Templates;

static void copy(const Command *command, Text *out) {
    const Templates *templates = command->subject;
    api_require(out->arena, templates->names, "the list of templates");
    if (templates->count == 0)
        arena_fail(out->arena, CVSCONF_BAD_ARGUMENT, "there is no template to copy");
    for (size_t i = 0; i < templates->count; i++)
        api_require(out->arena, templates->names[i], "the template's name");
    catalog_copy(&command->context->options, templates->names, templates->count, command->path, out);
}

cvsconf_status cvsconf_copy_several(cvsconf_context *context, const char *const *names, size_t count,
                                    const char *destination, const cvsconf_sink *sink) {
    return api_write((Command){copy, context, sink, .path = destination, .subject = &(Templates){names, count}});
}

cvsconf_status cvsconf_copy(cvsconf_context *context, const char *name, const char *destination,
                            const cvsconf_sink *sink) {
    return cvsconf_copy_several(context, &name, 1, destination, sink);
}

static void copy_all(const Command *command, Text *out) {
    api_require(out->arena, command->path, "the folder");
    catalog_copy_all(&command->context->options, command->path, out);
}

cvsconf_status cvsconf_copy_all(cvsconf_context *context, const char *folder, const cvsconf_sink *sink) {
    return api_write((Command){copy_all, context, sink, .path = folder});
}
