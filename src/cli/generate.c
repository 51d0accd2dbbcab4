/* cvsconf-generate writes the files that describe the command line: docs/reference/commands.md, the man page and the
 * completions. It runs at build time, and is not installed. */
#include <string.h>

#include "help.h"
#include "roff.h"

#define put(...) ((void)printf(__VA_ARGS__))

static const char GENERAL_USAGE[] =
    "Flags go before or after operands, as --flag value or --flag=value, and -- ends them. A leading word config is "
    "accepted, as in cvs config list. A command's result goes to stdout, and everything else to stderr. cvsconf "
    "--version prints the version.";

/* docs/reference/commands.md */

static void write_reference_command(const Command *command) {
    put("\n## %s\n\n    cvsconf %s %s [FLAG...]\n", command->name, command->name, command->operands);
    const Description description = describe_command(command);
    for (const char *paragraph = description.text; paragraph; paragraph = next_line(paragraph)) {
        put("\n");
        print_wrapped(paragraph, 0, stdout);
    }
    put("\n| Flag | Meaning |\n|---|---|\n");
    EACH_FLAG (flag, command) {
        const FlagText text = describe_flag(command, flag);
        put("| `%s` | %s |\n", text.usage, text.help);
    }
    put("\nExample:\n\n");
    for (const char *example = command->examples; example; example = next_line(example))
        put("    %.*s\n", line_length(example), example);
}

static void write_reference(void) {
    put("# Commands\n\n`./dev docs` writes this page from the tables in `src/cli/`. The JSON output is described in\n"
        "[json-output.md](../json-output.md).\n\n");
    print_wrapped(GENERAL_USAGE, 0, stdout);
    put("\n| Command | Use it to |\n|---|---|\n");
    EACH_COMMAND (command)
        put("| [%s](#%s) | %s |\n", command->name, command->name, command->summary);
    put("\n| Exit status | Meaning |\n|---|---|\n");
    for (size_t i = 0; i < COUNT_OF(EXIT_MEANINGS); i++)
        put("| %zu | %s |\n", i, EXIT_MEANINGS[i]);
    EACH_COMMAND (command)
        write_reference_command(command);
}

/* cvsconf(1) */

