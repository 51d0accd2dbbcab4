#include "cli.h"

static int run(Call *call) {
    bool valid = false;
    const cvsconf_status status =
        cvsconf_validate(call->context, call->operands, call->operand_count, call->format, &call->out, &valid);
    return status == CVSCONF_OK && !valid ? EXIT_FAULTS : conclude(call, status);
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
    .description =
        "Checks each config with its threshold file, and reports every fault with its place, what would happen and "
        "what "
        "to type. PATH is a file, - for standard input, or a folder, which is searched for configs. Threshold and "
        "cluster files that are given beside a config are passed over.\n"
        "With --cluster_file or --nodes, every job must divide and fit on that many nodes. With neither, the summary "
        "line says on which numbers of nodes the config runs.\n"
        "--fix keeps every other byte, the file's mode and any link to it, and the exit status is for what is left. "
        "Under --diff the findings go to stderr, and the exit status is for the files as they stand. Under --changed, "
        "unrelated files are passed over, and a threshold file stands for the configs below the current folder that "
        "use it.",
    .examples = "cvsconf validate --strict my_distributed.json --cluster_file cluster.json\n"
                "cvsconf validate configs/ --format json",
    .run = run,
};
