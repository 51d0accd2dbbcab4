#include <string.h>

#include "generate.h"

const char GENERAL_USAGE[] =
    "Flags go before or after operands, as --flag value or --flag=value, and -- ends them. A leading word config is "
    "accepted, as in cvs config list. A command's result goes to stdout, and everything else to stderr. cvsconf "
    "--version prints the version.";

size_t next_flag(const Command *command, size_t from) {
    while (from < FLAG_COUNT && !command_takes(command, from))
        from++;
    return from;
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
