/* The `list` and `list-dirs` commands: the templates, their folders, and the models that they can be given. */
#include "base/map.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "base/table.h"
#include "commands/call.h"
#include "suites/catalog.h"
#include "suites/registry.h"
#include "training/model/precision.h"

static const char *mode_name(const Entry *entry) {
    return !entry_trains(entry) ? "bring-up" : entry->distributed ? "distributed" : "single";
}

/* The templates' folder that `given` names, in full or by its last part. "" stands for all folders, and NULL for none.
 */
static const char *folder_meant(Arena *arena, const char *given) {
    const char *wanted = path_normal(arena, given ? given : "");
    if (str_equal(wanted, "."))
        return "";
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        const char *folder = path_folder(arena, entry->file->path);
        if (path_within(entry->file->path, wanted) && wanted[0] != '/')
            return wanted;
        if (str_equal(path_name(folder), wanted))
            return folder;
    }
    return NULL;
}

static _Noreturn void refuse_folder(Arena *arena, const char *given) {
    Suggestion suggestion = {.word = path_normal(arena, given)};
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        const char *folder = path_folder(arena, entry->file->path);
        suggestion_offer(&suggestion, strchr(suggestion.word, '/') ? folder : path_name(folder));
    }
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there are no templates under %s%s", quoted(arena, given),
               suggestion.best ? did_you_mean(arena, suggestion.best) : "; `cvsconf list-dirs` shows the folders");
}

static bool is_separator(char c) {
    return is_one_of(c, "-_.");
}

/* Whether `text` starts with `word`, letter case and separators aside, so that llama3.1_8B finds llama-3.1-8b. */
static bool starts_like(const char *text, const char *word) {
    for (;; text++, word++) {
        while (is_separator(*word))
            word++;
        while (*word && is_separator(*text))
            text++;
        if (!*word || to_lower(*text) != to_lower(*word))
            return !*word;
    }
}

/* A word may start inside another, as maxtext does in jaxmaxtext, but not inside a number: 4b is not 284b. */
static bool has_word(const char *text, const char *word) {
    for (const char *c = text; *c; c++) {
        if (!is_separator(*c) && !(c > text && is_digit(*c) && is_digit(c[-1])) && starts_like(c, word))
            return true;
    }
    return false;
}

/* The operand of `list`: a folder, or words to look for. */
typedef struct {
    Arena *arena;
    const char *given;
    const char *folder; /* NULL if `given` is words */
} Filter;

static Filter filter_of(Arena *arena, const char *given) {
    const Filter filter = {arena, given, folder_meant(arena, given)};
    if (!filter.folder && strchr(given, '/'))
        refuse_folder(arena, given);
    return filter;
}

static bool has_words(const Filter *filter, const char *text) {
    for (char *rest = arena_string(filter->arena, filter->given), *word; (word = str_split(&rest, ' '));) {
        if (!has_word(text, word))
            return false;
    }
    return true;
}

static bool is_listed(const Entry *entry, const Filter *filter) {
    if (!filter->folder)
        return has_words(filter, arena_format(filter->arena, "%s %s %s", path_name(entry->file->path), entry->model,
                                              entry_trains(entry) ? "" : mode_name(entry)));
    return !filter->folder[0] || path_within(entry->file->path, filter->folder);
}

static void offer_words(Arena *arena, Suggestion *suggestion, const char *text) {
    for (const char *word = text; *word; word += is_separator(*word)) {
        const size_t length = strcspn(word, "-_.");
        if (is_letter(*word))
            suggestion_offer(suggestion, arena_copy(arena, word, strspn(word, LOWER_CASE)));
        word += length;
    }
}

static void require_a_template(const Filter *filter) {
    Arena *arena = filter->arena;
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        if (is_listed(entry, filter))
            return;
    }
    Suggestion suggestion = {.word = str_lower(arena, filter->given)};
    for (const Entry *entry = CATALOG; entry->file; entry++)
        offer_words(arena, &suggestion, path_name(entry->file->path));
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "no template has %s in its name or model%s", quoted(arena, filter->given),
               suggestion.best
                   ? did_you_mean(arena, suggestion.best)
                   : "; `cvsconf list` shows them, and `cvsconf list --models` the models that they can be given");
}

