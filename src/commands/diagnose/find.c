/* Finds the files that may be logs, and groups the logs of a job's nodes. */
#include "commands/diagnose/find.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "base/str.h"
#include "base/tasks.h"
#include "runs/judge/log_folders.h"
#include "runs/read/log_file.h"

/* What a file's name and first bytes show. */

enum { HEAD_BYTES = 4096 };

static bool has_ending(const char *name, const char *const *endings) {
    const char *dot = strrchr(name, '.');
    return dot && str_find_any_case(dot + 1, endings);
}

bool named_like_log(const char *name) {
    static const char *const endings[] = {"log", "out", "err", NULL};
    return has_ending(name, endings);
}

/* Source and data files may quote a trainer's texts, or are too large to search in vain. */
bool named_like_source(const char *name) {
    static const char *const endings[] = {"json", "jsonl", "yaml",  "yml", "toml",        "ini",  "xml", "html",
                                          "md",   "rst",   "csv",   "py",  "pyc",         "sh",   "c",   "h",
                                          "cpp",  "ipynb", "patch", "idx", "safetensors", "bin",  "pt",  "so",
                                          "o",    "a",     "js",    "svg", "distcp",      "diff", NULL};
    return has_ending(name, endings);
}

/* A log may have holes of NULs, colour codes and some stray bytes. Random bytes are a tenth control characters. */
static bool is_binary(const char *bytes, size_t size) {
    size_t controls = 0, counted = 0;
    for (size_t i = 0; i < size; i++) {
        counted += bytes[i] != '\0';
        controls += bytes[i] > 0 && bytes[i] < ' ' && !is_space(bytes[i]) && !is_one_of(bytes[i], "\033\b");
    }
    return controls > counted / 20;
}

/* Why the file cannot be a log; NULL for a regular file of text. */
static const char *why_not_text(Arena *arena, const char *path) {
    char head[HEAD_BYTES + 1] = {0};
    const char *fault = NULL;
    uint64_t size;
    const int fd = file_open(arena, path, &size, &fault);
    if (fd < 0)
        return fault;
    const ssize_t got = pread(fd, head, HEAD_BYTES, 0);
    close(fd);
    const char *unpacker = unpacker_for(head);
    if (unpacker)
        return arena_format(arena, "it is compressed; unpack it with %s", unpacker);
    return got > 0 && is_binary(head, (size_t)got) ? "it is a binary file, not a log" : NULL;
}

/* The search. */

/* Where a file stands among a job's logs. */
typedef struct {
    const char *job_folder; /* NULL if it is no node's */
    int64_t node;
    bool named_by_cvs;
} LogPosition;

void finder_add_unread(Finder *finder, const char *path, const char *reason, bool hides_a_run) {
    ARENA_PUSH(finder->arena, finder->unread, finder->unread_count, ((Unread){path, reason, hides_a_run}));
}

static bool is_first_visit(Finder *finder, Map *seen, const char *key) {
    void **slot = map_slot(finder->arena, seen, key);
    const bool first = !*slot;
    *slot = finder;
    return first;
}

static const char *real_folder(Arena *arena, const char *folder) {
    return file_real_path(arena, folder[0] ? folder : ".");
}

static bool is_name_of_node_log(Arena *arena, const Finder *finder, const char *name, int64_t node) {
    for (const LogFormat *const *format = finder->formats; *format; format++)
        if (str_equal(name, path_name((*format)->node_log(arena, "", node))))
            return true;
    return false;
}

/* A name that CVS numbers tells the node even after the logs were gathered into one folder. */
static int64_t node_of_name(const Finder *finder, const char *name) {
    const char *digits = name + strcspn(name, DIGITS);
    int64_t node;
    const bool numbered = parse_digits(arena_copy(finder->scratch, digits, strspn(digits, DIGITS)), &node);
    return numbered && node < LIMIT_NODES && is_name_of_node_log(finder->scratch, finder, name, node) ? node : NO_NODE;
}

static LogPosition position_of(const Finder *finder, const char *path) {
    Arena *arena = finder->arena;
    const char *name = name_when_unpacked(arena, path_name(path));
    const char *folder = path_folder(arena, path);
    const bool nameless = str_consists_of(path_name(folder), ".") || !folder[0];
    const char *named_folder = nameless ? real_folder(arena, folder) : folder;
    int64_t node = node_of_folder(named_folder);
    if (node != NO_NODE)
        return (LogPosition){path_folder(arena, named_folder), node,
                             is_name_of_node_log(finder->scratch, finder, name, node)};
    node = node_of_name(finder, name);
    return (LogPosition){node == NO_NODE ? NULL : folder, node, node != NO_NODE};
}

