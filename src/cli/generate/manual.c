/* cvsconf(1) */
#include "generate.h"
#include "roff.h"

static const char LAST_SECTIONS[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B CLUSTER_FILE\nThe cluster file, if neither \\-\\-cluster_file nor \\-\\-nodes is given.\n"
    "It never makes copy or edit resize anything, and a single\\-node config ignores its hosts.\n"
    ".TP\n.B COLUMNS\nThe width of a terminal that does not report its own.\n"
    ".TP\n.B NO_COLOR\nTurns colour off, unless \\-\\-color always is given.\n"
    ".TP\n.BR LOGNAME \", \" USER\n"
    "Who {user\\-id} stands for, if neither \\-\\-user nor the cluster file says.\n"
    ".SH SEE ALSO\n.BR cvsconf (5)\n";

static void write_command(const Command *command) {
    put(".SS %s\n.B cvsconf %s\n", command->name, command->name);
    roff_literal(command->operands);
    put("[FLAG...]\n");
    const Description description = describe_command(command);
    for (const char *paragraph = description.text; paragraph; paragraph = next_line(paragraph)) {
        put(".PP\n");
        roff_prose(paragraph);
    }
    EACH_FLAG (flag, command) {
        const FlagText text = describe_flag(command, flag);
        put(".TP\n.B ");
        roff_literal(text.usage);
        roff_prose(text.help);
    }
    put(".PP\nExample:\n.PP\n.RS 4\n.EX\n");
    for (const char *example = command->examples; example; example = next_line(example))
        roff_literal(example);
    put(".EE\n.RE\n");
}

void write_manual(void) {
    put(".TH CVSCONF 1 %s \"cvsconf %s\"\n.nh\n.ad l\n.SH NAME\ncvsconf \\- ", MANUAL_DATE, cvsconf_version());
    roff_prose(SUMMARY);
    put(".SH SYNOPSIS\n.B cvsconf\nCOMMAND [OPERAND...] [FLAG...]\n.SH DESCRIPTION\n");
    roff_prose(GENERAL_USAGE);
    EACH_COMMAND (command) {
        put(".TP 12\n.B %s\n", command->name);
        roff_prose(command->summary);
    }
    put(".SH COMMANDS\n");
    EACH_COMMAND (command)
        write_command(command);
    put(".SH EXIT STATUS\n");
    for (size_t i = 0; i < COUNT_OF(EXIT_MEANINGS); i++) {
        put(".TP\n.B %zu\n", i);
        roff_prose(EXIT_MEANINGS[i]);
    }
    put("%s", LAST_SECTIONS);
}
