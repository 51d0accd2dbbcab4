/* The folders of a run. Every job runs `rm -rf <scripts_dir>`, unquoted, on every host. */
#include "base/path.h"
#include "base/quote.h"
#include "base/str.h"
#include "container/container.h"
#include "container/shell.h"
#include "container/volumes.h"
#include "schema/convert.h"
#include "suites/megatron/launch.h"

#define DELETES "every job runs rm -rf on scripts_dir, which "
#define OWN_FOLDER "use a folder for this alone, such as \"/home/{user-id}/SCRIPTS/megatron\""

/* path_in_effect(), with a warning if it is the variable. */
static Value *in_effect(Config *config, Value *path) {
    Value *variable = path_in_effect(config, path);
    if (variable == path || !usable(variable))
        return variable;
    finding_help(config_judge(config, RULE_PATH_OVERRIDE, CVSCONF_WARNING, variable,
                              "this variable silently overrides paths.%s", path->key),
                 "move the value to paths.%s, and delete it here", path->key);
    return variable;
}

static const char *normal_of(Config *config, const Value *path) {
    return path_normal(config->arena, shell_sees(config->arena, path->text));
}

static const char *precious_kind(const char *normal) {
    const char *name = path_name(normal);
    if (name == normal + 1)
        return name[0] ? "a top-level folder" : "the root folder";
    if (str_equal(name, ".ssh"))
        return "a folder of SSH keys";
    return str_starts(normal, "/home/") && name == normal + strlen("/home/") ? "a home folder" : NULL;
}

static void check_scripts_text(Config *config, Value *scripts) {
    const char *text = shell_sees(config->arena, scripts->text);
    const char *hazard = strpbrk(scripts->text, "\\~$*?[{ \t\n\v\f\r");
    if (!hazard && text[0] == '/')
        return;
    const char *fault = !hazard ? "is relative, so it deletes from wherever the shell happens to be"
                        : is_space(*hazard)
                            ? "holds white space, so it deletes each part as a path of its own"
                            : arena_format(config->arena, "holds %c, so the shell decides what it deletes", *hazard);
    fix_trailing_space(finding_help(config_judge(config, RULE_SCRIPTS_DIR, CVSCONF_ERROR, scripts, DELETES "%s", fault),
                                    "write a plain absolute path, such as \"/home/{user-id}/SCRIPTS/megatron\""),
                       scripts->node);
}

/* Returns whether its deletion would take anything else. */
static bool check_scripts_content(Config *config, Value *scripts, const char *normal, Value *const *others,
                                  size_t count) {
    const char *kind = precious_kind(normal);
    bool harmful = kind;
    if (kind)
        finding_help(config_judge(config, RULE_SCRIPTS_DIR, CVSCONF_ERROR, scripts,
                                  DELETES "is %s: %s would be deleted on every host", kind,
                                  quoted(config->arena, normal)),
                     OWN_FOLDER);
    for (size_t i = 0; i < count; i++) {
        const bool holds = usable(others[i]) && path_within(normal_of(config, others[i]), normal);
        harmful |= holds;
        if (holds)
            finding_help(config_judge(config, RULE_SCRIPTS_DIR, CVSCONF_ERROR, scripts,
                                      DELETES "holds %s: %s would be deleted", others[i]->key,
                                      quoted(config->arena, others[i]->text)),
                         OWN_FOLDER);
    }
    return harmful;
}

static void check_scripts_mount(Config *config, Value *scripts, const char *normal) {
    const Mount mount = mount_of(config, normal);
    for (size_t i = 0; i < config->volume_count && mount != MOUNT_UNKNOWN; i++) {
        if (str_equal(config->volumes[i].normal_source, normal) && !str_contains_any_case(path_name(normal), "script"))
            finding_help(config_judge(config, RULE_SCRIPTS_DIR, CVSCONF_WARNING, scripts,
                                      DELETES
                                      "is the whole source of a volume; whatever else is in it would be deleted"),
                         "use a folder inside it, such as %s",
                         quoted(config->arena, path_join(config->arena, normal, "scripts")));
    }
    if (mount == MOUNT_NONE)
        advise_mount(config_judge(config, RULE_UNMOUNTED_PATH, CVSCONF_ERROR, scripts,
                                  "scripts_dir is in no volume that has the same path on both sides; the container "
                                  "would not find its script, and the job would never start"),
                     normal);
}

static void check_shared(Config *config, Value *folder) {
    static const char *const local[] = {"/tmp", "/var/tmp", "/dev/shm"};
    const char *normal = usable(folder) && config->distributed ? normal_of(config, folder) : NULL;
    for (size_t i = 0; normal && i < COUNT_OF(local); i++) {
        if (path_within(normal, local[i]))
            finding_help(config_judge(config, RULE_UNSHARED_PATH, CVSCONF_WARNING, folder,
                                      "%s is under %s, which each node has for itself; the others would not find what "
                                      "the first one writes",
                                      folder->key, local[i]),
                         "use a folder on a file system that all nodes share");
    }
}

void check_paths(Config *config) {
    const MegatronFields *settings = &megatron_of(config)->settings;
    const Paths *paths = &settings->paths;
    Value *logs = in_effect(config, paths->log_dir);
    Value *cache = in_effect(config, paths->data_cache_dir);
    Value *scripts = in_effect(config, paths->scripts_dir);
    Value *checkpoints = settings->checkpoint.checkpoint_dir;
    Value *const others[] = {logs, cache, in_effect(config, paths->hf_token_file), checkpoints};
    in_effect(config, paths->rocm_dir);
    if (usable(scripts)) {
        const char *normal = normal_of(config, scripts);
        check_scripts_text(config, scripts);
        /* A slip in such a value may be all that keeps the deletion from working. */
        if (check_scripts_content(config, scripts, normal, others, COUNT_OF(others)))
            diag_withhold_edits(&config->diag, value_place(config->arena, scripts).pointer);
        check_scripts_mount(config, scripts, normal);
    }
    check_mounted(config, logs);
    check_mounted(config, cache);
    check_shared(config, cache);
    VALUE_EACH (path, paths->self)
        check_shell_text(config, path);
    if (is_on(settings->checkpoint.enforce) && config->distributed) {
        check_shared(config, checkpoints);
        check_shell_text(config, checkpoints);
    }
}
