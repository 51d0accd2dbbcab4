#include <string.h>

#include "base/save.h"
#include "base/str.h"
#include "commands/calibrate/output.h"
#include "commands/edit/threshold_files.h"
#include "commands/gate/gate.h"
#include "load/load.h"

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
    const Config *config = api_judgeable_config(arena, call->context, call->config, true);
    const Options *options = &call->context->options;
    if (call->path) {
        refuse_any_config(arena, config, call->path);
        calibration_check_target(config, call->path);
    }
    Text notices = text_for_people(arena, &options->notices);
    Calibration calibration = *calibrations_read(arena, &config, 1, options);
    calibration_set_limits(&calibration);
    calibration_write_text(&calibration, &notices);
    text_flush(&notices);
    if (calibration.refusal)
        arena_fail(arena, CVSCONF_BAD_INPUT, "%s; nothing was written", calibration.refusal);
    cvsconf_calibration *handle = call->result ? handle_of(arena, &calibration) : NULL;
    if (call->path) {
        calibration_save(&calibration, call->path, options->force, &notices);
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

/* In place. */

typedef struct {
    PathList paths;
    bool *complete;
} InPlaceCall;

/* One pass over a site: the files to write, and what is to be told of them. */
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

static void calibrate_config(SitePass *pass, Calibration calibration, Arena *scratch) {
    Config config = *calibration.config;
    config.arena = scratch;
    calibration.config = &config;
    calibration_set_limits(&calibration);
    ConfigDraft *draft = add_draft(pass, &config);
    Text *report = &pass->reports[pass->owned.count - 1];
    text_mark(report, WRAP_NEVER);
    text_say(report, BOLD, "%s:", draft->path);
    text_add_char(report, '\n');
    calibration_write_text(&calibration, report);
    const char *why_not = calibrate_draft(&calibration, draft, pass->options->force);
    if (why_not)
        name_as_left(pass, draft->path, why_not);
    else
        tell_if_not_enforced(&config, report);
    arena_clear(scratch);
}

/* Only all configs together tell whose logs are whose. Their loads are freed before any file is placed or written. */
static void draft_site(SitePass *pass, PathList paths) {
    Arena *loads = arena_child(pass->arena), *scratch = arena_child(loads);
    const SiteResults site = api_site_to_calibrate(loads, pass->options, paths);
    const Config **configs = NULL;
    size_t count = 0;
    for (const ConfigResults *entry = site.configs; entry < site.configs + site.count; entry++) {
        if (!entry->why_not)
            ARENA_PUSH(loads, configs, count, entry->config);
    }
    const Calibration *next = calibrations_read(loads, configs, count, pass->options);
    pass->reports = arena_array(pass->arena, site.count, sizeof *pass->reports);
    for (const ConfigResults *entry = site.configs; entry < site.configs + site.count; entry++) {
        if (!entry->why_not) {
            calibrate_config(pass, *next++, scratch);
            continue;
        }
        name_as_left(pass, entry->path, entry->why_not);
        if (entry->config->training->common && usable(entry->config->training->common->threshold_json))
            add_draft(pass, entry->config);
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
