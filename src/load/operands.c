/* Walks the operands of `validate`, loading each config and handing it to a Visitor. */
#include "load/operands.h"

#include <stdatomic.h>

#include "base/path.h"
#include "base/save.h"
#include "base/str.h"
#include "base/tasks.h"
#include "load/search.h"
#include "training/limits/thresholds.h"

typedef struct {
    const char **paths;
    size_t count;
} CompanionPaths;

/* How a file was chosen. That decides whether it gets a finding for not being a config. */
typedef enum {
    NAMED_ALONE,
    NAMED_WITH_OTHERS,
    NAMED_AS_CHANGED,
    FOUND_IN_FOLDER,
    FOUND_FOR_COMPANIONS,
    UNUSED_COMPANION,
    UNUSED_NAMED_COMPANION
} PathOrigin;

/* The outcome for one file: it failed, it was skipped, it has a config to report, or the last two together. */
typedef struct {
    const char *path;
    PathOrigin origin;
    const char *failure, *skipped_kind;
    bool reported;
    const ConfigSummary *summary;
    bool assumed_distributed; /* it was checked as if a distributed config were among the others */
    const Config *kept;       /* NULL if it has to be loaded again */
    const InputFile *input;   /* standard input, which cannot be read again; else NULL */
} Visit;

typedef struct {
    Arena *arena;
    Arena *scratch; /* of one config */
    Arena *loaded;  /* of its load alone, which fixing it clears */
    Options *options;
    Visitor *visitor;
    FileRead cluster;         /* read once for all */
    const char *cluster_path; /* its real path, with the option `changed` */
    Site *site;               /* NULL unless configs are compared */
    Visit *held;              /* until the pass over the site */
    size_t held_count;
    void *keep_state;
    /* A companion is a threshold or cluster file. It is put off, as a config may bring it in and so check it. */
    CompanionPaths named_companions, found_companions;
    Map used_companions;
    Map changed, visited; /* by real path; only with the option `changed` */
    size_t configs, failures;
} Walk;

static bool is_unused(PathOrigin origin) {
    return origin == UNUSED_COMPANION || origin == UNUSED_NAMED_COMPANION;
}

static bool was_found(PathOrigin origin) {
    return origin == FOUND_IN_FOLDER || origin == FOUND_FOR_COMPANIONS || is_unused(origin);
}

/* Whether the user picked the file as one to check. */
static bool was_picked(PathOrigin origin) {
    return origin == NAMED_ALONE || origin == NAMED_WITH_OTHERS;
}

static void start_site(Walk *walk) {
    if (!walk->site && walk->visitor->keep)
        walk->site = site_new(walk->arena);
}

/* `config` may be NULL unless the visit is `reported`. */
static void tell(Walk *walk, const Visit *visit, const Load *load, const Config *config) {
    Visitor *visitor = walk->visitor;
    if (visit->failure)
        visitor->fail(visitor, visit->path, visit->failure);
    if (visit->skipped_kind)
        visitor->skip(visitor, visit->input ? visit->input->path : visit->path, visit->skipped_kind);
    if (visit->reported)
        visitor->visit(visitor, walk->scratch, load, config);
}

static void tell_or_hold(Walk *walk, Visit visit, const Load *load, const Config *config) {
    if (!walk->site) {
        tell(walk, &visit, load, config);
        return;
    }
    visit.kept = visit.reported ? walk->visitor->keep(walk->visitor, &walk->keep_state, walk->arena, config) : NULL;
    ARENA_PUSH(walk->arena, walk->held, walk->held_count, visit);
}

static void fail(Walk *walk, const char *what, const char *path, const char *why) {
    walk->failures++;
    tell_or_hold(walk, (Visit){path, .failure = arena_format(walk->arena, "%s %s: %s", what, path, why)}, NULL, NULL);
}