/* The GPUs that `copy --gpu` adapts the template to, ending with NULL. */
static const char *const *adapted_gpus(Arena *arena, const Entry *entry) {
    const char **names = NULL;
    size_t count = 0;
    for (const char *const *gpu = entry->adapted_gpus; *gpu; gpu++) {
        if (entry_adapts_to(entry, *gpu))
            ARENA_PUSH(arena, names, count, *gpu);
    }
    ARENA_PUSH(arena, names, count, NULL);
    return names;
}

static void put_entry(JsonWriter *json, const Entry *entry) {
    Arena *arena = json->out->arena;
    json_open(json, NULL, '{');
    json_put_string(json, "path", entry->file->path);
    json_put_string(json, "suite",
                    entry_trains(entry) ? entry_suite(arena, entry)->run_names[entry->distributed] : entry->suite);
    json_put_string(json, "model", entry->model);
    json_put_strings(json, "gpus", entry_gpu_names(arena, entry));
    json_put_strings(json, "adapted_gpus", adapted_gpus(arena, entry));
    json_put_string(json, "mode", mode_name(entry));
    json_put_strings(json, "backends", entry->backends);
    json_open(json, "thresholds", '[');
    for (const ServedGpu *served = entry->gpus; served->gpu; served++)
        json_put_string(json, NULL, served->thresholds->path);
    json_close(json, ']');
    json_close(json, '}');
}

static void list_json(const Filter *filter, Text *out) {
    JsonWriter json = json_open_output(out);
    json_open(&json, "templates", '[');
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        if (is_listed(entry, filter))
            put_entry(&json, entry);
    }
    json_close(&json, ']');
    json_close(&json, '}');
}

static void add_words(Table *table, const char *const *words) {
    Text text = text_new(table->arena);
    for (; *words; words++)
        text_printf(&text, "%s%s", text.size ? "," : "", *words);
    table_add(table, "%s", text_string(&text));
}

static const char *group_title(Arena *arena, const Entry *entry) {
    return str_concat(arena, path_folder(arena, entry->file->path), ", for ", word_list(arena, entry->backends, "or"));
}

static void write_group(const Entry *first, const char *title, const Filter *filter, Text *out) {
    Table table = {.arena = out->arena, .columns = 2};
    for (const Entry *entry = first; entry->file; entry++) {
        if (!is_listed(entry, filter) || !str_equal(group_title(out->arena, entry), title))
            continue;
        table_add(&table, "%s", path_name(entry->file->path));
        add_words(&table, entry_gpu_names(out->arena, entry));
    }
    text_say(out, BOLD, "%s", title);
    text_add_char(out, '\n');
    table_write(&table, 2, out);
}

/* Lists the templates by folder, for a terminal that is too narrow for the table. A template's name tells its model and
 * mode, and `copy` takes it. */
static void list_in_groups(const Filter *filter, Text *out) {
    Map written = {0};
    bool first = true;
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        const char *title = group_title(out->arena, entry);
        if (!entry_trains(entry) || !is_listed(entry, filter) || map_get(&written, title))
            continue;
        *map_slot(out->arena, &written, title) = out;
        text_add(out, first ? "" : "\n");
        first = false;
        write_group(entry, title, filter, out);
    }
}

static void tell_adapted_gpus(const Filter *filter, Text *out) {
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        if (is_listed(entry, filter) && adapted_gpus(out->arena, entry)[0]) {
            text_add_char(out, '\n');
            text_labelled(out, 0, "",
                          str_concat(out->arena, "`copy --gpu` also adapts a template to ",
                                     word_list(out->arena, GPU_NAMES, "or"), ", unless another one is for that GPU."));
            return;
        }
    }
}

/* Returns whether any template is listed. */
static bool list_training(const Filter *filter, Text *out) {
    Table table = table_new(out->arena, "template|model|GPUs|mode|backends");
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        if (!entry_trains(entry) || !is_listed(entry, filter))
            continue;
        table_add(&table, "%s", entry->file->path);
        table_add(&table, "%s", entry->model);
        add_words(&table, entry_gpu_names(out->arena, entry));
        table_add(&table, "%s", mode_name(entry));
        add_words(&table, entry->backends);
    }
    if (table.count == table.columns)
        return false;
    if (table_fits(&table, 0, out))
        table_write(&table, 0, out);
    else
        list_in_groups(filter, out);
    return true;
}

