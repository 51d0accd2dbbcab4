#include "cli.h"

static int run(Call *call) {
    const char *output = call->values[FLAG_OUTPUT];
    if (!call->values[FLAG_ALL] == !call->operand_count)
        return usage_error(call->command, "copy needs either a TEMPLATE or --all; `cvsconf list` shows the templates");
    if (call->operand_count)
        return conclude(call,
                        cvsconf_copy_several(call->context, call->operands, call->operand_count, output, &call->out));
    if (!output)
        return usage_error(call->command, "--all needs --output DIR");
    return conclude(call, cvsconf_copy_all(call->context, output, &call->out));
}

const Command COPY_COMMAND = {
    .name = "copy",
    .operands = "TEMPLATE...",
    .most = SIZE_MAX,
    .completion = A_TEMPLATE,
    .flags = TAKES(ALL) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES_CHANGES,
    .summary = "copy templates, fitted to your GPU and nodes",
    .description = "Writes each template and its threshold files to the current folder, or to DEST: a folder, or for "
                   "one template a name that ends in .json. TEMPLATE is a name from `cvsconf list`; for a file of your "
                   "own, use `cvsconf edit`. It writes all its files or none. It ends with the placeholders that are "
                   "left to fill in, or else with the `cvs run` line.\n"
                   "--all with changes writes a site: every template that can run on that GPU, nodes and image without "
                   "a memory warning, flat in DEST. Without changes it writes every template, in its folders.\n"
                   "--gpu sets gpu_name and threshold_json, lowers a micro batch that would get a memory warning, and "
                   "drops the cells that this GPU cannot run. --nodes or --cluster_file raises each global batch that "
                   "would not divide, and updates its cell's key and limits. If no batch can work, it writes nothing "
                   "and names the node counts that can.\n"
                   "--set keeps the value's JSON type, and can add a known key or a variable of container.env. A "
                   "list's items are numbered from 0, and the next number adds one.",
    .examples = "cvsconf copy mi3xx_megatron_llama-3.1-8b_single --gpu MI300X\n"
                "cvsconf copy --all --gpu MI325X --nodes 4 --values values.json -o site\n"
                "cvsconf copy --all --output templates",
    .run = run,
};
