#include "commands/call.h"
#include "suites/catalog.h"

const char *cvsconf_template_path(size_t index) {
    const Entry *entry = CATALOG;
    while (entry->file && index-- > 0)
        entry++;
    return entry->file ? entry->file->path : NULL;
}

static void list(const WriteCall *command, Text *out) {
    require_text_or_json(out->arena, command->format);
    catalog_list(command->path, command->format, out);
}

cvsconf_status cvsconf_list(cvsconf_context *context, const char *filter, cvsconf_format format,
                            const cvsconf_sink *sink) {
    return call_write((WriteCall){list, context, sink, format, .path = filter});
}

static void list_models(const WriteCall *command, Text *out) {
    require_text_or_json(out->arena, command->format);
    catalog_list_models(command->path, command->format, out);
}

cvsconf_status cvsconf_list_models(cvsconf_context *context, const char *filter, cvsconf_format format,
                                   const cvsconf_sink *sink) {
    return call_write((WriteCall){list_models, context, sink, format, .path = filter});
}

static void list_dirs(const WriteCall *command, Text *out) {
    catalog_list_dirs(command->path, out);
}

cvsconf_status cvsconf_list_dirs(cvsconf_context *context, const char *folder, const cvsconf_sink *sink) {
    return call_write((WriteCall){list_dirs, context, sink, .path = folder});
}
