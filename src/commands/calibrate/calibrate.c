/* The `calibrate` command: writes the new limits to a file, to a sink, or into each config's own threshold file. */
#include <string.h>

#include "base/path.h"
#include "base/save.h"
#include "base/str.h"
#include "commands/calibrate/output.h"
#include "commands/calibrate/threshold_file.h"
#include "commands/edit/threshold_files.h"
#include "commands/gate/gate.h"
#include "load/load.h"

/* The file to write to, and whether the config reads it. */

static void refuse_file_of_others(Arena *arena, const char *own, const char *path) {
    ThresholdUsers users = {.arena = arena, .scratch = arena_child(arena)};
    *map_slot(arena, &users.excluded, file_real_path(arena, own)) = &users;
    threshold_users_search(&users, own, path);
    const char *user = map_get(&users.by_file, threshold_file_key(arena, path));
    if (user)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "%s uses %s, and its limits would change too; choose another name, or use --in-place, which gives "
                   "a config a file of its own; nothing was written",
                   user, path);
    if (!file_exists(path) && str_ends(path, THRESHOLDS_SUFFIX) && *threshold_lookups_beside(&users, path) > 0)
        arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                   "a config beside %s names no threshold file, so CVS would take this for its own or refuse it; "
                   "choose a name that does not end in " THRESHOLDS_SUFFIX ", or use --in-place; nothing was written",
                   path);
}

/* Fails the work if `path` cannot take the threshold file. */
static void check_target(const Config *config, const char *path) {
    Arena *arena = config->arena;
    const char *own = config->sources[SOURCE_CONFIG]->path;
    for (size_t role = 0; role < SOURCE_ROLES; role++) {
        if (role != SOURCE_THRESHOLDS && config->sources[role] && file_is_same(path, config->sources[role]->path))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                       "%s is the config or its cluster file, not a threshold file; choose another name", path);
    }
    if (file_is_folder(path))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is a folder; name the threshold file itself", path);
    refuse_file_of_others(arena, own, path);
}

/* What threshold_json must say to name `target`; both arguments are resolved. */
static const char *name_from(const char *folder, const char *target) {
    return folder[1] && path_within(target, folder) ? target + strlen(folder) + 1 : target;
}

/* With an empty threshold_json, CVS takes the only threshold file beside the config. */
static bool has_other_sibling(Arena *arena, const char *folder, const char *name) {
    const ThresholdNames beside = threshold_names_in(folder_read(arena, folder));
    return beside.count > 1 || (beside.count == 1 && !str_equal(beside.first, name));
}

static void tell_if_not_enforced(const Config *config, Text *out) {
    if (!is_off(config->training->common->enforce_thresholds))
        return;
    text_line(out, "cvsconf: note: %s only records its figures, so the limits fail no run",
              config->sources[SOURCE_CONFIG]->path);
    text_line(out, "  help: in that config, write \"enforce_thresholds\": true");
}

static void say_what_the_config_needs(const Config *config, const char *path, Text *notices) {
    Arena *arena = config->arena;
    const char *config_path = config->sources[SOURCE_CONFIG]->path;
    const char *folder = file_resolved_path(arena, path_folder(arena, config_path));
    const char *name =
        name_from(folder, path_join(arena, file_resolved_path(arena, path_folder(arena, path)), path_name(path)));
    const Value *setting = config->training->common->threshold_json;
    const char *named = usable(setting) ? str_trimmed(arena, setting->text) : "";
    const bool is_sibling = !named[0] && !strchr(name, '/') && str_ends(name, THRESHOLDS_SUFFIX);
    const bool is_used = named[0] ? str_equal(file_resolved_path(arena, path_join(arena, folder, named)),
                                              file_resolved_path(arena, path))
                                  : is_sibling && !has_other_sibling(arena, folder, name);
    if (!is_used) {
        text_line(notices, "cvsconf: note: %s does not use %s yet%s", config_path, path,
                  is_sibling ? ", and CVS would refuse it while it names none of the threshold files beside it" : "");
        text_line(notices, "  help: in that config, write \"threshold_json\": %s", json_quoted(arena, name));
    }
    tell_if_not_enforced(config, notices);
}

/* Writes the file, and says what the config still needs for it to apply. */
static void save_threshold_file(const Calibration *calibration, const char *path, bool force, Text *notices) {
    Arena *arena = notices->arena;
    /* The notices are built first, so that a lack of memory cannot fail a call that has written its file. */
    SavedFile saved = {.path = path, .content = calibration_file(calibration)};
    const Source *read = calibration->config->sources[SOURCE_THRESHOLDS];
    if (read && !read->too_large && file_is_same(path, read->path))
        saved.original = read->stored;
    const Save save = save_prepare(save_lock(arena, NULL, 0, &notices->sink), &saved, 1, force);
    Text told = text_held_for(notices);
    text_line(&told, saved.unchanged ? "kept %s, which is the same" : "wrote %s", path);
    say_what_the_config_needs(calibration->config, path, &told);
    save_commit(save);
    save_tell(save, &told, notices);
}

