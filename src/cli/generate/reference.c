/* docs/commands.md */
#include <string.h>

#include "generate.h"

static void write_command(const Command *command) {
    put("\n## %s\n\n    cvsconf %s %s [FLAG...]\n", command->name, command->name, command->operands);
    const Description description = describe_command(command);
    for (const char *paragraph = description.text; paragraph; paragraph = next_line(paragraph)) {
        put("\n");
        print_wrapped(paragraph, (size_t)line_length(paragraph), 0, stdout);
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

void write_reference(void) {
    put("# Commands\n\n`./dev docs` writes this page from the tables in `src/cli/`. The JSON output is described in\n"
        "[json-output.md](json-output.md).\n\n");
    print_wrapped(GENERAL_USAGE, strlen(GENERAL_USAGE), 0, stdout);
    put("\n| Command | Use it to |\n|---|---|\n");
    EACH_COMMAND (command)
        put("| [%s](#%s) | %s |\n", command->name, command->name, command->summary);
    put("\n| Exit status | Meaning |\n|---|---|\n");
    for (size_t i = 0; i < COUNT_OF(EXIT_MEANINGS); i++)
        put("| %zu | %s |\n", i, EXIT_MEANINGS[i]);
    EACH_COMMAND (command)
        write_command(command);
}
