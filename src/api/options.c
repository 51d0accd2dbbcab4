#include <stdlib.h>

#include "api/api.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "load/rule_list.h"
#include "suites/registry.h"

typedef struct OptionValue {
    struct OptionValue *next;
    cvsconf_option option;
    char text[];
} OptionValue;

typedef struct {
    cvsconf_context *context;
    cvsconf_option option;
    const char *value;
} Setting;

static _Noreturn void refuse_choice(Arena *arena, const char *flag, const char *value, const char *const *choices) {
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s must be %s, not %s%s", flag, word_list(arena, choices, "or"),
               quoted(arena, value), did_you_mean(arena, suggest(value, choices)));
}

static const char *read_text(Arena *arena, const char *flag, const char *value) {
    if (value && !value[0])
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s must not be empty", flag);
    return value;
}

static int64_t read_nodes(Arena *arena, const char *value) {
    int64_t nodes = 0;
    if (value && (!parse_count(value, &nodes) || nodes > LIMIT_NODES))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "--nodes must be a whole number from 1 to the limit of %d, not %s",
                   LIMIT_NODES, quoted(arena, value));
    return nodes;
}

static const char *read_suite(Arena *arena, const char *value) {
    if (value && !suite_named(value))
        refuse_choice(arena, "--suite", value, suite_modes(arena));
    return value;
}

static const Gpu *read_gpu(Arena *arena, const char *value) {
    if (value && !gpu_named(value))
        refuse_choice(arena, "--gpu", value, GPU_NAMES);
    return gpu_named(value);
}

static void set_margin(Arena *arena, Options *options, const char *value) {
    double margin = 0;
    const char *number = value && str_ends(value, "%") ? arena_copy(arena, value, strlen(value) - 1) : value;
    if (value && (!parse_number(number, &margin) || margin < 0 || margin >= 100))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "--margin must be a percentage from 0 to below 100, such as 5, not %s",
                   quoted(arena, value));
    options->has_margin = value;
    options->margin_pct = margin == 0 ? 0 : margin; /* never "-0" */
}

static void add_ignored(Arena *arena, Options *options, const char *name) {
    RuleList *ignored = &options->ignored;
    const Rule *rule = name ? rule_require(arena, name) : NULL;
    if (!rule)
        ignored->count = 0;
    if (!rule || rule_list_has(*ignored, rule))
        return;
    const Rule **longer = realloc((void *)ignored->items, (ignored->count + 1) * sizeof(const Rule *));
    if (!longer)
        arena_exhausted(arena);
    longer[ignored->count++] = rule;
    ignored->items = longer;
}

/* NULL empties the list. */
static void add_text(Arena *arena, const char ***items, size_t *count, const char *text) {
    if (!text) {
        *count = 0;
        return;
    }
    const char **longer = realloc((void *)*items, (*count + 1) * sizeof *longer);
    if (!longer)
        arena_exhausted(arena);
    longer[(*count)++] = text;
    *items = longer;
}

static void set_value(Arena *arena, Options *options, cvsconf_option option, const char *value) {
    switch (option) {
    case CVSCONF_OPTION_USER:
        options->user = read_text(arena, "--user", value);
        break;
    case CVSCONF_OPTION_CLUSTER_FILE:
        options->cluster_file = read_text(arena, "--cluster_file", value);
        break;
    case CVSCONF_OPTION_NODES:
        options->nodes = read_nodes(arena, value);
        break;
    case CVSCONF_OPTION_SUITE:
        options->suite = read_suite(arena, value);
        break;
    case CVSCONF_OPTION_IGNORE:
        add_ignored(arena, options, value);
        break;
    case CVSCONF_OPTION_GPU:
        options->gpu = read_gpu(arena, value);
        break;
    case CVSCONF_OPTION_SET:
        add_text(arena, &options->assignments, &options->assignment_count, value);
        break;
    case CVSCONF_OPTION_WORLD:
        options->world = value;
        break;
    case CVSCONF_OPTION_RANKS:
        options->ranks = value;
        break;
    case CVSCONF_OPTION_GPUS_PER_NODE:
        options->gpus_per_node = value;
        break;
    case CVSCONF_OPTION_LOGS:
        options->logs = read_text(arena, "--logs", value);
        break;
    case CVSCONF_OPTION_VALUES:
        options->values_file = read_text(arena, "--values", value);
        break;
    case CVSCONF_OPTION_UNSET:
        add_text(arena, &options->unsets, &options->unset_count, read_text(arena, "--unset", value));
        break;
    case CVSCONF_OPTION_ADD_CELL:
        add_text(arena, &options->added_cells, &options->added_cell_count, read_text(arena, "--add-cell", value));
        break;
    case CVSCONF_OPTION_REMOVE_CELL:
        add_text(arena, &options->removed_cells, &options->removed_cell_count,
                 read_text(arena, "--remove-cell", value));
        break;
    case CVSCONF_OPTION_RUN_LOGS:
        add_text(arena, &options->run_logs, &options->run_logs_count, read_text(arena, "--logs", value));
        break;
    case CVSCONF_OPTION_MARGIN:
        set_margin(arena, options, value);
        break;
    case CVSCONF_OPTION_BASELINE:
        options->baseline = read_text(arena, "--baseline", value);
        break;
    default:
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there is no option %d", option);
    }
}

