#include "base/map.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "base/table.h"
#include "catalog/catalog.h"

static const char *mode_name(const Entry *entry) {
    return entry->distributed ? "distributed" : "single";
}

/* The folder that the user means, which may be given by its last name alone. "" is all of them. */
static const char *find_folder(Arena *arena, const char *given) {
    const char *wanted = path_normal(arena, given ? given : "");
    if (str_equal(wanted, "."))
        return "";
    Suggestion suggestion = {.word = wanted};
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        const char *folder = path_folder(arena, entry->file->path);
        if (path_within(entry->file->path, wanted) && wanted[0] != '/')
            return wanted;
        if (str_equal(path_name(folder), wanted))
            return folder;
        suggestion_offer(&suggestion, strchr(wanted, '/') ? folder : path_name(folder));
    }
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there are no templates under %s%s", quoted(arena, given),
               suggestion.best ? did_you_mean(arena, suggestion.best) : "; `cvsconf list-dirs` shows the folders");
}

static bool is_listed(const Entry *entry, const char *folder) {
    return !folder[0] || path_within(entry->file->path, folder);
}

static void put_entry(JsonWriter *json, const Entry *entry) {
    Arena *arena = json->out->arena;
    json_open(json, NULL, '{');
    json_put_string(json, "path", entry->file->path);
    json_put_string(json, "suite", entry_suite(arena, entry)->modes[entry->distributed]);
    json_put_string(json, "model", entry->model);
    json_put_strings(json, "gpus", entry_gpu_names(arena, entry));
    json_put_string(json, "mode", mode_name(entry));
    json_put_strings(json, "backends", entry->backends);
    json_open(json, "thresholds", '[');
    for (const ServedGpu *served = entry->gpus; served->gpu; served++)
        json_put_string(json, NULL, served->thresholds->path);
    json_close(json, ']');
    json_close(json, '}');
}

static void list_json(const char *folder, Text *out) {
    JsonWriter json = json_open_output(out);
    json_open(&json, "templates", '[');
    for (const Entry *entry = CATALOG; entry->file; entry++) {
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

static const char *group_title(Arena *arena, const Entry *entry) {
    return str_concat(arena, path_folder(arena, entry->file->path), ", for ", word_list(arena, entry->backends, "or"));
}

static void write_group(const Entry *first, const char *title, Text *out) {
    Table table = {.arena = out->arena, .columns = 2};
    for (const Entry *entry = first; entry->file; entry++) {
        if (!str_equal(group_title(out->arena, entry), title))
            continue;
        table_add(&table, "%s", path_name(entry->file->path));
        add_words(&table, entry_gpu_names(out->arena, entry));
    }
    text_say(out, BOLD, "%s", title);
    text_add_char(out, '\n');
    table_write(&table, 2, out);
}

/* For a terminal that is too narrow for the table. A template's name tells its model and mode, and `copy` takes it. */
static void list_in_groups(const char *folder, Text *out) {
    Map written = {0};
    bool first = true;
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        const char *title = group_title(out->arena, entry);
        if (!is_listed(entry, folder) || map_get(&written, title))
            continue;
        *map_slot(out->arena, &written, title) = out;
        text_add(out, first ? "" : "\n");
        first = false;
        write_group(entry, title, out);
    }
}

static void list_text(const char *folder, Text *out) {
    Table table = table_new(out->arena, "template|model|GPUs|mode|backends");
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        if (!is_listed(entry, folder))
            continue;
        table_add(&table, "%s", entry->file->path);
        table_add(&table, "%s", entry->model);
        add_words(&table, entry_gpu_names(out->arena, entry));
        table_add(&table, "%s", mode_name(entry));
        add_words(&table, entry->backends);
    }
    if (table_fits(&table, 0, out))
        table_write(&table, 0, out);
    else
        list_in_groups(folder, out);
}

void catalog_list(const char *folder, cvsconf_format format, Text *out) {
    (format == CVSCONF_FORMAT_JSON ? list_json : list_text)(find_folder(out->arena, folder), out);
}

void catalog_list_dirs(const char *folder, Text *out) {
    const char *within = find_folder(out->arena, folder);
    const char *last = "";
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        const char *own = path_folder(out->arena, entry->file->path);
        if (is_listed(entry, within) && !str_equal(own, last))
            text_line(out, "%s", last = own);
    }
}
