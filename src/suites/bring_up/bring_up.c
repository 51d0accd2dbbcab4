#include "suites/bring_up/bring_up.h"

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
