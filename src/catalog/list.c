#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "base/table.h"
#include "catalog/catalog.h"
#include "suites/registry.h"

typedef struct {
    const char *suite, *model, *mode;
    const char *const *gpus;
    const char *const *backends;
} Description;

static Description describe(Arena *arena, const Entry *entry) {
    const char *name = path_name(entry->path);
    const JsonNode *root = json_parse_trusted(arena, name, entry->content);
    const Suite *suite = suite_claiming(root, name);
    const bool distributed = mode_of_file_name(name) == MODE_DISTRIBUTED;
    const char *model = strstr(name, suite->name) + strlen(suite->name) + 1;
    return (Description){suite->modes[distributed], arena_copy(arena, model, strcspn(model, "_")),
                         distributed ? "distributed" : "single", entry_gpus(arena, entry),
                         suite->template_backends(root)};
}

/* The folder that the user means, which may be given by its last name alone. "" is all of them. */
static const char *find_folder(Arena *arena, const char *given) {
    const char *wanted = path_normal(arena, given ? given : "");
    if (str_equal(wanted, "."))
        return "";
    Suggestion suggestion = {.word = wanted};
    for (const Entry *entry = CATALOG; entry->path; entry++) {
        const char *folder = path_folder(arena, entry->path);
        if (path_within(entry->path, wanted) && wanted[0] != '/')
            return wanted;
        if (str_equal(path_name(folder), wanted))
            return folder;
        suggestion_offer(&suggestion, strchr(wanted, '/') ? folder : path_name(folder));
    }
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there are no templates under %s%s", quoted(arena, given),
               suggestion.best ? did_you_mean(arena, suggestion.best) : "; `cvsconf list-dirs` shows the folders");
}

static bool is_listed(const Entry *entry, const char *folder) {
    return !entry_is_thresholds(entry) && (!folder[0] || path_within(entry->path, folder));
}

static void put_entry(JsonWriter *json, const Entry *config) {
    const Description description = describe(json->out->arena, config);
    json_open(json, NULL, '{');
    json_put_string(json, "path", config->path);
    json_put_string(json, "suite", description.suite);
    json_put_string(json, "model", description.model);
    json_put_strings(json, "gpus", description.gpus);
    json_put_string(json, "mode", description.mode);
    json_put_strings(json, "backends", description.backends);
    json_open(json, "thresholds", '[');
    for (const Entry *entry = CATALOG; entry->path; entry++) {
        if (entry_serves(entry, config))
            json_put_string(json, NULL, entry->path);
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void list_json(const char *folder, Text *out) {
    JsonWriter json = json_open_output(out);
    json_open(&json, "templates", '[');
    for (const Entry *entry = CATALOG; entry->path; entry++) {
        if (is_listed(entry, folder))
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

static void list_text(const char *folder, Text *out) {
    Table table = table_new(out->arena, "template|model|GPUs|mode|backends");
    for (const Entry *entry = CATALOG; entry->path; entry++) {
        if (!is_listed(entry, folder))
            continue;
        const Description description = describe(out->arena, entry);
        table_add(&table, "%s", entry->path);
        table_add(&table, "%s", description.model);
        add_words(&table, description.gpus);
        table_add(&table, "%s", description.mode);
        add_words(&table, description.backends);
    }
    table_write(&table, 0, out);
}

void catalog_list(const char *folder, cvsconf_format format, Text *out) {
    (format == CVSCONF_FORMAT_JSON ? list_json : list_text)(find_folder(out->arena, folder), out);
}

void catalog_list_dirs(const char *folder, Text *out) {
    const char *within = find_folder(out->arena, folder);
    const char *last = "";
    for (const Entry *entry = CATALOG; entry->path; entry++) {
        const char *own = path_folder(out->arena, entry->path);
        if (is_listed(entry, within) && !str_equal(own, last))
            text_line(out, "%s", last = own);
    }
}
