#include "commands/edit/threshold_files.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "load/recognise.h"
#include "training/limits/thresholds.h"

/* Which configs use which threshold files */

static const char *real_folder(Arena *arena, const char *path) {
    const char *folder = path_folder(arena, path);
    return file_real_path(arena, folder[0] ? folder : ".");
}

const char *threshold_file_key(Arena *arena, const char *path) {
    return file_exists(path) ? file_real_path(arena, path)
                             : path_join(arena, real_folder(arena, path), path_name(path));
}

/* A site has many configs in few folders, and resolving one takes a system call for each part of its path. */
static const char *known_folder(ThresholdUsers *users, const char *folder) {
    void **real = map_slot(users->arena, &users->folders, folder);
    return *real = *real ? *real : (void *)file_real_path(users->arena, folder[0] ? folder : ".");
}

size_t *threshold_lookups_beside(ThresholdUsers *users, const char *path) {
    void **slot = map_slot(users->arena, &users->lookups, known_folder(users, path_folder(users->arena, path)));
    if (!*slot)
        *slot = arena_alloc(users->arena, sizeof(size_t));
    return *slot;
}

/* Whether this kind of search comes to the folder for the first time. */
static bool is_first_search(ThresholdUsers *users, const char *kind, const char *folder) {
    const char *real = known_folder(users, folder);
    void **slot = map_slot(users->arena, &users->searched, str_concat(users->arena, kind, " ", real));
    const bool first = !*slot;
    *slot = users;
    return first;
}

static const char *sole_threshold_file(Arena *arena, const char *path) {
    const ThresholdNames beside = threshold_names_in(folder_read(arena, path_folder(arena, path)));
    return beside.count == 1 ? beside.first : NULL;
}

/* The threshold_file_key() of the file that `name` means to the config at `path`; NULL if "" means none there. */
static const char *threshold_file_named(Arena *arena, const char *path, const char *name) {
    name = name[0] ? name : sole_threshold_file(arena, path);
    return name ? threshold_file_key(arena, path_join(arena, path_folder(arena, path), name)) : NULL;
}

static void add_user(ThresholdUsers *users, const char *path, const char *name) {
    Arena *arena = users->arena;
    void **slot = map_slot(arena, &users->by_file, threshold_file_named(arena, path, name));
    if (!*slot)
        *slot = arena_string(arena, path);
}

