#include "load/search.h"

#include "base/file.h"
#include "base/path.h"
#include "base/str.h"

void search_folder(Arena *arena, const char *folder, Search *search) {
    const Folder listing = folder_read(arena, folder);
    if (listing.fault)
        ARENA_PUSH(arena, search->files, search->count, ((Found){folder, listing.fault}));
    for (size_t i = 0; i < listing.count; i++) {
        const FolderEntry *entry = &listing.entries[i];
        if (entry->is_folder ? entry->name[0] == '.' : !str_ends(entry->name, ".json"))
            continue;
        const char *path = str_equal(folder, ".") ? entry->name : path_join(arena, folder, entry->name);
        if (entry->is_folder)
            search_folder(arena, path, search);
        else
            ARENA_PUSH(arena, search->files, search->count, ((Found){path, NULL}));
    }
}
