/* The two formats that the Megatron suites had before. */
#include "base/path.h"
#include "base/str.h"
#include "config/mode.h"
#include "suites/megatron/megatron.h"
#include "training/shared_rules.h"

static bool mentions(const JsonNode *node, const char *word) {
    const char *text = json_string(node);
    return text && str_contains_any_case(text, word);
}

static const char *nearest_template(Config *config) {
    const JsonNode *root = config->root;
    const char *name = path_name(config->sources[SOURCE_CONFIG]->path);
    const PrimusRecipe *recipe = recipe_named(json_string(json_at(root, "/model_params/model_name")));
    const Model *model = recipe && recipe->model ? recipe->model : recipe_named("llama3.1_8B")->model;
    const bool distributed = mentions(json_get(root, "framework"), "distributed") || model->primus_only ||
                             json_at(root, "/model_params/multi_node");
    const bool newer_gpu = mentions(json_get(root, "gpu_arch"), "mi35") || str_starts(name, "mi35");
    const bool has_own = newer_gpu && !distributed && model->family->is_llama;
    return arena_format(config->arena, "%s_megatron_%s_%s", has_own ? "mi355x" : "mi3xx", model->slug,
                        distributed ? "distributed" : "single");
}

bool megatron_report_older_format(Config *config) {
    const JsonNode *framework = json_get(config->root, "framework");
    const JsonNode *nested = json_get(config->root, "model_params");
    const bool legacy = !framework && nested && json_get(config->root, "config");
    if (!legacy && !(mentions(framework, "megatron") && json_get(config->root, "gpu_arch")))
        return false;
    finding_help(
        diag_refusal(config->diag, &RULE_OLDER_FORMAT, json_key_place(config->arena, legacy ? nested : framework),
                     "this config is in the %s; today's Megatron suites would refuse it",
                     legacy ? "legacy nested format of the megatron_llama3_1_* suites"
                            : "August 2026 format, with framework and gpu_arch"),
        "start from a current template, and carry your values over: cvsconf copy %s", nearest_template(config));
    return true;
}
