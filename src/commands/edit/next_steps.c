#include "commands/edit/next_steps.h"

#include "base/quote.h"
#include "base/str.h"
#include "base/table.h"
#include "config/document.h"
#include "document/splice/splice.h"

/* A key that is left to fill in, with its line in the first config that has it. */
typedef struct OpenKey {
    const char *key;
    const char **advice; /* each once: suites differ, as on the image */
    size_t advice_count;
    unsigned line;
    size_t configs;
    size_t last; /* the index of the last of them */
} OpenKey;

/* How CVS runs a config. `lines` is NULL if it has errors. */
typedef struct {
    const char *const *lines;
    bool on_one_host;
} RunCommands;

typedef struct ConfigSteps {
    const char *path;
    RunCommands commands[2]; /* by whether the site has several nodes, which only all its configs tell */
    bool managed;
    AcceptanceStage stage;
} ConfigSteps;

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
    ARENA_PUSH(arena, open->advice, open->advice_count, arena_string(arena, advice));
}

static void add_open_key(NextSteps *steps, const Config *config, const Finding *finding) {
    Arena *arena = steps->arena;
    const JsonNode *node = node_at(config->root, finding->place.start);
    const char *key = json_dotted(config->arena, node);
    OpenKey *open = map_get(&steps->by_key, key);
    /* Long keys are cut short, so two of one config may read the same. */
    if (!open || open->last == steps->count) {
        open = arena_alloc(arena, sizeof *open);
        *open = (OpenKey){arena_string(arena, key), .line = finding->from.line};
        *map_slot(arena, &steps->by_key, open->key) = open;
        ARENA_PUSH(arena, steps->keys, steps->key_count, open);
    }
    open->configs++;
    open->last = steps->count;
    /* A bring-up config's limits are in tables that no field describes, so only the finding can say what they are. */
    if (config->suite && !is_training(config))
        add_advice(arena, open, finding->help + (str_starts(finding->help, "write ") ? strlen("write ") : 0));
    else
        add_advice(arena, open, config->suite ? config_advice(config->arena, config, node) : "");
}

void next_steps_add(NextSteps *steps, const Config *config) {
    Arena *arena = steps->arena;
    for (size_t i = 0; i < config->findings.count; i++) {
        if (is_placeholder(config, config->findings.items[i]))
            add_open_key(steps, config, config->findings.items[i]);
    }
    steps->errors += config->findings.errors;
    steps->has_nodes |= config->training->distributed && config->nodes != 1;
    ConfigSteps own = {arena_string(arena, config->sources[SOURCE_CONFIG]->path), .managed = config->cluster.managed,
                       .stage = config->suite ? config->suite->stage : STAGE_TRAINING};
    for (int has_nodes = 0; config->suite && !config->findings.errors && has_nodes <= 1; has_nodes++) {
        const bool on_one_host = config_needs_one_host_file(config, has_nodes);
        own.commands[has_nodes] = has_nodes && on_one_host == own.commands->on_one_host
                                      ? own.commands[0]
                                      : (RunCommands){config_run_commands(arena, config, on_one_host), on_one_host};
    }
    ARENA_PUSH(arena, steps->configs, steps->count, own);
}

size_t tell_placeholders(const NextSteps *steps, Text *out) {
    Table table = {.arena = out->arena, .columns = 3};
    size_t total = 0;
    for (size_t i = 0; i < steps->key_count; i++) {
        const OpenKey *open = steps->keys[i];
        if (steps->count == 1)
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

void tell_run_commands(const NextSteps *steps, Text *out) {
    const char *heading = "\nTo run on the cluster:\n";
    bool needs_advice = false, managed = false;
    for (AcceptanceStage stage = STAGE_PLATFORM; stage <= STAGE_TRAINING; stage++) {
        for (size_t i = 0; i < steps->count; i++) {
            const RunCommands commands = steps->configs[i].commands[steps->has_nodes || steps->options->nodes > 1];
            if (!commands.lines || steps->configs[i].stage != stage)
                continue;
            text_add(out, heading);
            heading = "";
            for (const char *const *line = commands.lines; *line; line++)
                text_command(out, "  ", *line);
            needs_advice |= commands.on_one_host;
            managed |= steps->configs[i].managed;
        }
    }
    if (needs_advice)
        text_line(out, ONE_HOST_ADVICE);
    if (managed)
        text_line(out, JOB_STEP_ADVICE);
}

static void tell_validate_command(const NextSteps *steps, const char *folder, Text *out) {
    const Options *options = steps->options;
    Arena *arena = out->arena;
    text_add(out, "\nNext: ");
    text_mark(out, WRAP_COMMAND);
    text_add(out, "cvsconf validate --strict");
    for (size_t i = 0; i < (folder ? 1 : steps->count); i++)
        text_say(out, PLAIN, " %s", shell_path(arena, folder ? folder : steps->configs[i].path));
    if (options->cluster_file)
        text_say(out, PLAIN, " --cluster_file %s", shell_path(arena, options->cluster_file));
    if (options->nodes)
        text_printf(out, " --nodes %lld", (long long)options->nodes);
    text_add_char(out, '\n');
}

void tell_next_steps(const NextSteps *steps, const char *folder, Text *out) {
    const size_t placeholders = tell_placeholders(steps, out), errors = steps->errors;
    if (errors > placeholders)
        text_printf(out, "\nThe %s %zu error%s, which the next step shows.\n",
                    steps->count == 1 ? "copy also has" : "copies also have", errors - placeholders,
                    plural(errors - placeholders));
    tell_validate_command(steps, folder, out);
    tell_run_commands(steps, out);
}
