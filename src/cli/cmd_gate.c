#include "cli.h"

static int run(Call *call) {
    cvsconf_config *config = NULL;
    cvsconf_results *results = NULL;
    cvsconf_status status = cvsconf_load(call->context, call->operands[0], &config);
    if (status == CVSCONF_OK)
        status = cvsconf_gate(call->context, config, &results);
    if (status == CVSCONF_OK)
        status = cvsconf_write_results(call->context, results, call->format, &call->out);
    const bool passed = cvsconf_results_passed(results);
    cvsconf_results_free(results);
    cvsconf_config_free(config);
    return status == CVSCONF_OK && !passed ? EXIT_FAULTS : conclude(call, status);
}

const Command GATE_COMMAND = {
    .name = "gate",
    .operands = "CONFIG",
    .least = 1,
    .most = 1,
    .completion = A_FILE,
    .flags = TAKES_CONTEXT | TAKES(LOGS) | TAKES(BASELINE),
    .formats = "text json junit markdown html",
    .summary = "judge a finished Megatron run from its logs",
    .description = "Reads each cell's log, computes the metrics, and applies the thresholds, the loss curve and the "
                   "checkpoint test. "
                   "A log that is missing, stops early, or holds an error or a NaN fails its cell. Without a node "
                   "count, it is taken from the log folders.",
    .examples = "cvsconf gate my_distributed.json --logs LOGS/megatron",
    .run = run,
};
