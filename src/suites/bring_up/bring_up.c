#include "suites/bring_up/bring_up.h"

#include "training/container/network.h"
#include "training/container/variables.h"
#include "training/jobs/shared_rules.h"

const Rule RULE_OLDER_CVS = {
    .name = "older-cvs",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_NOTE,
    .summary = "a setting that CVS 0.2 misreads, and 0.3 does not",
    .why = "A config cannot show which CVS will read it. This is a warning where another spelling works in both, and "
           "else a note. Silence it if your CVS is 0.3 or later.",
    .wrong = "\"mpi_dir\": \"/opt/openmpi/bin\"",
    .right = "\"mpi_dir\": \"/opt/openmpi\"",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/lib/rccl_lib.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/ibperf_lib.py", WAS_RUN}},
};

static const char *cluster_text(const Config *config, const char *key, const char *otherwise) {
    const char *text = json_string(json_get(config->cluster.root, key));
    return text ? text : otherwise;
}

const char *bring_up_placeholder(const Config *config, const char *token) {
    const char *user = config->user;
    if (str_equal(token, "user"))
        return user;
    /* CVS asks the password file of the machine that it runs on, which need not be this one. */
    if (str_equal(token, "home") && user)
        return str_equal(user, "root") ? "/root" : str_concat(config->arena, "/home/", user, "");
    if (str_equal(token, "home-mount-dir"))
        return cluster_text(config, "home_mount_dir_name", "home");
    if (str_equal(token, "node-dir-name"))
        return cluster_text(config, "node_dir_name", "root");
    return str_equal(token, "run_dir") ? RUN_DIR_TOKEN : NULL;
}

bool is_run_asked(const Config *config, const char *run_name) {
    return config->run_name && str_equal(config->run_name, run_name);
}

bool is_three_numbers(const char *text, char separator) {
    for (int part = 0; part < 3; part++) {
        const size_t digits = strspn(text, DIGITS);
        if (!digits || text[digits] != (part < 2 ? separator : '\0'))
            return false;
        text += digits + 1;
    }
    return true;
}

void report_gid_index(const Config *config, const Value *index, const char *effect) {
    finding_help(config_error(config, &RULE_GID_INDEX, index, "%s must be a number from 0 to %d, not %s; %s",
                              index->key, MAX_GID_INDEX, node_in_message(config->arena, index->node), effect),
                 "write the index that show_gids lists for RoCE v2, such as \"3\"");
}

Finding *unless_misplaced(Finding *finding, const Value *value) {
    return value->node ? finding : finding_explained_by(finding, value->field);
}

const Rule RULE_DELETED_FOLDER = {
    .name = "deleted-folder",
    .severity = CVSCONF_ERROR,
    .sometimes = AS_WARNING,
    .summary = "a folder that CVS deletes, and that may hold more than CVS put there",
    .why = "On every node, csp_qual_agfhc deletes agfhc.log_dir as root, install_transferbench deletes TransferBench "
           "in git_install_path, and preflight's setup deletes a primus_dir that is no git checkout. The first two are "
           "not quoted. A home, a top-level folder, or one that holds another path of the file is an error. A last "
           "name without \"agfhc\" or \"primus\" is a warning. --fix then leaves the keys around it alone, since a "
           "typo may be all that prevents the deletion.",
    .wrong = "\"log_dir\": \"/home/{user-id}\"",
    .right = "\"log_dir\": \"/root/agfhc_logs\"",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/tests/health/csp_qual_agfhc.py", WAS_RUN},
                 {"ROCm/cvs", "dddd9143", "cvs/lib/preflight/primus_setup.py", WAS_RUN}},
};

typedef struct {
    const Value *folder, *own;
    const Value **items;
    size_t count;
} OtherPaths;

/* Preflight's tiers each have a primus_dir, which may well be one folder. */
static bool is_same_setting(const Value *value, const Value *folder) {
    return value->key && str_equal(value->key, folder->key) && str_equal(value->text, folder->text);
}

/* A row of FIELD_ANY is one that CVS does not read, or cvsconf does not check. */
static void add_paths(Arena *arena, OtherPaths *paths, const Value *value) {
    VALUE_EACH (child, value)
        add_paths(arena, paths, child);
    if (!given(value) || value->field->type == FIELD_ANY || value == paths->own ||
        is_same_setting(value, paths->folder))
        return;
    if (value->text[0] == '/' || str_starts(value->text, RUN_DIR_TOKEN))
        ARENA_PUSH(arena, paths->items, paths->count, value);
}

void check_deleted_in_file(const Config *config, const Deletion *deletion, const Value *folder, const Value *own) {
    if (!usable(folder))
        return;
    OtherPaths paths = {.folder = folder, .own = own};
    add_paths(config->arena, &paths, config->self);
    check_deleted_folder(config, deletion, folder, paths.items, paths.count);
}
