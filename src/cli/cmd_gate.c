#include "cli.h"

static int run(Call *call) {
    cvsconf_results *results = NULL;
    /* Without LOGS, the library takes each --logs for a run of its own. */
    cvsconf_status status =
        call->logs_differ ? cvsconf_set_option(call->context, CVSCONF_OPTION_LOGS, NULL) : CVSCONF_OK;
    if (status == CVSCONF_OK)
        status = cvsconf_gate_paths(call->context, call->operands, call->operand_count, &results);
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
    .flags = TAKES_CONTEXT | TAKES(LOGS) | TAKES(PARTIAL_LOGS) | TAKES(BASELINE) | TAKES(MAX_REGRESSION),
    .formats = "text json junit markdown html",
    .summary = "judge finished runs against their thresholds",
    .description =
        "Reads each cell's logs, computes the metrics, and applies the thresholds, the loss curve and the checkpoint "
        "test. A cell passes only if its logs show that every node is there, in one run, of this job, which ended "
        "well. "
        "A failure is given with its cause, node and line. Without a node count, it is taken from the logs.\n"
        "PATH is a config, or a folder, which is searched for configs. Of several, one that cannot be judged fails the "
        "gate, and the others are still judged. --logs and --baseline name the folder that stands for paths.log_dir, "
        "or one above it. A baseline changes no verdict without --max-regression.\n"
        "Repeat --logs for a table of runs, with each one's verdict, speed and distance from the median. With one run "
        "from each node, that finds the slow node.",
    .examples = "cvsconf gate my_distributed.json --cluster_file cluster.json\n"
                "cvsconf gate site/ --logs LOGS --baseline LOGS.old --format html >report.html\n"
                "cvsconf gate my_single.json --logs node-a --logs node-b --logs node-c",
    .run = run,
};
