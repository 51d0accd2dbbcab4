/* The context handle: its options, the names that those accept, and its last error. */
#include <stdlib.h>

#include "base/limits.h"
#include "base/number.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "base/tasks.h"
#include "commands/call.h"
#include "load/rule_list.h"
#include "suites/registry.h"

/* Options. */

typedef struct OptionValue {
    struct OptionValue *next;
    cvsconf_option option;
    char text[];
} OptionValue;

typedef struct {
    cvsconf_context *context;
    cvsconf_option option;
    const char *value;
} OptionCall;

/* Checks `value`, and stores it in `target`, a member of Options. NULL restores the default. */
typedef void OptionSetter(Arena *arena, const char *flag, const char *value, void *target);

static _Noreturn void refuse_choice(Arena *arena, const char *flag, const char *value, const char *const *choices) {
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s must be %s, not %s%s", flag, word_list(arena, choices, "or"),
               quoted(arena, value), did_you_mean(arena, suggest(value, choices)));
}

static void require_text(Arena *arena, const char *flag, const char *value) {
    if (value && !value[0] && flag)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s must not be empty", flag);
}

static void set_switch(Arena *arena, const char *flag, const char *value, void *target) {
    (void)arena, (void)flag;
    *(bool *)target = value;
}

static void set_text(Arena *arena, const char *flag, const char *value, void *target) {
    require_text(arena, flag, value);
    *(const char **)target = value;
}

static int64_t count_up_to(Arena *arena, const char *flag, const char *value, int limit) {
    int64_t count = 0;
    if (value && (!parse_count(value, &count) || count > limit))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s must be a whole number from 1 to the limit of %d, not %s", flag,
                   limit, quoted(arena, value));
    return count;
}

static void set_nodes(Arena *arena, const char *flag, const char *value, void *target) {
    *(int64_t *)target = count_up_to(arena, flag, value, LIMIT_NODES);
}

static void set_threads(Arena *arena, const char *flag, const char *value, void *target) {
    *(size_t *)target = (size_t)count_up_to(arena, flag, value, MAX_THREADS);
}

static void set_suite(Arena *arena, const char *flag, const char *value, void *target) {
    if (value && !suite_named(value)) {
        StringList names = {0};
        for (const char *name; (name = run_name_at(names.count));)
            ARENA_PUSH(arena, names.items, names.count, name);
        ARENA_PUSH(arena, names.items, names.count, NULL);
        refuse_choice(arena, flag, value, names.items);
    }
    *(const char **)target = value;
}

static void set_gpu(Arena *arena, const char *flag, const char *value, void *target) {
    if (value && !str_find_any_case(value, GPU_NAMES))
        refuse_choice(arena, flag, value, GPU_NAMES);
    *(const Gpu **)target = gpu_named(value);
}

static void set_percentage(Arena *arena, const char *flag, const char *value, void *target) {
    double percent = 0;
    const char *number = value && str_ends(value, "%") ? arena_copy(arena, value, strlen(value) - 1) : value;
    if (value && (!parse_number(number, &percent) || percent < 0 || percent >= 100))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s must be a percentage from 0 to below 100, such as 5, not %s", flag,
                   quoted(arena, value));
    *(Percentage *)target = (Percentage){value != NULL, percent == 0 ? 0 : percent}; /* never "-0" */
}

static void *with_room_for_one_more(Arena *arena, void *items, size_t count) {
    void *longer = realloc(items, (count + 1) * sizeof(void *));
    if (!longer)
        arena_exhausted(arena);
    return longer;
}

static void add_rule(Arena *arena, const char *flag, const char *value, void *target) {
    (void)flag;
    RuleList *list = target;
    const Rule *rule = value ? rule_require(arena, value) : NULL;
    if (!rule) {
        free((void *)list->items);
        *list = (RuleList){0};
    } else if (!rule_list_has(*list, rule)) {
        list->items = with_room_for_one_more(arena, (void *)list->items, list->count);
        list->items[list->count++] = rule;
    }
}

static void add_text(Arena *arena, const char *flag, const char *value, void *target) {
    StringList *list = target;
    require_text(arena, flag, value);
    if (!value) {
        free((void *)list->items);
        *list = (StringList){0};
        return;
    }
    list->items = with_room_for_one_more(arena, (void *)list->items, list->count);
    list->items[list->count++] = value;
}

