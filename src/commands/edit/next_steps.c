#include "commands/edit/next_steps.h"

#include "base/quote.h"
#include "base/str.h"
#include "base/table.h"
#include "config/document.h"
#include "document/splice/splice.h"

/* A key that is left to fill in, with its line in the first config that has it. */
typedef struct {
    const char *key;
    const char **advice; /* each once: suites differ, as on the image */
    size_t advice_count;
    unsigned line;
    size_t configs;
    const Config *last;
} OpenKey;

typedef struct {
    OpenKey **items;
    size_t count;
    Map by_key;
} OpenKeys;

/* The innermost value at an offset. A finding's pointer would not do: it cuts long keys short. */
static const JsonNode *node_at(const JsonNode *node, uint32_t offset) {
    JSON_EACH (child, node) {
        if (child_start(child) <= offset && offset < child->end)
            return node_at(child, offset);
    }
    return node;
}

static bool is_placeholder(const Config *config, const Finding *finding) {
    return finding->rule == &RULE_UNFILLED_PLACEHOLDER && finding->place.source == config->sources[SOURCE_CONFIG];
}

static void add_advice(Arena *arena, OpenKey *open, const char *advice) {
    for (size_t i = 0; i < open->advice_count; i++) {
        if (str_equal(open->advice[i], advice))
            return;
    }
    ARENA_PUSH(arena, open->advice, open->advice_count, advice);
}

static void add_open_key(Arena *arena, OpenKeys *keys, const Config *config, const Finding *finding) {
    const JsonNode *node = node_at(config->root, finding->place.start);
    const char *key = json_dotted(arena, node);
    OpenKey *open = map_get(&keys->by_key, key);
    /* Long keys are cut short, so two of one config may read the same. */
    if (!open || open->last == config) {
        open = arena_alloc(arena, sizeof *open);
        *open = (OpenKey){key, .line = finding->from.line};
        *map_slot(arena, &keys->by_key, key) = open;
        ARENA_PUSH(arena, keys->items, keys->count, open);
    }
    open->configs++;
    open->last = config;
    /* A bring-up config's limits are in tables that no field describes, so only the finding can say what they are. */
    if (config->suite && !is_training(config))
        add_advice(arena, open, finding->help + (str_starts(finding->help, "write ") ? strlen("write ") : 0));
    else
        add_advice(arena, open, config->suite ? config_advice(arena, config, node) : "");
}

size_t tell_placeholders(const Config *const *configs, size_t count, Text *out) {
    OpenKeys keys = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < configs[i]->findings.count; k++) {
            if (is_placeholder(configs[i], configs[i]->findings.items[k]))
                add_open_key(out->arena, &keys, configs[i], configs[i]->findings.items[k]);
        }
    }
    Table table = {.arena = out->arena, .columns = 3};
    size_t total = 0;
    for (size_t i = 0; i < keys.count; i++) {
        const OpenKey *open = keys.items[i];
        if (count == 1)
            table_add(&table, "line %u", open->line);
        else
            table_add(&table, "%zu config%s", open->configs, plural(open->configs));
        table_add(&table, "%s", open->key);
        table_style(&table, BOLD);
        for (size_t k = 0; k < open->advice_count; k++) {
            for (size_t column = 1; k > 0 && column < table.columns; column++)
                table_add(&table, "%s", "");
            table_add(&table, "%s", open->advice[k]);
        }
        total += open->configs;
    }
    text_add(out, total ? "\nStill to fill in, in place of <changeme>:\n" : "\nNo placeholder is left to fill in.\n");
    table_write(&table, 2, out);
    return total;
}

void tell_run_commands(const Config *const *configs, size_t count, const Options *options, Text *out) {
    const char *heading = "\nTo run on the cluster:\n";
    bool site_has_nodes = options->nodes > 1, needs_advice = false, managed = false;
    for (size_t i = 0; i < count; i++)
        site_has_nodes |= configs[i]->training->distributed && configs[i]->nodes != 1;
    for (size_t i = 0; i < count; i++) {
        if (!configs[i]->suite || configs[i]->findings.errors)
            continue;
        text_add(out, heading);
        heading = "";
        const bool on_one_host = config_needs_one_host_file(configs[i], site_has_nodes);
        for (const char *const *line = config_run_commands(out->arena, configs[i], on_one_host); *line; line++)
            text_command(out, "  ", *line);
        needs_advice |= on_one_host;
        managed |= configs[i]->cluster.managed;
    }
    if (needs_advice)
        text_line(out, ONE_HOST_ADVICE);
    if (managed)
        text_line(out, JOB_STEP_ADVICE);
}

static void tell_validate_command(const Config *const *configs, size_t count, const char *folder,
                                  const Options *options, Text *out) {
    Arena *arena = out->arena;
    text_add(out, "\nNext: ");
    text_mark(out, WRAP_COMMAND);
    text_add(out, "cvsconf validate --strict");
    for (size_t i = 0; i < (folder ? 1 : count); i++)
        text_say(out, PLAIN, " %s", shell_path(arena, folder ? folder : configs[i]->sources[SOURCE_CONFIG]->path));
    if (options->cluster_file)
        text_say(out, PLAIN, " --cluster_file %s", shell_path(arena, options->cluster_file));
    if (options->nodes)
        text_printf(out, " --nodes %lld", (long long)options->nodes);
    text_add_char(out, '\n');
}

void tell_next_steps(const Config *const *configs, size_t count, const char *folder, const Options *options,
                     Text *out) {
    const size_t placeholders = tell_placeholders(configs, count, out);
    size_t errors = 0;
    for (size_t i = 0; i < count; i++)
        errors += configs[i]->findings.errors;
    if (errors > placeholders)
        text_printf(out, "\nThe %s %zu error%s, which the next step shows.\n",
                    count == 1 ? "copy also has" : "copies also have", errors - placeholders,
                    plural(errors - placeholders));
    tell_validate_command(configs, count, folder, options, out);
    tell_run_commands(configs, count, options, out);
}
