#include "cli.h"

static int run(Call *call) {
    if (call->values[FLAG_NODES] && !call->values[FLAG_CLUSTER_FILE])
        return usage_error(call->command,
                           "diagnose counts the nodes in the logs, and takes --nodes only beside --cluster_file");
    cvsconf_diagnosis *diagnosis = NULL;
    cvsconf_status status = cvsconf_diagnose(call->context, call->operands, call->operand_count, &diagnosis);
    if (status == CVSCONF_OK)
        status = cvsconf_write_diagnosis(call->context, diagnosis, call->format, &call->out);
    const bool complete = cvsconf_diagnosis_complete(diagnosis);
    const bool failed = cvsconf_diagnosis_failed_runs(diagnosis) > 0;
    cvsconf_diagnosis_free(diagnosis);
    if (status != CVSCONF_OK)
        return conclude(call, status);
    return !complete ? EXIT_TROUBLE : failed ? EXIT_FAULTS : EXIT_DONE;
}

const Command DIAGNOSE_COMMAND = {
    .name = "diagnose",
    .operands = "PATH...",
    .least = 1,
    .most = SIZE_MAX,
    .completion = A_FILE,
    .flags = TAKES(CLUSTER_FILE) | TAKES(NODES),
    .formats = "text json",
    .summary = "tell from logs alone why a run failed, or how fast it was",
    .description =
        "Each PATH is a log, a node's folder, a job's folder, or a folder with many jobs below it. No config "
        "is needed: the trainer and the settings are taken from the logs. A failed run is shown with its "
        "cause, the node, the line and advice; any other with its figures. With a cluster file, nodes are "
        "named by their hosts, unless a scheduler has ordered them.\n"
        "The exit status is 1 if a run failed, and 2 if a PATH cannot be read or holds no log.",
    .examples = "cvsconf diagnose LOGS --cluster_file cluster.json\n"
                "cvsconf diagnose slurm-4711.out",
    .run = run,
};
