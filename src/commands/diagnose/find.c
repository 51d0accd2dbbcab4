/* Finds the files that may be logs, and groups the logs of a job's nodes. */
#include "commands/diagnose/find.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "base/str.h"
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

static bool is_name_of_node_log(const Finder *finder, const char *name, int64_t node) {
    for (const LogFormat *const *format = finder->formats; *format; format++)
        if (str_equal(name, path_name((*format)->node_log(finder->arena, "", node))))
            return true;
    return false;
}

/* A name that CVS numbers tells the node even after the logs were gathered into one folder. */
static int64_t node_of_name(const Finder *finder, const char *name) {
    const char *digits = name + strcspn(name, DIGITS);
    int64_t node;
    const bool numbered = parse_digits(arena_copy(finder->arena, digits, strspn(digits, DIGITS)), &node);
    return numbered && node < LIMIT_NODES && is_name_of_node_log(finder, name, node) ? node : NO_NODE;
}

static LogPosition position_of(const Finder *finder, const char *path) {
    Arena *arena = finder->arena;
    const char *name = name_when_unpacked(arena, path_name(path));
    const char *folder = path_folder(arena, path);
    const bool nameless = str_consists_of(path_name(folder), ".") || !folder[0];
    const char *named_folder = nameless ? real_folder(arena, folder) : folder;
    int64_t node = node_of_folder(named_folder);
    if (node != NO_NODE)
        return (LogPosition){path_folder(arena, named_folder), node, is_name_of_node_log(finder, name, node)};
    node = node_of_name(finder, name);
    return (LogPosition){node == NO_NODE ? NULL : folder, node, node != NO_NODE};
}

/* What the logs of one run have in common: the job's folder, and their name unless CVS numbers it. */
static const char *run_key(Arena *arena, const char *path, const LogPosition *position) {
    if (!position->job_folder)
        return file_real_path(arena, path);
    return str_concat(arena, real_folder(arena, position->job_folder), "//",
                      position->named_by_cvs ? "" : path_name(path));
}

static RunCandidate *add_log(Finder *finder, const char *path, const LogPosition *position) {
    Arena *arena = finder->arena;
    const char *key = run_key(arena, path, position);
    void **slot = map_slot(arena, &finder->candidates, key);
    if (!*slot)
        *slot = arena_alloc(arena, sizeof(RunCandidate));
    RunCandidate *candidate = *slot;
    if (candidate->count == 0) {
        candidate->job_folder = position->job_folder && !position->job_folder[0] ? "." : position->job_folder;
        candidate->named_by_cvs = position->named_by_cvs;
    }
    if (is_first_visit(finder, &finder->logs_seen, arena_format(arena, "%lld %s", (long long)position->node, key)))
        ARENA_PUSH(arena, candidate->logs, candidate->count, ((FoundLog){path, position->node}));
    if (finder->found_count == 0 || finder->found[finder->found_count - 1] != candidate)
        ARENA_PUSH(arena, finder->found, finder->found_count, candidate);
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

static void visit_file(Finder *finder, const char *path, bool in_searched_job) {
    Arena *arena = finder->arena;
    const char *unpacked = name_when_unpacked(arena, path);
    if (named_like_source(unpacked) || (unpacked != path && file_exists(unpacked)))
        return;
    const LogPosition position = position_of(finder, path);
    const char *fault = why_not_text(arena, path);
    if (!fault)
        add_log_or_pair(finder, path, &position)->whole_job |= in_searched_job;
    else if (named_like_log(unpacked))
        finder_add_unread(finder, path, fault, position.named_by_cvs);
}

/* Beside the log that CVS wrote, a node's other files are no runs. */
static bool holds_node_log(const Finder *finder, const Folder *listing, int64_t node) {
    for (size_t i = 0; node != NO_NODE && i < listing->count; i++)
        if (is_name_of_node_log(finder, listing->entries[i].name, node))
            return true;
    return false;
}

static void visit_folder(Finder *finder, const char *folder, bool given) {
    Arena *arena = finder->arena;
    const int64_t node = node_of_folder(folder);
    const char *key = arena_format(arena, "%lld %s", (long long)node, real_folder(arena, folder));
    if (!is_first_visit(finder, &finder->folders_seen, key) && !given)
        return;
    const Folder listing = folder_read(arena, folder);
    if (listing.fault)
        finder_add_unread(finder, folder, listing.fault, true);
    const bool only_node_log = holds_node_log(finder, &listing, node);
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i].name;
        if (name[0] == '.' || (only_node_log && !is_name_of_node_log(finder, name, node)))
            continue;
        const char *path = str_equal(folder, ".") ? name : path_join(arena, folder, name);
        if (!only_node_log && file_is_folder(path))
            visit_folder(finder, path, false);
        else
            visit_file(finder, path, !given || node_of_folder(real_folder(arena, folder)) == NO_NODE);
    }
}

static const char *without_final_slashes(Arena *arena, const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return arena_copy(arena, path, length);
}

void find_logs(Finder *finder, const char *operand) {
    finder->found = NULL;
    finder->found_count = 0;
    finder->folders_seen = (Map){0};
    const char *path = without_final_slashes(finder->arena, operand);
    if (file_is_folder(path)) {
        visit_folder(finder, path, true);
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
