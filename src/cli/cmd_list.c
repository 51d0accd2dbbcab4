#include "cli.h"

static int run_list(Call *call) {
    return conclude(call, (call->values[FLAG_MODELS] ? cvsconf_list_models : cvsconf_list)(
                              call->context, call->operands[0], call->format, &call->out));
}

const Command LIST_COMMAND = {
    .name = "list",
    .operands = "[PATH | WORD]",
    .most = 1,
    .completion = A_TEMPLATE_FOLDER,
    .flags = TAKES(MODELS),
    .formats = "text json",
    .summary = "list the templates, or the models",
    .description =
        "Lists the built-in templates, each with its model, GPUs, mode and backends: all of them, those under "
        "PATH, or those with WORD in their name or model, in any letter case. With --models it lists the "
        "model names that each backend takes, with their precisions and GPUs; WORD may then be a backend.",
    .examples = "cvsconf list training/megatron\n"
                "cvsconf list qwen\n"
                "cvsconf list --models primus",
    .run = run_list,
};

static int run_list_dirs(Call *call) {
    return conclude(call, cvsconf_list_dirs(call->context, call->operands[0], &call->out));
}

const Command LIST_DIRS_COMMAND = {
    .name = "list-dirs",
    .operands = "[PATH]",
    .most = 1,
    .completion = A_TEMPLATE_FOLDER,
    .summary = "list the folders of templates",
    .description = "Lists the folders that hold templates, or those under PATH.",
    .examples = "cvsconf list-dirs training",
    .run = run_list_dirs,
};
