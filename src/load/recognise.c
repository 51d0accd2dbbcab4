#include "load/recognise.h"

#include "base/path.h"
#include "base/str.h"
#include "config/mode.h"
#include "suites/registry.h"
#include "training/shared_rules.h"
#include "training/thresholds.h"

static bool has_any(const JsonNode *root, const char *const *keys) {
    while (*keys && !json_get(root, *keys))
        keys++;
    return *keys;
}

static bool holds_specs(const JsonNode *root) {
    JSON_EACH (cell, root) {
        JSON_EACH (spec, json_is_comment(cell) ? NULL : cell) {
            if (spec->key &&
                (str_starts(spec->key, METRIC_PREFIX) || (json_get(spec, "kind") && json_get(spec, "value"))))
                return true;
        }
    }
    return false;
}

bool plainly_thresholds(const char *path, Bytes text) {
    return str_ends(path, THRESHOLDS_SUFFIX) && !strstr(text.bytes, "train_params");
}

/* CVS has suites that cvsconf does not know, and their configs share some keys with ours. */
static bool of_another_suite(const char *name, const JsonNode *root) {
    const char *framework = json_string(json_get(root, "framework"));
    return !names_a_suite(name) && (strstr(name, "torchtitan") || (framework && !names_a_suite(framework)));
}

static FileKind recognise_by_words(const char *name, const char *text) {
    if (strstr(text, "train_params") || strstr(text, "gpu_name"))
        return FILE_CONFIG;
    if (strstr(text, "node_dict"))
        return FILE_CLUSTER;
    if (strstr(text, "\"" METRIC_PREFIX))
        return FILE_THRESHOLDS;
    return names_a_suite(name) || mode_of_file_name(name) != MODE_UNSTATED ? FILE_CONFIG : FILE_MAYBE_CONFIG;
}

FileKind recognise(const Source *source, const JsonNode *root) {
    static const char *const telling[] = {"gpu_name", "model_params", NULL};
    static const char *const usual[] = {"paths", "container", "threshold_json", "sweep", "sweeps", NULL};
    const char *name = path_name(source->path);
    if (plainly_thresholds(name, source->text))
        return FILE_THRESHOLDS;
    if (!root)
        return recognise_by_words(name, source->text.bytes);
    if (json_get(root, "train_params") && !of_another_suite(name, root))
        return FILE_CONFIG;
    if (json_get(root, "node_dict"))
        return FILE_CLUSTER;
    if (holds_specs(root))
        return FILE_THRESHOLDS;
    if (root->type != CVSCONF_OBJECT || of_another_suite(name, root))
        return FILE_UNRELATED;
    const int keys = has_any(root, telling) + has_any(root, usual);
    if (member_meant(root, "train_params") || keys + names_a_suite(name) > 1)
        return FILE_CONFIG;
    return keys > 0 || json_get(root, "framework") ? FILE_MAYBE_CONFIG : FILE_UNRELATED;
}

void report_not_a_config(Config *config, FileKind kind) {
    const char *what = "is no config of a CVS suite that cvsconf knows";
    const char *help = "start from a template: `cvsconf list` shows them";
    if (kind == FILE_THRESHOLDS) {
        what = "is a threshold file, not a config";
        help = "validate the config that names it in threshold_json; that checks both";
    } else if (kind == FILE_CLUSTER) {
        what = "is a cluster file, not a config";
        help = "pass it beside a config: cvsconf validate CONFIG --cluster_file FILE";
    } else if (config->root->type != CVSCONF_OBJECT) {
        what = arena_format(config->arena, "holds %s, but a config is an object", json_type_name(config->root));
    }
    finding_help(
        diag_refusal(config->diag, &RULE_NOT_A_CONFIG, json_place(config->arena, config->root), "this file %s", what),
        "%s", help);
}