/* Returns whether the file is left until the configs have been read. */
static bool defer_companion(Walk *walk, const char *path, FileKind kind, PathOrigin origin) {
    const bool companion =
        kind == FILE_THRESHOLDS || kind == FILE_CLUSTER || (kind == FILE_CUT_OFF && origin != NAMED_WITH_OTHERS);
    if (!companion || origin == NAMED_ALONE || is_unused(origin))
        return false;
    CompanionPaths *list = was_found(origin) ? &walk->found_companions : &walk->named_companions;
    if (origin != FOUND_FOR_COMPANIONS)
        ARENA_PUSH(walk->arena, list->paths, list->count, path);
    return true;
}

/* The normal paths of the files that a config has brought in; NULL where it has none. */
typedef struct {
    const char *paths[SOURCE_ROLES];
} UsedCompanions;

static UsedCompanions companions_of(Arena *arena, const Config *config) {
    UsedCompanions used = {0};
    for (size_t role = SOURCE_THRESHOLDS; role < SOURCE_ROLES; role++)
        used.paths[role] = config->sources[role] ? path_normal(arena, config->sources[role]->path) : NULL;
    return used;
}

static void count_config(Walk *walk, UsedCompanions used) {
    walk->configs++;
    for (size_t role = SOURCE_THRESHOLDS; role < SOURCE_ROLES; role++) {
        if (used.paths[role] && !map_get(&walk->used_companions, used.paths[role]))
            *map_slot(walk->arena, &walk->used_companions, arena_string(walk->arena, used.paths[role])) = walk;
    }
}

static bool uses_changed_file(const Walk *walk, const Config *config) {
    for (size_t role = SOURCE_THRESHOLDS; role < SOURCE_ROLES; role++) {
        if (config->sources[role] &&
            map_get(&walk->changed, file_real_path(walk->scratch, config->sources[role]->path)))
            return true;
    }
    return false;
}

/* With changed files, a config can be reached both by its name and through its threshold file. */
static bool is_first_visit(Walk *walk, const char *path) {
    if (!walk->options->changed)
        return true;
    void **seen = map_slot(walk->arena, &walk->visited, file_real_path(walk->arena, path));
    const bool first = !*seen;
    *seen = walk;
    return first;
}

/* Of the files that nobody picked, a training config is reported, and any other file of CVS's if it is broken. */
static bool is_reported(FileKind kind, const Config *config, PathOrigin origin) {
    if (was_picked(origin) || kind == FILE_CONFIG || kind == FILE_OLDER_CONFIG)
        return true;
    if (kind == FILE_CLUSTER)
        return config->findings.errors + config->findings.warnings > 0;
    return !config->valid && kind != FILE_MAYBE_CONFIG && kind != FILE_UNRELATED;
}

static bool counts_as_skipped(FileKind kind, bool reported) {
    if (kind == FILE_UNCHECKED_CONFIG || kind == FILE_YAML)
        return true;
    return !reported && kind != FILE_THRESHOLDS && kind != FILE_CLUSTER;
}

static void visit_folder(Walk *walk, const char *folder, PathOrigin origin);

/* Most operands are files, so a folder is looked for only where reading has failed. */
static void visit_unreadable(Walk *walk, const InputFile *given, PathOrigin origin) {
    const char *path = given->path;
    if (origin == FOUND_FOR_COMPANIONS)
        return;
    if (!was_found(origin) && file_is_folder(path))
        visit_folder(walk, path, FOUND_IN_FOLDER);
    else if (was_found(origin) && file_is_special(path))
        tell_or_hold(walk, (Visit){path, .skipped_kind = identity_name(&(Identity){.kind = FILE_UNRELATED})}, NULL,
                     NULL);
    else
        fail(walk, "cannot read", path, given->file.fault);
}

