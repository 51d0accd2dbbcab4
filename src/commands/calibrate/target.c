/* The file that `calibrate` writes to, and whether the config reads it. */
#include "base/path.h"
#include "base/save.h"
#include "base/str.h"
#include "commands/calibrate/calibration.h"
#include "commands/edit/threshold_files.h"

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

void calibration_check_target(const Config *config, const char *path) {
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

void tell_if_not_enforced(const Config *config, Text *out) {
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

void calibration_save(const Calibration *calibration, const char *path, bool force, Text *notices) {
    Arena *arena = notices->arena;
    /* All is worded first, so that a lack of memory cannot fail a call that has written its file. */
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

/* In place. */

ConfigDraft unchanged_draft(Arena *arena, const Config *config, const Options *options) {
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
    const cvsconf_status status = arena_try(arena, start_file, draft);
    if (status == CVSCONF_BAD_ARGUMENT)
        return "it has no threshold file that can be read or made; name one, old or new, in its threshold_json";
    if (status != CVSCONF_OK)
        arena_fail(arena, status, "%s", arena_failure(arena));
    return NULL;
}

const char *calibrate_draft(const Calibration *calibration, ConfigDraft *draft, bool force) {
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
    draft->config = draft_new(arena, draft->path, draft->stored);
    const char *fault = open_threshold_file(calibration->config, draft);
    if (fault)
        return fault;
    draft->thresholds = arena_alloc(arena, sizeof *draft->thresholds);
    draft->thresholds->draft = draft_new(arena, draft->threshold_path, bytes_copy(arena, text));
    draft->threshold_count = 1;
    return NULL;
}
