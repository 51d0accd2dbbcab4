#include "cli.h"

static int run(Call *call) {
    cvsconf_config *config = NULL;
    cvsconf_layouts *layouts = NULL;
    cvsconf_status status = cvsconf_load(call->context, call->operands[0], &config);
    if (status == CVSCONF_OK)
        status = cvsconf_layouts_new(call->context, config, &layouts);
    if (status == CVSCONF_OK)
        status = cvsconf_write_layouts(call->context, layouts, call->format, &call->out);
    const size_t rows = cvsconf_value_count(cvsconf_value_at(cvsconf_layouts_tree(layouts), "/layouts"));
    const int exit_status = status == CVSCONF_OK && rows == 0 ? EXIT_FAULTS : conclude(call, status);
    if (status == CVSCONF_BAD_INPUT && config)
        (void)cvsconf_write_findings(call->context, config, CVSCONF_FORMAT_TEXT, &call->err);
    cvsconf_layouts_free(layouts);
    cvsconf_config_free(config);
    return exit_status;
}

const Command LAYOUTS_COMMAND = {
    .name = "layouts",
    .operands = "CONFIG",
    .least = 1,
    .most = 1,
    .completion = A_FILE,
    .flags = TAKES_CONTEXT | TAKES(IGNORE),
    .formats = "text json",
    .summary = "list the parallel sizes and batches that fit your nodes",
    .description = "For each TP and PP that passes every check, prints the config's global batch or the nearest that "
                   "divides, the largest micro batch for it that gets no memory finding, and the memory estimate; for "
                   "MaxText, the largest batch on its mesh. A layout with no such batch is left out, and counted. It "
                   "predicts no speed. A distributed config needs --nodes or --cluster_file. The exit status is 1 if "
                   "there is no layout.",
    .examples = "cvsconf layouts my_distributed.json --nodes 8",
    .run = run,
};