/* What the logs of one run have in common: the job's folder, and their name unless CVS numbers it. */
static const char *run_key(Finder *finder, const char *path, const LogPosition *position) {
    Arena *arena = finder->arena;
    if (!position->job_folder)
        return file_real_path(arena, path);
    if (!finder->job_folder || !str_equal(finder->job_folder, position->job_folder)) {
        finder->job_folder = position->job_folder;
        finder->real_job_folder = real_folder(arena, position->job_folder);
    }
    return str_concat(arena, finder->real_job_folder, "//", position->named_by_cvs ? "" : path_name(path));
}

static RunCandidate *add_log(Finder *finder, const char *path, const LogPosition *position) {
    Arena *arena = finder->arena;
    const char *key = run_key(finder, path, position);
    void **slot = map_slot(arena, &finder->candidates, key);
    if (!*slot)
        *slot = arena_alloc(arena, sizeof(RunCandidate));
    RunCandidate *candidate = *slot;
    if (candidate->count == 0) {
        ARENA_PUSH(arena, finder->all.items, finder->all.count, candidate);
        candidate->job_folder = position->job_folder && !position->job_folder[0] ? "." : position->job_folder;
        candidate->named_by_cvs = position->named_by_cvs;
    }
    if (is_first_visit(finder, &finder->logs_seen, arena_format(arena, "%lld %s", (long long)position->node, key)))
        ARENA_PUSH(arena, candidate->logs, candidate->count, ((FoundLog){path, position->node}));
    if (finder->found.count == 0 || finder->found.items[finder->found.count - 1] != candidate)
        ARENA_PUSH(arena, finder->found.items, finder->found.count, candidate);
    return candidate;
}

/* Slurm writes one job to X.out and X.err. Returns the other of the two, if it is there to be read; else NULL. */
static const char *slurm_sibling(Arena *arena, const char *path) {
    const bool is_out = str_ends(path, ".out");
    if (!is_out && !str_ends(path, ".err"))
        return NULL;
    const char *sibling =
        arena_format(arena, "%.*s%s", (int)(strlen(path) - strlen("out")), path, is_out ? "err" : "out");
    return why_not_text(arena, sibling) || file_is_same(path, sibling) ? NULL : sibling;
}

static RunCandidate *add_log_or_pair(Finder *finder, const char *path, const LogPosition *position) {
    const char *sibling = position->job_folder ? NULL : slurm_sibling(finder->arena, path);
    const bool is_second = sibling && str_ends(path, ".err");
    RunCandidate *candidate = add_log(finder, is_second ? sibling : path, position);
    if (sibling && candidate->count == 1)
        ARENA_PUSH(finder->arena, candidate->logs, candidate->count, ((FoundLog){is_second ? path : sibling, NO_NODE}));
    return candidate;
}

/* A file or a folder that the search has come to. Each question about it may take a trip to a file server, so several
 * are looked at together, and then visited in order. */
typedef struct Entry {
    const char *path;
    bool is_folder;   /* before look_at(), false may mean a link to one */
    bool is_node_log; /* it has CVS's name for that, so it is not searched even if it is a folder */
    bool is_passed_over;
    const char *fault;

    /* Of a folder. */
    const char *real_path;
    struct Entry *entries;
    size_t count;
} Entry;

/* Beside the log that CVS wrote, a node's other files are no runs. */
static bool holds_node_log(Arena *arena, const Finder *finder, const Folder *listing, int64_t node) {
    for (size_t i = 0; node != NO_NODE && i < listing->count; i++)
        if (is_name_of_node_log(arena, finder, listing->entries[i].name, node))
            return true;
    return false;
}

static void look_at_file(Arena *arena, Entry *file) {
    const char *unpacked = name_when_unpacked(arena, file->path);
    file->is_passed_over = named_like_source(unpacked) || (unpacked != file->path && file_exists(unpacked));
    file->fault = file->is_passed_over ? NULL : why_not_text(arena, file->path);
}

/* Of a folder's entries, only a node's log is looked at too. */
static void look_at(Arena *arena, const Finder *finder, Entry *entry) {
    entry->is_folder = entry->is_folder || file_is_folder(entry->path);
    if (!entry->is_folder) {
        look_at_file(arena, entry);
        return;
    }
    const int64_t node = node_of_folder(entry->path);
    const Folder listing = folder_read(arena, entry->path);
    const bool only_node_log = holds_node_log(arena, finder, &listing, node);
    *entry = (Entry){entry->path, true, .fault = listing.fault,
                     entry->real_path ? entry->real_path : real_folder(arena, entry->path),
                     .entries = arena_array(arena, listing.count, sizeof *entry)};
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        if (name[0] == '.' || (only_node_log && !is_name_of_node_log(arena, finder, name, node)))
            continue;
        Entry *inner = &entry->entries[entry->count++];
        *inner = (Entry){str_equal(entry->path, ".") ? name : path_join(arena, entry->path, name),
                         !only_node_log && listing.entries[i].is_folder, .is_node_log = only_node_log};
        if (only_node_log)
            look_at_file(arena, inner);
        else if (inner->is_folder)
            inner->real_path = path_join(arena, entry->real_path, name);
    }
}

