#include "cli.h"

static int run(Call *call) {
    cvsconf_results *results = NULL;
    cvsconf_status status = cvsconf_gate_paths(call->context, call->operands, call->operand_count, &results);
    if (status == CVSCONF_OK)
        status = cvsconf_write_results(call->context, results, call->format, &call->out);
    const bool passed = cvsconf_results_passed(results), complete = cvsconf_results_complete(results);
    cvsconf_results_free(results);
    if (status != CVSCONF_OK || passed)
        return conclude(call, status);
    return complete ? EXIT_FAULTS : EXIT_TROUBLE;
}

const Command GATE_COMMAND = {
    .name = "gate",
    .operands = "PATH...",
    .least = 1,
    .most = SIZE_MAX,
    .completion = A_FILE,
    .flags = TAKES_CONTEXT | TAKES(LOGS) | TAKES(PARTIAL_LOGS) | TAKES(BASELINE),
    .formats = "text json junit markdown html",
    .summary = "judge finished runs against their thresholds",
    .description =
        "Reads each cell's logs, computes the metrics, and applies the thresholds, the loss curve and the checkpoint "
        "test. A cell passes only if its logs show that every node is there, in one run, of this job, which ended "
        "well. "
        "A failure is given with its cause, node and line. Without a node count, it is taken from the logs.\n"
        "PATH is a config, or a folder, which is searched for configs. Of several, one that cannot be judged fails the "
        "gate, and the others are still judged. --logs and --baseline name the folder that stands for paths.log_dir, "
        "or one above it. A baseline changes no verdict.",
    .examples = "cvsconf gate my_distributed.json --cluster_file cluster.json\n"
                "cvsconf gate site/ --logs LOGS --baseline LOGS.old --format html >report.html",
    .run = run,
};
