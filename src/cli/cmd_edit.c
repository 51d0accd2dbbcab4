#include "cli.h"

static int run(Call *call) {
    bool has_change = false;
    for (size_t flag = 0; flag < FLAG_COUNT; flag++)
        has_change |= (TAKES_CHANGES >> flag & 1) && call->values[flag];
    if (!has_change)
        return usage_error(call->command, "edit needs a change, such as --set DOTTED.KEY=VALUE or --nodes N");
    return conclude(call, cvsconf_edit(call->context, call->operands, call->operand_count, &call->out));
}

const Command EDIT_COMMAND = {
    .name = "edit",
    .operands = "PATH...",
    .least = 1,
    .most = SIZE_MAX,
    .completion = A_FILE,
    .flags = TAKES_CHANGES | TAKES(FROM_NODES) | TAKES(USER) | TAKES(SUITE) | TAKES(DIFF),
    .summary = "change your configs in place, with their threshold files",
    .description =
        "Makes the changes in each config, or in all that a folder holds, and keeps every other byte. It writes all "
        "files or none, and says what it changed and which findings are left. It exits 0 if it wrote what was asked, "
        "even if findings are left, and 2 if it could not.\n"
        "--nodes and --cluster_file move each global batch that does not divide to the nearest that does, and rename "
        "its cell. Single configs keep their batches. --gpu sets gpu_name and a threshold file for that GPU, and drops "
        "no cell.\n"
        "A template's floors are worked out anew for the changed job. Your own limits are only rescaled to other "
        "nodes, and only if the threshold file or --from-nodes says how many they were for. Each limit that changes "
        "is printed with its old value.\n"
        "A threshold file that another config uses is never changed: the edited config gets its own. Under --diff the "
        "patch goes to stdout, for `patch -p1`, and all else to stderr.",
    .examples = "cvsconf edit my_distributed.json --nodes 16 --diff\n"
                "cvsconf edit site/ --cluster_file cluster.json --values site.json",
    .run = run,
};