static const char LAST_SECTIONS[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B CLUSTER_FILE\nThe cluster file, if neither \\-\\-cluster_file nor \\-\\-nodes is given.\n"
    "It never makes copy or edit resize anything, and a single\\-node config ignores its hosts.\n"
    ".TP\n.B COLUMNS\nThe width of a terminal that does not report its own.\n"
    ".TP\n.B NO_COLOR\nTurns colour off, unless \\-\\-color always is given.\n"
    ".TP\n.BR LOGNAME \", \" USER\n"
    "Who {user\\-id} stands for, if neither \\-\\-user nor the cluster file says.\n"
    ".SH SEE ALSO\n.BR cvsconf (5)\n";

static void write_manual_command(const Command *command) {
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

static void write_manual(void) {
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
        write_manual_command(command);
    put(".SH EXIT STATUS\n");
    for (size_t i = 0; i < COUNT_OF(EXIT_MEANINGS); i++) {
        put(".TP\n.B %zu\n", i);
        roff_prose(EXIT_MEANINGS[i]);
    }
    put("%s", LAST_SECTIONS);
}

/* The words that a shell offers. They are written into the scripts, so that a tab starts no program. */

/* `copy` takes a template's path, and also its bare name. */
static void put_templates(void) {
    const char *path;
    for (size_t i = 0; (path = cvsconf_template_path(i)); i++) {
        const char *slash = strrchr(path, '/');
        const char *name = slash ? slash + 1 : path;
        put("%s%s %.*s", i ? " " : "", path, (int)(strlen(name) - strlen(".json")), name);
    }
}

static void put_template_folders(void) {
    const char *path, *previous = "", *separator = "";
    for (size_t i = 0; (path = cvsconf_template_path(i)); i++, previous = path) {
        for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
            if (strncmp(path, previous, (size_t)(slash - path) + 1) == 0)
                continue;
            put("%s%.*s", separator, (int)(slash - path), path);
            separator = " ";
        }
    }
}

static void put_rules(void) {
    for (size_t i = 0; cvsconf_rule_name(i); i++)
        put("%s%s", i ? " " : "", cvsconf_rule_name(i));
}

static bool completes_with_words(Completion completion) {
    return completion != ANY_WORD && completion != A_FILE && completion != A_FOLDER;
}

static void put_words(Completion completion, const char *choices) {
    if (completion == A_TEMPLATE)
        put_templates();
    else if (completion == A_TEMPLATE_FOLDER)
        put_template_folders();
    else if (completion == A_RULE)
        put_rules();
    else
        put("%s", choices);
}

static void put_command_names(const char *separator) {
    EACH_COMMAND (command)
        put("%s%s", command == COMMANDS ? "" : separator, command->name);
}

static void put_escaped(const char *text, const char *special) {
    for (; *text; text++)
        put("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

/* The completion for bash, which works without the bash-completion package */

static const char BASH_START[] = "# Completion of cvsconf for bash, generated from its command tables.\n"
                                 "# shellcheck shell=bash\n\n"
                                 "_cvsconf_offer() {\n"
                                 "    mapfile -t COMPREPLY < <(compgen -W \"$1\" -- \"$current\")\n"
                                 "}\n\n"
                                 "_cvsconf() {\n"
                                 "    local current=$2 previous=$3 command='' word\n"
                                 "    COMPREPLY=()\n"
                                 "    # Bash splits --flag=value into three words.\n"
                                 "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                                 "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
                                 "        case $word in ";

static void write_bash_action(Completion completion, Choices choices) {
    if (completes_with_words(completion)) {
        put("_cvsconf_offer '");
        put_words(completion, choices.words);
        put("' ");
    } else if (completion != ANY_WORD) {
        put("compopt -o %s ", completion == A_FILE ? "default" : "dirnames");
    }
    put(";;\n");
}

static void write_bash_command(const Command *command) {
    EACH_FLAG (id, command) {
        const Flag *flag = &FLAGS[id];
        if (!flag->value)
            continue;
        put("    %s,%s,*", command->name, flag->name);
        if (flag->alias)
            put(" | %s,%s,*", command->name, flag->alias);
        put(") ");
        write_bash_action(flag->completion, flag_choices(command, id));
    }
    put("    %s,*,-*) _cvsconf_offer '", command->name);
    EACH_FLAG (id, command)
        put("%s ", FLAGS[id].name);
    put("' ;;\n    %s,*) ", command->name);
    write_bash_action(command->completion, operand_choices(command));
}

static void write_bash(void) {
    put("%s", BASH_START);
    put_command_names(" | ");
    put(") command=${command:-$word} ;; esac\n    done\n    case $command,$previous,$current in\n");
    EACH_COMMAND (command)
        write_bash_command(command);
    put("    *,-*) _cvsconf_offer '--help --version' ;;\n    *) _cvsconf_offer '");
    put_command_names(" ");
    put("' ;;\n    esac\n}\n\ncomplete -F _cvsconf cvsconf\n");
}

/* The completion for zsh */

/* The characters that need a backslash in double quotes, and in the specs of _arguments and _describe. */
static const char ZSH_SPECIAL[] = "\"$`\\[]:";

static const char ZSH_FIND_COMMAND[] =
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

static void write_zsh_action(const char *label, Completion completion, Choices choices) {
    put(":");
    put_escaped(label, ZSH_SPECIAL);
    if (completes_with_words(completion)) {
        put(":(");
        put_words(completion, choices.words);
        put(")");
    } else {
        put(":%s", completion == A_FILE ? "_files" : completion == A_FOLDER ? "_files -/" : " ");
    }
}

static void write_zsh_flag(const Command *command, size_t id, const char *name) {
    const Flag *flag = &FLAGS[id];
    put("        \"%s%s%s[", flag->repeats ? "*" : "", name, flag->value ? "=" : "");
    put_escaped(flag->help, ZSH_SPECIAL);
    put("]");
    if (flag->value)
        write_zsh_action(flag->value, flag->completion, flag_choices(command, id));
    put("\" \\\n");
}

static void write_zsh_command(const Command *command) {
    put("%s)\n    _arguments -S \\\n", command->name);
    EACH_FLAG (id, command) {
        write_zsh_flag(command, id, FLAGS[id].name);
        if (FLAGS[id].alias)
            write_zsh_flag(command, id, FLAGS[id].alias);
    }
    put("        \"%s", command->max_operands > 1 ? "*" : "1");
    write_zsh_action(command->operands, command->completion, operand_choices(command));
    put("\"\n    ;;\n");
}

static void write_zsh(void) {
    put("#compdef cvsconf\n# Completion of cvsconf for zsh, generated from its command tables.\n\n"
        "local -a commands\ncommands=(\n");
    EACH_COMMAND (command) {
        put("    \"%s:", command->name);
        put_escaped(command->summary, ZSH_SPECIAL);
        put("\"\n");
    }
    put(")\n%s\ncase $words[1] in\n", ZSH_FIND_COMMAND);
    EACH_COMMAND (command)
        write_zsh_command(command);
    put("esac\n");
}

/* The completion for fish */

static void write_fish_description(const char *text) {
    put(" -d '");
    put_escaped(text, "'\\");
    put("'");
}

static void write_fish_name(const char *name) {
    if (name[1] == '-')
        put(" -l %s", name + 2);
    else
        put(" -s %s", name + 1);
}

static void write_fish_action(Completion completion, Choices choices) {
    put(completion == A_FILE ? " -F" : " -f");
    if (completes_with_words(completion)) {
        put(" -a '");
        put_words(completion, choices.words);
        put("'");
    } else if (completion == A_FOLDER) {
        put(" -a '(__fish_complete_directories)'");
    }
}

static void fish_start_line(const Command *command) {
    put("\ncomplete -c cvsconf -n '__cvsconf_command_is %s'", command->name);
}

static void write_fish_command(const Command *command) {
    put("\n\ncomplete -c cvsconf -n __cvsconf_command_is -f -a %s", command->name);
    write_fish_description(command->summary);
    /* Fish would offer an operand's files as a flag's value too, so they are left to its default. */
    if (command->completion != A_FILE) {
        fish_start_line(command);
        write_fish_action(command->completion, operand_choices(command));
    }
    EACH_FLAG (id, command) {
        const Flag *flag = &FLAGS[id];
        fish_start_line(command);
        write_fish_name(flag->name);
        if (flag->alias)
            write_fish_name(flag->alias);
        write_fish_description(flag->help);
        if (flag->value) {
            put(" -r");
            write_fish_action(flag->completion, flag_choices(command, id));
        }
    }
}

static void write_fish(void) {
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
        write_fish_command(command);
    put("\n");
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*write)(void);
    } outputs[] = {{"reference", write_reference},
                   {"man", write_manual},
                   {"bash", write_bash},
                   {"zsh", write_zsh},
                   {"fish", write_fish}};
    for (size_t i = 0; count == 3 && i < COUNT_OF(outputs); i++) {
        if (strcmp(arguments[1], outputs[i].name) == 0 && freopen(arguments[2], "w", stdout)) {
            outputs[i].write();
            return ferror(stdout) || fclose(stdout) != 0 ? EXIT_TROUBLE : EXIT_DONE;
        }
    }
    (void)fputs("usage: cvsconf-generate reference|man|bash|zsh|fish FILE\n", stderr);
    return EXIT_TROUBLE;
}