static Load load_of(const Walk *walk, Arena *arena, const char *path, PathOrigin origin, const InputFile *input) {
    const FileSet *unsaved = walk->options->unsaved;
    const InputFile given = input     ? *input
                            : unsaved ? (InputFile){path, file_set_read(arena, unsaved, path)}
                                      : read_operand(arena, path);
    return (Load){.files = {[SOURCE_CONFIG] = given, [SOURCE_CLUSTER] = {.file = walk->cluster}},
                  .training_only = !was_picked(origin),
                  .takes_cluster = origin == NAMED_ALONE || origin == UNUSED_NAMED_COMPANION};
}

static const ConfigSummary *add_to_site(Walk *walk, FileKind kind, const Config *config) {
    return walk->site && kind == FILE_CONFIG && config->suite
               ? site_add(walk->site, config, summary_for_site(walk->arena, config))
               : NULL;
}

static const InputFile *read_input(Arena *arena) {
    InputFile *input = arena_alloc(arena, sizeof *input);
    *input = read_operand(arena, "-");
    return input;
}

static void visit_path(Walk *walk, const char *path, PathOrigin origin) {
    Arena *arena = walk->scratch;
    arena_clear(arena);
    if (was_found(origin) && str_ends(path, THRESHOLDS_SUFFIX) && defer_companion(walk, path, FILE_THRESHOLDS, origin))
        return;
    /* A changed cluster file is known by its path, since it may be too broken to recognise. */
    if (origin == NAMED_AS_CHANGED && walk->cluster_path &&
        str_equal(file_real_path(arena, path), walk->cluster_path) && defer_companion(walk, path, FILE_CLUSTER, origin))
        return;
    const InputFile *input = str_equal(path, "-") ? read_input(walk->arena) : NULL;
    if (input)
        origin = NAMED_ALONE;
    Load load = load_of(walk, arena, path, origin, input);
    load.beside_distributed = walk->site; /* as in most sites; report_held_visits() puts the others right */
    const InputFile *own = &load.files[SOURCE_CONFIG];
    /* Most YAML in a folder is other programs', and is neither reported nor counted. */
    const bool found_yaml = was_found(origin) && is_yaml_name(path);
    if (own->file.fault && !found_yaml)
        visit_unreadable(walk, own, origin);
    if (own->file.fault ||
        (plainly_thresholds(path, own->file.content) && defer_companion(walk, path, FILE_THRESHOLDS, origin)))
        return;
    arena_clear(walk->loaded);
    const Config *config = load_config(walk->loaded, walk->options, &load);
    const FileKind kind = load.identity.kind;
    if (found_yaml && (kind != FILE_YAML || !load.identity.title))
        return;
    if (defer_companion(walk, path, kind, origin))
        return;
    if ((origin == FOUND_FOR_COMPANIONS && !uses_changed_file(walk, config)) || !is_first_visit(walk, path)) {
        add_to_site(walk, kind, config);
        return;
    }
    const bool reported = is_reported(kind, config, origin);
    if (reported) {
        count_config(walk, companions_of(arena, config));
        if (walk->visitor->amend)
            config = walk->visitor->amend(walk->visitor, arena, &load, config);
    }
    const Visit visit = {path,
                         origin,
                         .skipped_kind = counts_as_skipped(kind, reported) ? identity_name(&load.identity) : NULL,
                         .reported = reported,
                         .summary = add_to_site(walk, kind, config),
                         .assumed_distributed = config->training->beside_distributed,
                         .input = input};
    tell_or_hold(walk, visit, &load, config);
}

/* Loading many configs ahead, on several threads. Only a config without findings is taken from there: any other file
 * is left to visit_path(), which alone may learn secrets. So the output is the same on any number of threads. */

/* A thread takes as long to start as a few configs take to load. */
enum { PATHS_PER_THREAD = 64 };

typedef struct {
    const char *path;   /* NULL if it is not to be loaded */
    const Config *kept; /* NULL unless it has no findings */
    ConfigSummary *summary;
    UsedCompanions companions;
    bool assumed_distributed;
} Preloaded;

