/* Finds the folders that hold a config's logs, and suggests others when the logs are missing. */
#include "runs/judge/log_folders.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/number.h"
#include "base/path.h"
#include "base/str.h"

const char *job_log_path(Arena *arena, const Config *config, const Job *job, int64_t node) {
    const LogFormat *logs = config->suite->training->logs;
    return logs->node_log(arena, logs->job_folder(arena, job, logs->log_dir(arena, config)), node);
}

const char *training_log_of_node(Arena *arena, const char *folder, int64_t node) {
    return arena_format(arena, "%s/" NODE_FOLDER "%lld/training.log", folder, (long long)node);
}

int64_t node_of_folder(const char *folder) {
    const char *name = path_name(folder);
    int64_t node;
    const bool numbered = str_starts(name, NODE_FOLDER) && parse_digits(name + strlen(NODE_FOLDER), &node);
    return numbered && node < LIMIT_NODES ? node : NO_NODE;
}

int64_t nodes_on_disk(Arena *arena, const char *folder) {
    const Folder listing = folder_read(arena, folder);
    int64_t last = 0;
    for (size_t i = 0; i < listing.count; i++) {
        const int64_t node = node_of_folder(listing.entries[i].name);
        last = node > last ? node : last;
    }
    return last + 1;
}

void require_log_folder(Arena *arena, const char *flag, const char *folder) {
    if (folder && !file_is_folder(folder))
        arena_fail(arena, CVSCONF_READ_FAILED, "%s %s is no folder", flag, folder);
}

StringList distinct_run_folders(Arena *arena, const Options *options) {
    Text notices = text_for_people(arena, &options->notices);
    StringList folders = {0};
    Map seen = {0};
    for (size_t i = 0; i < options->run_logs.count; i++) {
        char *folder = arena_string(arena, options->run_logs.items[i]);
        require_log_folder(arena, "--logs", folder);
        void **first = map_slot(arena, &seen, file_real_path(arena, folder));
        if (*first) {
            text_line(&notices, "cvsconf: warning: --logs %s is the same folder as --logs %s; it counts once", folder,
                      (const char *)*first);
            continue;
        }
        *first = folder;
        ARENA_PUSH(arena, folders.items, folders.count, folder);
    }
    text_flush(&notices);
    return folders;
}

const char *own_log_dir(Arena *arena, const Config *config) {
    return path_normal(arena, config->suite->training->logs->log_dir(arena, config));
}

typedef bool HoldsLogs(Arena *arena, const Config *config, const char *log_dir);

static bool holds_a_job(Arena *arena, const Config *config, const char *log_dir) {
    if (!file_is_folder(log_dir))
        return false;
    for (size_t i = 0; i < config->training->job_count; i++) {
        if (file_is_folder(config->suite->training->logs->job_folder(arena, &config->training->jobs[i], log_dir)))
            return true;
    }
    return false;
}

static bool holds_jobs_of_its_trainer(Arena *arena, const Config *config, const char *log_dir) {
    return holds_a_job(arena, config, log_dir) ||
           file_is_folder(
               path_folder(arena, config->suite->training->logs->job_folder(arena, config->training->jobs, log_dir)));
}

/* The longest end of `log_dir` under which `folder` holds the config's logs, or NULL. */
static const char *find_end(Arena *arena, const Config *config, const char *log_dir, const char *folder,
                            HoldsLogs *holds) {
    Arena *scratch = arena_child(arena);
    const char *end = log_dir + (log_dir[0] == '/');
    for (; *end; end += *end == '/') {
        const bool found = !str_starts(end, "../") && holds(scratch, config, path_join(scratch, folder, end));
        arena_clear(scratch);
        if (found)
            break;
        end += strcspn(end, "/");
    }
    arena_drop(scratch);
    return *end ? end : NULL;
}

/* `parent` is the start of a log_dir, with its last "/", that `folder` was seen to stand for; or NULL. */
static const char *beside_the_others(Arena *arena, const char *log_dir, const char *parent, const char *folder) {
    return parent && str_starts(log_dir, parent) ? path_join(arena, folder, log_dir + strlen(parent)) : folder;
}

