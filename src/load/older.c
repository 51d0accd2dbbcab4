#include "load/older.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "suites/catalog.h"
#include "suites/conversion/migration.h"
#include "suites/registry.h"
#include "training/training.h"

const Rule RULE_OLDER_FORMAT = {
    .name = "older-format",
    .severity = CVSCONF_ERROR,
    .summary = "a config in a format that CVS has left behind",
    .why = "CVS has changed its training configs more than once, and release 0.3.0 refuses the older ones. The finding "
           "names the suite, the format and the CVS that reads it, and the way to a current config. With the rule "
           "silenced, such a config is not checked.",
    .wrong = "\"framework\": \"megatron_single\", \"gpu_arch\": \"MI325X\"",
    .right = "\"gpu_name\": \"MI325X\", \"train_params\": {...}",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/training/megatron/utils/training_config_loader.py", ONLY_READ}},
};

enum { MAX_MODELS_NAMED = 4 };

static bool has_mark(const OlderFormat *format, const JsonNode *root) {
    for (const char *const *mark = format->marks; mark && *mark; mark++) {
        if (json_at(root, *mark))
            return true;
    }
    return false;
}

typedef enum { FITS_NOT, FITS_BY_DEFAULT, FITS_BY_NAME, FITS_BY_CONTENT } Fit;

static Fit format_fit(const Suite *suite, const OlderFormat *format, const JsonNode *root, const char *file_name) {
    const JsonNode *framework = json_get(root, "framework");
    if (format->framework) {
        const bool names_it = json_string(framework) && str_starts_any_case(framework->text, format->framework);
        const bool of_today = format->marks && !has_mark(format, root) && json_get(root, "train_params");
        return names_it && !of_today ? FITS_BY_CONTENT : FITS_NOT;
    }
    if (framework || !json_get(root, "config") || !json_get(root, "model_params"))
        return FITS_NOT;
    if (has_mark(format, root))
        return FITS_BY_CONTENT;
    if (suite_in_file_name(file_name) == suite)
        return FITS_BY_NAME;
    return suite->training->recognition->takes_the_rest ? FITS_BY_DEFAULT : FITS_NOT;
}

Identity recognise_older(const JsonNode *root, const char *file_name) {
    Identity identity = {.kind = FILE_OLDER_CONFIG};
    if (!json_get(root, "framework") && !json_get(root, "model_params"))
        return identity;
    Fit best = FITS_NOT;
    const Suite *suite;
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        for (const OlderFormat *format = suite->training->recognition->older_formats; format && format->name;
             format++) {
            const Fit fit = format_fit(suite, format, root, file_name);
            if (fit > best) {
                best = fit;
                identity.suite = suite;
                identity.format = format;
            }
        }
    }
    return identity;
}

bool older_is_distributed(const OlderFormat *format, const JsonNode *root) {
    const JsonNode *mode = format->mode ? json_at(root, format->mode) : NULL;
    if (json_is(mode, CVSCONF_BOOL))
        return str_equal(mode->text, "true");
    if (mode && (str_contains_any_case(mode->text, "distributed") || str_contains_any_case(mode->text, "single")))
        return str_contains_any_case(mode->text, "distributed");
    const bool single = json_first(json_at(root, format->models[0]));
    const bool distributed = json_first(json_at(root, format->models[1]));
    return single != distributed ? distributed : mode_of_file_name(root->source->path) != MODE_SINGLE;
}

/* The formats spell one model as llama3_1_8b, llama3.1_8B and llama-3.1-8b. */
static bool is_same_model(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, "-_.");
        b += strspn(b, "-_.");
        if (to_lower(*a) != to_lower(*b) || !*a)
            return !*a && !*b;
    }
}

static size_t common_start(const char *a, const char *b) {
    size_t length = 0;
    while (a[length] && to_lower(a[length]) == to_lower(b[length]))
        length++;
    return length;
}

static bool is_template_of(const Entry *entry, const Suite *suite, bool distributed) {
    return entry->distributed == distributed && str_equal(entry->suite, suite->name);
}

/* The template that is most like what is asked for so far. A tie goes to the one that is first in the manifest. */
typedef struct {
    const Entry *entry;
    size_t likeness;
} BestTemplate;

static void offer_template(BestTemplate *best, const Entry *entry, size_t likeness) {
    if (!best->entry || likeness > best->likeness ||
        (likeness == best->likeness && entry->position < best->entry->position))
        *best = (BestTemplate){entry, likeness};
}

