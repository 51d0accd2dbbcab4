#include "commands/edit/gpu.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "commands/edit/threshold_files.h"
#include "document/json/writer.h"

/* A user's config keeps its cells and its old threshold file */

/* `name` with the GPU at the start of its last part replaced. */
static const char *name_for_gpu(Arena *arena, const char *name, const Gpu *gpu) {
    const char *file = path_name(name);
    return str_concat(arena, arena_copy(arena, name, (size_t)(file - name)), str_lower(arena, gpu->name),
                      strchr(file, '_'));
}

/* The config as it was, but with the threshold file at `path`. NULL if that cannot be read. */
static const Config *with_other_file(const ConfigDraft *draft, const char *path) {
    const FileRead file = file_read(draft->arena, path);
    Diag diag = {.arena = draft->arena};
    Source *source = file.fault ? NULL : source_new(draft->arena, path, SOURCE_THRESHOLDS, file);
    if (!source || !json_is(json_parse(&diag, source), CVSCONF_OBJECT))
        return NULL;
    ConfigDraft trial = *draft;
    trial.thresholds = &(ThresholdDraft){.draft = draft_new(draft->arena, path, source->text)};
    return config_draft_load_with_limits(&trial, draft->stored);
}

static bool has_own_limits(const Config *config) {
    Origins origins = origins_read(config);
    for (size_t i = 0; i < config->training->thresholds->count; i++) {
        const JsonNode *limits = config->training->thresholds->cells[i].node;
        if (!has_only_floors(config->arena, origins_cell(&origins, limits->key), limits))
            return true;
    }
    return origins.removed_count > 0;
}

/* How another threshold file compares with the draft's. */
typedef enum { OTHER_CELLS, OTHER_LIMITS, SAME_LIMITS } LimitsMatch;

static LimitsMatch compare_limits(ConfigDraft *draft, const Config *other) {
    if (!other || !other->suite || !draft->before->suite ||
        other->training->thresholds->count != draft->before->training->thresholds->count)
        return OTHER_CELLS;
    Draft *file = &draft->thresholds[0].draft;
    LimitsMatch match = SAME_LIMITS;
    for (size_t i = 0; i < other->training->thresholds->count; i++) {
        const JsonNode *cell = other->training->thresholds->cells[i].node,
                       *own = draft_member(file, file->root, cell->key);
        if (!own)
            return OTHER_CELLS;
        match = json_fingerprint(own) == json_fingerprint(cell) ? match : OTHER_LIMITS;
    }
    return match;
}

/* The file that is named for the GPU is taken only where that costs no measured or hand-set limit. One with other cells
 * belongs to another config, whatever its name. */
static void change_threshold_file(ConfigDraft *draft, const Gpu *gpu) {
    Arena *arena = draft->arena;
    const char *old_name = draft->threshold_name;
    const char *name = old_name[0] || !draft->threshold_count ? old_name : path_name(draft->threshold_path);
    const Gpu *named = gpu_of_file(path_name(name));
    if (!named || named == gpu)
        return;
    const char *new_name = name_for_gpu(arena, name, gpu);
    const char *path = path_join(arena, path_folder(arena, draft->path), new_name);
    const Config *other = draft->threshold_count ? with_other_file(draft, path) : NULL;
    const LimitsMatch match = compare_limits(draft, other);
    const bool offers_limits = match == OTHER_LIMITS && has_own_limits(other);
    if (!draft->threshold_count || match == SAME_LIMITS || (offers_limits && !has_own_limits(draft->before))) {
        config_draft_set_string(draft, "threshold_json", new_name);
        open_user_thresholds(draft);
        draft->replaced_threshold_name = old_name;
        text_line(draft->changes, "set threshold_json to %s%s", new_name,
                  file_exists(path) ? ", which was there already" : "");
        return;
    }
    name_new_threshold_file(draft, new_name);
    text_line(draft->changes, "copied the thresholds for %s from %s, which is kept", gpu->name, name);
    if (offers_limits)
        text_line(draft->changes, "note: %s has other limits for these cells; to use those, --set %s", new_name,
                  shell_word(arena, str_concat(arena, "threshold_json=", new_name, "")));
}

static void change_gpu_of_user_config(ConfigDraft *draft, const Gpu *gpu) {
    const Gpu *old = draft->before->training->gpu;
    const JsonNode *written = json_get(draft->config.root, "gpu_name");
    if (old != gpu || !written) {
        config_draft_set_string(draft, "gpu_name", gpu->name);
        text_line(draft->changes, "set gpu_name to %s", gpu->name);
    }
    change_threshold_file(draft, gpu);
}

void note_cells_that_gpu_lacks(const ConfigDraft *draft, const Config *config) {
    for (size_t i = 0; config->training->gpu && !config->training->gpu->has_mx && i < config->training->job_count;
         i++) {
        const Job *job = &config->training->jobs[i];
        if (job->kind == JOB_CELL && job->precision && (job->precision->bit & MX_FORMATS))
            text_line(draft->changes, "note: kept the cell %s, which %s cannot run; --remove-cell %s removes it",
                      job->cell->key, config->training->gpu->name, shell_word(draft->arena, job->cell->key));
    }
}

/* A template loses the cells that the GPU cannot run */

static void fill_if_present(Draft *config, const char *key, const char *text) {
    const JsonNode *node = json_get(config->root, key);
    if (node)
        draft_replace(config, node, json_quoted(config->arena, text));
}

static void drop_unsupported_cells(ConfigDraft *draft, const Gpu *gpu) {
    const Config *config = config_draft_load_backends(draft, 0).configs[0];
    Map dropped = {0};
    for (const Job *job = config->training->jobs; job < config->training->jobs + config->training->sweep->run_count;
         job++) {
        if (gpu->has_mx || !job->precision || !(job->precision->bit & MX_FORMATS))
            continue;
        text_line(draft->changes, "dropped the cell %s, which %s cannot run", job->cell->key, gpu->name);
        *map_slot(draft->arena, &dropped, job->cell->key) = "";
    }
    config_draft_rename_cells(draft, &dropped);
}

void change_gpu(ConfigDraft *draft, const Gpu *gpu) {
    if (!draft->is_template) {
        change_gpu_of_user_config(draft, gpu);
        return;
    }
    fill_if_present(&draft->config, "gpu_name", gpu->name);
    fill_if_present(&draft->config, "threshold_json", path_name(draft->thresholds[0].draft.source->path));
    if (draft->suite->training->sweep_format)
        drop_unsupported_cells(draft, gpu);
    config_draft_apply(draft);
}