/* One config. */

struct cvsconf_calibration {
    Arena *arena;
    const JsonNode *tree;
};

typedef struct {
    cvsconf_context *context;
    const cvsconf_config *config;
    const char *path;
    const cvsconf_sink *sink;
    cvsconf_calibration **result; /* NULL if it is not wanted */
} CalibrateCall;

static FileKind kind_of_file(Arena *arena, const char *path) {
    const FileRead file = file_read(arena, path);
    /* A file without a single key holds no config, whatever its name suggests. */
    if (file.fault || !memchr(file.content.bytes, ':', file.content.size))
        return FILE_UNRELATED;
    Load load = {.files = {[SOURCE_CONFIG] = {path, file}}, .training_only = true};
    load_config(arena, &(Options){.user = "user"}, &load);
    return load.identity.kind;
}

/* --force is for an old threshold file. A config at that path is a typo, and would be lost. */
static void refuse_any_config(Arena *arena, const Config *config, const char *path) {
    const FileKind kind = kind_of_file(arena, path);
    const Source *own = config->sources[SOURCE_THRESHOLDS];
    const bool doubtful = kind == FILE_MAYBE_CONFIG || kind == FILE_YAML;
    if (kind == FILE_CONFIG || kind == FILE_OLDER_CONFIG || kind == FILE_UNCHECKED_CONFIG || kind == FILE_CLUSTER ||
        (doubtful && !(own && file_is_same(own->path, path))))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is a %s, not a threshold file; choose another name", path,
                   kind == FILE_CLUSTER ? "cluster file" : "config");
}

static cvsconf_calibration *handle_of(Arena *arena, const Calibration *calibration) {
    Text json = text_new(arena);
    calibration_write_json(calibration, &json);
    cvsconf_calibration *handle = arena_alloc(arena, sizeof *handle);
    *handle = (cvsconf_calibration){arena, json_parse_trusted(arena, "the calibration", text_bytes(&json))};
    return handle;
}

static void run_calibrate(Arena *arena, void *data) {
    const CalibrateCall *call = data;
    const Config *config = judgeable_config(arena, call->context, call->config, true);
    const Options *options = &call->context->options;
    if (call->path) {
        refuse_any_config(arena, config, call->path);
        check_target(config, call->path);
    }
    Text notices = text_for_people(arena, &options->notices);
    const HeldConfig *held = &(HeldConfig){.loaded = config};
    Calibration calibration = *calibrations_read(arena, &held, 1, options);
    calibration.config = config;
    calibration_set_limits(&calibration);
    calibration_write_text(&calibration, &notices);
    text_flush(&notices);
    if (calibration.refusal)
        arena_fail(arena, CVSCONF_BAD_INPUT, "%s; nothing was written", calibration.refusal);
    cvsconf_calibration *handle = call->result ? handle_of(arena, &calibration) : NULL;
    if (call->path) {
        save_threshold_file(&calibration, call->path, options->force, &notices);
        text_flush(&notices);
    } else {
        Text out = text_to_sink(arena, call->sink);
        const Bytes file = calibration_file(&calibration);
        text_add_bytes(&out, file.bytes, file.size);
        text_flush(&out);
    }
    if (call->result)
        *call->result = handle;
}

cvsconf_status cvsconf_calibrate(cvsconf_context *context, const cvsconf_config *config, const char *path,
                                 const cvsconf_sink *sink) {
    return call_run(context, run_calibrate, &(CalibrateCall){context, config, path, sink, NULL}, false);
}

cvsconf_status cvsconf_calibrate_runs(cvsconf_context *context, const cvsconf_config *config, const char *path,
                                      const cvsconf_sink *sink, cvsconf_calibration **calibration) {
    if (!calibration)
        return call_refuse_null(context);
    *calibration = NULL;
    return call_run(context, run_calibrate, &(CalibrateCall){context, config, path, sink, calibration}, true);
}

const cvsconf_value *cvsconf_calibration_tree(const cvsconf_calibration *calibration) {
    return calibration ? calibration->tree : NULL;
}

void cvsconf_calibration_free(cvsconf_calibration *calibration) {
    if (calibration)
        arena_free(calibration->arena);
}

/* --in-place: each config gets its limits in a threshold file of its own. */

