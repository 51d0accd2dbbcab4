#include "catalog/catalog.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "base/suggest.h"

#define THRESHOLDS_END "_threshold.json"

bool entry_is_thresholds(const Entry *entry) {
    return str_ends(entry->path, THRESHOLDS_END);
}

/* A name is <GPU or family>_<suite>_<model>_<mode>, and then its ending. */
static const char *after_prefix(const Entry *entry) {
    return strchr(path_name(entry->path), '_');
}

static bool is_for(const Entry *config, const Gpu *gpu) {
    return str_starts(path_name(config->path), gpu->family);
}

bool entry_serves(const Entry *thresholds, const Entry *config) {
    if (!entry_is_thresholds(thresholds) || !is_for(config, gpu_of_file(path_name(thresholds->path))))
        return false;
    const size_t stem = strlen(after_prefix(config)) - strlen(".json");
    return strncmp(after_prefix(thresholds), after_prefix(config), stem) == 0 &&
           str_equal(after_prefix(thresholds) + stem, THRESHOLDS_END);
}

const char *const *entry_gpus(Arena *arena, const Entry *config) {
    const char **names = NULL;
    size_t count = 0;
    for (const Entry *entry = CATALOG; entry->path; entry++) {
        if (entry_serves(entry, config))
            ARENA_PUSH(arena, names, count, gpu_of_file(path_name(entry->path))->name);
    }
    ARENA_PUSH(arena, names, count, NULL);
    return names;
}

const Entry *catalog_twin_for(const Entry *config, const Gpu *gpu) {
    for (const Entry *entry = CATALOG; entry->path; entry++) {
        if (is_for(entry, gpu) && str_equal(after_prefix(entry), after_prefix(config)))
            return entry;
    }
    return NULL;
}

const Entry *catalog_distributed_twin(const Entry *single) {
    const size_t stem = strlen(after_prefix(single)) - strlen("single.json");
    const Entry *twin = NULL;
    for (const Entry *entry = CATALOG; entry->path; entry++) {
        const bool same_family = strncmp(entry->path, single->path, (size_t)(after_prefix(single) - single->path)) == 0;
        if (strncmp(after_prefix(entry), after_prefix(single), stem) == 0 &&
            mode_of_file_name(entry->path) == MODE_DISTRIBUTED && (!twin || same_family))
            twin = entry;
    }
    return twin;
}

static _Noreturn void fail_to_find(Arena *arena, const char *name, const char *file) {
    Suggestion suggestion = {.word = path_name(file)};
    const char *part = arena_copy(arena, suggestion.word, strlen(suggestion.word) - strlen(".json"));
    const char *containing[3] = {0};
    for (const Entry *entry = CATALOG; entry->path; entry++) {
        if (entry_is_thresholds(entry) && !str_ends(file, THRESHOLDS_END))
            continue;
        suggestion_offer(&suggestion, path_name(entry->path));
        if (!containing[1] && str_contains_any_case(path_name(entry->path), part))
            containing[containing[0] != NULL] = quoted(arena, path_name(entry->path));
    }
    const char *advice = containing[0] ? str_concat(arena, "; did you mean ", word_list(arena, containing, "or"), "?")
                                       : did_you_mean(arena, suggestion.best);
    arena_fail(arena, CVSCONF_BAD_ARGUMENT, "there is no template %s%s", quoted(arena, name),
               advice[0] ? advice : "; `cvsconf list` shows them");
}

const Entry *catalog_find(Arena *arena, const char *name) {
    const char *file = str_concat(arena, path_normal(arena, name), str_ends(name, ".json") ? "" : ".json", "");
    const char *tail = str_concat(arena, "/", file, "");
    for (const Entry *entry = CATALOG; entry->path; entry++) {
        if (str_equal(entry->path, file) || str_ends(entry->path, tail))
            return entry;
    }
    fail_to_find(arena, name, file);
}
