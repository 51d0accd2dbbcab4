#include "cli.h"

static int run_list(Call *call) {
    return conclude(call, cvsconf_list(call->context, call->operands[0], call->format, &call->out));
}

const Command LIST_COMMAND = {
    .name = "list",
    .operands = "[PATH]",
    .most = 1,
    .completion = A_TEMPLATE_FOLDER,
    .formats = "text json",
    .summary = "list the templates",
    .description = "Lists the built-in templates, or those under PATH, each with its model, GPUs, mode and backends.",
    .examples = "cvsconf list training/megatron",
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