static void list_text(const Filter *filter, Text *out) {
    const bool has_training = list_training(filter, out);
    Table table = table_new(out->arena, "bring-up template|for cvs run");
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        if (entry_trains(entry) || !is_listed(entry, filter))
            continue;
        table_add(&table, "%s", entry->file->path);
        table_add(&table, "%s", word_list(out->arena, entry_suite(out->arena, entry)->run_names, "or"));
    }
    if (table.count > table.columns) {
        text_add(out, has_training ? "\n" : "");
        table_write(&table, 0, out);
    }
    tell_adapted_gpus(filter, out);
}

static void list(const WriteCall *call, Text *out) {
    require_text_or_json(out->arena, call->format);
    const Filter filter = filter_of(out->arena, call->name);
    require_a_template(&filter);
    (call->format == CVSCONF_FORMAT_JSON ? list_json : list_text)(&filter, out);
}

static void list_dirs(const WriteCall *call, Text *out) {
    const char *folder = call->path;
    const Filter filter = {out->arena, folder, folder_meant(out->arena, folder)};
    if (!filter.folder)
        refuse_folder(out->arena, folder);
    const char *last = "";
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        const char *own = path_folder(out->arena, entry->file->path);
        if (is_listed(entry, &filter) && !str_equal(own, last))
            text_line(out, "%s", last = own);
    }
}

cvsconf_status cvsconf_list(cvsconf_context *context, const char *filter, cvsconf_format format,
                            const cvsconf_sink *sink) {
    return call_write((WriteCall){list, context, sink, format, .name = filter});
}

cvsconf_status cvsconf_list_dirs(cvsconf_context *context, const char *folder, const cvsconf_sink *sink) {
    return call_write((WriteCall){list_dirs, context, sink, .path = folder});
}

const char *cvsconf_template_path(size_t index) {
    const Entry *entry = CATALOG;
    while (entry->file && index-- > 0)
        entry++;
    return entry->file ? entry->file->path : NULL;
}

/* The models. */

/* A model with its precisions on each of the listed GPUs. */
typedef struct {
    const Suite *suite;
    KnownModel model;
    unsigned *precisions;
} ListedModel;

typedef struct {
    ListedModel *items;
    const char **gpus;
    size_t count, gpu_count;
} ListedModels;

static bool is_model_listed(const Suite *suite, const KnownModel *model, const Filter *filter) {
    if (!filter->folder)
        return has_words(filter, arena_format(filter->arena, "%s %s %s", suite->name, model->backend, model->name));
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        if (is_listed(entry, filter) && str_equal(entry->suite, suite->name))
            return true;
    }
    return !filter->folder[0];
}

static void add_models_of(ListedModels *listed, const Suite *suite, const Filter *filter) {
    Arena *arena = filter->arena;
    KnownModels *on_gpu = arena_array(arena, listed->gpu_count, sizeof *on_gpu);
    for (size_t gpu = 0; gpu < listed->gpu_count; gpu++)
        suite->training->add_models(arena, gpu_named(listed->gpus[gpu]), &on_gpu[gpu]);
    for (size_t i = 0; i < on_gpu->count; i++) {
        const ListedModel model = {suite, on_gpu->items[i], arena_array(arena, listed->gpu_count, sizeof(unsigned))};
        for (size_t gpu = 0; gpu < listed->gpu_count; gpu++)
            model.precisions[gpu] = on_gpu[gpu].items[i].precisions;
        if (is_model_listed(suite, &model.model, filter))
            ARENA_PUSH(arena, listed->items, listed->count, model);
    }
}

/* The GPUs on which the model has all of `precisions`, ending with NULL. */
static const char *const *gpus_with(Arena *arena, const ListedModels *listed, const ListedModel *model,
                                    unsigned precisions) {
    const char **names = arena_array(arena, listed->gpu_count + 1, sizeof *names);
    for (size_t gpu = 0, count = 0; gpu < listed->gpu_count; gpu++) {
        if (model->precisions[gpu] && (model->precisions[gpu] & precisions) == precisions)
            names[count++] = listed->gpus[gpu];
    }
    return names;
}

static unsigned all_precisions(const ListedModels *listed, const ListedModel *model) {
    unsigned precisions = 0;
    for (size_t gpu = 0; gpu < listed->gpu_count; gpu++)
        precisions |= model->precisions[gpu];
    return precisions;
}

