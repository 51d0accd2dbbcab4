/* Finds the JSON files below a folder. */
#include "load/search.h"

#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/str.h"

typedef struct {
    Arena *arena;
    Search *search;
    Map entered; /* by real path */
    const char **links;
    size_t link_count;
} FolderSearch;

bool is_yaml_name(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && str_find_any_case(ending, STRINGS(".yaml", ".yml"));
}

/* Beside a file, macOS keeps its attributes in "._name", and Emacs a lock in ".#name". */
static bool is_wanted(const Search *search, const char *name) {
    const char *ending = strrchr(name, '.');
    return ending && (str_equal_any_case(ending, ".json") || (search->with_yaml && is_yaml_name(name))) &&
           !str_starts(name, "._") && !str_starts(name, ".#");
}

static void enter(FolderSearch *state, const char *folder) {
    Arena *arena = state->arena;
    Search *search = state->search;
    void **entered = map_slot(arena, &state->entered, file_real_path(arena, folder));
    if (*entered)
        return;
    *entered = state;
    const Folder listing = folder_read(arena, folder);
    if (listing.fault)
        ARENA_PUSH(arena, search->files, search->count, ((Found){folder, listing.fault}));
    for (size_t i = 0; i < listing.count; i++) {
        const FolderEntry *entry = &listing.entries[i];
        const char *path = str_equal(folder, ".") ? entry->name : path_join(arena, folder, entry->name);
        if (!entry->is_folder && is_wanted(search, entry->name))
            ARENA_PUSH(arena, search->files, search->count, ((Found){path, NULL}));
        else if (entry->name[0] != '.' && entry->is_folder)
            enter(state, path);
        else if (entry->name[0] != '.' && file_is_folder(path))
            ARENA_PUSH(arena, state->links, state->link_count, path);
    }
}

void search_folder(Arena *arena, const char *folder, Search *search) {
    FolderSearch state = {.arena = arena, .search = search};
    enter(&state, folder);
    const char *top = file_real_path(arena, folder);
    /* Links come last, so that a file goes by its own path where it can. One that leads back up is a loop. */
    for (size_t i = 0; i < state.link_count; i++) {
        if (!path_within(top, file_real_path(arena, state.links[i])))
            enter(&state, state.links[i]);
    }
}