typedef struct {
    const Finder *finder;
    Entry *entries;
} EntryBatch;

static void look_at_entry(Worker *worker, void *data, size_t index) {
    const EntryBatch *batch = data;
    if (!batch->entries[index].is_node_log)
        look_at(worker->arena, batch->finder, &batch->entries[index]);
}

static void visit_file(Finder *finder, const Entry *file, bool in_searched_job) {
    Arena *arena = finder->arena;
    if (file->is_passed_over || (file->fault && !named_like_log(name_when_unpacked(arena, file->path))))
        return;
    const char *path = arena_string(arena, file->path);
    const LogPosition position = position_of(finder, path);
    if (file->fault)
        finder_add_unread(finder, path, arena_string(arena, file->fault), position.named_by_cvs);
    else
        add_log_or_pair(finder, path, &position)->whole_job |= in_searched_job;
}

static void visit_folder(Finder *finder, Arena *scratch, const Entry *folder, bool given) {
    enum { FEW_ENTRIES = 16 };
    Arena *arena = finder->arena;
    const char *key = arena_format(arena, "%lld %s", (long long)node_of_folder(folder->path), folder->real_path);
    if (!is_first_visit(finder, &finder->folders_seen, key) && !given)
        return;
    if (folder->fault)
        finder_add_unread(finder, arena_string(arena, folder->path), arena_string(arena, folder->fault), true);
    tasks_run(scratch, folder->count, folder->count > FEW_ENTRIES || finder->threads ? finder->threads : 1,
              look_at_entry, &(EntryBatch){finder, folder->entries});
    Arena *below = arena_child(scratch);
    for (const Entry *entry = folder->entries; entry < folder->entries + folder->count; entry++) {
        if (entry->is_folder)
            visit_folder(finder, below, entry, false);
        else
            visit_file(finder, entry, !given || node_of_folder(folder->real_path) == NO_NODE);
        arena_clear(below);
    }
}

static const char *without_final_slashes(Arena *arena, const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return arena_copy(arena, path, length);
}

void find_logs(Finder *finder, const char *operand) {
    arena_clear(finder->scratch);
    finder->found = (CandidateList){0};
    finder->folders_seen = (Map){0};
    const char *path = without_final_slashes(finder->arena, operand);
    if (file_is_folder(path)) {
        Entry folder = {path, .is_folder = true};
        look_at(finder->scratch, finder, &folder);
        visit_folder(finder, arena_child(finder->scratch), &folder, true);
        return;
    }
    const char *fault = why_not_text(finder->arena, path);
    if (fault) {
        finder_add_unread(finder, path, fault, true);
        return;
    }
    const LogPosition position = position_of(finder, path);
    add_log_or_pair(finder, path, &position)->given = true;
}

static int by_node(const void *a, const void *b) {
    const int64_t first = ((const FoundLog *)a)->node, second = ((const FoundLog *)b)->node;
    return (first > second) - (first < second);
}

void candidate_sort(RunCandidate *candidate) {
    if (candidate->count > 1 && candidate->job_folder)
        qsort(candidate->logs, candidate->count, sizeof *candidate->logs, by_node);
}

RunCandidate with_other_nodes(Arena *arena, const RunCandidate *candidate, const LogFormat *format) {
    RunCandidate all = *candidate;
    if (!candidate->job_folder)
        return all;
    all.logs = NULL;
    all.count = 0;
    for (size_t i = 0; i < candidate->count; i++)
        ARENA_PUSH(arena, all.logs, all.count, candidate->logs[i]);
    const char *name = path_name(candidate->logs[0].path);
    const Folder listing = folder_read(arena, candidate->job_folder);
    for (size_t i = 0; i < listing.count; i++) {
        FoundLog log = {.node = node_of_folder(listing.entries[i].name)};
        if (log.node == NO_NODE || bsearch(&log, candidate->logs, candidate->count, sizeof log, by_node))
            continue;
        const char *folder = path_join(arena, candidate->job_folder, listing.entries[i].name);
        const bool renamed = format && candidate->named_by_cvs;
        log.path = path_join(arena, folder, renamed ? path_name(format->node_log(arena, "", log.node)) : name);
        if (candidate->named_by_cvs || file_exists(log.path))
            ARENA_PUSH(arena, all.logs, all.count, log);
    }
    candidate_sort(&all);
    return all;
}
