/* Finds the built-in templates by name, model and GPU. */
#include "suites/catalog.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"
#include "suites/registry.h"

const Entry *catalog_entry_of(const CatalogFile *file) {
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        if (entry->file == file)
            return entry;
    }
    return NULL;
}

static _Noreturn void refuse_manifest(Arena *arena, const CatalogFile *file, const char *what, const char *name) {
    arena_fail(arena, CVSCONF_UNSUPPORTED, "the manifest gives %s the unknown %s %s", file->path, what,
               quoted(arena, name));
}

const Suite *entry_suite(Arena *arena, const Entry *entry) {
    const Suite *suite = suite_named(entry->suite);
    if (!suite)
        refuse_manifest(arena, entry->file, "suite", entry->suite);
    return suite;
}

const Gpu *served_gpu(Arena *arena, const ServedGpu *served) {
    const Gpu *gpu = gpu_named(served->gpu);
    if (!gpu)
        refuse_manifest(arena, served->thresholds, "GPU", served->gpu);
    return gpu;
}

bool entry_serves(const Entry *entry, const char *gpu) {
    for (const ServedGpu *served = entry->gpus; served->gpu; served++) {
        if (str_equal(served->gpu, gpu))
            return true;
    }
    return false;
}

const char *const *entry_gpu_names(Arena *arena, const Entry *entry) {
    const char **names = NULL;
    size_t count = 0;
    for (const ServedGpu *served = entry->gpus; served->gpu; served++)
        ARENA_PUSH(arena, names, count, served->gpu);
    ARENA_PUSH(arena, names, count, NULL);
    return names;
}

/* The template with the suite and model of `like`, in that mode and for `gpu`. A NULL `gpu` matches any. */
static const Entry *same_model(const Entry *like, bool distributed, const char *gpu) {
    for (const Entry *entry = CATALOG; entry->file; entry++) {
        if (str_equal(entry->suite, like->suite) && str_equal(entry->model, like->model) &&
            entry->distributed == distributed && (!gpu || entry_serves(entry, gpu)))
            return entry;
    }
    return NULL;
}

const Entry *catalog_for_gpu(const Entry *entry, const Gpu *gpu) {
    return same_model(entry, entry->distributed, gpu->name);
}

bool entry_adapts_to(const Entry *entry, const char *gpu) {
    return str_listed(gpu, entry->adapted_gpus) && !same_model(entry, entry->distributed, gpu);
}

const Entry *catalog_distributed(const Entry *single) {
    const Entry *entry = same_model(single, true, single->gpus[0].gpu);
    return entry ? entry : same_model(single, true, NULL);
}

/* `file` may leave out the folders at the start of `path`. */
static bool names_path(const char *file, const char *path) {
    const size_t rest = strlen(path) - strlen(file);
    return str_ends(path, file) && (rest == 0 || path[rest - 1] == '/');
}

static void refuse_missing(Arena *arena, const char *name, const char *file) {
    for (const MissingTemplate *missing = MISSING_TEMPLATES; missing->path; missing++) {
        const char *stem = arena_copy(arena, missing->path, strlen(missing->path) - strlen(".json"));
        if (names_path(file, missing->path) || names_path(file, str_concat(arena, stem, "_threshold.json", "")))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                       "there is no template %s: %s, so AMD's template of that name cannot run; `cvsconf list %s` "
                       "shows those that can",
                       quoted(arena, name), missing->why, path_folder(arena, missing->path));
    }
}

static _Noreturn void fail_to_find(Arena *arena, const char *name, const char *file) {
    refuse_missing(arena, name, file);
    Suggestion suggestion = {.word = path_name(file)};
    const char *part = arena_copy(arena, suggestion.word, strlen(suggestion.word) - strlen(".json"));
    const char *containing[3] = {0};
    for (const CatalogFile *each = CATALOG_FILES; each->path; each++) {
        if (!catalog_entry_of(each) && !str_ends(file, "_threshold.json"))
            continue;
        suggestion_offer(&suggestion, path_name(each->path));
        if (!containing[1] && str_contains_any_case(path_name(each->path), part))
            containing[containing[0] != NULL] = quoted(arena, path_name(each->path));
    }
    const char *advice = containing[0] ? str_concat(arena, "; did you mean ", word_list(arena, containing, "or"), "?")
                                       : did_you_mean(arena, suggestion.best);
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there is no template %s%s", quoted(arena, name),
               advice[0] ? advice : "; `cvsconf list` shows them");
}

static const char *file_meant(Arena *arena, const char *name) {
    return str_concat(arena, path_normal(arena, name), str_ends(name, ".json") ? "" : ".json", "");
}

const CatalogFile *catalog_lookup(Arena *arena, const char *name) {
    const char *file = file_meant(arena, name);
    for (const CatalogFile *each = CATALOG_FILES; each->path; each++) {
        if (names_path(file, each->path))
            return each;
    }
    return NULL;
}

const CatalogFile *catalog_find(Arena *arena, const char *name) {
    const CatalogFile *file = catalog_lookup(arena, name);
    if (!file)
        fail_to_find(arena, name, file_meant(arena, name));
    return file;
}
