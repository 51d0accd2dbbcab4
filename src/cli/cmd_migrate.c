#include "cli.h"

static int run(Call *call) {
    const char *output = call->values[FLAG_OUTPUT];
    if (!output)
        return usage_error(call->command, "migrate needs --output DIR, a folder for the new files");
    const cvsconf_status status =
        cvsconf_migrate(call->context, call->operands, call->operand_count, output, &call->out);
    const int exit_status = conclude(call, status);
    return status == CVSCONF_BAD_INPUT ? EXIT_TROUBLE : exit_status;
}

const Command MIGRATE_COMMAND = {
    .name = "migrate",
    .operands = "PATH...",
    .least = 1,
    .most = SIZE_MAX,
    .completion = A_FILE,
    .flags = TAKES(OUTPUT) | TAKES(FORCE),
    .summary = "convert configs from CVS's older formats",
    .description =
        "Converts each older config, or all below a folder, with its threshold file, and writes the new files to the "
        "folder DEST. It never changes an original, and writes all its files or none. A nested config becomes one "
        "config for each model and GPU.\n"
        "It lists where each old value went, or why it was dropped. What the current format needs and the old config "
        "lacks becomes <changeme>. For a format that it cannot convert, it names the nearest template.",
    .examples = "cvsconf migrate august/ --output current/",
    .run = run,
};
