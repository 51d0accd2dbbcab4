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
    .summary = "copy templates with their threshold files",
    .description =
        "Writes each template and its threshold files to the current folder, or to DEST: a folder, or for one template "
        "its new name if that ends in .json. TEMPLATE is a path from `cvsconf list` or its file name, with or without "
        ".json; a file of your own is for `cvsconf edit`. It writes all its files or none, and ends with the "
        "placeholders that are still to fill in, or else with the `cvs run` line.\n"
        "--all writes every template, in its folders. With changes it writes a site instead: flat in DEST, every "
        "template that can run on that GPU, nodes and image, single ones too. It names those that cannot.\n"
        "--gpu fills in gpu_name and threshold_json, brings only that GPU's thresholds, and drops the cells that it "
        "cannot run. It lowers a micro batch that would get a memory warning, and drops a cell that gets one even at "
        "1; if that would leave none, it keeps them and names the node counts that would do. An mi3xx "
        "template also takes MI355X, unless it has an mi355x twin.\n"
        "--set keeps the value's JSON type and every other byte. It also adds a known key that the template leaves "
        "out, or a variable of container.env. A list's items are numbered from 0, and the next number adds one.\n"
        "--nodes, or --cluster_file, raises each Megatron batch that would not divide over the nodes, renames the "
        "cells to match, and keeps the step-time limit in step. If no batch can work, it writes nothing and names the "
        "node counts that can.",
    .examples =
        "cvsconf copy mi3xx_megatron_llama-3.1-8b_single --gpu MI300X --set train_params.training_iterations=20\n"
        "cvsconf copy --all --gpu MI325X --cluster_file cluster.json --values site.json --output site\n"
        "cvsconf copy --all --output templates",
    .run = run,
};
