/* What `list` and `copy` need to know of a Megatron template. */
#include "base/str.h"
#include "suites/megatron/megatron.h"

const char *const *megatron_template_backends(const JsonNode *root) {
    static const char *const both[] = {"megatron-lm", "primus", NULL};
    const PrimusRecipe *recipe = recipe_named(json_string(json_at(root, "/train_params/model_name")));
    return recipe && recipe->model && recipe->model->primus_only ? both + 1 : both;
}

static const char *first_mx_cell(const Template *template) {
    JSON_EACH (run, json_at(template->config.root, "/sweep/runs")) {
        const Precision *precision = precision_named(strrchr(run->text, '=') + 1);
        if (precision->bit & MX_FORMATS)
            return run->text;
    }
    return NULL;
}

void template_rename_cell(Template *template, const char *key, const char *new_key) {
    Draft *config = &template->config;
    JSON_EACH (run, json_at(config->root, "/sweep/runs")) {
        if (str_equal(run->text, key) && new_key)
            draft_replace(config, run, json_quoted(template->arena, new_key));
        else if (str_equal(run->text, key))
            draft_remove(config, run);
        else
            continue;
        break;
    }
    for (size_t i = 0; i <= template->threshold_count; i++) {
        Draft *draft = i ? &template->thresholds[i - 1] : config;
        const JsonNode *cell = json_get(json_at(draft->root, i ? "" : "/sweep/combinations"), key);
        if (cell && new_key)
            draft_rename(draft, cell, new_key);
        else if (cell)
            draft_remove(draft, cell);
        draft_apply(draft);
    }
}

void megatron_adapt_to_gpu(Template *template, const Gpu *gpu) {
    for (const char *key; !gpu->has_mx && (key = first_mx_cell(template));) {
        text_line(template->changes, "dropped the cell %s, which %s cannot run", key, gpu->name);
        template_rename_cell(template, key, NULL);
    }
}