typedef struct {
    const Walk *walk;
    PathOrigin origin;
    Preloaded *files;
    atomic_long surplus; /* of files with findings, which are loaded twice, over those without */
} Preloading;

/* A load notes in its options what it has asked the system. */
typedef struct {
    Options options;
    void *keep_state;
} PreloadState;

static void preload_file(Worker *worker, void *data, size_t index) {
    Preloading *all = data;
    const Walk *walk = all->walk;
    const char *path = all->files[index].path;
    if (!path || all->surplus > PATHS_PER_THREAD)
        return;
    PreloadState *state = worker->state;
    if (!state) {
        state = worker->state = arena_alloc(worker->own, sizeof *state);
        state->options = *walk->options;
        state->options.threshold_folders = NULL;
        remember_threshold_folders(worker->own, &state->options);
    }
    Load load = load_of(walk, worker->scratch, path, all->origin, NULL);
    load.beside_distributed = load.only_if_clean = true;
    if (load.files[SOURCE_CONFIG].file.fault)
        return;
    const Config *config = load_config(worker->scratch, &state->options, &load);
    all->surplus += config ? -1 : 1;
    if (config && config->suite && load.identity.kind == FILE_CONFIG)
        all->files[index] =
            (Preloaded){path, walk->visitor->keep(walk->visitor, &state->keep_state, worker->arena, config),
                        summary_for_site(worker->arena, config), companions_of(worker->arena, config),
                        config->training->beside_distributed};
}

/* `paths` may hold NULLs. Returns NULL where threads would not pay, or the order of the loads matters. */
static Preloaded *preload(const Walk *walk, const char *const *paths, size_t count, PathOrigin origin) {
    const Options *options = walk->options;
    const size_t allowed = options->threads ? options->threads : DEFAULT_THREADS, useful = count / PATHS_PER_THREAD;
    if (!walk->site || options->fix || options->changed || allowed < 2 || useful < 2)
        return NULL;
    Preloading all = {walk, origin, .files = arena_array(walk->arena, count, sizeof(Preloaded))};
    for (size_t i = 0; i < count; i++) {
        const bool may_be_config = paths[i] && str_ends(paths[i], ".json") && !str_ends(paths[i], THRESHOLDS_SUFFIX);
        all.files[i].path = may_be_config ? paths[i] : NULL;
    }
    tasks_run(walk->arena, count, useful < allowed ? useful : allowed, preload_file, &all);
    return all.files;
}

static void visit_preloaded(Walk *walk, const Preloaded *file, const char *path, PathOrigin origin) {
    if (!file || !file->kept) {
        visit_path(walk, path, origin);
        return;
    }
    count_config(walk, file->companions);
    const Visit visit = {path,
                         origin,
                         .reported = true,
                         .summary = site_add(walk->site, file->kept, file->summary),
                         .assumed_distributed = file->assumed_distributed,
                         .kept = file->kept};
    ARENA_PUSH(walk->arena, walk->held, walk->held_count, visit);
}

static void load_again_and_tell(Walk *walk, const Visit *visit) {
    Load load = load_of(walk, walk->scratch, visit->path, visit->origin, visit->input);
    const char *fault = load.files[SOURCE_CONFIG].file.fault;
    if (fault) {
        tell(walk,
             &(Visit){visit->path, .failure = arena_format(walk->scratch, "cannot read %s: %s", visit->path, fault)},
             NULL, NULL);
        return;
    }
    load.beside_distributed = site_has_distributed(walk->site);
    load.summary = visit->summary;
    arena_clear(walk->loaded);
    const Config *config = load_config(walk->loaded, walk->options, &load);
    tell(walk, visit, &load, config);
}

