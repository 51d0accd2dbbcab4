#include <string.h>

#include "cli.h"

static int run(Call *call) {
    const char *output = call->values[FLAG_OUTPUT];
    cvsconf_config *config = NULL;
    cvsconf_status status = cvsconf_load(call->context, call->operands[0], &config);
    if (status == CVSCONF_OK)
        status =
            cvsconf_calibrate(call->context, config, output && strcmp(output, "-") != 0 ? output : NULL, &call->out);
    cvsconf_config_free(config);
    return conclude(call, status);
}

const Command CALIBRATE_COMMAND = {
    .name = "calibrate",
    .summary = "write thresholds from good runs",
    .description = "Measures a run as gate does, and writes a threshold file to stdout or to DEST. Each limit leaves a "
                   "margin from the measured figure. It keeps the old file's comments, and the limits that it has no "
                   "measurement for. It refuses a failed run.\n"
                   "Repeat --logs for several runs: the limits then come from the worst. Of three or more, a run that "
                   "is worse than the median by more than the margin is named and left out. With one run from each "
                   "node, that finds the slow node.",
    .examples = "cvsconf calibrate my_distributed.json --margin 3 -o site_threshold.json\n"
                "cvsconf calibrate my_single.json --logs node-a --logs node-b --logs node-c",
    .several_runs = true,
    .operands = "CONFIG",
    .least = 1,
    .most = 1,
    .completion = A_FILE,
    .flags = TAKES_CONTEXT | TAKES(LOGS) | TAKES(PARTIAL_LOGS) | TAKES(MARGIN) | TAKES(OUTPUT) | TAKES(FORCE),
    .run = run,
};
