/* The completion for fish. */
#include "generate.h"

static void write_description(const char *text) {
    put(" -d '");
    put_escaped(text, "'\\");
    put("'");
}

static void write_name(const char *name) {
    if (name[1] == '-')
        put(" -l %s", name + 2);
    else
        put(" -s %s", name + 1);
}

static void write_action(Completion completion, Choices choices) {
    put(completion == A_FILE ? " -F" : " -f");
    if (completes_with_words(completion)) {
        put(" -a '");
        put_words(completion, choices.words);
        put("'");
    } else if (completion == A_FOLDER) {
        put(" -a '(__fish_complete_directories)'");
    }
}

static void start_line(const Command *command) {
    put("\ncomplete -c cvsconf -n '__cvsconf_command_is %s'", command->name);
}

static void write_command(const Command *command) {
    put("\n\ncomplete -c cvsconf -n __cvsconf_command_is -f -a %s", command->name);
    write_description(command->summary);
    /* Fish would offer an operand's files as a flag's value too, so they are left to its default. */
    if (command->completion != A_FILE) {
        start_line(command);
        write_action(command->completion, operand_choices(command));
    }
    EACH_FLAG (id, command) {
        const Flag *flag = &FLAGS[id];
        start_line(command);
        write_name(flag->name);
        if (flag->alias)
            write_name(flag->alias);
        write_description(flag->help);
        if (flag->value) {
            put(" -r");
            write_action(flag->completion, flag_choices(command, id));
        }
    }
}

void write_fish(void) {
    put("# Completion of cvsconf for fish, generated from its command tables.\n\n"
        "# With no argument: whether the command is still to come.\n"
        "function __cvsconf_command_is\n"
        "    set -l found (string match -r -- '^(?:");
    put_command_names("|");
    put(")$' (commandline -opc))\n"
        "    test \"$found[1]\" = \"$argv[1]\"\n"
        "end\n\n"
        "complete -c cvsconf -n __cvsconf_command_is -l help -d 'show the help'\n"
        "complete -c cvsconf -n __cvsconf_command_is -l version -d 'print the version'");
    EACH_COMMAND (command)
        write_command(command);
    put("\n");
}
