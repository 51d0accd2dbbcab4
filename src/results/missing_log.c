#include "results/missing_log.h"

#include "base/file.h"
#include "base/path.h"
#include "base/str.h"
#include "results/compression.h"

enum { MOST_NAMED = 3, MOST_FOLDERS = 64 };

const char *log_unpacker(LogFile *file) {
    char head[LONGEST_MAGIC + 1] = "";
    return !file->fault && log_read_at(file, head, LONGEST_MAGIC, 0) > 0 ? unpacker_for(head) : NULL;
}

typedef struct {
    const char *paths[MOST_NAMED + 1]; /* they end with NULL */
    size_t count;
    size_t folders_read;
} Nearby;

static void collect_logs(Arena *arena, const char *folder, const char *missing, Nearby *nearby) {
    const Folder listing = folder_read(arena, folder);
    nearby->folders_read++;
    for (size_t i = 0; i < listing.count && nearby->count < MOST_NAMED; i++) {
        const FolderEntry *entry = &listing.entries[i];
        const char *path = path_join(arena, folder, entry->name);
        if (entry->is_folder && entry->name[0] != '.' && nearby->folders_read < MOST_FOLDERS)
            collect_logs(arena, path, missing, nearby);
        else if (!entry->is_folder && (str_ends(path, ".log") || strstr(entry->name, ".log.")) &&
                 !str_equal(path, missing))
            nearby->paths[nearby->count++] = path;
    }
}

const char *nearby_logs_hint(Arena *arena, const char *path, const char *top) {
    if (!file_is_folder(top))
        return arena_format(arena, "there is no folder %s", top);
    Nearby nearby = {0};
    size_t top_length = strlen(top);
    while (top_length > 1 && top[top_length - 1] == '/')
        top_length--;
    for (const char *folder = path; nearby.count == 0 && strlen(folder) > top_length;) {
        folder = path_folder(arena, folder);
        collect_logs(arena, folder, path, &nearby);
    }
    return nearby.count
               ? str_concat(arena, "there are logs close by, such as ", word_list(arena, nearby.paths, "and"), "")
               : NULL;
}
