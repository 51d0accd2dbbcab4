#include <string.h>

#include "cli.h"

static int run_in_place(Call *call) {
    if (call->values[FLAG_OUTPUT])
        return usage_error(call->command, "--in-place and --output cannot be used together");
    bool complete = false;
    const cvsconf_status status =
        cvsconf_calibrate_in_place(call->context, call->operands, call->operand_count, &call->out, &complete);
    const int exit_status = conclude(call, status);
    return status == CVSCONF_OK && !complete ? EXIT_FAULTS : exit_status;
}

static int run(Call *call) {
    if (call->values[FLAG_IN_PLACE])
        return run_in_place(call);
    if (call->values[FLAG_DIFF])
        return usage_error(call->command, "--diff needs --in-place");
    if (call->operand_count > 1)
        return usage_error(call->command, "without --in-place, calibrate takes one config, so \"%s\" is one too many%s",
                           call->operands[1],
                           call->values[FLAG_LOGS] ? "; for several runs, put --logs before each folder" : "");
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
    .description =
        "Measures a run as gate does, sets each limit a margin from the measured figure, and prints it beside the old "
        "one. It keeps comments, and the limits that it has no figure for. It refuses a failed run.\n"
        "--in-place takes configs or folders, and rewrites the threshold file of each; a config that shares one gets "
        "its own. A config is left as it is, with exit status 1, if its run failed, or if without --force a measured "
        "or hand-set limit would be looser by more than the margin. Without --in-place, PATH is one config, and the "
        "file goes to stdout or to DEST, which no other config may use.\n"
        "Repeat --logs for several runs: the limits then come from the worst. Of three or more, a run that is worse "
        "than the median by more than the margin is named and left out. Runs whose speeds are still more than 10% "
        "and twice the margin apart are refused.",
    .examples = "cvsconf calibrate site/ --in-place --cluster_file cluster.json --logs LOGS\n"
                "cvsconf calibrate my_distributed.json --margin 3 -o site_threshold.json\n"
                "cvsconf calibrate my_single.json --logs node-a --logs node-b --logs node-c",
    .operands = "PATH...",
    .least = 1,
    .most = SIZE_MAX,
    .completion = A_FILE,
    .flags = TAKES_CONTEXT | TAKES(LOGS) | TAKES(PARTIAL_LOGS) | TAKES(MARGIN) | TAKES(IN_PLACE) | TAKES(DIFF) |
             TAKES(OUTPUT) | TAKES(FORCE),
    .run = run,
};
