#include "catalog/catalog.h"
#include "api/api.h"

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

cvsconf_status cvsconf_list(cvsconf_context *context, const char *folder, cvsconf_format format,
                            const cvsconf_sink *sink) {
    return api_write((Command){list, context, sink, format, .path = folder});
}

static void list_dirs(const Command *command, Text *out) {
    catalog_list_dirs(command->path, out);
}

cvsconf_status cvsconf_list_dirs(cvsconf_context *context, const char *folder, const cvsconf_sink *sink) {
    return api_write((Command){list_dirs, context, sink, .path = folder});
}

static void copy(const Command *command, Text *out) {
    api_require(out->arena, command->name, "the template's name");
    catalog_copy(&command->context->options, command->name, command->path, out);
}

cvsconf_status cvsconf_copy(cvsconf_context *context, const char *name, const char *destination,
                            const cvsconf_sink *sink) {
    return api_write((Command){copy, context, sink, .name = name, .path = destination});
}

static void copy_all(const Command *command, Text *out) {
    api_require(out->arena, command->path, "the folder");
    catalog_copy_all(&command->context->options, command->path, out);
}

cvsconf_status cvsconf_copy_all(cvsconf_context *context, const char *folder, const cvsconf_sink *sink) {
    return api_write((Command){copy_all, context, sink, .path = folder});
}