/* Makes the pass over the site, and then the visits. Only a config whose findings may have changed is loaded again. */
static void report_held_visits(Walk *walk) {
    if (!walk->site)
        return;
    site_check(walk->site);
    for (size_t i = 0; i < walk->held_count; i++) {
        const Visit *visit = &walk->held[i];
        const bool outdated =
            summary_has_findings(visit->summary) || (visit->assumed_distributed && !site_has_distributed(walk->site));
        arena_clear(walk->scratch);
        if (visit->reported && (outdated || !visit->kept))
            load_again_and_tell(walk, visit);
        else
            tell(walk, visit, NULL, visit->kept);
    }
    walk->held = NULL;
    walk->held_count = 0;
}

static void visit_unused(Walk *walk, CompanionPaths companions, PathOrigin origin) {
    for (size_t i = 0; i < companions.count; i++) {
        if (!map_get(&walk->used_companions, path_normal(walk->arena, companions.paths[i])))
            visit_path(walk, companions.paths[i], origin);
    }
}

static void visit_folder(Walk *walk, const char *folder, PathOrigin origin) {
    Search search = {.with_yaml = origin == FOUND_IN_FOLDER};
    search_folder(walk->arena, folder, &search);
    const size_t before = walk->configs + walk->failures;
    walk->found_companions = (CompanionPaths){0};
    start_site(walk);
    const char **paths = arena_array(walk->arena, search.count, sizeof(const char *));
    for (size_t i = 0; i < search.count; i++)
        paths[i] = search.files[i].fault ? NULL : search.files[i].path;
    const Preloaded *files = preload(walk, paths, search.count, origin);
    for (size_t i = 0; i < search.count; i++) {
        if (paths[i])
            visit_preloaded(walk, files ? &files[i] : NULL, paths[i], origin);
        else if (origin == FOUND_IN_FOLDER)
            fail(walk, "cannot read", search.files[i].path, search.files[i].fault);
    }
    visit_unused(walk, walk->found_companions, UNUSED_COMPANION);
    if (walk->configs + walk->failures == before && !walk->options->changed)
        fail(walk, "found no config in", folder, "it holds no JSON file of a CVS suite that cvsconf checks");
}

/* A changed companion stands for the configs below the current folder that use it. */
static void visit_users_of_changed(Walk *walk) {
    for (size_t i = 0; i < walk->named_companions.count; i++)
        *map_slot(walk->arena, &walk->changed, file_real_path(walk->arena, walk->named_companions.paths[i])) = walk;
    if (walk->changed.count > 0)
        visit_folder(walk, ".", FOUND_FOR_COMPANIONS);
}

void visit_configs(Arena *arena, Options *options, const char *const *paths, size_t count, Visitor *visitor) {
    Walk walk = {.arena = arena,
                 .scratch = arena_child(arena),
                 .loaded = arena_child(arena),
                 .options = options,
                 .visitor = visitor};
    remember_threshold_folders(arena, options);
    /* A cluster file that is being fixed must be read anew for each config. */
    const char *cluster_file = context_cluster_file(options);
    if (cluster_file && !options->fix)
        walk.cluster = cluster_read(arena, cluster_file);
    if (cluster_file && options->changed)
        walk.cluster_path = file_real_path(arena, cluster_file);
    if (count > 1)
        start_site(&walk);
    const PathOrigin named = options->changed ? NAMED_AS_CHANGED : count > 1 ? NAMED_WITH_OTHERS : NAMED_ALONE;
    const Preloaded *files = preload(&walk, paths, count, named);
    for (size_t i = 0; i < count; i++)
        visit_preloaded(&walk, files ? &files[i] : NULL, paths[i], named);
    if (options->changed) {
        report_held_visits(&walk);
        visit_users_of_changed(&walk);
    }
    report_held_visits(&walk);
    walk.site = NULL; /* only companions are left */
    if (walk.configs || options->changed) {
        visit_unused(&walk, walk.named_companions, UNUSED_NAMED_COMPANION);
        return;
    }
    /* With no config beside them, a cluster file is checked alone, and a threshold file is told what it is. */
    for (size_t i = 0; i < walk.named_companions.count; i++)
        visit_path(&walk, walk.named_companions.paths[i], NAMED_ALONE);
}
