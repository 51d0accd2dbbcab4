/* Checks of a config's folders: whether they are mounted, shared and safe to delete. */
#include "training/container/folders.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "config/deleted_folder.h"
#include "training/container/shell.h"
#include "training/container/variables.h"
#include "training/container/volumes.h"

/* ---- Mounted and shared folders ---- */

const Rule RULE_UNMOUNTED_PATH = {
    .name = "unmounted-path",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR,
    .summary = "a path that the host and the container do not share",
    .why = "CVS uses the same path on both sides, so the folder must be inside a writable volume whose source and "
           "target are equal. For scripts_dir it is an error: the job would never start. It is not checked when "
           "lifetime is no_launch. TorchTitan's jobs use their paths in the container alone, so any volume will do, "
           "and scripts_dir needs none; there a read-only volume is the error. From CVS 0.3.0 every suite reads the "
           "token file in the container, from any volume.",
    .wrong = "\"log_dir\": \"/scratch/logs\", ... \"volumes\": [\"/scratch:/data\"]",
    .right = "\"log_dir\": \"/scratch/logs\", ... \"volumes\": [\"/scratch:/scratch\"]",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ},
                 {"ROCm/cvs", "b748b293", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

const Rule RULE_UNSHARED_PATH = {
    .name = "unshared-path",
    .severity = CVSCONF_WARNING,
    .summary = "a folder that each node has for itself",
    .why = "One rank builds the data cache, and the others read it; a checkpoint is read by all. /tmp, /var/tmp and "
           "/dev/shm are not shared between nodes.",
    .wrong = "\"data_cache_dir\": \"/tmp/cache\"",
    .right = "\"data_cache_dir\": \"/home/{user-id}/cache\"",
    .evidence = {{"ROCm/Megatron-LM", "32d5d428", "examples/llama/train_llama3.sh", ONLY_READ},
                 {"ROCm/cvs", "0224c434", "cvs/tests/training/megatron/megatron_distributed.py", ONLY_READ}},
};

const Rule RULE_PATH_OVERRIDE = {
    .name = "path-override",
    .severity = CVSCONF_WARNING,
    .summary = "a variable that overrides a path or another field",
    .why = "CVS merges container.env over paths, so a lower-case variable with a path's name replaces it. The rules "
           "for that path then apply to the variable. For TorchTitan the same goes for verify_network_errors, and for "
           "torchtitan_root, nic_type and training_iterations unless train_params has them. There master_address also "
           "stands in for a missing MASTER_ADDR.",
    .wrong = "\"env\": {\"log_dir\": \"/home/{user-id}/logs\"}",
    .right = "\"paths\": {\"log_dir\": \"/home/{user-id}/logs\"}",
    .evidence = {{"ROCm/cvs", "e846de8d", "cvs/lib/training/megatron/utils/training_config_loader.py", WAS_RUN},
                 {"ROCm/cvs", "5c8a1de4", "cvs/lib/training/torchtitan/utils/training_config_loader.py", ONLY_READ}},
};

const Value *path_in_effect(const Config *config, const Value *path) {
    const Value *variable = value_member(config->training->common->container.env.self, path->key);
    return variable && !is_from_cluster(variable) ? variable : path;
}

const Value *check_path_override(const Config *config, const Value *path) {
    const Value *variable = path_in_effect(config, path);
    if (variable == path || !usable(variable))
        return variable;
    const char *name = value_name(config->arena, path);
    finding_help(config_report_exclusive(config, &RULE_PATH_OVERRIDE, CVSCONF_WARNING, variable,
                                         "this variable silently overrides %s", name),
                 "move the value to %s, and delete it here", name);
    return variable;
}

/* The path without quotes, "//", "." and "..". The value must be usable. */
static const char *normal_path_of(const Config *config, const Value *path) {
    return path_normal(config->arena, shell_sees(config->arena, path->text));
}

void check_mounted(const Config *config, const Value *folder) {
    const char *path = shell_value(config->arena, folder);
    if (!path)
        return;
    const Mount mount = mount_of(config, path);
    if (mount == MOUNT_NONE)
        advise_mount(config,
                     config_report_exclusive(
                         config, &RULE_UNMOUNTED_PATH, CVSCONF_WARNING, folder,
                         "%s is in no volume that has the same path on both sides; what the job writes there "
                         "would be lost with the container",
                         folder->key),
                     path);
    else if (mount == MOUNT_READ_ONLY)
        finding_help(config_report_exclusive(config, &RULE_UNMOUNTED_PATH, CVSCONF_WARNING, folder,
                                             "%s is in a read-only volume; the job could not write there", folder->key),
                     "drop :ro from that volume, or use another folder");
}

void check_in_volume(const Config *config, const Value *value, const char *effect) {
    const char *path = shell_value(config->arena, value);
    if (is_in_no_volume(config, path))
        advise_mount(config,
                     config_report_exclusive(config, &RULE_UNMOUNTED_PATH, CVSCONF_WARNING, value,
                                             "%s is inside no volume's target; %s", value->key, effect),
                     path);
}

void check_shared(const Config *config, const Value *folder) {
    static const char *const local[] = {"/tmp", "/var/tmp", "/dev/shm"};
    const char *normal = usable(folder) && config->training->distributed ? normal_path_of(config, folder) : NULL;
    for (size_t i = 0; normal && i < COUNT_OF(local); i++) {
        if (path_within(normal, local[i]))
            finding_help(config_report_exclusive(
                             config, &RULE_UNSHARED_PATH, CVSCONF_WARNING, folder,
                             "%s is under %s, which each node has for itself; the others would not find what "
                             "the first one writes",
                             folder->key, local[i]),
                         "use a folder on a file system that all nodes share");
    }
}

/* ---- scripts_dir, on which every job runs an unquoted rm -rf ---- */

const Rule RULE_SCRIPTS_DIR = {
    .name = "scripts-dir",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a scripts_dir whose deletion would take more than scripts",
    .why = "Every job runs rm -rf on scripts_dir, unquoted, on every host. It must be a plain absolute path that is no "
           "home or top-level folder, and holds no other path of the config. If it is named for the user, or is the "
           "whole source of a volume under a name without \"script\" in it, that is a warning. So is another config's "
           "log_dir in it. TorchTitan's jobs "
           "delete it in each container: there the warning is for a volume's target, and a top-level folder with "
           "\"script\" in its name is allowed. It must not hold TorchTitan's code or its tokenizer either.",
    .wrong = "\"scripts_dir\": \"/home/{user-id}\"",
    .right = "\"scripts_dir\": \"/home/{user-id}/SCRIPTS/megatron\"",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ},
                 {"ROCm/cvs", "b748b293", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

#define DELETION_OF_SCRIPTS "every job runs rm -rf on scripts_dir"
#define DELETES DELETION_OF_SCRIPTS ", which "

static const char *own_folder(const Config *config) {
    return str_concat(config->arena, "\"/home/{user-id}/SCRIPTS/", config->suite->name, "\"");
}

static bool is_named_for_scripts(const char *normal) {
    return str_contains_any_case(path_name(normal), "script");
}

void check_scripts_dir(const Config *config, const Value *scripts, DeletedWhere where, const Value *const *others,
                       size_t count) {
    const Deletion deletion = {.rule = &RULE_SCRIPTS_DIR,
                               .action = DELETION_OF_SCRIPTS,
                               .where = where == DELETED_ON_HOST ? "on every host" : "in every container",
                               .example = own_folder(config),
                               .word = "script",
                               .flags = where == DELETED_ON_HOST ? 0 : WORD_ALLOWS_TOP_LEVEL,
                               .unquoted = shell_sees};
    check_deleted_folder(config, &deletion, scripts, others, count);
}

void check_scripts_mount(const Config *config, const Value *scripts) {
    const char *normal = normal_path_of(config, scripts);
    const Mount mount = mount_of(config, normal);
    for (size_t i = 0; i < config->training->volumes->count && mount != MOUNT_UNKNOWN; i++) {
        if (str_equal(config->training->volumes->items[i].normal_source, normal) && !is_named_for_scripts(normal))
            finding_help(config_report_exclusive(
                             config, &RULE_SCRIPTS_DIR, CVSCONF_WARNING, scripts,
                             DELETES "is the whole source of a volume; whatever else is in it would be deleted"),
                         "use a folder inside it, such as %s",
                         quoted(config->arena, path_join(config->arena, normal, "scripts")));
    }
    if (mount == MOUNT_NONE)
        advise_mount(
            config,
            config_report_exclusive(config, &RULE_UNMOUNTED_PATH, CVSCONF_ERROR, scripts,
                                    "scripts_dir is in no volume that has the same path on both sides; the container "
                                    "would not find its script, and the job would never start"),
            normal);
}

void check_volumes_in_scripts(const Config *config, const Value *scripts) {
    const char *normal = normal_path_of(config, scripts);
    for (size_t i = 0; i < config->training->volumes->count && starts_container(config); i++) {
        const Volume *volume = &config->training->volumes->items[i];
        if (volume->read_only || !volume->source[0] || !path_within(volume->normal_target, normal) ||
            is_named_for_scripts(volume->normal_source))
            continue;
        finding_help(config_report_exclusive(
                         config, &RULE_SCRIPTS_DIR, CVSCONF_WARNING, scripts,
                         DELETES "%s the target of a volume; all that is in %s on the hosts would be deleted",
                         str_equal(volume->normal_target, normal) ? "is" : "holds",
                         quoted(config->arena, volume->source)),
                     "use a folder for this alone, such as %s", own_folder(config));
        return;
    }
}
