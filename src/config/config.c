/* What any code may ask of a loaded config: its fields, its suite's name, its nodes and how to run it. */
#include "config/config.h"

#include "base/quote.h"
#include "base/str.h"

const Rule RULE_SUITE_MISMATCH = {
    .name = "suite-mismatch",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a suite that contradicts the config",
    .why = "The suite that CVS runs decides on one node or many, and the config must be written for it. For MaxText, "
           "NCCL_IB_HCA decides, and a file name that disagrees is a warning.",
    .wrong = "cvsconf validate my_single.json --suite megatron_distributed",
    .right = "cvsconf validate my_single.json --suite megatron_single",
    .evidence = {{"ROCm/cvs", "b111fe43", "cvs/lib/training/jaxmaxtext/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "25f1367e", "docs/reference/configuration-files/training/megatron.rst", ONLY_READ}},
};

const Rule RULE_OLDER_FORMAT = {
    .name = "older-format",
    .severity = CVSCONF_ERROR,
    .summary = "a config in a format that CVS has left behind",
    .why = "CVS has changed its training configs more than once, and release 0.3.0 refuses the older ones. The finding "
           "names the suite, the format and the CVS that reads it, and the way to a current config. With the rule "
           "silenced, such a config is not checked. RCCL's config had no mpi_params before April 2026.",
    .wrong = "\"framework\": \"megatron_single\", \"gpu_arch\": \"MI325X\"",
    .right = "\"gpu_name\": \"MI325X\", \"train_params\": {...}",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/training/megatron/utils/training_config_loader.py", ONLY_READ}},
};

const void *config_fields(const Config *config, const Suite *suite) {
    const char *fields = config->fields;
    const Suite *part;
    for (size_t i = 0; (part = suite_part(config->suite, i)) && part != suite; i++)
        fields += part->root->block->size;
    return part ? fields : NULL;
}

const char *config_advice(Arena *arena, const Config *config, const JsonNode *node) {
    const Suite *suite = config->suite;
    const Field *field = field_of(suite->root, node);
    if (suite->image_example && field && field == field_named(field_named(suite->root, "container"), "image"))
        return field_advice(arena, &(Field){.about = field->about, .example = suite->image_example});
    return field_advice(arena, field);
}

const char *config_suite_name(const Config *config) {
    return config->run_name || !config->suite ? config->run_name : config->suite->name;
}

bool other_suite_asked(const Config *config) {
    return config->options->suite && !suite_has_name(config->suite, config->options->suite);
}

void report_suite_contradicted(const Config *config, const char *by) {
    const char *own = config->run_name ? config->run_name : suite_part(config->suite, 0)->name;
    finding_help(config_error(config, &RULE_SUITE_MISMATCH, config->self,
                              "--suite %s contradicts the file's %s, which says %s", config->options->suite, by,
                              config_suite_name(config)),
                 "pass --suite %s, or use the template for the other suite", own);
}

const char *const *config_run_commands(Arena *arena, const Config *config, bool on_one_host) {
    const Source *cluster = config->sources[SOURCE_CLUSTER];
    const char *file = cluster ? cluster->path : "cluster.json";
    const char *flags =
        arena_format(arena, "--cluster_file %s --config_file %s", shell_path(arena, on_one_host ? ONE_HOST_FILE : file),
                     shell_config_path(arena, config->sources[SOURCE_CONFIG]->path));
    StringList lines = {0};
    const Suite *part;
    for (size_t i = 0; (part = suite_part(config->suite, i)); i++) {
        for (const char *const *name = part->run_names; *name; name++) {
            if (config->run_name ? str_equal(*name, config->run_name)
                                 : !part->offers_run || part->offers_run(config, *name))
                ARENA_PUSH(arena, lines.items, lines.count, arena_format(arena, "cvs run %s %s", *name, flags));
        }
    }
    ARENA_PUSH(arena, lines.items, lines.count, NULL);
    return lines.items;
}

int64_t config_context_nodes(const Config *config) {
    const Options *options = config->options;
    return options->nodes || options->ignores_cluster_nodes ? options->nodes : config->cluster.nodes;
}

void config_set_source(Config *config, SourceRole role, const char *path, FileRead file) {
    if (!config->sources[role] || !str_equal(config->sources[role]->path, path))
        config->sources[role] = source_new(config->arena, path, role, file);
}
