/* The file that `calibrate` writes to, and whether the config reads it. */
#include "base/path.h"
#include "base/save.h"
#include "base/str.h"
#include "calibrate/calibration.h"

void calibration_check_target(const Config *config, const char *path) {
    Arena *arena = config->arena;
    for (size_t role = 0; role < SOURCE_ROLES; role++) {
        if (role != SOURCE_THRESHOLDS && config->sources[role] && file_is_same(path, config->sources[role]->path))
            arena_fail(arena, CVSCONF_BAD_ARGUMENT,
                       "%s is the config or its cluster file, not a threshold file; choose another name", path);
    }
    if (file_is_folder(path))
        arena_fail(arena, CVSCONF_BAD_ARGUMENT, "%s is a folder; name the threshold file itself", path);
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

static void say_what_the_config_needs(const Config *config, const char *path, Text *notices) {
    Arena *arena = config->arena;
    const char *config_path = config->sources[SOURCE_CONFIG]->path;
    const char *folder = file_resolved_path(arena, path_folder(arena, config_path));
    const char *name =
        name_from(folder, path_join(arena, file_resolved_path(arena, path_folder(arena, path)), path_name(path)));
    const Value *setting = config->common->threshold_json;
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
    if (is_off(config->common->enforce_thresholds)) {
        text_line(notices, "cvsconf: note: %s only records its figures, so the limits fail no run", config_path);
        text_line(notices, "  help: in that config, write \"enforce_thresholds\": true");
    }
}

void calibration_save(const Calibration *calibration, const char *path, bool force, Text *notices) {
    Arena *arena = notices->arena;
    Text file = text_new(arena);
    calibration_write_file(calibration, &file);
    /* All is worded first, so that a lack of memory cannot fail a call that has written its file. */
    SavedFile saved = {.path = path, .content = text_bytes(&file)};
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