/* A draft of the config that borrows nothing from it, and changes no threshold file yet. */
static ConfigDraft unchanged_draft(Arena *arena, const Config *config, const Options *options) {
    ConfigDraft draft = {.arena = arena,
                         .path = arena_string(arena, config->sources[SOURCE_CONFIG]->path),
                         .suite = config->suite,
                         .changes = arena_alloc(arena, sizeof(Text)),
                         .context = options,
                         .threshold_name =
                             arena_string(arena, str_trimmed(arena, config->training->common->threshold_json->text))};
    *draft.changes = text_new(arena);
    return draft;
}

static void start_file(Arena *arena, void *draft) {
    (void)arena;
    start_threshold_file(draft);
}

static const char *open_threshold_file(const Config *config, ConfigDraft *draft) {
    Arena *arena = draft->arena;
    const Source *source = config->sources[SOURCE_THRESHOLDS];
    if (source) {
        draft->threshold_path = arena_string(arena, source->path);
        draft->threshold_stored = bytes_copy(arena, source->stored);
        return NULL;
    }
    config_draft_wake(draft);
    const bool refused = refusal_of(draft->arena, start_file, draft);
    config_draft_rest(draft);
    return refused ? "it has no threshold file that can be read or made; name one, old or new, in its threshold_json"
                   : NULL;
}

/* Gives the draft its new threshold file. Returns why it cannot have one, or NULL. */
static const char *calibrate_draft(const Calibration *calibration, ConfigDraft *draft, bool force) {
    Arena *arena = draft->arena;
    const size_t loosened = calibration->loosened_count;
    if (calibration->refusal)
        return arena_string(arena, calibration->refusal);
    if (loosened > 0 && !force)
        return arena_format(arena,
                            "%zu measured or hand-set limit%s would be looser by more than the margin; if the run is "
                            "as good as it should be, pass --force",
                            loosened, plural(loosened));
    const Bytes text = calibration_file_in_place(calibration);
    if (!text.bytes)
        return "its threshold file repeats a key; fix that first, with the help of `cvsconf validate`";
    draft->stored = bytes_copy(arena, calibration->config->sources[SOURCE_CONFIG]->stored);
    draft->config = resting_file(arena, draft->path, draft->stored);
    const char *fault = open_threshold_file(calibration->config, draft);
    if (fault)
        return fault;
    draft->thresholds = arena_alloc(arena, sizeof *draft->thresholds);
    draft->thresholds->draft = resting_file(arena, draft->threshold_path, bytes_copy(arena, text));
    draft->threshold_count = 1;
    return NULL;
}

typedef struct {
    PathList paths;
    bool *complete;
} InPlaceCall;

/* One pass over a site: the files to write, and the messages about them. */
typedef struct {
    Arena *arena;
    const Options *options;
    UserConfigs owned; /* also those that are left as they are, since they still use their threshold files */
    Text *reports;     /* for each of `owned` */
    FileChanges changes;
    Text told, refusals;
} SitePass;

static void name_as_left(SitePass *pass, const char *path, const char *why) {
    text_line(&pass->refusals, "cvsconf: %s is left as it is: %s", path, why);
}

static ConfigDraft *add_draft(SitePass *pass, const Config *config) {
    pass->reports[pass->owned.count] = text_held_for(&pass->told);
    ARENA_PUSH(pass->arena, pass->owned.drafts, pass->owned.count, unchanged_draft(pass->arena, config, pass->options));
    return &pass->owned.drafts[pass->owned.count - 1];
}

static void calibrate_config(SitePass *pass, const Config *config, Calibration calibration) {
    calibration.config = config;
    calibration_set_limits(&calibration);
    ConfigDraft *draft = add_draft(pass, config);
    Text own = text_part_of(&pass->told, config->arena), *report = &own;
    text_mark(report, WRAP_NEVER);
    text_say(report, BOLD, "%s:", draft->path);
    text_add_char(report, '\n');
    calibration_write_text(&calibration, report);
    const char *why_not = calibrate_draft(&calibration, draft, pass->options->force);
    if (why_not)
        name_as_left(pass, draft->path, why_not);
    else
        tell_if_not_enforced(config, report);
    text_add_text(&pass->reports[pass->owned.count - 1], report);
}