static const char **find_dirs(Arena *arena, const HeldConfig *const *configs, size_t count, const char *folder,
                              HoldsLogs *holds) {
    const char **found = arena_array(arena, count, sizeof *found);
    if (!folder)
        return found;
    Arena *scratch = arena_child(arena);
    const char **own = arena_array(arena, count, sizeof *own), *parent = NULL;
    for (size_t i = 0; i < count; i++) {
        arena_clear(scratch);
        const Config *config = held_config(scratch, configs[i]);
        if (count == 1 && holds(scratch, config, folder)) {
            found[0] = folder;
            break;
        }
        const char *log_dir = own[i] = arena_string(arena, own_log_dir(scratch, config));
        const char *end = find_end(scratch, config, log_dir, folder, holds);
        if (end)
            found[i] = path_join(arena, folder, end);
        if (end && !parent)
            parent = arena_copy(arena, log_dir, (size_t)(end - log_dir));
    }
    arena_drop(scratch);
    /* A config that never ran must not be judged on stray logs at the top of the common folder. */
    for (size_t i = 0; i < count; i++) {
        if (!found[i])
            found[i] = beside_the_others(arena, own[i], parent, folder);
    }
    return found;
}

const char **find_log_dirs(Arena *arena, const HeldConfig *const *configs, size_t count, const char *folder) {
    return find_dirs(arena, configs, count, folder, holds_a_job);
}

const char **find_baseline_dirs(Arena *arena, const HeldConfig *const *configs, size_t count, const char *folder) {
    return find_dirs(arena, configs, count, folder, holds_jobs_of_its_trainer);
}

enum { MAX_NAMED = 3, MAX_FOLDERS = 64 };

/* The entries of a folder that a search can come to: its first folders and its first logs. */
static const Folder *listing_of(Arena *scratch, LogListings *listings, const char *folder) {
    Arena *arena = listings->arena;
    Folder *kept = map_get(&listings->by_folder, folder);
    if (kept)
        return kept;
    const Folder all = folder_read(scratch, folder);
    kept = arena_alloc(arena, sizeof *kept);
    size_t folders = 0, logs = 0;
    for (size_t i = 0; i < all.count; i++) {
        const char *name = all.entries[i].name;
        const bool is_folder = all.entries[i].is_folder;
        if (is_folder ? name[0] != '.' && folders++ < MAX_FOLDERS
                      : (str_ends(name, ".log") || strstr(name, ".log.")) && logs++ <= MAX_NAMED)
            ARENA_PUSH(arena, kept->entries, kept->count, ((FolderEntry){arena_string(arena, name), is_folder}));
    }
    *map_slot(arena, &listings->by_folder, arena_string(arena, folder)) = kept;
    return kept;
}

typedef struct {
    LogListings *listings;
    const char *paths[MAX_NAMED + 1]; /* they end with NULL */
    size_t count;
    size_t folders_read;
} Nearby;

static void collect_logs(Arena *arena, const char *folder, const char *missing, Nearby *nearby) {
    const Folder *listing = listing_of(arena, nearby->listings, folder);
    nearby->folders_read++;
    for (size_t i = 0; i < listing->count && nearby->count < MAX_NAMED; i++) {
        const FolderEntry *entry = &listing->entries[i];
        const char *path = path_join(arena, folder, entry->name);
        if (entry->is_folder && nearby->folders_read < MAX_FOLDERS)
            collect_logs(arena, path, missing, nearby);
        else if (!entry->is_folder && !str_equal(path, missing))
            nearby->paths[nearby->count++] = path;
    }
}

const char *nearby_logs_hint(Arena *arena, LogListings *listings, const char *path, const char *top) {
    if (!file_is_folder(top))
        return arena_format(arena, "there is no folder %s", top);
    Nearby nearby = {.listings = listings};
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
