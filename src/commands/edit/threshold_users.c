#include "commands/edit/threshold_users.h"

#include <sys/stat.h>

#include "base/path.h"
#include "base/str.h"
#include "commands/edit/owned.h"
#include "load/recognise.h"
#include "training/limits/thresholds.h"

static const char *real_folder(Arena *arena, const char *path) {
    const char *folder = path_folder(arena, path);
    return file_real_path(arena, folder[0] ? folder : ".");
}

const char *threshold_file_key(Arena *arena, const char *path) {
    return file_exists(path) ? file_real_path(arena, path)
                             : path_join(arena, real_folder(arena, path), path_name(path));
}

size_t *threshold_lookups_beside(ThresholdUsers *users, const char *path) {
    void **slot = map_slot(users->arena, &users->lookups, real_folder(users->arena, path));
    if (!*slot)
        *slot = arena_alloc(users->arena, sizeof(size_t));
    return *slot;
}

/* Whether this kind of search comes to the folder for the first time. */
static bool is_first_search(ThresholdUsers *users, const char *kind, const char *folder) {
    const char *real = file_real_path(users->arena, folder[0] ? folder : ".");
    void **slot = map_slot(users->arena, &users->searched, str_concat(users->arena, kind, " ", real));
    const bool first = !*slot;
    *slot = users;
    return first;
}

static void add_user(ThresholdUsers *users, const char *path, const char *name) {
    Arena *arena = users->arena;
    void **slot = map_slot(arena, &users->by_file, threshold_file_named(arena, path, name));
    if (!*slot)
        *slot = arena_string(arena, path);
}

static const char *sole_threshold_file(Arena *arena, const char *path) {
    const ThresholdNames beside = threshold_names_in(folder_read(arena, path_folder(arena, path)));
    return beside.count == 1 ? beside.first : NULL;
}

const char *threshold_file_named(Arena *arena, const char *path, const char *name) {
    name = name[0] ? name : sole_threshold_file(arena, path);
    return name ? threshold_file_key(arena, path_join(arena, path_folder(arena, path), name)) : NULL;
}

void threshold_users_add(ThresholdUsers *users, const char *path, const char *name) {
    if (!name[0]) {
        const bool first = is_first_search(users, "lookup", path_folder(users->arena, path));
        name = first ? sole_threshold_file(users->scratch, path) : NULL;
    }
    if (name)
        add_user(users, path, arena_string(users->arena, name));
}

/* A config that cannot be parsed today still needs its threshold file once it is fixed. */
static const char *name_in_broken_text(Arena *arena, const char *text) {
    static const char KEY[] = "\"threshold_json\"";
    const char *at = strstr(text, KEY);
    if (!at)
        return NULL;
    at += strlen(KEY);
    at += strspn(at, " \t\r\n:");
    return *at == '"' ? arena_copy(arena, at + 1, strcspn(at + 1, "\"\r\n")) : NULL;
}

/* NULL if the file uses none. Suites that cvsconf does not check have the same key. */
static const char *threshold_name_in(Arena *arena, const char *path) {
    const FileRead file = file_read(arena, path);
    if (file.fault)
        return NULL;
    Source *source = source_new(arena, path, SOURCE_CONFIG, file);
    Diag diag = {.arena = arena};
    const JsonNode *root = json_parse(&diag, source);
    const JsonNode *node = json_get(root, "threshold_json");
    const char *name = json_is(node, CVSCONF_STRING) ? node->text
                       : root                        ? NULL
                                                     : name_in_broken_text(arena, source->text.bytes);
    if (name)
        return str_trimmed(arena, name);
    const Identity identity = recognise(arena, source, root, !diag.reported, NULL);
    const bool is_config = is_of_training_suite(&identity) && !looks_like_values(root, identity.suite);
    return is_config || identity.kind == FILE_OLDER_CONFIG ? "" : NULL;
}

static void add_link(ThresholdUsers *users, const char *path) {
    void **slot = map_slot(users->arena, &users->links, file_real_path(users->arena, path));
    StringList *links = *slot = *slot ? *slot : arena_alloc(users->arena, sizeof *links);
    ARENA_PUSH(users->arena, links->items, links->count, path);
}

static void search_file(ThresholdUsers *users, const char *path) {
    arena_clear(users->scratch);
    if (map_get(&users->excluded, file_real_path(users->scratch, path))) {
        add_link(users, path);
        return;
    }
    const char *name = threshold_name_in(users->scratch, path);
    if (name && !name[0])
        ++*threshold_lookups_beside(users, path);
    if (name)
        threshold_users_add(users, path, name);
}

static void search_files(ThresholdUsers *users, const char *folder) {
    if (!is_first_search(users, "files", folder))
        return;
    const Folder listing = folder_read(users->arena, folder);
    for (size_t i = 0; i < listing.count; i++) {
        if (!listing.entries[i].is_folder && str_ends(listing.entries[i].name, ".json"))
            search_file(users, path_join(users->arena, folder, listing.entries[i].name));
    }
}

/* With the folders directly in it. Going deeper could mean all of a home folder. */
static void search_two_levels(ThresholdUsers *users, const char *folder) {
    Arena *arena = users->arena;
    if (!is_first_search(users, "folders", folder))
        return;
    search_files(users, folder);
    const Folder listing = folder_read(arena, folder);
    for (size_t i = 0; i < listing.count; i++) {
        if (listing.entries[i].is_folder && listing.entries[i].name[0] != '.')
            search_files(users, path_join(arena, folder, listing.entries[i].name));
    }
}

/* Not one that holds the folders of many users, as /home and /tmp do. `folder` is a real path. */
static void search_parent(ThresholdUsers *users, const char *folder) {
    const char *parent = path_folder(users->arena, folder);
    struct stat own, above;
    if (strlen(parent) > 1 && stat(folder, &own) == 0 && stat(parent, &above) == 0 && own.st_uid == above.st_uid &&
        !(above.st_mode & S_IWOTH))
        search_two_levels(users, parent);
}

void threshold_users_search(ThresholdUsers *users, const char *config_path, const char *threshold_path) {
    Arena *arena = users->arena;
    const char *home = path_folder(arena, threshold_file_key(arena, threshold_path));
    search_two_levels(users, path_folder(arena, config_path));
    search_files(users, path_folder(arena, threshold_path));
    search_two_levels(users, home);
    search_parent(users, home);
    search_parent(users, real_folder(arena, config_path));
}