/* Only all configs together tell whose logs are whose. Their results are freed before any file is placed or written. */
static void draft_site(SitePass *pass, PathList paths) {
    Arena *loads = arena_child(pass->arena), *scratch = arena_child(loads);
    const SiteResults site = site_to_calibrate(loads, pass->options, paths);
    const HeldConfig **configs = NULL;
    size_t count = 0;
    for (const ConfigResults *entry = site.configs; entry < site.configs + site.count; entry++) {
        if (!entry->why_not)
            ARENA_PUSH(loads, configs, count, entry->held);
    }
    const Calibration *next = calibrations_read(loads, configs, count, pass->options);
    pass->reports = arena_array(pass->arena, site.count, sizeof *pass->reports);
    for (const ConfigResults *entry = site.configs; entry < site.configs + site.count; entry++) {
        arena_clear(scratch);
        const Config *config = held_config(scratch, entry->held);
        if (!entry->why_not) {
            calibrate_config(pass, config, *next++);
            continue;
        }
        name_as_left(pass, entry->path, entry->why_not);
        if (config->training->common && usable(config->training->common->threshold_json))
            add_draft(pass, config);
    }
    arena_clear(loads);
}

static void add_changes(SitePass *pass, const ConfigDraft *draft, Map *seen) {
    const FileChanges files = changed_files(draft, seen);
    text_add(&pass->told, text_string(draft->changes));
    for (const Change *file = files.items; file && file < files.items + files.count; file++) {
        const char *done = file->before.bytes ? "changed" : "wrote";
        const char *planned = file->before.bytes ? "would change" : "would write";
        text_whole_line(&pass->told, 0, str_concat(pass->arena, pass->options->diff ? planned : done, " ", file->path));
        ARENA_PUSH(pass->arena, pass->changes.items, pass->changes.count, *file);
    }
    const bool is_same = draft->threshold_stored.bytes &&
                         str_equal(draft->threshold_stored.bytes, draft->thresholds->draft.source->text.bytes);
    if (files.count == 0)
        text_whole_line(&pass->told, 0,
                        str_concat(pass->arena, is_same ? "nothing to change in " : "shares these limits in ",
                                   draft->threshold_path, ""));
}

static SitePass pass_over_site(PathList paths, const Options *options, const Text *reader, const Text *notices) {
    SitePass pass = {reader->arena, options, .told = text_held_for(reader), .refusals = text_held_for(notices)};
    draft_site(&pass, paths);
    place_threshold_files(pass.arena, pass.owned);
    Map seen = {0};
    for (size_t i = 0; i < pass.owned.count; i++) {
        if (pass.told.size > 0 && pass.reports[i].size > 0)
            text_add_char(&pass.told, '\n');
        text_add(&pass.told, text_string(&pass.reports[i]));
        if (pass.owned.drafts[i].threshold_count > 0)
            add_changes(&pass, &pass.owned.drafts[i], &seen);
    }
    return pass;
}

static bool print_patch(PathList paths, const Options *options, Text *out, Text *notices) {
    SitePass pass = pass_over_site(paths, options, notices, notices);
    const bool complete = pass.refusals.size == 0;
    for (size_t i = 0; i < pass.changes.count; i++)
        write_patch(&pass.changes.items[i], out, notices);
    text_flush(out);
    text_release(&pass.told, notices);
    text_release(&pass.refusals, notices);
    return complete;
}

static bool write_in_place(PathList paths, const Options *options, Text *out, Text *notices) {
    Lock *lock = save_lock(out->arena, paths.items, paths.count, &options->notices);
    SitePass pass;
    SavedFile *files;
    do {
        pass = pass_over_site(paths, options, out, notices);
        files = files_to_save(out->arena, pass.changes);
    } while (!save_lock_covers(lock, files, pass.changes.count));
    const bool complete = pass.refusals.size == 0;
    const Save save = save_prepare(lock, files, pass.changes.count, true);
    save_commit(save);
    save_tell(save, &pass.told, out);
    save_tell(save, &pass.refusals, notices);
    return complete;
}

static void calibrate_in_place(const WriteCall *command, Text *out) {
    const InPlaceCall *call = command->subject;
    const Options *options = &command->context->options;
    require_argument(out->arena, call->complete, "the place for the result");
    require_paths(out->arena, call->paths.items, call->paths.count);
    for (size_t i = 0; i < call->paths.count; i++) {
        if (str_equal(call->paths.items[i], "-"))
            arena_fail(out->arena, CVSCONF_BAD_ARGUMENT, "a config from standard input cannot be calibrated in place");
    }
    Text notices = text_for_people(out->arena, &options->notices);
    *call->complete = (options->diff ? print_patch : write_in_place)(call->paths, options, out, &notices);
}

cvsconf_status cvsconf_calibrate_in_place(cvsconf_context *context, const char *const *paths, size_t count,
                                          const cvsconf_sink *sink, bool *complete) {
    if (complete)
        *complete = false;
    return call_write(
        (WriteCall){calibrate_in_place, context, sink, .subject = &(InPlaceCall){{paths, count}, complete}});
}
