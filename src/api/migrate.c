#include "migrate/migrate.h"
#include "api/api.h"

typedef struct {
    const char *const *paths;
    size_t count;
} Operands;

static void migrate(const Command *command, Text *out) {
    const Operands *operands = command->subject;
    api_require(out->arena, command->path, "the folder");
    api_require(out->arena, operands->paths, "the paths");
    if (!operands->count || !command->path[0])
        arena_fail(out->arena, CVSCONF_BAD_ARGUMENT, "migrate needs a path to read and a folder to write to");
    for (size_t i = 0; i < operands->count; i++)
        api_require(out->arena, operands->paths[i], "a path");
    migrate_configs(operands->paths, operands->count, command->path, command->context->options.force, out);
}

cvsconf_status cvsconf_migrate(cvsconf_context *context, const char *const *paths, size_t count, const char *folder,
                               const cvsconf_sink *sink) {
    return api_write((Command){migrate, context, sink, .path = folder, .subject = &(Operands){paths, count}});
}
