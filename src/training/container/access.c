/* Whether the container can reach the GPUs, the network and enough shared memory. */
#include "base/str.h"
#include "base/suggest.h"
#include "training/container/container.h"
#include "training/container/shell.h"
#include "training/container/volumes.h"

static const Rule RULE_CONTAINER_ACCESS = {
    .name = "container-access",
    .severity = CVSCONF_WARNING,
    .sometimes = AS_ERROR,
    .summary = "a container that is shut off from what training needs",
    .why = "Training needs a privileged container and more shared memory than Docker's 64 MB. Across nodes it also "
           "needs the host's network and /dev/infiniband. An IPC mode that Docker does not have is an error.",
    .wrong = "\"network\": \"bridge\", \"ipc\": \"private\"",
    .right = "\"network\": \"host\", \"ipc\": \"host\"",
    .evidence = {{"ROCm/cvs", "dddd9143", "cvs/core/orchestrators/container.py", ONLY_READ},
                 {"moby/moby", "b985e231", "daemon/config/config.go", ONLY_READ}},
};

static void check_ipc(const Config *config, const Value *ipc, const char *text) {
    static const char *const modes[] = {"host", "private", "shareable", "none", NULL};
    if (text[0] && !str_listed(text, modes) && !str_starts(text, "container:"))
        finding_suggest(config_report_exclusive(config, &RULE_CONTAINER_ACCESS, CVSCONF_ERROR, ipc,
                                                "Docker has no such IPC mode, and would refuse the container"),
                        suggest(text, modes), "write \"host\"");
}

/* Any other name may be a network of the site's own. */
static void check_network(const Config *config, const Value *network, const char *text) {
    if (!str_equal(text, "host") && is_near_miss(text, "host"))
        finding_suggest(config_report_exclusive(config, &RULE_CONTAINER_ACCESS, CVSCONF_WARNING, network,
                                                "Docker would look for a network of this name, and probably find none"),
                        "host", "");
}

static bool is_other_than_host(const Config *config, const Value *mode) {
    return usable(mode) && !str_equal(shell_sees(config->arena, mode->text), "host");
}

static void check_network_access(const Config *config, const RuntimeArgs *args) {
    if (is_other_than_host(config, args->network))
        finding_help(config_report_exclusive(config, &RULE_CONTAINER_ACCESS, CVSCONF_WARNING, args->network,
                                             "without the host's network, the other nodes cannot reach this container"),
                     "write \"host\"");
    if (volumes_are_certain(config) && !volumes_cover(config, "/dev/infiniband"))
        finding_help(explained_by_volumes(
                         config, config_warning(config, &RULE_CONTAINER_ACCESS, args->volumes,
                                                "/dev/infiniband is not mounted; NCCL may fall back on slow sockets")),
                     "add \"/dev/infiniband:/dev/infiniband\"");
}

static void check_access(const Config *config) {
    const RuntimeArgs *args = &config->training->common->container.runtime.args;
    check_shell_text(config, args->network);
    check_shell_text(config, args->ipc);
    check_shell_text(config, args->shm_size);
    check_grammar(config, args->network, check_network);
    check_grammar(config, args->ipc, check_ipc);
    if (config->training->distributed)
        check_network_access(config, args);
    if (is_other_than_host(config, args->ipc) && !config->training->volumes->incomplete &&
        !volumes_cover(config, "/dev/shm")) {
        Finding *finding = config_report_exclusive(
            config, &RULE_CONTAINER_ACCESS, CVSCONF_WARNING, args->ipc,
            "without the host's IPC the container has 64 MB of shared memory, too little for NCCL");
        finding_help(explained_by_volumes(config, finding), "write \"host\", or add the volume \"/dev/shm:/dev/shm\"");
    }
    if (is_off(args->privileged))
        finding_help(
            config_warning(config, &RULE_CONTAINER_ACCESS, args->privileged,
                           "CVS's reference page requires a privileged container; GPU or RDMA access may fail"),
            "write true");
}

const Check CHECK_ACCESS = {.of_config = check_access, .rules = {&RULE_CONTAINER_ACCESS}};
