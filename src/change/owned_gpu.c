/* --gpu on a user's config: its cells and its old threshold file stay. */
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "change/owned.h"
#include "json/writer.h"

/* `name` with the GPU at the start of its last part replaced. */
static const char *name_for_gpu(Arena *arena, const char *name, const Gpu *gpu) {
    const char *file = path_name(name);
    return str_concat(arena, arena_copy(arena, name, (size_t)(file - name)), str_lower(arena, gpu->name),
                      strchr(file, '_'));
}

static size_t count_cells(const JsonNode *root) {
    size_t count = 0;
    JSON_EACH (cell, root)
        count += !json_is_comment(cell);
    return count;
}

/* A file with other cells belongs to another config, whatever its name. */
static bool has_same_cells(ConfigDraft *draft, const char *path) {
    const FileRead file = file_read(draft->arena, path);
    Diag diag = {.arena = draft->arena};
    const JsonNode *other =
        file.fault ? NULL : json_parse(&diag, source_new(draft->arena, path, SOURCE_THRESHOLDS, file));
    Draft *own = &draft->thresholds[0].draft;
    if (!json_is(other, CVSCONF_OBJECT) || count_cells(other) != count_cells(own->root))
        return false;
    JSON_EACH (cell, other) {
        if (!json_is_comment(cell) && !draft_member(own, own->root, cell->key))
            return false;
    }
    return true;
}

static void change_threshold_file(ConfigDraft *draft, const Gpu *gpu) {
    Arena *arena = draft->arena;
    const char *name =
        draft->threshold_name[0] || !draft->threshold_count ? draft->threshold_name : path_name(draft->threshold_path);
    const Gpu *named = gpu_of_file(path_name(name));
    if (!named || named == gpu)
        return;
    const char *new_name = name_for_gpu(arena, name, gpu);
    const char *path = path_join(arena, path_folder(arena, draft->path), new_name);
    if (!draft->threshold_count || has_same_cells(draft, path)) {
        set_top_string(draft, "threshold_json", new_name);
        open_owned_thresholds(draft);
        text_line(draft->changes, "set threshold_json to %s%s", new_name,
                  file_exists(path) ? ", which was there already, with limits of its own" : "");
        return;
    }
    name_new_threshold_file(draft, new_name);
    text_line(draft->changes, "copied the thresholds for %s from %s, which is kept", gpu->name, name);
}

void change_owned_gpu(ConfigDraft *draft, const Gpu *gpu) {
    const Gpu *old = draft->before->gpu;
    const JsonNode *written = json_get(draft->config.root, "gpu_name");
    if (old != gpu || !written) {
        set_top_string(draft, "gpu_name", gpu->name);
        text_line(draft->changes, "set gpu_name to %s", gpu->name);
    }
    change_threshold_file(draft, gpu);
}

void note_cells_that_gpu_lacks(const ConfigDraft *draft, const Config *config) {
    for (size_t i = 0; config->gpu && !config->gpu->has_mx && i < config->job_count; i++) {
        const Job *job = &config->jobs[i];
        if (job->kind == JOB_CELL && job->precision && (job->precision->bit & MX_FORMATS))
            text_line(draft->changes, "note: kept the cell %s, which %s cannot run; --remove-cell %s removes it",
                      job->cell->key, config->gpu->name, shell_word(draft->arena, job->cell->key));
    }
}
