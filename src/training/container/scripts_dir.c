/* Every job runs `rm -rf <scripts_dir>`, unquoted. */
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "document/schema/reader.h"
#include "training/container/folders.h"
#include "training/container/shell.h"
#include "training/container/volumes.h"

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

static const char *precious_kind(const char *normal, DeletedWhere where) {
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
    const char *kind = precious_kind(normal, where);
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
    bool harmful = precious_kind(normal, where);
    for (size_t i = 0; i < count; i++)
        harmful |= usable(others[i]) && path_within(path_once_fixed(config, others[i]), normal);
    return harmful;
}

/* That covers its key, its block's key, and the values beside it, from which it may be built. */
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
