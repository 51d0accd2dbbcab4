/* The gate over several configs and folders. */
#include "base/path.h"
#include "base/str.h"
#include "commands/gate/gate.h"
#include "load/operands.h"
#include "runs/judge/blocking.h"
#include "runs/judge/gate.h"

typedef struct {
    Visitor visitor;
    cvsconf_context *context;
    const char *const *paths;
    size_t path_count;
    cvsconf_results **result;
    bool calibrating;

    Arena *arena;
    Options options;
    cvsconf_results *handle;
    Map seen; /* by real path */
} SiteCall;

typedef struct {
    SiteCall *call;
    const Config *config;
} Candidate;

static void add_entry(SiteCall *call, const char *path, const Config *config, const char *why_not) {
    SiteResults *site = &call->handle->site;
    const ConfigResults entry = {.path = arena_string(call->arena, path),
                                 .config = config,
                                 .why_not = why_not ? arena_string(call->arena, why_not) : NULL};
    ARENA_PUSH(call->arena, site->configs, site->count, entry);
}

static void note_unreadable(Visitor *visitor, const char *path, const char *message) {
    SiteCall *call = (SiteCall *)visitor;
    if (call->calibrating)
        arena_fail(call->arena, CVSCONF_READ_FAILED, "%s; nothing was written", message);
    add_entry(call, path, NULL, message);
    call->handle->incomplete = true;
    Text notice = text_for_people(call->arena, &call->options.notices);
    text_line(&notice, "cvsconf: %s", message);
    text_flush(&notice);
}

static void ignore_skipped(Visitor *visitor, const char *path, const char *kind) {
    (void)visitor, (void)path, (void)kind;
}

static void check_candidate(Arena *arena, void *data) {
    const Candidate *candidate = data;
    api_require_judgeable(arena, candidate->config, &candidate->call->options.notices, candidate->call->calibrating);
}

/* NULL if its runs can be judged. A report is read without stderr, so this names the first error too. */
static const char *why_not_judgeable(SiteCall *call, Arena *arena, const Config *config) {
    const cvsconf_status status = arena_try(arena, check_candidate, &(Candidate){call, config});
    if (status == CVSCONF_OK)
        return NULL;
    const char *why = arena_failure(arena);
    if (status != CVSCONF_BAD_INPUT && status != CVSCONF_UNSUPPORTED)
        arena_fail(arena, status, "%s", why);
    const BlockingFindings blocking = blocking_findings(arena, config, call->calibrating);
    if (status == CVSCONF_UNSUPPORTED || blocking.count == 0)
        return why;
    const Finding *first = blocking.items[0];
    return arena_format(arena, "%zu error%s must be fixed first. In %s: %s", blocking.count, plural(blocking.count),
                        path_name(first->place.source->path), first->message);
}

/* `validate` also visits a faulty file that is plainly no training config. That has no run to judge. */
static bool stands_for_a_run(const Load *load) {
    const FileKind kind = load->identity.kind;
    if (kind == FILE_THRESHOLDS || kind == FILE_CLUSTER)
        return false;
    const Suite *suite = load->identity.suite;
    return !load->training_only || (kind != FILE_UNCHECKED_CONFIG && kind != FILE_YAML && (!suite || suite->training));
}

/* The visited config does not outlast its visit. It is loaded anew from the same bytes, which may be stdin's. */
static const Config *load_to_keep(SiteCall *call, const InputFile *given) {
    const Bytes text = given->file.content;
    Load load = {
        .files = {{arena_string(call->arena, given->path), file_from_memory(call->arena, text.bytes, text.size)}}};
    return load_config(call->arena, &call->options, &load);
}

static void add_config(Visitor *visitor, Arena *arena, const Load *load, const Config *config) {
    SiteCall *call = (SiteCall *)visitor;
    const InputFile *given = &load->files[SOURCE_CONFIG];
    /* By its folder's real path: two links to one file can each have their own name and threshold file. */
    const char *folder = file_real_path(arena, path_join(arena, path_folder(arena, given->path), "."));
    void **seen = map_slot(call->arena, &call->seen, str_concat(call->arena, folder, "/", path_name(given->path)));
    if (*seen || !stands_for_a_run(load))
        return;
    *seen = call;
    const char *why_not = why_not_judgeable(call, arena, config);
    const Config *kept = why_not && !call->calibrating ? NULL : load_to_keep(call, given);
    /* Its threshold file has been read again, and may have changed. */
    if (!why_not)
        why_not = why_not_judgeable(call, arena, kept);
    add_entry(call, given->path, why_not && !call->calibrating ? NULL : kept, why_not);
}

static void find_configs(Arena *arena, SiteCall *call) {
    call->visitor = (Visitor){add_config, ignore_skipped, .fail = note_unreadable};
    call->arena = arena;
    call->handle = arena_alloc(arena, sizeof *call->handle);
    call->handle->arena = arena;
    visit_configs(arena, &call->options, call->paths, call->path_count, &call->visitor);
    if (call->handle->site.count == 0)
        note_unreadable(&call->visitor, call->paths[0], "found no training config to judge");
}

SiteResults api_site_to_calibrate(Arena *arena, const Options *options, PathList paths) {
    /* The options must last as long as the arena. */
    SiteCall *call = arena_alloc(arena, sizeof *call);
    *call = (SiteCall){.paths = paths.items, .path_count = paths.count, .calibrating = true, .options = *options};
    call->options.changed = call->options.fix = call->options.diff = false;
    find_configs(arena, call);
    return call->handle->site;
}

static cvsconf_results *gate_several(Arena *arena, SiteCall *call) {
    find_configs(arena, call);
    gate_site(arena, &call->handle->site, &call->options);
    return call->handle;
}

static cvsconf_results *gate_file(Arena *arena, SiteCall *call) {
    Load load = load_from_path(arena, arena_string(arena, call->paths[0]));
    const Config *config = load_config(arena, &call->options, &load);
    api_require_judgeable(arena, config, &call->options.notices, false);
    return api_gate_one(arena, config, &call->options);
}

static void gate_paths(Arena *arena, void *data) {
    SiteCall *call = data;
    require_argument(arena, call->result, "the place for the result");
    require_paths(arena, call->paths, call->path_count);
    call->options = call->context->options;
    call->options.changed = false;
    api_check_gate_options(arena, &call->options);
    const bool one_file = call->path_count == 1 && (str_equal(call->paths[0], "-") || !file_is_folder(call->paths[0]));
    *call->result = one_file ? gate_file(arena, call) : gate_several(arena, call);
}

cvsconf_status cvsconf_gate_paths(cvsconf_context *context, const char *const *paths, size_t count,
                                  cvsconf_results **results) {
    if (results)
        *results = NULL;
    SiteCall call = {.context = context, .paths = paths, .path_count = count, .result = results};
    return call_run(context, gate_paths, &call, true);
}
