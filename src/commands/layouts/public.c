#include "commands/call.h"
#include "commands/layouts/output.h"

struct cvsconf_layouts {
    Arena *arena;
    Layouts found;
    const JsonNode *tree;
};

typedef struct {
    cvsconf_context *context;
    const cvsconf_config *config;
    cvsconf_layouts **result;
} LayoutsCall;

static void build_layouts(Arena *arena, void *data) {
    const LayoutsCall *call = data;
    require_argument(arena, call->result, "the place for the result");
    cvsconf_layouts *layouts = arena_alloc(arena, sizeof *layouts);
    layouts->arena = arena;
    layouts->found = find_layouts(config_of_handle(arena, call->config), call->context->options.ignored);
    Text text = text_new(arena);
    layouts_write_json(&layouts->found, &text);
    layouts->tree = json_parse_trusted(arena, "the layouts", text_bytes(&text));
    *call->result = layouts;
}

cvsconf_status cvsconf_layouts_new(cvsconf_context *context, const cvsconf_config *config, cvsconf_layouts **layouts) {
    if (layouts)
        *layouts = NULL;
    return call_run(context, build_layouts, &(LayoutsCall){context, config, layouts}, true);
}

void cvsconf_layouts_free(cvsconf_layouts *layouts) {
    if (layouts)
        arena_free(layouts->arena);
}

const cvsconf_value *cvsconf_layouts_tree(const cvsconf_layouts *layouts) {
    return layouts ? layouts->tree : NULL;
}

static void write_layouts(const WriteCall *command, Text *out) {
    const cvsconf_layouts *layouts = command->subject;
    require_argument(out->arena, layouts, "the layouts");
    secrets_inherit(out->arena, layouts->arena);
    require_text_or_json(out->arena, command->format);
    (command->format == CVSCONF_FORMAT_JSON ? layouts_write_json : layouts_write_text)(&layouts->found, out);
}

cvsconf_status cvsconf_write_layouts(cvsconf_context *context, const cvsconf_layouts *layouts, cvsconf_format format,
                                     const cvsconf_sink *sink) {
    return call_write((WriteCall){write_layouts, context, sink, format, .subject = layouts});
}
