#include "commands/call.h"
#include "commands/migrate/migrate.h"

static void migrate(const WriteCall *command, Text *out) {
    const PathList *operands = command->subject;
    require_argument(out->arena, command->path, "the folder");
    if (!operands->count || !command->path[0])
        arena_fail(out->arena, CVSCONF_BAD_ARGUMENT, "migrate needs a path to read and a folder to write to");
    require_paths(out->arena, operands->items, operands->count);
    migrate_configs(operands->items, operands->count, command->path, &command->context->options, out);
}

cvsconf_status cvsconf_migrate(cvsconf_context *context, const char *const *paths, size_t count, const char *folder,
                               const cvsconf_sink *sink) {
    return call_write((WriteCall){migrate, context, sink, .path = folder, .subject = &(PathList){paths, count}});
}
