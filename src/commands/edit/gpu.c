#include "base/path.h"
#include "commands/edit/changes.h"
#include "commands/edit/owned.h"
#include "document/json/writer.h"

static void fill_if_present(Draft *config, const char *key, const char *text) {
    const JsonNode *node = json_get(config->root, key);
    if (node)
        draft_replace(config, node, json_quoted(config->arena, text));
}

static void drop_unsupported_cells(ConfigDraft *draft, const Gpu *gpu) {
    const Config *config = config_draft_readings(draft, 0).configs[0];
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
        change_owned_gpu(draft, gpu);
        return;
    }
    fill_if_present(&draft->config, "gpu_name", gpu->name);
    fill_if_present(&draft->config, "threshold_json", path_name(draft->thresholds[0].draft.source->path));
    if (draft->suite->training->sweep_format)
        drop_unsupported_cells(draft, gpu);
    config_draft_apply(draft);
}
