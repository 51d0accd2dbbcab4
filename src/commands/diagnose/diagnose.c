#include "commands/diagnose/diagnose.h"

#include "base/file.h"
#include "base/secrets.h"
#include "config/cluster.h"
#include "config/cluster_fields.h"
#include "config/document.h"

typedef struct {
    Candidate **candidates;
    size_t count;
    bool explained; /* something in it could not be read, and that is told already */
} Operand;

/* NULL for a managed run, where the scheduler orders the hosts. */
static const char **read_hosts(Arena *arena, const char *path, int64_t managed_nodes) {
    Diag diag = {.arena = arena};
    const JsonNode *root = document_parse(&diag, source_new(arena, path, SOURCE_CLUSTER, cluster_read(arena, path)));
    const JsonNode *hosts = json_get(root, "node_dict");
    secrets_spare(arena, json_string(json_get(root, "username")));
    cluster_require_hosts_within(arena, managed_nodes, hosts);
    if (root && (hosts ? managed_nodes > 0 : lacks_node_dict(&diag, root) && looks_like_cluster_file(root)))
        return NULL;
    if (!json_is(hosts, CVSCONF_OBJECT) || hosts->count == 0)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "the cluster file %s names no hosts; `cvsconf validate` tells why",
                   path);
    return json_keys(arena, hosts);
}

static Operand search_operand(Finder *finder, const char *path) {
    const size_t known = finder->unread_count;
    find_logs(finder, path);
    Operand operand = {finder->found, finder->found_count, false};
    for (size_t i = known; i < finder->unread_count; i++)
        operand.explained |= finder->unread[i].hides_a_run;
    return operand;
}

/* Returns whether the operand holds a run. */
static bool examine_operand(Arena *arena, Arena *scratch, RunReader *reader, const Operand *operand,
                            Diagnosis *diagnosis) {
    bool holds_run = false;
    for (size_t i = 0; i < operand->count; i++) {
        Candidate *candidate = operand->candidates[i];
        if (!candidate->examined) {
            DiagnosedRun run;
            candidate_sort(candidate);
            candidate->examined = true;
            candidate->is_run = examine_run(arena, scratch, reader, candidate, &run);
            arena_clear(scratch);
            if (candidate->is_run) {
                ARENA_PUSH(arena, diagnosis->runs, diagnosis->count, run);
                diagnosis->with_outcome[run.outcome]++;
            }
        }
        holds_run |= candidate->is_run;
    }
    return holds_run;
}

Diagnosis diagnose_paths(Arena *arena, const LogFormat *const *formats, const Options *options,
                         const char *const *paths, size_t count) {
    RunReader reader = run_reader_new(arena, formats, &options->notices);
    if (context_cluster_file(options))
        reader.hosts = read_hosts(arena, context_cluster_file(options), options->managed_nodes);
    reader.hosts_are_default = !options->cluster_file;

    /* All are searched first, since a shell's pattern gives the nodes of one job as several operands. */
    Finder finder = {arena, .formats = formats};
    Operand *operands = arena_array(arena, count, sizeof *operands);
    for (size_t i = 0; i < count; i++)
        operands[i] = search_operand(&finder, paths[i]);

    Diagnosis diagnosis = {0};
    Arena *scratch = arena_child(arena);
    for (size_t i = 0; i < count; i++)
        if (!examine_operand(arena, scratch, &reader, &operands[i], &diagnosis) && !operands[i].explained)
            finder_add_unread(&finder, arena_string(arena, paths[i]),
                              file_is_folder(paths[i]) ? "it holds no training log" : "it is no training log", true);
    diagnosis.unread = finder.unread;
    diagnosis.unread_count = finder.unread_count;
    return diagnosis;
}
