#include "cli.h"

static int run(Call *call) {
    cvsconf_config *config = NULL;
    cvsconf_status status = load_operand(call, &config);
    if (status == CVSCONF_OK)
        status = cvsconf_write_plan(call->context, config, call->format, &call->out);
    const bool valid = cvsconf_config_valid(config);
    cvsconf_config_free(config);
    return status == CVSCONF_OK && !valid ? EXIT_FAULTS : conclude(call, status);
}

const Command SHOW_COMMAND = {
    .name = "show",
    .operands = "CONFIG",
    .least = 1,
    .most = 1,
    .completion = A_FILE,
    .flags = TAKES_CONTEXT | TAKES(IGNORE) | TAKES(REVEAL),
    .formats = "text json",
    .summary = "print the resolved config and what it would launch",
    .description = "Prints the config with its defaults filled in and its placeholders resolved, the launch plan of "
                   "each job, the container's command line and the `cvs run` line. Findings go to stderr. A config "
                   "with an error in its syntax, keys or types is not shown.",
    .examples = "cvsconf show my_distributed.json --nodes 2",
    .run = run,
};