/* Notes that the config at `path` has `name` for its threshold_json, which is "" for the sole file beside it. */
static void threshold_users_add(ThresholdUsers *users, const char *path, const char *name) {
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

/* The file's threshold_json; NULL if it uses no threshold file. Suites that cvsconf does not check have the same key.
 */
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

/* Searches a folder and the folders directly in it. Going deeper could mean all of a home folder. */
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

/* Searches the parent of the real path `folder`, unless it holds the folders of many users, as /home and /tmp do. */
static void search_parent(ThresholdUsers *users, const char *folder) {
    if (!is_first_search(users, "parent", folder))
        return;
    const char *parent = path_folder(users->arena, folder);
    struct stat own, above;
    if (strlen(parent) > 1 && stat(folder, &own) == 0 && stat(parent, &above) == 0 && own.st_uid == above.st_uid &&
        !(above.st_mode & S_IWOTH))
        search_two_levels(users, parent);
}

void threshold_users_search(ThresholdUsers *users, const char *config_path, const char *threshold_path) {
    Arena *arena = users->arena;
    const char *home = path_folder(arena, threshold_file_key(arena, threshold_path));
    const char *own = path_folder(arena, config_path), *named = path_folder(arena, threshold_path);
    search_two_levels(users, own);
    search_files(users, named);
    search_two_levels(users, home);
    search_parent(users, home);
    search_parent(users, known_folder(users, own));
}

/* A new threshold file */

void name_new_threshold_file(ConfigDraft *draft, const char *name) {
    config_draft_set_string(draft, "threshold_json", name);
    if (!draft->replaced_threshold_name)
        draft->replaced_threshold_name = draft->threshold_name;
    draft->threshold_name = name;
    draft->threshold_path = path_join(draft->arena, path_folder(draft->arena, draft->path), name);
    draft->threshold_stored = (Bytes){0};
}

static _Noreturn void refuse_no_file(const ConfigDraft *draft, const char *why) {
    arena_fail(draft->arena, CVSCONF_BAD_ARGUMENT,
               "%s: the cells' limits have no file, since %s; name one, old or new, with --set threshold_json=FILE; "
               "nothing was written",
               draft->path, why);
}

/* With no name in the config, CVS takes the only threshold file beside it. */
static const char *name_after_config(const ConfigDraft *draft) {
    Arena *arena = draft->arena;
    if (threshold_names_in(folder_read(arena, path_folder(arena, draft->path))).count > 0)
        refuse_no_file(draft, "threshold_json names none, and none of those beside the config can be taken for it");
    const char *name = path_name(draft->path);
    const size_t stem = strlen(name) - (str_ends(name, ".json") ? strlen(".json") : 0);
    return str_concat(arena, arena_copy(arena, name, stem), "_", THRESHOLDS_SUFFIX);
}

/* A new file holds one comment in the config's layout, which the cells that are added then follow. */
static Bytes first_text(const ConfigDraft *draft) {
    const Spacing spacing = spacing_of(draft->arena, draft->config.root);
    Text text = text_new(draft->arena);
    text_printf(&text, "{%s\"_comment\"%s\"%s\"%s}%s", spacing.after_open, spacing.colon,
                "Uncalibrated floors. They were not measured; replace them with limits from a good run.",
                spacing.before_close, str_starts(spacing.before_close, "\r\n") ? "\r\n" : "\n");
    return text_bytes(&text);
}

void start_threshold_file(ConfigDraft *draft) {
    Arena *arena = draft->arena;
    const char *written = config_draft_threshold_name(draft), *name = written[0] ? written : name_after_config(draft);
    const char *path = path_join(arena, path_folder(arena, draft->path), name);
    if (strpbrk(written, "<{"))
        refuse_no_file(draft, arena_format(arena, "threshold_json is still %s", quoted(arena, written)));
    if (file_exists(path))
        refuse_no_file(draft, arena_format(arena, "%s cannot be read", quoted(arena, path)));
    if (!written[0])
        name_new_threshold_file(draft, name);
    draft->thresholds = arena_alloc(arena, sizeof *draft->thresholds);
    draft->thresholds[0].draft = draft_new(arena, path, first_text(draft));
    draft->threshold_count = 1;
    draft->threshold_path = path;
    draft->threshold_stored = (Bytes){0};
}

/* Where each edited config's thresholds are written: in place, unless that would change another config */

typedef struct {
    Arena *arena;
    ThresholdUsers users;
    Map writers; /* by threshold_file_key(): the first draft that writes there */
} ThresholdPlacement;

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

/* A dangling link counts as taken. */
static bool name_is_taken(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

/* A config that names no threshold file needs exactly one beside it with the usual ending. */
static bool would_disturb_lookups(ThresholdPlacement *placement, const char *new_path) {
    return str_ends(new_path, THRESHOLDS_SUFFIX) && *threshold_lookups_beside(&placement->users, new_path) > 0;
}

/* `file` is a real path. */
static bool is_outside_folder(ThresholdUsers *users, const char *config, const char *file) {
    const char *real = known_folder(users, path_folder(users->arena, config));
    return !str_starts(file, real) || (!str_ends(real, "/") && file[strlen(real)] != '/');
}

/* Why the draft's thresholds cannot be written to `path`, or NULL. */
static const char *why_not_at(ThresholdPlacement *placement, const ConfigDraft *draft, const char *path, bool is_new) {
    Arena *arena = placement->arena;
    const char *key = threshold_file_key(arena, path), *user = map_get(&placement->users.by_file, key);
    const ConfigDraft *writer = map_get(&placement->writers, key);
    if (user)
        return arena_format(arena, "%s also %s %s", user, is_new ? "names" : "uses", path);
    if (writer && !same_bytes(thresholds_of(writer), thresholds_of(draft)))
        return arena_format(arena, "%s needs other changes to %s", writer->path, path);
    if (is_new && would_disturb_lookups(placement, path))
        return arena_format(arena, "a config that names no threshold file would be misled by %s", path);
    if (is_new && name_is_taken(path))
        return arena_format(arena, "the name %s is taken", path);
    if (!is_new && is_outside_folder(&placement->users, draft->path, key))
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

static const char *free_name(ThresholdPlacement *placement, const ConfigDraft *draft) {
    Arena *arena = placement->arena;
    const char *stem = own_stem(draft), *folder = path_folder(arena, draft->path);
    const char *ending =
        *threshold_lookups_beside(&placement->users, draft->path) ? "thresholds.json" : THRESHOLDS_SUFFIX;
    for (size_t number = 1;; number++) {
        const char *name =
            number == 1 ? str_concat(arena, stem, "_", ending) : arena_format(arena, "%s_%zu_%s", stem, number, ending);
        const char *path = path_join(arena, folder, name);
        if (!why_not_at(placement, draft, path, true) && !map_get(&placement->writers, threshold_file_key(arena, path)))
            return name;
    }
}

static void place_file(ThresholdPlacement *placement, ConfigDraft *draft) {
    Arena *arena = placement->arena;
    const char *why = why_not_at(placement, draft, draft->threshold_path, !draft->threshold_stored.bytes);
    if (why) {
        if (!draft->threshold_name[0])
            --*threshold_lookups_beside(&placement->users, draft->path);
        name_new_threshold_file(draft, free_name(placement, draft));
        text_line(draft->changes, "gave it a threshold file of its own, %s, as %s", draft->threshold_name, why);
    }
    void **writer = map_slot(arena, &placement->writers, threshold_file_key(arena, draft->threshold_path));
    if (!*writer)
        *writer = draft;
}

/* The other paths to the config from which its old threshold_json led to a file. CVS reads the name from the folder of
 * the path that it is given, not from that of a link's target. */
static StringList working_links(const ThresholdPlacement *placement, const ConfigDraft *draft) {
    Arena *arena = placement->arena;
    const char *real = file_real_path(arena, draft->path), *old_name = draft->replaced_threshold_name;
    const char *own = threshold_file_named(arena, draft->path, old_name);
    const StringList *found = map_get(&placement->users.links, real);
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
static void suit_name_to_links(const ThresholdPlacement *placement, ConfigDraft *draft) {
    Arena *arena = placement->arena;
    const char *file = threshold_file_key(arena, draft->threshold_path);
    StringList links = working_links(placement, draft);
    const char *link = link_that_misses(arena, links, draft->threshold_name, file);
    if (!link)
        return;
    ARENA_PUSH(arena, links.items, links.count, draft->path);
    const char *folder_and_name = path_name(file) - 1;
    while (folder_and_name > file && folder_and_name[-1] != '/')
        folder_and_name--;
    const char *relative = str_concat(arena, "../", folder_and_name, "");
    draft->threshold_name = link_that_misses(arena, links, relative, file) ? file : relative;
    config_draft_set_string(draft, "threshold_json", draft->threshold_name);
    text_line(draft->changes, "set threshold_json to %s, so that %s, which is the same config, finds it too",
              draft->threshold_name, link);
}

void place_threshold_files(Arena *arena, UserConfigs configs) {
    ThresholdPlacement placement = {.arena = arena, .users = {.arena = arena, .scratch = arena_child(arena)}};
    ThresholdUsers *users = &placement.users;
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
            place_file(&placement, draft);
        if (draft->threshold_count && draft->replaced_threshold_name)
            suit_name_to_links(&placement, draft);
    }
}

static void add_change(Arena *arena, FileChanges *files, Map *seen, Change change) {
    void **slot = map_slot(arena, seen, threshold_file_key(arena, change.path));
    if (*slot || same_bytes(change.before, change.after))
        return;
    *slot = files;
    ARENA_PUSH(arena, files->items, files->count, change);
}

FileChanges changed_files(const ConfigDraft *draft, Map *seen) {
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