/* Of the suite's templates for this model and mode, the one whose GPU family is most like the config's GPU; or NULL. */
static const char *nearest_template(Arena *arena, const JsonNode *root, const Suite *suite, const char *model,
                                    bool distributed) {
    const char *arch = json_string(json_get(root, "gpu_arch"));
    const char *gpu = arch ? arch : path_name(root->source->path);
    BestTemplate best = {0};
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        /* A template's name starts with its GPU family. */
        if (is_template_of(entry, suite, distributed) && is_same_model(entry->model, model))
            offer_template(&best, entry, common_start(path_name(entry->file->path), gpu));
    }
    const char *name = best.entry ? path_name(best.entry->file->path) : NULL;
    return name ? arena_copy(arena, name, strlen(name) - strlen(".json")) : NULL;
}

static bool has_templates(const Suite *suite) {
    const Entry *entry = CATALOG;
    while (entry->file && !str_equal(entry->suite, suite->name))
        entry++;
    return entry->file;
}

static const char *const *models_of(Arena *arena, const JsonNode *models) {
    const char **names = arena_array(arena, MAX_MODELS_NAMED + 1, sizeof *names);
    size_t count = 0;
    names[0] = json_string(models);
    JSON_EACH (model, models) {
        if (model->key && !json_is_comment(model) && count < MAX_MODELS_NAMED)
            names[count++] = model->key;
    }
    return names;
}

const char *older_template_advice(Arena *arena, const Identity *identity, const JsonNode *root) {
    const Suite *suite = identity->suite;
    if (!has_templates(suite))
        return arena_format(arena, "start from one of CVS's current %s configs; cvsconf has no template for it yet",
                            suite->training->recognition->title);
    const bool distributed = older_is_distributed(identity->format, root);
    const char *const *models = models_of(arena, json_at(root, identity->format->models[distributed]));
    const char *commands[MAX_MODELS_NAMED + 1] = {0};
    for (size_t i = 0, count = 0; models[i]; i++) {
        const char *template = nearest_template(arena, root, suite, models[i], distributed);
        if (template)
            commands[count++] = str_concat(arena, "cvsconf copy ", template, "");
    }
    if (commands[0])
        return str_concat(
            arena, "start from a current template, and carry your values over: ", word_list(arena, commands, "or"), "");
    return arena_format(arena, "%s has no template for %s; `cvsconf list training/%s` shows those to start from",
                        suite->run_names[distributed], models[0] ? quoted(arena, models[0]) : "this config's model",
                        suite->name);
}

static size_t common_end(const char *a, const char *b) {
    const size_t a_size = strlen(a);
    const size_t b_size = strlen(b);
    size_t length = 0;
    while (length < a_size && length < b_size && to_lower(a[a_size - length - 1]) == to_lower(b[b_size - length - 1]))
        length++;
    return length;
}

const char *older_similar_template(Arena *arena, const Identity *identity, const JsonNode *root) {
    const bool distributed = older_is_distributed(identity->format, root);
    const char *model = models_of(arena, json_at(root, identity->format->models[distributed]))[0];
    if (!model || nearest_template(arena, root, identity->suite, model, distributed))
        return NULL;
    BestTemplate best = {0};
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        /* A model's name starts with its family and ends with its size. */
        if (is_template_of(entry, identity->suite, distributed))
            offer_template(&best, entry, common_start(entry->model, model) + common_end(entry->model, model));
    }
    return best.entry ? nearest_template(arena, root, identity->suite, best.entry->model, distributed) : NULL;
}

void report_older_format(Config *config, const Identity *identity) {
    const OlderFormat *format = identity->format;
    const JsonNode *key = json_get(config->root, format->framework ? "framework" : "model_params");
    Finding *finding =
        diag_error(config->diag, &RULE_OLDER_FORMAT, json_key_place(config->arena, key),
                   "this %s config is in %s; CVS 0.3.0 would refuse it",
                   format->title ? format->title : identity->suite->training->recognition->title, format->name);
    finding_note(finding, "it is read by %s%s%s", format->read_by, format->remark ? "; " : "",
                 format->remark ? format->remark : "");
    const char *advice = older_template_advice(config->arena, identity, config->root);
    if (converter_for(identity->suite, format))
        finding_help(finding, "convert it with `cvsconf migrate %s --output DIR`; otherwise, %s",
                     shell_config_path(config->arena, config->root->source->path), advice);
    else
        finding_help(finding, "%s", advice);
}