static void list_models_json(const ListedModels *listed, Text *out) {
    JsonWriter json = json_open_output(out);
    json_open(&json, "models", '[');
    for (const ListedModel *model = listed->items; model < listed->items + listed->count; model++) {
        json_open(&json, NULL, '{');
        json_put_string(&json, "suite", model->suite->name);
        json_put_string(&json, "backend", model->model.backend);
        json_put_string(&json, "name", model->model.name);
        json_put_string(&json, "tokenizer_model", model->model.tokenizer);
        json_put_string(&json, "model_size", model->model.size);
        json_put_strings(&json, "precisions", precision_names(out->arena, all_precisions(listed, model)));
        json_put_strings(&json, "gpus", gpus_with(out->arena, listed, model, 0));
        json_open(&json, "precisions_by_gpu", '{');
        for (size_t gpu = 0; gpu < listed->gpu_count; gpu++) {
            if (model->precisions[gpu])
                json_put_strings(&json, listed->gpus[gpu], precision_names(out->arena, model->precisions[gpu]));
        }
        json_close_all(&json, "}}");
    }
    json_close_all(&json, "]}");
}

/* Those of the model's precisions that exactly the same GPUs have as `precision`. */
static unsigned precisions_like(const ListedModels *listed, const ListedModel *model, unsigned precision) {
    unsigned alike = ~0U;
    for (size_t gpu = 0; gpu < listed->gpu_count; gpu++)
        alike &= model->precisions[gpu] & precision ? model->precisions[gpu] : ~model->precisions[gpu];
    return alike;
}

/* A row for each set of GPUs that share some precisions. */
static void add_model_rows(Table *table, const ListedModels *listed, const ListedModel *listed_model) {
    const KnownModel *model = &listed_model->model;
    for (unsigned untold = all_precisions(listed, listed_model); untold;) {
        const unsigned more = precisions_like(listed, listed_model, untold & ~(untold - 1));
        table_add(table, "%s", model->name);
        add_words(table, precision_names(table->arena, more));
        add_words(table, gpus_with(table->arena, listed, listed_model, more));
        if (model->tokenizer) {
            table_add(table, "%s", model->tokenizer);
            table_add(table, "%s", model->size ? model->size : "");
        }
        untold &= ~more;
    }
}

static void list_models_text(const ListedModels *listed, Text *out) {
    const ListedModel *end = listed->items + listed->count;
    for (const ListedModel *first = listed->items, *model = first; first < end; first = model) {
        const bool by_tokenizer = first->model.tokenizer;
        Table table = table_new(out->arena, by_tokenizer ? "model_name|precisions|GPUs|tokenizer_model|model_size"
                                                         : "model_name|precisions|GPUs");
        for (; model < end && str_equal(model->model.backend, first->model.backend); model++)
            add_model_rows(&table, listed, model);
        text_add(out, first == listed->items ? "" : "\n");
        text_say(out, BOLD, "%s", first->model.backend);
        text_line(out, ", in the suite %s%s", first->suite->name,
                  by_tokenizer ? "; tokenizer_model and model_size choose the model" : "");
        table_write(&table, 2, out);
    }
}

static void list_models(const WriteCall *call, Text *out) {
    require_text_or_json(out->arena, call->format);
    const Filter filter = filter_of(out->arena, call->name);
    ListedModels listed = {0};
    for (const char *const *name = GPU_NAMES; *name; name++)
        ARENA_PUSH(out->arena, listed.gpus, listed.gpu_count, *name);
    for (const char *const *name = LATER_GPU_NAMES; *name; name++)
        ARENA_PUSH(out->arena, listed.gpus, listed.gpu_count, *name);
    const Suite *suite;
    for (size_t i = 0; (suite = training_suite_at(i)); i++) {
        if (suite->training->add_models)
            add_models_of(&listed, suite, &filter);
    }
    if (!listed.count)
        arena_fail(out->arena, CVSCONF_BAD_ARGUMENT,
                   "no model has %s in its name, backend or suite; `cvsconf list --models` shows them",
                   quoted(out->arena, call->name));
    (call->format == CVSCONF_FORMAT_JSON ? list_models_json : list_models_text)(&listed, out);
}

cvsconf_status cvsconf_list_models(cvsconf_context *context, const char *filter, cvsconf_format format,
                                   const cvsconf_sink *sink) {
    return call_write((WriteCall){list_models, context, sink, format, .name = filter});
}
