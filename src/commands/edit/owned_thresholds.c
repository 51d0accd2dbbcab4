/* Where each edited config's thresholds are written: in place, unless that would change another config. */
#include <sys/stat.h>

#include "base/path.h"
#include "base/str.h"
#include "commands/edit/owned.h"
#include "commands/edit/threshold_users.h"
#include "training/limits/thresholds.h"

typedef struct {
    Arena *arena;
    ThresholdUsers users;
    Map writers; /* by threshold_file_key(): the first draft that writes there */
} Placing;

static Bytes thresholds_of(const ConfigDraft *draft) {
    return draft->thresholds[0].draft.source->text;
}

static bool changes_thresholds(const ConfigDraft *draft) {
    return draft->threshold_count > 0 && !same_bytes(thresholds_of(draft), draft->threshold_stored);
}

static bool has_hard_links(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_nlink > 1;
}

/* A link that leads nowhere takes a name too. */
static bool name_is_taken(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

/* A config that names no threshold file needs exactly one beside it with the usual ending. */
static bool would_disturb_lookups(Placing *placing, const char *new_path) {
    return str_ends(new_path, THRESHOLDS_SUFFIX) && *threshold_lookups_beside(&placing->users, new_path) > 0;
}

/* `file` is a real path. */
static bool is_outside_folder(Arena *arena, const char *config, const char *file) {
    const char *folder = path_folder(arena, config), *real = file_real_path(arena, folder[0] ? folder : ".");
    return !str_starts(file, str_ends(real, "/") ? real : str_concat(arena, real, "/", ""));
}

/* NULL if the draft's thresholds can be written to `path`. */
static const char *why_not_at(Placing *placing, const ConfigDraft *draft, const char *path, bool is_new) {
    Arena *arena = placing->arena;
    const char *key = threshold_file_key(arena, path), *user = map_get(&placing->users.by_file, key);
    const ConfigDraft *writer = map_get(&placing->writers, key);
    if (user)
        return arena_format(arena, "%s also %s %s", user, is_new ? "names" : "uses", path);
    if (writer && !same_bytes(thresholds_of(writer), thresholds_of(draft)))
        return arena_format(arena, "%s needs other changes to %s", writer->path, path);
    if (is_new && would_disturb_lookups(placing, path))
        return arena_format(arena, "a config that names no threshold file would be misled by %s", path);
    if (is_new && name_is_taken(path))
        return arena_format(arena, "the name %s is taken", path);
    if (!is_new && is_outside_folder(arena, draft->path, key))
        return arena_format(arena, "%s is outside the config's folder, where other configs may use it", path);
    return has_hard_links(path) ? arena_format(arena, "%s has other hard links", path) : NULL;
}

/* The config's name without ".json", for the GPU that its threshold file was named for. */
static const char *own_stem(const ConfigDraft *draft) {
    Arena *arena = draft->arena;
    const char *name = path_name(draft->path);
    if (gpu_of_file(name) || str_starts(name, "mi3xx_"))
        name = strchr(name, '_') + 1;
    const char *stem = arena_copy(arena, name, strlen(name) - (str_ends(name, ".json") ? strlen(".json") : 0));
    const Gpu *gpu = gpu_of_file(path_name(draft->threshold_path));
    return gpu ? str_concat(arena, str_lower(arena, gpu->name), "_", stem) : stem;
}

static const char *free_name(Placing *placing, const ConfigDraft *draft) {
    Arena *arena = placing->arena;
    const char *stem = own_stem(draft), *folder = path_folder(arena, draft->path);
    const char *ending =
        *threshold_lookups_beside(&placing->users, draft->path) ? "thresholds.json" : THRESHOLDS_SUFFIX;
    for (size_t number = 1;; number++) {
        const char *name =
            number == 1 ? str_concat(arena, stem, "_", ending) : arena_format(arena, "%s_%zu_%s", stem, number, ending);
        const char *path = path_join(arena, folder, name);
        if (!why_not_at(placing, draft, path, true) && !map_get(&placing->writers, threshold_file_key(arena, path)))
            return name;
    }
}

static void place(Placing *placing, ConfigDraft *draft) {
    Arena *arena = placing->arena;
    const char *why = why_not_at(placing, draft, draft->threshold_path, !draft->threshold_stored.bytes);
    if (why) {
        if (!draft->threshold_name[0])
            --*threshold_lookups_beside(&placing->users, draft->path);
        name_new_threshold_file(draft, free_name(placing, draft));
        text_line(draft->changes, "gave it a threshold file of its own, %s, as %s", draft->threshold_name, why);
    }
    void **writer = map_slot(arena, &placing->writers, threshold_file_key(arena, draft->threshold_path));
    if (!*writer)
        *writer = draft;
}

/* The other paths to the config from which its old threshold_json led to a file. CVS reads the name from the folder of
 * the path that it is given, not from that of a link's target. */
static StringList working_links(const Placing *placing, const ConfigDraft *draft) {
    Arena *arena = placing->arena;
    const char *real = file_real_path(arena, draft->path), *old_name = draft->replaced_threshold_name;
    const char *own = threshold_file_named(arena, draft->path, old_name);
    const StringList *found = map_get(&placing->users.links, real);
    StringList links = {0};
    for (size_t i = 0; i <= (found ? found->count : 0); i++) {
        const char *link = i ? found->items[i - 1] : real, *file = threshold_file_named(arena, link, old_name);
        if (!file || !file_exists(file))
            continue;
        if (!own || !str_equal(file, own))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                       "%s needs another threshold file, but it is the same file as %s, which would lose the limits in "
                       "%s; replace the link with a copy; nothing was written",
                       draft->path, link, file);
        ARENA_PUSH(arena, links.items, links.count, link);
    }
    return links;
}

