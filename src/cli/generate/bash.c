/* The completion for bash. It works without the bash-completion package. */
#include "generate.h"

static const char START[] = "# Completion of cvsconf for bash, generated from its command tables.\n"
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

static void write_action(Completion completion, Choices choices) {
    if (completes_with_words(completion)) {
        put("_cvsconf_offer '");
        put_words(completion, choices.words);
        put("' ");
    } else if (completion != ANY_WORD) {
        put("compopt -o %s ", completion == A_FILE ? "default" : "dirnames");
    }
    put(";;\n");
}

static void write_command(const Command *command) {
    EACH_FLAG (id, command) {
        const Flag *flag = &FLAGS[id];
        if (!flag->value)
            continue;
        put("    %s,%s,*", command->name, flag->name);
        if (flag->alias)
            put(" | %s,%s,*", command->name, flag->alias);
        put(") ");
        write_action(flag->completion, flag_choices(command, id));
    }
    put("    %s,*,-*) _cvsconf_offer '", command->name);
    EACH_FLAG (id, command)
        put("%s ", FLAGS[id].name);
    put("' ;;\n    %s,*) ", command->name);
    write_action(command->completion, operand_choices(command));
}

void write_bash(void) {
    put("%s", START);
    put_command_names(" | ");
    put(") command=${command:-$word} ;; esac\n    done\n    case $command,$previous,$current in\n");
    EACH_COMMAND (command)
        write_command(command);
    put("    *,-*) _cvsconf_offer '--help --version' ;;\n    *) _cvsconf_offer '");
    put_command_names(" ");
    put("' ;;\n    esac\n}\n\ncomplete -F _cvsconf cvsconf\n");
}
