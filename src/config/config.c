#include "config/config.h"

#include "base/quote.h"
#include "base/str.h"
#include "config/placeholders.h"

/* A root table that lacks a shared row would crash the shared checks. */
static void require_common_rows(const Config *config) {
    const Common *common = config->common;
    if (!common->gpu_name || !common->gpus_per_node || !common->threshold_json || !common->container.self ||
        !common->loss_curve.self)
        arena_fail(config->arena, CVSCONF_UNSUPPORTED,
                   "the root table of the suite %s lacks a row for a member of Common", config->suite->name);
}

void config_read_fields(Config *config) {
    const Suite *suite = config->suite;
    config->assumed_backend = config->options->assumed_backend;
    if (suite->drop_unused)
        suite->drop_unused(config);
    cluster_merge_container(config);
    resolve_placeholders(config);
    Common *fields = arena_alloc(config->arena, suite->root->block->size);
    const Reader reader = {config->diag, suite->root, CVSCONF_ERROR, suite->drops_nested_comments,
                           suite->null_is_absent};
    schema_read(&reader, config->root, fields);
    config->common = fields;
    require_common_rows(config);
    config->gpu = gpu_named(value_string(fields->gpu_name));
}

const char *config_advice(Arena *arena, const Config *config, const JsonNode *node) {
    const Suite *suite = config->suite;
    const Field *field = field_of(suite->root, node);
    if (suite->image_example && field && field == field_named(field_named(suite->root, "container"), "image"))
        return field_advice(arena, &(Field){.about = field->about, .example = suite->image_example});
    return field_advice(arena, field);
}

const Value *config_path(const Config *config, const char *key) {
    const Value *paths = value_member(config->common->self, "paths");
    return paths ? value_member(paths, key) : NULL;
}

const char *config_backend(const Config *config) {
    return config->suite->backend ? config->suite->backend(config) : config->suite->name;
}

const char *config_suite_name(const Config *config) {
    return config->suite ? config->suite->modes[config->distributed] : NULL;
}

bool config_needs_one_host_file(const Config *config, bool site_has_nodes) {
    if (config->distributed)
        return false;
    if (!config->sources[SOURCE_CLUSTER])
        return site_has_nodes || config->given_several_nodes;
    return config->cluster.node_dict && config->cluster.node_dict->count > 1;
}

const char *config_run_command(Arena *arena, const Config *config, bool site_has_nodes) {
    const Source *cluster = config->sources[SOURCE_CLUSTER];
    const char *file = cluster ? cluster->path : "cluster.json";
    return arena_format(arena, "cvs run %s --cluster_file %s --config_file %s", config_suite_name(config),
                        shell_path(arena, config_needs_one_host_file(config, site_has_nodes) ? ONE_HOST_FILE : file),
                        shell_config_path(arena, config->sources[SOURCE_CONFIG]->path));
}

int64_t config_context_nodes(const Config *config) {
    const Options *options = config->options;
    return options->nodes || options->ignores_cluster_nodes ? options->nodes : config->cluster.nodes;
}

void config_set_source(Config *config, SourceRole role, const char *path, FileRead file) {
    if (!config->sources[role] || !str_equal(config->sources[role]->path, path))
        config->sources[role] = source_new(config->arena, path, role, file);
}
