/* Checks of a config's folders: whether they are mounted, shared and safe to delete. */
#include "training/container/folders.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "document/schema/reader.h"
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
           "torchtitan_root, nic_type and training_iterations unless train_params has them.",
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

const char *normal_path_of(const Config *config, const Value *path) {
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
           "home or top-level folder, and holds no other path of the config. If it is the whole source of a volume, "
           "under a name without \"script\" in it, that is a warning. TorchTitan's jobs delete it in each container: "
           "there the warning is for a volume's target, and a top-level folder with \"script\" in its name is allowed.",
    .wrong = "\"scripts_dir\": \"/home/{user-id}\"",
    .right = "\"scripts_dir\": \"/home/{user-id}/SCRIPTS/megatron\"",
    .evidence = {{"ROCm/cvs", "25f1367e", "cvs/lib/training/megatron/megatron_lib.py", ONLY_READ},
                 {"ROCm/cvs", "b748b293", "cvs/lib/training/torchtitan/torchtitan_lib.py", ONLY_READ}},
};

#define DELETES "every job runs rm -rf on scripts_dir, which "

static const char *own_folder(const Config *config) {
    return str_concat(config->arena, "\"/home/{user-id}/SCRIPTS/", config->suite->name, "\"");
}

static bool is_named_for_scripts(const char *normal) {
    return str_contains_any_case(path_name(normal), "script");
}

static const char *protected_folder_kind(const char *normal, DeletedWhere where) {
    const char *name = path_name(normal);
    if (name == normal + 1 && where == DELETED_IN_CONTAINER && is_named_for_scripts(normal))
        return NULL;
    if (name == normal + 1)
        return name[0] ? "a top-level folder" : "the root folder";
    if (str_equal(name, ".ssh"))
        return "a folder of SSH keys";
    return str_starts(normal, "/home/") && name == normal + strlen("/home/") ? "a home folder" : NULL;
}

static void check_scripts_text(const Config *config, const Value *scripts) {
    const char *text = shell_sees(config->arena, scripts->text);
    const char *hazard = strpbrk(scripts->text, "\\~$*?[{ \t\n\v\f\r");
    if (!hazard && text[0] == '/')
        return;
    const char *fault = !hazard ? "is relative, so it deletes from wherever the shell happens to be"
                        : is_space(*hazard)
                            ? "holds white space, so it deletes each part as a path of its own"
                            : arena_format(config->arena, "holds %c, so the shell decides what it deletes", *hazard);
    fix_trailing_space(
        finding_help(config_report_exclusive(config, &RULE_SCRIPTS_DIR, CVSCONF_ERROR, scripts, DELETES "%s", fault),
                     "write a plain absolute path, such as %s", own_folder(config)),
        scripts->node);
}

static void check_scripts_content(const Config *config, const Value *scripts, DeletedWhere where,
                                  const Value *const *others, size_t count) {
    const char *normal = normal_path_of(config, scripts);
    const char *kind = protected_folder_kind(normal, where);
    if (kind)
        finding_help(config_report_exclusive(config, &RULE_SCRIPTS_DIR, CVSCONF_ERROR, scripts,
                                             DELETES "is %s: %s would be deleted %s", kind,
                                             quoted(config->arena, normal),
                                             where == DELETED_ON_HOST ? "on every host" : "in every container"),
                     "use a folder for this alone, such as %s", own_folder(config));
    for (size_t i = 0; i < count; i++) {
        if (usable(others[i]) && path_within(normal_path_of(config, others[i]), normal))
            finding_help(config_report_exclusive(config, &RULE_SCRIPTS_DIR, CVSCONF_ERROR, scripts,
                                                 DELETES "holds %s: %s would be deleted", others[i]->key,
                                                 quoted(config->arena, others[i]->text)),
                         "use a folder for this alone, such as %s", own_folder(config));
    }
}

/* A space that a fix deletes from the end of one path may lie inside another that is built from it. */
static const char *path_once_fixed(const Config *config, const Value *path) {
    Text text = text_new(config->arena);
    for (const char *c = normal_path_of(config, path); *c; c++) {
        if (*c != ' ')
            text_add_char(&text, *c);
    }
    return path_normal(config->arena, text_string(&text));
}

static bool is_harmful_once_fixed(const Config *config, const Value *scripts, DeletedWhere where,
                                  const Value *const *others, size_t count) {
    const char *normal = path_once_fixed(config, scripts);
    bool harmful = protected_folder_kind(normal, where);
    for (size_t i = 0; i < count; i++)
        harmful |= usable(others[i]) && path_within(path_once_fixed(config, others[i]), normal);
    return harmful;
}

/* Stops --fix from changing a path's key, its block's key, and the values beside it, from which it may be built. */
static void forbid_fixes_around(const Config *config, const Value *path) {
    const JsonNode *block = path && path->node ? path->node->parent : NULL;
    if (block && block->parent)
        diag_forbid_fixes(config->diag, json_place(config->arena, block).pointer);
    JSON_EACH (member, block)
        diag_forbid_fixes(config->diag, json_place(config->arena, member).pointer);
}

void check_scripts_dir(const Config *config, const Value *scripts, DeletedWhere where, const Value *const *others,
                       size_t count) {
    check_scripts_text(config, scripts);
    check_scripts_content(config, scripts, where, others, count);
    if (!is_harmful_once_fixed(config, scripts, where, others, count))
        return;
    /* A typo in any of these, or in the cluster file's user, may be all that keeps the deletion from doing harm. */
    forbid_fixes_around(config, scripts);
    for (size_t i = 0; i < count; i++)
        forbid_fixes_around(config, others[i]);
    diag_forbid_fixes(config->diag, "/username");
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
