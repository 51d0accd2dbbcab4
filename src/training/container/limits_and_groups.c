/* Docker's --ulimit and --group-add. */
#include "base/number.h"
#include "base/str.h"
#include "base/suggest.h"
#include "training/container/container.h"
#include "training/container/shell.h"

static const Rule RULE_ULIMIT = {
    .name = "ulimit",
    .severity = CVSCONF_ERROR,
    .summary = "a ulimit that Docker refuses",
    .why = "The form is NAME=SOFT or NAME=SOFT:HARD, with integers, and the soft limit is not above the hard one. "
           "Docker writes unlimited as -1.",
    .wrong = "\"ulimit\": [\"memlock=unlimited\"]",
    .right = "\"ulimit\": [\"memlock=-1\"]",
    .evidence = {{"moby/moby", "b985e231", "vendor/github.com/docker/go-units/ulimit.go", ONLY_READ}},
};

static const Rule RULE_GROUP_NAME = {
    .name = "group-name",
    .severity = CVSCONF_ERROR,
    .summary = "a group that Docker cannot find",
    .why = "Each item of group_add is one group's name or number. keep-groups is a word of Podman's, which Docker "
           "takes for a name. A whole $(...) is run by each host's shell, and is accepted.",
    .wrong = "\"group_add\": [\"video,render\"]",
    .right = "\"group_add\": [\"video\", \"render\"]",
    .evidence = {{"moby/moby", "b985e231", "daemon/oci_linux.go", ONLY_READ}},
};

static const char *const LIMITS[] = {"core",   "cpu",   "data", "fsize",  "locks",  "memlock",    "msgqueue", "nice",
                                     "nofile", "nproc", "rss",  "rtprio", "rttime", "sigpending", "stack",    NULL};

static bool parse_limit(const char *text, int64_t *limit) {
    if (!parse_digits(text + is_one_of(text[0], "+-"), limit))
        return false;
    *limit = text[0] == '-' ? -*limit : *limit;
    return true;
}

static const char *limits_fault(char *limits) {
    int64_t soft, hard;
    if (!limits || !parse_limit(str_split(&limits, ':'), &soft) || (limits && !parse_limit(limits, &hard)))
        return "it must be NAME=INTEGER or NAME=SOFT:HARD";
    return limits && hard != -1 && (soft == -1 || soft > hard) ? "the soft limit is above the hard one" : NULL;
}

static void check_ulimit(const Config *config, const Value *ulimit, const char *text) {
    char *rest = arena_string(config->arena, text);
    const char *name = str_split(&rest, '=');
    const bool unknown = rest && !str_listed(name, LIMITS);
    const char *fault = unknown ? "it knows no limit of this name" : limits_fault(rest);
    if (fault)
        finding_suggest(config_report_exclusive(config, &RULE_ULIMIT, CVSCONF_ERROR, ulimit,
                                                "Docker would refuse this ulimit: %s", fault),
                        unknown ? suggest(name, LIMITS) : NULL,
                        "write it like \"nofile=1024:65536\", with -1 for unlimited");
}

static void check_group(const Config *config, const Value *group, const char *text) {
    const bool several = strchr(text, ',');
    if (several || str_equal(text, "keep-groups"))
        finding_help(config_report_exclusive(config, &RULE_GROUP_NAME, CVSCONF_ERROR, group,
                                             "Docker would look for a group of this very name, and not start: %s",
                                             several ? "it does not split at commas" : "only Podman knows keep-groups"),
                     "give each group an item of its own, as in [\"video\", \"render\"]");
}

static void check_limits_and_groups(const Config *config) {
    const RuntimeArgs *args = &config->training->common->container.runtime.args;
    VALUE_EACH (ulimit, args->ulimit)
        check_grammar(config, ulimit, check_ulimit);
    VALUE_EACH (group, args->group_add)
        check_grammar(config, group, check_group);
}

const Check CHECK_LIMITS_AND_GROUPS = {.of_config = check_limits_and_groups, .rules = {&RULE_ULIMIT, &RULE_GROUP_NAME}};
