#include "commands/call.h"
#include "commands/explain/explain.h"
#include "commands/schema/schema.h"
#include "load/rule_list.h"

const char *cvsconf_rule_name(size_t index) {
    const Rule *rule = rule_at(index);
    return rule ? rule->name : NULL;
}

static void explain(const WriteCall *command, Text *out) {
    if (command->format == CVSCONF_FORMAT_MARKDOWN && !command->name)
        explain_markdown(out);
    else if (command->format != CVSCONF_FORMAT_TEXT)
        arena_fail(out->arena, CVSCONF_BAD_ARGUMENT, "a rule is explained as text; all of them, also as Markdown");
    else if (command->name)
        explain_rule(rule_require(out->arena, command->name), out);
    else
        explain_list(out);
}

static void schema(const WriteCall *command, Text *out) {
    text_for_programs(out);
    require_argument(out->arena, command->name, "the schema's name");
    write_schema(command->name, out);
}

cvsconf_status cvsconf_write_schema(cvsconf_context *context, const char *name, const cvsconf_sink *sink) {
    return call_write((WriteCall){schema, context, sink, .name = name});
}

cvsconf_status cvsconf_explain(cvsconf_context *context, const char *rule, cvsconf_format format,
                               const cvsconf_sink *sink) {
    return call_write((WriteCall){explain, context, sink, format, .name = rule});
}
