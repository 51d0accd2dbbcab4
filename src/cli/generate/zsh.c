/* The completion for zsh. */
#include "generate.h"

/* To double quotes, and to the specs of _arguments and _describe. */
static const char SPECIAL[] = "\"$`\\[]:";

static const char FIND_COMMAND[] =
    "while ((CURRENT > 2)) && [[ $words[2] == (config|help) ]]; do\n"
    "    shift words\n"
    "    ((CURRENT--))\n"
    "done\n"
    "if ((CURRENT == 2)); then\n"
    "    [[ $PREFIX != -* ]] || commands=('--help:show the help' '--version:print the version')\n"
    "    _describe command commands\n"
    "    return\n"
    "fi\n"
    "shift words\n"
    "((CURRENT--))\n";

static void write_action(const char *label, Completion completion, Choices choices) {
    put(":");
    put_escaped(label, SPECIAL);
    if (completes_with_words(completion)) {
        put(":(");
        put_words(completion, choices.words);
        put(")");
    } else {
        put(":%s", completion == A_FILE ? "_files" : completion == A_FOLDER ? "_files -/" : " ");
    }
}

static void write_flag(const Command *command, size_t id, const char *name) {
    const Flag *flag = &FLAGS[id];
    put("        \"%s%s%s[", flag->repeats ? "*" : "", name, flag->value ? "=" : "");
    put_escaped(flag->help, SPECIAL);
    put("]");
    if (flag->value)
        write_action(flag->value, flag->completion, flag_choices(command, id));
    put("\" \\\n");
}

static void write_command(const Command *command) {
    put("%s)\n    _arguments -S \\\n", command->name);
    EACH_FLAG (id, command) {
        write_flag(command, id, FLAGS[id].name);
        if (FLAGS[id].alias)
            write_flag(command, id, FLAGS[id].alias);
    }
    put("        \"%s", command->most > 1 ? "*" : "1");
    write_action(command->operands, command->completion, operand_choices(command));
    put("\"\n    ;;\n");
}

void write_zsh(void) {
    put("#compdef cvsconf\n# Completion of cvsconf for zsh, generated from its command tables.\n\n"
        "local -a commands\ncommands=(\n");
    EACH_COMMAND (command) {
        put("    \"%s:", command->name);
        put_escaped(command->summary, SPECIAL);
        put("\"\n");
    }
    put(")\n%s\ncase $words[1] in\n", FIND_COMMAND);
    EACH_COMMAND (command)
        write_command(command);
    put("esac\n");
}
