#include "suites/megatron/template.h"

#include "base/str.h"
#include "suites/megatron/megatron.h"
#include "json/writer.h"

/* `cells` is an object with a member for each cell, or a list of their keys. */
static void rename_among(Draft *draft, const JsonNode *cells, const Map *new_keys) {
    JSON_EACH (cell, cells) {
        const char *new_key = map_get(new_keys, cell->key ? cell->key : cell->text);
        if (!new_key)
            continue;
        if (!new_key[0])
            draft_remove(draft, cell);
        else if (cell->key)
            draft_rename(draft, cell, new_key);
        else
            draft_replace(draft, cell, json_quoted(draft->arena, new_key));
    }
}

void megatron_rename_cells(Template *template, const Map *new_keys) {
    Draft *config = &template->config;
    rename_among(config, json_at(config->root, "/sweep/combinations"), new_keys);
    rename_among(config, json_at(config->root, "/sweep/runs"), new_keys);
    for (size_t i = 0; i < template->threshold_count; i++) {
        Draft *thresholds = &template->thresholds[i].draft;
        rename_among(thresholds, thresholds->root, new_keys);
    }
}

static bool needs_mx(const char *key) {
    const char *equals = strrchr(key, '=');
    const Precision *precision = equals ? precision_named(equals + 1) : NULL;
    return precision && (precision->bit & MX_FORMATS);
}

static void adapt_to_gpu(Template *template, const Gpu *gpu) {
    Map dropped = {0};
    JSON_EACH (run, json_at(template->config.root, "/sweep/runs")) {
        if (gpu->has_mx || !needs_mx(run->text))
            continue;
        text_line(template->changes, "dropped the cell %s, which %s cannot run", run->text, gpu->name);
        *map_slot(template->arena, &dropped, run->text) = "";
    }
    megatron_rename_cells(template, &dropped);
}

const TemplateHooks MEGATRON_TEMPLATE_HOOKS = {adapt_to_gpu, megatron_adapt_to_nodes};