/* The first of `links` from which `name` does not lead to `file`, or NULL. */
static const char *link_that_misses(Arena *arena, StringList links, const char *name, const char *file) {
    for (size_t i = 0; i < links.count; i++) {
        if (!str_equal(threshold_file_named(arena, links.items[i], name), file))
            return links.items[i];
    }
    return NULL;
}

/* A relative name is tried first, since it survives a move of the site. */
static void suit_name_to_links(const Placing *placing, ConfigDraft *draft) {
    Arena *arena = placing->arena;
    const char *file = threshold_file_key(arena, draft->threshold_path);
    StringList links = working_links(placing, draft);
    const char *link = link_that_misses(arena, links, draft->threshold_name, file);
    if (!link)
        return;
    ARENA_PUSH(arena, links.items, links.count, draft->path);
    const char *folder_and_name = path_name(file) - 1;
    while (folder_and_name > file && folder_and_name[-1] != '/')
        folder_and_name--;
    const char *relative = str_concat(arena, "../", folder_and_name, "");
    draft->threshold_name = link_that_misses(arena, links, relative, file) ? file : relative;
    set_top_string(draft, "threshold_json", draft->threshold_name);
    text_line(draft->changes, "set threshold_json to %s, so that %s, which is the same config, finds it too",
              draft->threshold_name, link);
}

void place_owned_thresholds(Arena *arena, OwnedConfigs configs) {
    Placing placing = {.arena = arena, .users = {.arena = arena, .scratch = arena_child(arena)}};
    ThresholdUsers *users = &placing.users;
    ConfigDraft *const end = configs.drafts + configs.count;
    for (ConfigDraft *draft = configs.drafts; draft < end; draft++) {
        config_draft_apply(draft);
        *map_slot(arena, &users->excluded, file_real_path(arena, draft->path)) = draft;
        if (!draft->suite->training)
            continue;
        *threshold_lookups_beside(users, draft->path) += !draft->threshold_name[0];
        if (!changes_thresholds(draft))
            threshold_users_add(users, draft->path, draft->threshold_name);
    }
    for (const ConfigDraft *draft = configs.drafts; draft < end; draft++) {
        if (changes_thresholds(draft) || (draft->threshold_count && draft->replaced_threshold_name))
            threshold_users_search(users, draft->path, draft->threshold_path);
    }
    for (ConfigDraft *draft = configs.drafts; draft < end; draft++) {
        if (changes_thresholds(draft))
            place(&placing, draft);
        if (draft->threshold_count && draft->replaced_threshold_name)
            suit_name_to_links(&placing, draft);
    }
}

static void add_change(Arena *arena, FileChanges *files, Map *seen, Change change) {
    void **slot = map_slot(arena, seen, threshold_file_key(arena, change.path));
    if (*slot || same_bytes(change.before, change.after))
        return;
    *slot = files;
    ARENA_PUSH(arena, files->items, files->count, change);
}

FileChanges owned_file_changes(const ConfigDraft *draft, Map *seen) {
    FileChanges files = {0};
    if (draft->threshold_count > 0)
        add_change(draft->arena, &files, seen,
                   (Change){draft->threshold_path, draft->threshold_stored, thresholds_of(draft)});
    add_change(draft->arena, &files, seen, (Change){draft->path, draft->stored, draft->config.source->text});
    return files;
}

SavedFile *files_to_save(Arena *arena, FileChanges changes) {
    SavedFile *files = arena_array(arena, changes.count, sizeof *files);
    for (size_t i = 0; i < changes.count; i++) {
        const Change *change = &changes.items[i];
        files[i] = (SavedFile){.path = change->path, .content = change->after, .original = change->before};
    }
    return files;
}