static void apply_option(Arena *arena, Options *options, cvsconf_option option, const char *value) {
    if (value && ((option == CVSCONF_OPTION_NODES && options->cluster_file) ||
                  (option == CVSCONF_OPTION_CLUSTER_FILE && options->nodes)))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "give --cluster_file or --nodes, not both: the file has the node count");
    bool *const switches[] = {[CVSCONF_OPTION_STRICT] = &options->strict,
                              [CVSCONF_OPTION_FORCE] = &options->force,
                              [CVSCONF_OPTION_HOST] = &options->host,
                              [CVSCONF_OPTION_FIX] = &options->fix,
                              [CVSCONF_OPTION_DIFF] = &options->diff,
                              [CVSCONF_OPTION_CHANGED] = &options->changed,
                              [CVSCONF_OPTION_PARTIAL_LOGS] = &options->partial_logs};
    if ((size_t)option < COUNT_OF(switches) && switches[option])
        *switches[option] = value;
    else
        set_value(arena, options, option, value);
}

static OptionValue *copy_value(Arena *arena, const Setting *setting) {
    const size_t size = strlen(setting->value) + 1;
    OptionValue *copy = malloc(sizeof *copy + size);
    if (!copy)
        arena_exhausted(arena);
    copy->option = setting->option;
    memcpy(copy->text, setting->value, size);
    return copy;
}

static void free_values_of(cvsconf_context *context, cvsconf_option option) {
    for (OptionValue **link = &context->values; *link;) {
        OptionValue *value = *link;
        if (value->option == option) {
            *link = value->next;
            free(value);
        } else {
            link = &value->next;
        }
    }
}

static bool keeps_each_value(cvsconf_option option) {
    return option == CVSCONF_OPTION_SET || option == CVSCONF_OPTION_RUN_LOGS || option == CVSCONF_OPTION_UNSET ||
           option == CVSCONF_OPTION_ADD_CELL || option == CVSCONF_OPTION_REMOVE_CELL;
}

/* The arena owns the copy until the option has accepted it, so a refused value leaves the old one in force. */
static void set_option(Arena *arena, void *data) {
    const Setting *setting = data;
    cvsconf_context *context = setting->context;
    void **pending = arena_defer(arena, free);
    OptionValue *copy = *pending = setting->value ? copy_value(arena, setting) : NULL;
    apply_option(arena, &context->options, setting->option, copy ? copy->text : NULL);
    *pending = NULL;
    if (!copy || !keeps_each_value(setting->option))
        free_values_of(context, setting->option);
    if (copy) {
        copy->next = context->values;
        context->values = copy;
    }
}

cvsconf_status cvsconf_set_option(cvsconf_context *context, cvsconf_option option, const char *value) {
    return api_run(context, set_option, &(Setting){context, option, value}, false);
}

void api_free_options(cvsconf_context *context) {
    while (context->values)
        free_values_of(context, context->values->option);
    free((void *)context->options.assignments);
    free((void *)context->options.run_logs);
    free((void *)context->options.unsets);
    free((void *)context->options.added_cells);
    free((void *)context->options.removed_cells);
    free((void *)context->options.ignored.items);
}

void cvsconf_set_notices(cvsconf_context *context, const cvsconf_sink *sink) {
    if (context)
        context->options.notices = sink ? *sink : (cvsconf_sink){0};
}