static const struct {
    size_t offset;
    OptionSetter *set;
    const char *flag; /* for messages; NULL where the value is checked when it is used */
} OPTIONS[] = {
    [CVSCONF_OPTION_USER] = {offsetof(Options, user), set_text, "--user"},
    [CVSCONF_OPTION_CLUSTER_FILE] = {offsetof(Options, cluster_file), set_text, "--cluster_file"},
    [CVSCONF_OPTION_NODES] = {offsetof(Options, nodes), set_nodes, "--nodes"},
    [CVSCONF_OPTION_SUITE] = {offsetof(Options, suite), set_suite, "--suite"},
    [CVSCONF_OPTION_STRICT] = {offsetof(Options, strict), set_switch, NULL},
    [CVSCONF_OPTION_IGNORE] = {offsetof(Options, ignored), add_rule, NULL},
    [CVSCONF_OPTION_GPU] = {offsetof(Options, gpu), set_gpu, "--gpu"},
    [CVSCONF_OPTION_SET] = {offsetof(Options, assignments), add_text, NULL},
    [CVSCONF_OPTION_FORCE] = {offsetof(Options, force), set_switch, NULL},
    [CVSCONF_OPTION_HOST] = {offsetof(Options, host), set_switch, NULL},
    [CVSCONF_OPTION_WORLD] = {offsetof(Options, world), set_text, NULL},
    [CVSCONF_OPTION_RANKS] = {offsetof(Options, ranks), set_text, NULL},
    [CVSCONF_OPTION_GPUS_PER_NODE] = {offsetof(Options, gpus_per_node), set_text, NULL},
    [CVSCONF_OPTION_LOGS] = {offsetof(Options, logs), set_text, "--logs"},
    [CVSCONF_OPTION_MARGIN] = {offsetof(Options, margin), set_percentage, "--margin"},
    [CVSCONF_OPTION_FIX] = {offsetof(Options, fix), set_switch, NULL},
    [CVSCONF_OPTION_DIFF] = {offsetof(Options, diff), set_switch, NULL},
    [CVSCONF_OPTION_CHANGED] = {offsetof(Options, changed), set_switch, NULL},
    [CVSCONF_OPTION_BASELINE] = {offsetof(Options, baseline), set_text, "--baseline"},
    [CVSCONF_OPTION_RUN_LOGS] = {offsetof(Options, run_logs), add_text, "--logs"},
    [CVSCONF_OPTION_VALUES] = {offsetof(Options, values_file), set_text, "--values"},
    [CVSCONF_OPTION_UNSET] = {offsetof(Options, unsets), add_text, "--unset"},
    [CVSCONF_OPTION_ADD_CELL] = {offsetof(Options, added_cells), add_text, "--add-cell"},
    [CVSCONF_OPTION_REMOVE_CELL] = {offsetof(Options, removed_cells), add_text, "--remove-cell"},
    [CVSCONF_OPTION_PARTIAL_LOGS] = {offsetof(Options, partial_logs), set_switch, NULL},
    [CVSCONF_OPTION_FROM_NODES] = {offsetof(Options, from_nodes), set_nodes, "--from-nodes"},
    [CVSCONF_OPTION_MAX_REGRESSION] = {offsetof(Options, max_regression), set_percentage, "--max-regression"},
    [CVSCONF_OPTION_DEFAULT_CLUSTER_FILE] = {offsetof(Options, default_cluster_file), set_text, "CLUSTER_FILE"},
    [CVSCONF_OPTION_REVEAL] = {offsetof(Options, reveal), set_switch, NULL},
    [CVSCONF_OPTION_THREADS] = {offsetof(Options, threads), set_threads, "--threads"},
};

static void apply_option(Arena *arena, Options *options, cvsconf_option option, const char *value) {
    if ((size_t)option >= COUNT_OF(OPTIONS))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there is no option %d", option);
    OPTIONS[option].set(arena, OPTIONS[option].flag, value, (char *)options + OPTIONS[option].offset);
    options->managed_nodes = options->cluster_file ? options->nodes : 0;
}

static OptionValue *copy_value(Arena *arena, const OptionCall *call) {
    const size_t size = strlen(call->value) + 1;
    OptionValue *copy = malloc(sizeof *copy + size);
    if (!copy)
        arena_exhausted(arena);
    copy->option = call->option;
    memcpy(copy->text, call->value, size);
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

/* The arena owns the copy until the option has accepted it, so a refused value leaves the old one in force. */
static void set_option(Arena *arena, void *data) {
    const OptionCall *call = data;
    cvsconf_context *context = call->context;
    void **pending = arena_defer(arena, free);
    OptionValue *copy = *pending = call->value ? copy_value(arena, call) : NULL;
    apply_option(arena, &context->options, call->option, copy ? copy->text : NULL);
    *pending = NULL;
    if (!copy || OPTIONS[call->option].set != add_text)
        free_values_of(context, call->option);
    if (copy) {
        copy->next = context->values;
        context->values = copy;
    }
}

cvsconf_status cvsconf_set_option(cvsconf_context *context, cvsconf_option option, const char *value) {
    return call_run(context, set_option, &(OptionCall){context, option, value}, false);
}

void cvsconf_set_notices(cvsconf_context *context, const cvsconf_sink *sink) {
    if (context)
        context->options.notices = sink ? *sink : (cvsconf_sink){0};
}

/* The names that an option or a call accepts, for help and completion. */

static const char *gpu_name_at(size_t index) {
    const char *const *name = GPU_NAMES;
    for (; *name && index > 0; index--)
        name++;
    return *name;
}

static const char *schema_name_at(size_t index) {
    if (suite_at(index))
        return suite_at(index)->name;
    if (suite_at(index - 1))
        return "thresholds";
    return suite_at(index - 2) ? "cluster" : NULL;
}

const char *cvsconf_choice(cvsconf_choices list, size_t index) {
    switch (list) {
    case CVSCONF_CHOICES_SUITE:
        return run_name_at(index);
    case CVSCONF_CHOICES_GPU:
        return gpu_name_at(index);
    case CVSCONF_CHOICES_SCHEMA:
        return schema_name_at(index);
    }
    return NULL;
}

const char *cvsconf_suggest(const char *word, const char *const *names) {
    return word && names ? suggest(word, names) : NULL;
}

/* The handle. */

cvsconf_context *cvsconf_context_new(void) {
    return calloc(1, sizeof(cvsconf_context));
}

void cvsconf_context_free(cvsconf_context *context) {
    if (!context)
        return;
    while (context->values)
        free_values_of(context, context->values->option);
    /* Restoring a default frees what a list holds, and cannot fail. */
    for (size_t option = 0; option < COUNT_OF(OPTIONS); option++)
        apply_option(NULL, &context->options, (cvsconf_option)option, NULL);
    free(context->error);
    free(context);
}

const char *cvsconf_error(const cvsconf_context *context) {
    if (context && (context->error || context->status == CVSCONF_OK))
        return context->error ? context->error : "";
    return "out of memory";
}

const char *cvsconf_version(void) {
    return CVSCONF_VERSION;
}
