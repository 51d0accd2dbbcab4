#include "cli.h"

static int run(Call *call) {
    bool valid = false;
    const cvsconf_status status =
        cvsconf_validate(call->context, call->operands, call->operand_count, call->format, &call->out, &valid);
    const int exit_status = conclude(call, status);
    return status == CVSCONF_OK && !valid ? EXIT_FAULTS : exit_status;
}

const Command VALIDATE_COMMAND = {
    .name = "validate",
    .operands = "PATH...",
    .least = 1,
    .most = SIZE_MAX,
    .completion = A_FILE,
    .flags = TAKES_CONTEXT | TAKES(STRICT) | TAKES(IGNORE) | TAKES(HOST) | TAKES(FIX) | TAKES(DIFF) | TAKES(CHANGED),
    .formats = "text json github sarif",
    .summary = "find what CVS would refuse, misread or fail on",
    .description = "Checks each config with its threshold file. Each finding gives the place, what would happen and "
                   "what to type. PATH is a file, a folder to search for configs, or - for standard input.\n"
                   "With --cluster_file or --nodes, every job must divide and fit on that many nodes. With neither, "
                   "the summary says which node counts would work. Both together mean a Slurm or SPUR job step.\n"
                   "--fix changes only the faulty text, and the exit status is for what is left. --diff prints the "
                   "same fixes as a patch, and the findings on stderr.\n"
                   "With --changed, unrelated files are skipped, and a threshold file stands for the configs below the "
                   "current folder that use it.",
    .examples = "cvsconf validate --strict site/ --cluster_file cluster.json\n"
                "cvsconf validate my_distributed.json --fix",
    .run = run,
};
