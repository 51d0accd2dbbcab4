#include "results/site.h"

#include "base/file.h"
#include "base/map.h"
#include "base/path.h"
#include "base/str.h"
#include "results/format.h"

void require_log_folder(Arena *arena, const char *flag, const char *folder) {
    if (folder && !file_is_folder(folder))
        arena_fail(arena, CVSCONF_READ_FAILED, "%s %s is no folder", flag, folder);
}

static const char *own_log_dir(Arena *arena, const Config *config) {
    return path_normal(arena, config->suite->logs->log_dir(arena, config));
}

static bool holds_a_job(Arena *arena, const Config *config, const char *log_dir) {
    if (!file_is_folder(log_dir))
        return false;
    for (size_t i = 0; i < config->job_count; i++) {
        if (file_is_folder(config->suite->logs->job_folder(arena, &config->jobs[i], log_dir)))
            return true;
    }
    return false;
}

/* The longest end of `log_dir` under which `folder` holds one of the config's jobs, or NULL. */
static const char *find_end(Arena *arena, const Config *config, const char *log_dir, const char *folder) {
    Arena *scratch = arena_child(arena);
    for (const char *end = log_dir + (log_dir[0] == '/'); *end; end += *end == '/') {
        const bool found = !str_starts(end, "../") && holds_a_job(scratch, config, path_join(scratch, folder, end));
        arena_clear(scratch);
        if (found)
            return end;
        end += strcspn(end, "/");
    }
    return NULL;
}

/* `parent` is the start of a log_dir, with its last "/", that `folder` was seen to stand for; or NULL. */
static const char *beside_the_others(Arena *arena, const char *log_dir, const char *parent, const char *folder) {
    return parent && str_starts(log_dir, parent) ? path_join(arena, folder, log_dir + strlen(parent)) : folder;
}

const char **find_log_dirs(Arena *arena, const Config *const *configs, size_t count, const char *folder) {
    const char **found = arena_array(arena, count, sizeof *found);
    if (!folder)
        return found;
    if (count == 1 && holds_a_job(arena, configs[0], folder)) {
        found[0] = folder;
        return found;
    }
    const char *parent = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *log_dir = own_log_dir(arena, configs[i]);
        const char *end = find_end(arena, configs[i], log_dir, folder);
        if (end)
            found[i] = path_join(arena, folder, end);
        if (end && !parent)
            parent = arena_copy(arena, log_dir, (size_t)(end - log_dir));
    }
    /* A config that never ran must not be judged on stray logs at the top of the common folder. */
    for (size_t i = 0; i < count; i++) {
        if (!found[i])
            found[i] = beside_the_others(arena, own_log_dir(arena, configs[i]), parent, folder);
    }
    return found;
}

/* A config that would be judged on some job's folder. */
typedef struct {
    size_t config;
    const char *own_log_dir;
    const Job *job;
    bool named; /* the folder that is read has the name of this config's log_dir */
} Claim;

static bool are_other_runs(const Claim *a, const Claim *b) {
    return !str_equal(a->own_log_dir, b->own_log_dir) ||
           (a->job->model && b->job->model && a->job->model != b->job->model);
}

static const char *shared_log_text(Arena *arena, const Config *other, const char *folder) {
    return arena_format(arena,
                        "%s would be judged on the same logs, in %s, and they are one run's; keep each config's logs "
                        "in a log_dir of its own, and give --logs the folder above those",
                        other->sources[SOURCE_CONFIG]->path, folder);
}

const char **find_shared_logs(Arena *arena, const Config *const *configs, size_t count, const char *const *log_dirs) {
    const char **why = arena_array(arena, count, sizeof *why);
    Map first_claims = {0};
    for (size_t i = 0; i < count; i++) {
        const Config *config = configs[i];
        const char *own = own_log_dir(arena, config);
        const char *log_dir = log_dirs[i] ? log_dirs[i] : own;
        const bool named = str_equal(path_name(own), path_name(file_real_path(arena, log_dir)));
        for (const Job *job = config->jobs; job < config->jobs + config->sweep->run_count; job++) {
            const char *folder = config->suite->logs->job_folder(arena, job, log_dir);
            if (!file_is_folder(folder))
                continue;
            const Claim claim = {i, own, job, named};
            void **slot = map_slot(arena, &first_claims, file_real_path(arena, folder));
            if (!*slot)
                *slot = memcpy(arena_alloc(arena, sizeof claim), &claim, sizeof claim);
            const Claim *first = *slot;
            if (first->config == i || !are_other_runs(first, &claim))
                continue;
            if (!named || first->named)
                why[i] = shared_log_text(arena, configs[first->config], folder);
            if (!first->named || named)
                why[first->config] = shared_log_text(arena, config, folder);
        }
    }
    return why;
}
