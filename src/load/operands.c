#include "load/operands.h"

#include "base/str.h"
#include "load/search.h"
#include "training/thresholds.h"

typedef struct {
    Arena *arena;
    Arena *scratch; /* of one config */
    Options *options;
    Visitor *visitor;
    FileRead cluster;        /* read once for all */
    const char **companions; /* the threshold and cluster files that were named */
    size_t companion_count;
    Map visited; /* only with the option `changed` */
    size_t configs, failures;
} Walk;

/* How a file came to be looked at, and so what else than a config it may be without a finding. */
typedef enum { NAMED_ALONE, NAMED_WITH_OTHERS, NAMED_AS_CHANGED, FOUND_IN_FOLDER, FOUND_FOR_COMPANIONS } Origin;

static bool was_found(Origin origin) {
    return origin == FOUND_IN_FOLDER || origin == FOUND_FOR_COMPANIONS;
}

static void fail(Walk *walk, const char *what, const char *path, const char *why) {
    walk->failures++;
    walk->visitor->fail(walk->visitor, arena_format(walk->scratch, "%s %s: %s", what, path, why));
}

static bool passes_over(Walk *walk, const char *path, FileKind kind, Origin origin) {
    if ((origin == NAMED_WITH_OTHERS || origin == NAMED_AS_CHANGED) &&
        (kind == FILE_THRESHOLDS || kind == FILE_CLUSTER)) {
        ARENA_PUSH(walk->arena, walk->companions, walk->companion_count, path);
        return true;
    }
    return (origin == NAMED_AS_CHANGED || was_found(origin)) && kind != FILE_CONFIG;
}

static bool uses_companion(const Walk *walk, const Config *config) {
    const Source *thresholds = config->sources[SOURCE_THRESHOLDS];
    for (size_t i = 0; thresholds && i < walk->companion_count; i++) {
        if (file_is_same(thresholds->path, walk->companions[i]))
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

static void visit_folder(Walk *walk, const char *folder, Origin origin);

/* Most operands are files, so a folder is looked for only where reading has failed. */
static void visit_unreadable(Walk *walk, const Given *given, Origin origin) {
    if (!was_found(origin) && file_is_folder(given->path))
        visit_folder(walk, given->path, FOUND_IN_FOLDER);
    else if (!was_found(origin) || (origin == FOUND_IN_FOLDER && file_is_regular(given->path)))
        fail(walk, "cannot read", given->path, given->file.fault);
}

static void visit_path(Walk *walk, const char *path, Origin origin) {
    Arena *arena = walk->scratch;
    arena_clear(arena);
    if (was_found(origin) && str_ends(path, THRESHOLDS_SUFFIX))
        return;
    Load load = {.files = {[SOURCE_CONFIG] = read_operand(arena, path), [SOURCE_CLUSTER] = {.file = walk->cluster}}};
    const Given *own = &load.files[SOURCE_CONFIG];
    if (own->file.fault)
        visit_unreadable(walk, own, origin);
    if (own->file.fault ||
        (plainly_thresholds(path, own->file.content) && passes_over(walk, path, FILE_THRESHOLDS, origin)))
        return;
    const Config *config = load_config(arena, walk->options, &load);
    if (passes_over(walk, path, load.kind, str_equal(path, "-") ? NAMED_ALONE : origin) ||
        (origin == FOUND_FOR_COMPANIONS && !uses_companion(walk, config)) || !is_first_visit(walk, path))
        return;
    walk->configs++;
    walk->visitor->visit(walk->visitor, arena, &load, config);
}

static void visit_folder(Walk *walk, const char *folder, Origin origin) {
    Search search = {0};
    search_folder(walk->arena, folder, &search);
    const size_t before = walk->configs + walk->failures;
    for (size_t i = 0; i < search.count; i++) {
        if (!search.files[i].fault)
            visit_path(walk, search.files[i].path, origin);
        else if (origin == FOUND_IN_FOLDER)
            fail(walk, "cannot read", search.files[i].path, search.files[i].fault);
    }
    if (walk->configs + walk->failures == before && !walk->options->changed)
        fail(walk, "found no config in", folder, "it holds no JSON file of a CVS training suite");
}

void visit_configs(Arena *arena, Options *options, const char *const *paths, size_t count, Visitor *visitor) {
    Walk walk = {.arena = arena, .scratch = arena_child(arena), .options = options, .visitor = visitor};
    /* A cluster file that is being mended must be read anew for each config. */
    if (options->cluster_file && !options->fix)
        walk.cluster = cluster_read(arena, options->cluster_file);
    const Origin named = options->changed ? NAMED_AS_CHANGED : count > 1 ? NAMED_WITH_OTHERS : NAMED_ALONE;
    for (size_t i = 0; i < count; i++)
        visit_path(&walk, paths[i], named);
    if (options->changed && walk.companion_count > 0)
        visit_folder(&walk, ".", FOUND_FOR_COMPANIONS);
    if (walk.configs || options->changed)
        return;
    /* With no config beside them, each is told what it is. */
    for (size_t i = 0; i < walk.companion_count; i++)
        visit_path(&walk, walk.companions[i], NAMED_ALONE);
}
